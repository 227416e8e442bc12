"""Sequence-level knowledge distillation (Kim and Rush, 2016): the teacher translates the source text."""

import logging
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np

from ikki.corpus.batches import write_pairs
from ikki.corpus.cleaning import translation_fault
from ikki.corpus.lexicon import lexicon_arrays
from ikki.corpus.recombining import recombined
from ikki.corpus.segmenting import Example, Segmenter
from ikki.corpus.sentences import Sentences
from ikki.errors import IkkiError
from ikki.pipeline.stage import TOKENIZER_FILE, WORK, Input, OptionalInput, Output, Stage, Summary
from ikki.pipeline.stages.clean import describe, write_columns
from ikki.pipeline.stages.convert import teacher_system, trained_system
from ikki.pipeline.stages.shards import translate_in_shards
from ikki.pipeline.stages.teacher import rehearsed
from ikki.pipeline.stages.words import KnowsWords
from ikki.runtime.lexicon import Lexicon
from ikki.teachers.kind import Translation
from ikki.text.lines import read_lines
from ikki.text.pieces import MAX_POSITIONS
from ikki.text.slots import SlotTokenizer, slots_of

Taught = Iterable[tuple[str, Translation]]

_SAMPLE_LINES = 2_000
_MOST_RECOMBINED = 300_000  # sentences, which are held in memory
_ADVICE = "If ikki trained the teacher, give it more data, or raise teacher.max_steps"

logger = logging.getLogger(__name__)


