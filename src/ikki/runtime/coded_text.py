"""Translating segments: codes are found, sentences go through the model, and its answers are checked.

A segment is cut at its boundaries into stretches, and a stretch into sentences. What brackets hold is set
aside and translated as a stretch of its own. So is what a pair of tags holds, if the model cannot place them.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import filterfalse, groupby

from ikki.runtime.sentence import (
    SPLIT,
    UNKNOWN_CAPITALS,
    Model,
    Sentence,
    SentenceTranslator,
    joined_sentences,
    origin_of,
)
from ikki.text.access_keys import put_key_back, split_label_end, with_key_as_it_was
from ikki.text.check import Fault, code_faults, faults
from ikki.text.citing import cite_labels, whole_label, with_names_copied
from ikki.text.codes import CodeFinder
from ikki.text.glossary import Glossary
from ikki.text.grouping import Aside, Group, asides_in, grouped
from ikki.text.icu_rewriting import translate_messages
from ikki.text.languages import capitalises_nouns, is_cjk
from ikki.text.normalising import normalise, tidy_spaces
from ikki.text.phrases import PhraseTable
from ikki.text.repair import in_order, place_pairs, read_slots, with_lost_codes
from ikki.text.segments import (
    Code,
    Kind,
    Origin,
    Segment,
    Translation,
    as_text,
    codes_of,
    flatten,
    has_letters,
    joined,
    margins,
    partners,
    unflatten,
)
from ikki.text.sentences import sentence_gap
from ikki.text.spacing import space_codes, spaced_simply, tight_sides

# Reasons for review.
GUESSED = "the model lost a code, whose place is a guess"
REORDERED = "placeholders are put back in the source's order, which may not suit the words"
APART = "the model could not place its tags, so what they hold is translated apart"

_MAX_DEPTH = 4  # of asides within asides. Deeper pairs cut the text, as boundaries do
_PAIR_FAULTS = {Fault.CODES, Fault.NESTING, Fault.EMPTY}
_HALVES = Kind.OPENING, Kind.CLOSING
_GROUPS = {Group, Aside}
_CUTS = re.compile(rf"[{Kind.BOUNDARY}{Kind.ACCESS_KEY}]|\A{Kind.CLOSING}|{Kind.OPENING}\Z")
_FINAL_STOP = re.compile(r"(?<![.。])[.。]$")
_WESTERN = str.maketrans({"。": ".", "、": ", ", "「": '"', "」": '"', "『": '"', "』": '"', "〜": "–"})


@dataclass(slots=True)
class _Stretch:
    source: Segment
    key: Code | None = None  # a label's access key, and the dots or the colon that end the label
    ending: str = ""
    translation: Translation = field(default_factory=lambda: Translation([]))


def _is(*kinds: Kind) -> Callable[[str | Code], bool]:
    return lambda part: isinstance(part, Code) and part.kind in kinds


class CodedText:
    def __init__(
        self, sentences: SentenceTranslator, glossary: Glossary | None, phrases: PhraseTable | None
    ) -> None:
        self._phrases = phrases
        self._sentences, self._source, self._target = sentences, sentences.source, sentences.target
        self._finder = CodeFinder(self._source, self._target, glossary, sentences.knows)

    def translate(self, segments: list[Segment], model: Model) -> list[Translation]:
        languages = self._source, self._target
        return translate_messages(segments, languages, lambda sentences: self._translate(sentences, model))

    def finish(self, sources: list[Segment], split: list[list[Sentence]], model: Model) -> list[Translation]:
        """For stretches with no key, group or given code, whose sentences the model has answered."""
        placed = zip(sources, self._with_codes(split, model, depth=0), strict=True)
        return [self._finished(_Stretch(source), translation, set()) for source, translation in placed]

    def _translate(self, segments: list[Segment], model: Model) -> list[Translation]:
        cut = [list(self._cut(segment)) for segment in segments]
        stretches = [part for parts in cut for part in parts if isinstance(part, _Stretch)]
        given = {code for segment in segments for code in codes_of(segment)}
        if self._phrases:
            for stretch in stretches:
                if found := whole_label(stretch.source, self._phrases, given):
                    stretch.translation = Translation([(self._with_key(found, stretch), 1.0)])
            stretches = [stretch for stretch in stretches if not stretch.translation.sentences]
        translations = self._translate_stretches([stretch.source for stretch in stretches], model, depth=0)
        for stretch, translation in zip(stretches, translations, strict=True):
            stretch.translation = self._finished(stretch, translation, given)
        results = []
        for parts in cut:
            if len(parts) == 1 and isinstance(parts[0], _Stretch):
                results.append(parts[0].translation)
                continue
            done = [
                part.translation if isinstance(part, _Stretch) else Translation([(part, 1.0)])
                for part in parts
            ]
            reasons = [why for each in done for why in each.reasons]
            sentences = [sentence for each in done for sentence in each.sentences]
            results.append(Translation(sentences, tuple(dict.fromkeys(reasons)), origin_of(done)))
        return results

    def _cut(self, segment: Segment) -> Iterator[Segment | _Stretch]:
        """The stretches to translate, and between them what is copied."""
        if not self._finder.may_change(segment):
            yield segment
            return
        found = self._finder(segment)
        if self._phrases:
            found = with_names_copied(found, self._phrases, self._sentences.is_one_piece)
        if not self._needs_translating(found, segment):
            yield segment
            return
        if _is_one_stretch(found):
            yield _Stretch(found)
            return
        for are_boundaries, parts in groupby(found, _is(Kind.BOUNDARY)):
            whole = list(parts)
            key = next(filter(_is(Kind.ACCESS_KEY), whole), None)
            before, inner, after = _trimmed([part for part in whole if part is not key])
            if are_boundaries or not self._needs_translating(inner, segment):
                yield with_key_as_it_was(whole)
                continue
            ending = ""
            if key and isinstance(inner[-1], str):
                inner[-1], ending = split_label_end(inner[-1])
            assert not isinstance(key, str)
            yield before
            yield _Stretch(joined(inner), key, ending)
            yield after

    def _needs_translating(self, stretch: Segment, whole: Segment) -> bool:
        """A name such as AutoShapes is for no model, but people may have translated it as a label."""
        if has_letters(stretch) or any(code.origin is Origin.REWRITTEN for code in codes_of(stretch)):
            return True
        label = list(filterfalse(_is(Kind.ACCESS_KEY), stretch))
        return bool(label and self._phrases and whole_label(label, self._phrases, set(codes_of(whole))))

    def _finished(self, stretch: _Stretch, translation: Translation, given: set[Code]) -> Translation:
        reasons = list(translation.reasons)
        sentences = [self._expanded(*sentence, reasons) for sentence in translation.sentences]
        finished = Translation(sentences)
        reasons += faults(stretch.source, finished.segment)
        if self._phrases and len(stretch.source) > 2:
            cite_labels(stretch.source, (segment for segment, _ in sentences), self._phrases, given)
        if stretch.key:
            label = self._with_key(_without_new_stop(finished.segment, stretch.source), stretch)
            sentences = [(label, finished.confidence)]
        return Translation(sentences, tuple(dict.fromkeys(reasons)), translation.origin)

    def _with_key(self, label: Segment, stretch: _Stretch) -> Segment:
        return [*put_key_back(label, stretch.key, self._target), stretch.ending] if stretch.key else label

    def _expanded(self, segment: Segment, confidence: float, reasons: list[str]) -> tuple[Segment, float]:
        """With its own codes in place of each group, and the translation of each aside."""
        if _GROUPS.isdisjoint(map(type, segment)):
            return joined(segment), confidence
        parts: Segment = []
        follows_words = False
        for part in segment:
            inner: Segment = part.parts if isinstance(part, Group) else [part]
            if isinstance(part, Aside):
                reasons += part.translation.reasons
                confidence = min(confidence, part.translation.confidence)
                before, source, after = margins(inner[1:-1])
                written = _without_new_stop(part.translation.segment, source)
                written = self._lowered(written, source) if follows_words else written
                inner = [inner[0], *(written if part.bracket else [before, *written, after]), inner[-1]]
            if isinstance(part, Group):
                inner, confidence = self._expanded(inner, confidence, reasons)
            follows_words = follows_words or has_letters([part])
            parts += inner
        return joined(parts), confidence

    def _lowered(self, written: Segment, source: Segment) -> Segment:
        """A model starts with a capital. Mid-sentence it goes, if the model knows the word without it."""
        first = written[0] if written else ""
        if (
            not isinstance(first, str)
            or as_text(source)[:1].isupper()
            or not (word := re.match(r"\w{2,}|A\b", first))
        ):
            return written
        lower, encode = word[0].lower(), self._sentences.tokenizer.encode
        small, given = encode(lower), encode(word[0])
        is_common = word[0].istitle() and len(small) <= len(given)
        if capitalises_nouns(self._target):  # BPE numbers its pieces from the commonest
            is_commoner = len(small) == 1 and len(given) == 1 and small < given
            is_common = is_common and is_commoner and lower not in as_text(source).split()
        return [lower + first[word.end() :], *written[1:]] if is_common else written

    def _translate_stretches(self, stretches: list[Segment], model: Model, depth: int) -> list[Translation]:
        """Their groups are not yet expanded."""
        stretches = self._with_asides_done(stretches, lambda opening: opening.bracket, model, depth)
        split = []
        for stretch in stretches:
            parts = [normalise(part) if isinstance(part, str) else part for part in stretch]
            text, codes = flatten(parts)
            split.append(self._sentences.split(tidy_spaces(text.replace("\u00ad", "")), codes))
        self._sentences.run([sentence for each in split for sentence in each], model)
        return self._with_codes(split, model, depth)

    def _with_codes(self, split: list[list[Sentence]], model: Model, depth: int) -> list[Translation]:
        sentences = [sentence for each in split for sentence in each]
        for sentence in sentences:
            self._place_codes(sentence)
        if failed := [sentence for sentence in sentences if _pairs_failed(sentence)]:
            self._mend_pairs(failed, model, depth)
        return [joined_sentences(each, sentence_gap(self._target)) for each in split]

    def _with_asides_done(
        self, segments: list[Segment], sets_aside: Callable[[Code], bool], model: Model, depth: int
    ) -> list[Segment]:
        segments = [grouped(each, sets_aside if depth < _MAX_DEPTH else lambda _: False) for each in segments]
        if asides := [
            each for segment in segments for each in asides_in(segment) if not each.translation.sentences
        ]:
            inner = [margins(aside.parts[1:-1])[1] for aside in asides]
            translations = self._translate_stretches(inner, model, depth + 1)
            for aside, translation in zip(asides, translations, strict=True):
                aside.translation.sentences = translation.sentences
                # Beside other words, capitals are an acronym.
                aside.translation.reasons = [why for why in translation.reasons if why != UNKNOWN_CAPITALS]
        return segments

    def _place_codes(self, sentence: Sentence) -> None:
        """Then it has each standalone code once, but its pairs may be lost or misplaced."""
        source, shown = sentence.source, sentence.shown
        if inner := shown.inner:
            written = read_slots(as_text(sentence.written), shown.slots, shown.codes)
            if codes_of(written) != (codes := codes_of(source[inner])):
                placed, lost = with_lost_codes(written, source[inner])
                ordered = [code for code in codes if code.keeps_order and code.kind is not Kind.ANCHOR]
                written = in_order(placed, ordered)
                sentence.reasons += (GUESSED,) * any(code.kind is Kind.WORD for code in lost)
                sentence.reasons += (REORDERED,) * (written != placed)
            sentence.written = self._spaced(
                [*source[: inner.start], *written, *source[inner.stop :]], sentence
            )
        elif not sentence.ids and is_cjk(self._source) and not is_cjk(self._target):
            western = [part.translate(_WESTERN) if isinstance(part, str) else part for part in source]
            sentence.written = self._spaced(western, sentence)

    def _spaced(self, written: Segment, sentence: Sentence) -> Segment:
        text, codes = flatten(written)
        if spaced := spaced_simply(text, codes):
            return unflatten(spaced, codes)
        tight = tight_sides(sentence.source, self._source)
        return space_codes(written, self._target, tight, snap=not tight)

    def _mend_pairs(self, sentences: list[Sentence], model: Model, depth: int) -> None:
        """Translate what each pair holds alone, and look for those words in the sentence's translation.

        Where they are not found, the sentence is translated again with one slot for the pair and its text.
        """
        regrouped = self._with_asides_done([each.source for each in sentences], lambda _: True, model, depth)
        redone = []
        for sentence, source in zip(sentences, regrouped, strict=True):
            placed = place_pairs(sentence.written, _probes(sentence.source, source))
            if placed and not _PAIR_FAULTS.intersection(code_faults(sentence.source, placed)):
                sentence.written = self._spaced(placed, sentence)
            else:  # half of a pair, whose other half is in another sentence, cuts the text
                redone.append(
                    (sentence, [(cuts, list(parts)) for cuts, parts in groupby(source, _is(*_HALVES))])
                )
        between = [margins(parts)[1] for _, cut in redone for cuts, parts in cut if not cuts]
        translations = iter(self._translate_stretches(between, model, _MAX_DEPTH))
        for sentence, cut in redone:
            done = [Translation([(parts, 1.0)]) if cuts else next(translations) for cuts, parts in cut]
            sentence.written = self._spaced([part for each in done for part in each.segment], sentence)
            sentence.confidence = min(each.confidence for each in done)
            sentence.reasons = (SPLIT,) * (SPLIT in sentence.reasons)
            sentence.reasons += tuple(why for each in done for why in each.reasons)
            sentence.reasons += (APART,) * any(has_letters(parts) for _, parts in cut)


def _is_one_stretch(segment: Segment) -> bool:
    """With nothing to cut off it."""
    text, last = flatten(segment)[0], as_text(segment[-1:])
    return not (_CUTS.search(text) or as_text(segment[:1])[:1].isspace() or last[-1:].isspace())


def _trimmed(stretch: Segment) -> tuple[Segment, Segment, Segment]:
    """Less white space at its ends, and the halves there of pairs that hold none of its words."""
    start, stop = 0, len(stretch)
    while start < stop and (
        _is(Kind.CLOSING)(stretch[start]) or as_text(stretch[start : start + 1]).isspace()
    ):
        start += 1
    while start < stop and (
        _is(Kind.OPENING)(stretch[stop - 1]) or as_text(stretch[stop - 1 : stop]).isspace()
    ):
        stop -= 1
    before, inner, after = margins(stretch[start:stop])
    return [*stretch[:start], before], inner, [after, *stretch[stop:]]


def _pairs_failed(sentence: Sentence) -> bool:
    found = sentence.shown.codes and code_faults(sentence.source, sentence.written)
    return not _PAIR_FAULTS.isdisjoint(found) and any(code.kind in _HALVES for code in sentence.shown.codes)


def _probes(source: Segment, regrouped: Segment) -> list[tuple[Code, Segment, Code]]:
    openings = {source[index] for index in partners(source)}
    probes = []
    for aside in asides_in(regrouped):
        opening, closing = aside.parts[0], aside.parts[-1]
        if opening in openings and isinstance(opening, Code) and isinstance(closing, Code):
            probes.append((opening, aside.translation.segment, closing))
    return probes


def _without_new_stop(written: Segment, source: Segment) -> Segment:
    """A model ends even a fragment with a full stop."""
    if written and isinstance(written[-1], str) and not as_text(source[-1:]).endswith((".", "。", "．")):
        return joined([*written[:-1], _FINAL_STOP.sub("", written[-1])])
    return written
