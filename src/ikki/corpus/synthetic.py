"""A synthetic English-German corpus, generated from a small model-written grammar.

No word-for-word model can translate it. German articles and adjectives agree with their noun in gender,
number and case, and verbs with their subject. A leading adverb sends the subject behind the verb, participles
and infinitives go last, and so does the finite verb after "weil".
"""

import random
from dataclasses import dataclass

MASCULINE, FEMININE, NEUTER, PLURAL = range(4)
NOMINATIVE, ACCUSATIVE, DATIVE = range(3)

# English singular and plural, German singular and plural, gender.
_ACTORS = [
    ("dog", "dogs", "Hund", "Hunde", MASCULINE),
    ("man", "men", "Mann", "Männer", MASCULINE),
    ("teacher", "teachers", "Lehrer", "Lehrer", MASCULINE),
    ("king", "kings", "König", "Könige", MASCULINE),
    ("cat", "cats", "Katze", "Katzen", FEMININE),
    ("woman", "women", "Frau", "Frauen", FEMININE),
    ("goat", "goats", "Ziege", "Ziegen", FEMININE),
    ("sister", "sisters", "Schwester", "Schwestern", FEMININE),
    ("child", "children", "Kind", "Kinder", NEUTER),
    ("horse", "horses", "Pferd", "Pferde", NEUTER),
    ("girl", "girls", "Mädchen", "Mädchen", NEUTER),
    ("pig", "pigs", "Schwein", "Schweine", NEUTER),
]
_PLACES = [
    ("garden", "gardens", "Garten", "Gärten", MASCULINE),
    ("tree", "trees", "Baum", "Bäume", MASCULINE),
    ("school", "schools", "Schule", "Schulen", FEMININE),
    ("bridge", "bridges", "Brücke", "Brücken", FEMININE),
    ("house", "houses", "Haus", "Häuser", NEUTER),
    ("tent", "tents", "Zelt", "Zelte", NEUTER),
]
_ADJECTIVES = [
    ("small", "klein"),
    ("big", "groß"),
    ("white", "weiß"),
    ("quiet", "ruhig"),
    ("pretty", "schön"),
]
# English base, third person and participle; the same in German; the object's case.
_VERBS = [
    ("see", "sees", "seen", "sehen", "sieht", "gesehen", ACCUSATIVE),
    ("hear", "hears", "heard", "hören", "hört", "gehört", ACCUSATIVE),
    ("find", "finds", "found", "finden", "findet", "gefunden", ACCUSATIVE),
    ("paint", "paints", "painted", "malen", "malt", "gemalt", ACCUSATIVE),
    ("feed", "feeds", "fed", "füttern", "füttert", "gefüttert", ACCUSATIVE),
    ("help", "helps", "helped", "helfen", "hilft", "geholfen", DATIVE),
    ("thank", "thanks", "thanked", "danken", "dankt", "gedankt", DATIVE),
]
_ADVERBS = [("today", "heute"), ("perhaps", "vielleicht"), ("luckily", "glücklicherweise")]
_PREPOSITIONS = [("behind", "hinter"), ("beside", "neben")]

# By case, then by gender or plural.
_THE = [["der", "die", "das", "die"], ["den", "die", "das", "die"], ["dem", "der", "dem", "den"]]
_A = [["ein", "eine", "ein"], ["einen", "eine", "ein"], ["einem", "einer", "einem"]]
_ENDING_AFTER_THE = [["e", "e", "e", "en"], ["en", "e", "e", "en"], ["en"] * 4]
_ENDING_AFTER_A = [["er", "e", "es"], ["en", "e", "es"], ["en"] * 3]


@dataclass(frozen=True)
class _Phrase:
    english: str
    german: str
    plural: bool = False


def _noun_phrase(draw: random.Random, nouns: list[tuple[str, str, str, str, int]], case: int) -> _Phrase:
    english, english_plural, german, german_plural, form = draw.choice(nouns)
    if draw.random() < 0.3:
        english, german, form = english_plural, german_plural, PLURAL
        if case == DATIVE and not german.endswith("n"):
            german += "n"
    definite = form == PLURAL or draw.random() < 0.5
    if draw.random() < 0.4:
        adjective, stem = draw.choice(_ADJECTIVES)
        ending = (_ENDING_AFTER_THE if definite else _ENDING_AFTER_A)[case][form]
        english, german = f"{adjective} {english}", f"{stem}{ending} {german}"
    english_article, articles = ("the", _THE) if definite else ("a", _A)
    return _Phrase(f"{english_article} {english}", f"{articles[case][form]} {german}", form == PLURAL)


def _clause(draw: random.Random, subordinate: bool) -> _Phrase:
    base, third, participle, infinitive, german_third, german_participle, case = draw.choice(_VERBS)
    subject, target = _noun_phrase(draw, _ACTORS, NOMINATIVE), _noun_phrase(draw, _ACTORS, case)
    present = (base, infinitive, "") if subject.plural else (third, german_third, "")
    have, haben, will = ("have", "haben", "werden") if subject.plural else ("has", "hat", "wird")
    tenses = [present, (f"{have} {participle}", haben, german_participle), (f"will {base}", will, infinitive)]
    english_verb, finite, non_finite = draw.choice(tenses)
    english, rest = [subject.english, english_verb, target.english], [target.german, non_finite]
    if draw.random() < 0.3:
        preposition, place = draw.choice(_PREPOSITIONS), _noun_phrase(draw, _PLACES, DATIVE)
        english += [preposition[0], place.english]
        rest[1:1] = [preposition[1], place.german]
    if subordinate:
        german = [subject.german, *rest, finite]
    elif draw.random() < 0.4:
        adverb = draw.choice(_ADVERBS)
        english, german = [adverb[0], *english], [adverb[1], finite, subject.german, *rest]
    else:
        german = [subject.german, finite, *rest]
    return _Phrase(" ".join(english), " ".join(filter(None, german)))


def generate_pairs(count: int, seed: int) -> list[tuple[str, str]]:
    """Distinct (English, German) sentences."""
    draw = random.Random(seed)
    pairs: dict[str, str] = {}
    while len(pairs) < count:
        main = _clause(draw, subordinate=False)
        english, german = main.english, main.german
        if draw.random() < 0.3:
            reason = _clause(draw, subordinate=True)
            english, german = f"{english} because {reason.english}", f"{german}, weil {reason.german}"
        pairs[f"{english[0].upper()}{english[1:]}."] = f"{german[0].upper()}{german[1:]}."
    return list(pairs.items())