class Distil(Stage):
    """The student's pieces are learnt from the result, so that is laid out as `clean`'s is."""

    name, provides, together = "distil", ("text",), True
    text, converted = Input("text"), OptionalInput("convert")

    def settings(self) -> Summary:
        given = self.converted and self.recipe.is_given_teacher and self.converted.summary
        return self.recipe.distil.model_dump() | {"seed": self.recipe.seed, "teacher": given}

    def sources(self) -> tuple[Iterator[str], int, int]:
        """The lines to translate, with the number of parallel and of monolingual ones."""
        parallel, mono = (sum(1 for _ in self.read(name)) for name in ("train.source", "mono_source"))
        # The lowest ranks of one permutation, so that a larger share holds every smaller one.
        ranks = np.random.default_rng(self.recipe.seed).permutation(mono).argsort()
        count = round(self.recipe.distil.mono_share * mono)
        chosen = compress(self.read("mono_source"), ranks < count)
        return chain(self.read("train.source"), chosen), parallel, count

    def build(self, folder: Path) -> Summary:
        (sources, parallel, count), lines = self.sources(), Counter[str]()
        logger.info("distil: %d sentences, of which %d are monolingual", parallel + count, count)
        taught = chain(self.taught(sources, parallel + count, folder / WORK), self.supplied())
        summary = self.write(folder, self.faultless(taught, lines), lines)
        if self.hardware.ranks.leads and not lines["kept"]:
            raise IkkiError(f"the teacher finished no translation ({describe(lines)}). {_ADVICE}")
        logger.info("distil: %s", describe(lines))
        return summary | {"monolingual_lines": count, "source_lines": parallel + count}

    def taught(self, lines: Iterable[str], total: int, work: Path) -> Taught:
        taught = self.translate(lines, total, work / "train")
        return chain(taught, self.more(self.sources()[0], total, work))

    def new_sentences(self, sentences: Iterable[str], total: int) -> list[str]:
        if not (count := min(round(self.recipe.distil.recombine * total), _MOST_RECOMBINED)):
            return []
        sample = list(islice(sentences, 0, None, total // _MOST_RECOMBINED + 1))
        return list(recombined(sample, count, self.recipe.seed))

    def more(self, sentences: Iterable[str], total: int, work: Path) -> Taught:
        """Recombined sentences, translated greedily, since more text helps a student more than a beam."""
        if not (self.converted and (new := self.new_sentences(sentences, total))):
            return ()
        logger.info("distil: %d more sentences, recombined from those", len(new))
        return self.translate(new, len(new), work / "new", beam=1)

    def supplied(self) -> Taught:
        return zip(
            self.read("distilled.source"), map(Translation, self.read("distilled.target")), strict=True
        )

    def translate(self, lines: Iterable[str], total: int, stem: Path, beam: int | None = None) -> Taught:
        if not self.converted:
            return ()
        opening = self.converted.folder, self.teacher_summary(self.converted), self.hardware
        translate = self.recipe.teacher.open(*opening, beam or self.recipe.distil.beam)
        return translate_in_shards(lines, total, translate, stem, self.hardware.ranks)

    def faultless(self, taught: Taught, lines: Counter[str]) -> Taught:
        translates = len(set(self.recipe.languages)) > 1  # from en-US to en-GB, most lines rightly stay
        sample = list(islice(taught := iter(taught), _SAMPLE_LINES))
        loops = sum(translation_fault(source, written.text) == "looping" for source, written in sample)
        tolerated = None
        if self.recipe.trains_teacher and loops > len(sample) / 2:  # the rest would be no fair sample
            logger.warning("distil: most translations repeat themselves, so they are kept. %s", _ADVICE)
            tolerated = "looping"
        for source, written in chain(sample, taught):
            fault = translation_fault(source, written.text, translates)
            lines[(fault := written.fault or (None if fault == tolerated else fault)) or "kept"] += 1
            if not fault:
                yield source, written

    def teacher_summary(self, converted: Output) -> Summary:
        return converted.summary

    def read(self, name: str) -> Iterator[str]:
        return self.text.lines(name)

    def write(self, folder: Path, taught: Taught, lines: Counter[str]) -> Summary:
        """Every rank calls this, and the first one writes."""
        (sources, references), counts = self.text.split("dev"), self.text.summary["lines"]
        dev: Taught = zip(sources, map(Translation, references), strict=True)
        if not self.text.summary["dev_has_references"]:
            dev = self.faultless(self.translate(sources, len(sources), folder / WORK / "dev"), Counter())
        if not self.hardware.ranks.leads:
            return {}
        for split, pairs in ("dev", dev), ("train", taught):
            rows = ((source, written.text) for source, written in pairs)
            characters = write_columns(folder, [f"{split}.source", f"{split}.target"], rows)
        write_columns(folder, ["mono_source", "distilled.source", "distilled.target"], [])
        for name in "test.source.txt", "test.target.txt":
            shutil.copyfile(self.text.folder / name, folder / name)
        kept = {"train": dict(lines), "dev": counts["dev"], "mono_source": {}, "distilled": {}}
        return {"lines": kept, "characters": characters}

    def facts(self, summary: Summary) -> Summary:
        pairs = summary["lines"]["train"]["kept"]
        if self.recipe.distil.recombine:  # which brings no new words, so it must not enlarge the vocabulary
            supplied = self.text.summary["lines"]["distilled"].get("kept", 0)
            pairs = min(pairs, summary["source_lines"] + supplied)
        return {"pairs": pairs, "characters": summary["characters"]}


class ToPieces(Distil, KnowsWords):
    """ikki's own teacher shares the student's pieces, so the student learns the very pieces that it wrote."""

    provides = ("taught",)
    text = Input("prepare", "train.source", "mono_source", "distilled.")
    teacher = Input("teacher")

    def sources(self) -> tuple[Iterator[str], int, int]:
        """The student can keep an old domain only if it is taught some."""
        lines, parallel, monolingual = super().sources()
        old = self.rehearsed.pairs("train").source if self.rehearsed and rehearsed(self.teacher) else ()
        return chain(lines, map(self.pieces.tokenizer().decode, old)), parallel + len(old), monolingual

    def teacher_summary(self, converted: Output) -> Summary:
        tokenizers = dict.fromkeys(["source", "target"], (self.pieces.folder / TOKENIZER_FILE).resolve())
        whole = {"tokenizers": tokenizers, "max_source_pieces": MAX_POSITIONS}
        return {"system": asdict(teacher_system(self.teacher, converted)) | whole}

    def read(self, name: str) -> Iterator[str]:
        return map(self.pieces.tokenizer().decode, Sentences(self.text.folder / name))

    def examples(self, *lines: Iterable[str]) -> Iterator[Example]:
        """Sentence by sentence, with the teacher's own slots."""
        if self.recipe.data.raw:
            return zip(*lines, strict=True)
        slots = slots_of(trained_system(self.teacher).abilities)
        return chain.from_iterable(map(Segmenter(self.recipe.tags, slots, self.recipe.seed), *lines))

    def supplied(self) -> Taught:
        pairs = self.examples(self.read("distilled.source"), self.read("distilled.target"))
        return ((source, Translation(target)) for source, target in pairs)

    def taught(self, lines: Iterable[str], total: int, work: Path) -> Taught:
        if self.hardware.ranks.leads and not (work / "sentences.txt").exists():
            write_columns(work, ["sentences"], self.examples(lines))
        self.hardware.ranks.wait()
        sentences = partial(read_lines, work / "sentences.txt")
        total = sum(1 for _ in sentences())
        taught = self.translate(sentences(), total, work / "train")
        more = self.more(sentences(), total, work)
        return chain(taught, self.in_real_words(more)) if more else taught

    def in_real_words(self, taught: Taught) -> Taught:
        """An odd source draws made-up words from the teacher, which the student must not learn."""
        tokenizer = self.pieces.tokenizer()
        arrays = lexicon_arrays(tokenizer, self.target_text(self.text), None, self.recipe.seed)
        lexicon = Lexicon(list(map(bytearray, arrays.values())), "the lexicon")
        for source, written in taught:
            ((faults, _),) = lexicon.review([tokenizer.encode(source)], [written.ids or []])
            yield source, written._replace(fault=written.fault or "made_up_word") if faults else written

    def write(self, folder: Path, taught: Taught, lines: Counter[str]) -> Summary:
        encode = SlotTokenizer(self.pieces.tokenizer()).encode
        pairs = ((encode(source), written.ids or encode(written.text)) for source, written in taught)
        if not self.hardware.ranks.leads:
            return {}
        return {
            "pieces": write_pairs(folder, "train", pairs).pieces(),
            "lines": dict(lines),
            "segmented": True,
        }

    def facts(self, summary: Summary) -> Summary:
        return {"distilled": summary["pieces"]["target"]}
