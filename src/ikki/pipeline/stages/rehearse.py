"""Pairs of the old domain, which an adapted teacher goes on learning so that it does not forget."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ikki.corpus.batches import Pairs, write_pairs
from ikki.corpus.cleaning import Cleaner, Pair, translation_fault
from ikki.corpus.rehearsal import invented_sources
from ikki.files import read_json, sha256
from ikki.nn.pretrained import read_pretrained
from ikki.pipeline.stage import TOKENIZER_FILE, WORK, Input, Stage, Summary
from ikki.pipeline.stages.shards import translate_in_shards
from ikki.pipeline.stages.teacher import load_file
from ikki.recipe.schema import Recipe
from ikki.teachers.kind import Translation
from ikki.training.decoding import translate_greedily

_MOST_PAIRS = 250_000  # of each earlier run
_MOST_DEV = 500
_INVENTED_FOR_EACH_PIECE = 10  # of the vocabulary


def has_old_domain(recipe: Recipe) -> bool:
    """Whether the teacher starts from a model that translates in this direction."""
    given = recipe.start_from and read_pretrained(recipe.start_from)
    return not given or (given.mix == "teacher" and given.languages == list(recipe.languages))


class Rehearse(Stage):
    """Whether the earlier text can be found is no setting, or deleting that run would retrain this one."""

    name, together = "rehearse", True
    cleaned, parallel, pieces = (
        Input("clean", "dev.", "test."),
        Input("parallel", "train."),
        Input("tokenizer"),
    )

    def settings(self) -> Summary:
        return {"start_from": sha256(self.earlier_teacher()), "seed": self.recipe.seed}

    def earlier_teacher(self) -> Path:
        assert self.recipe.start_from
        return self.recipe.start_from

    def build(self, folder: Path) -> Summary:
        earlier, tokenizer = self.earlier_folders(folder.parent), self.pieces.tokenizer()
        train: Iterable[Pair]
        if earlier:
            dev = list(chain(*(self.sample(Pairs.open(each, "dev"), _MOST_DEV) for each in earlier)))
            train = chain(*(self.sample(Pairs.open(each, "train"), _MOST_PAIRS) for each in earlier))
        else:
            train = self.own_translations(folder / WORK)
            dev = list(islice(train, _MOST_DEV))
        if not self.hardware.ranks.leads:
            return {}
        evaluation = [pair for at in ("dev", "test") for pair in zip(*self.cleaned.split(at), strict=True)]
        # Where both domains translate a sentence, the new translation is the one to learn.
        replaced = {hash(tokenizer.decode(ids)) for ids in self.parallel.pairs("train").source}
        unreplaced = (pair for pair in train if hash(pair[0]) not in replaced)
        kept = Cleaner(evaluation + dev).pairs(unreplaced, lines := Counter[str]())
        for split, pairs in ("dev", dev), ("train", kept):
            write_pairs(folder, split, ((tokenizer.encode(one), tokenizer.encode(two)) for one, two in pairs))
        return {"pairs": lines["kept"], "lines": dict(lines), "invented": not earlier}

    def earlier_folders(self, store: Path) -> list[Path]:
        """Those of the earlier run's own pairs, and of the real ones that it rehearsed in its turn."""
        run, pieces = self.earlier_teacher().parent, self.pieces.hashes[TOKENIZER_FILE]
        for stages in run / "stages", store, run.parent / "stages":  # the last is a grid's
            with suppress(OSError, ValueError, KeyError):
                metrics = read_json(run / "metrics.json")
                names = ["prepare", *["rehearse"] * (not metrics.get("rehearse", {}).get("invented", True))]
                folders = [stages / metrics[name]["folder"] for name in names]
                its_pieces = sha256(stages / metrics["tokenizer"]["folder"] / TOKENIZER_FILE)
                if its_pieces == pieces and all(each.is_dir() for each in folders):
                    return folders
        return []

    def sample(self, pairs: Pairs, most: int) -> Iterator[Pair]:
        decode = self.pieces.tokenizer().decode
        for index in np.sort(np.random.default_rng(self.recipe.seed).permutation(len(pairs))[:most]):
            yield decode(pairs.source[index]), decode(pairs.target[index])

    def own_translations(self, work: Path) -> Iterator[Pair]:
        """Every rank calls this."""
        tokenizer, model = self.pieces.tokenizer(), load_file(self.earlier_teacher())

        def translate(lines: list[str]) -> list[Translation]:
            written = translate_greedily(model, list(map(tokenizer.encode, lines)), self.hardware)
            return [Translation(tokenizer.decode(ids)) for ids in written]

        total = _INVENTED_FOR_EACH_PIECE * len(tokenizer.text_pieces)
        sources = islice(invented_sources(tokenizer, self.parallel.pairs("train"), self.recipe.seed), total)
        taught = translate_in_shards(sources, total, translate, work / "own", self.hardware.ranks)
        pairs = ((source, written.text) for source, written in taught)
        return (pair for pair in pairs if pair[0] and not translation_fault(*pair, translates=False))

    def messages(self, summary: Summary) -> Iterator[str]:
        yield f"{summary['pairs']:,} pairs of the old domain"
        if summary["invented"]:
            yield (
                "the earlier run's text was not found, so these are its teacher's translations of invented "
                "sentences, which keep less. Name that run's folder, with its --store, to use the text"
            )
