"""Made-up words, omissions and stutters: found in any translation, shunned by the search, and tried again."""

import numpy as np
import pytest

from ikki import IkkiError
from ikki.corpus.batches import write_pairs
from ikki.corpus.lexicon import lexicon_arrays
from ikki.corpus.ngrams import ngram_automaton
from ikki.corpus.synthetic import generate_pairs
from ikki.runtime.lexicon import MADE_UP, OMISSION, STUTTER, Lexicon
from ikki.runtime.modes import FAULTS, Alone, Cascade, Reviewer
from ikki.runtime.onnx_engines import search_candidates
from ikki.runtime.search import NgramModel, NgramSearch
from ikki.text.pieces import BLANK, UNKNOWN
from ikki.text.slots import TYPED, SlotTokenizer
from ikki.text.subwords import PIECE_BREAK, Tokenizer, train_tokenizer

PAIRS = generate_pairs(3_000, seed=1)
OPENING, CLOSING, NAME = TYPED.openings[0], TYPED.closings[0], TYPED.names[0]


def opened(arrays):
    return Lexicon(list(map(bytearray, arrays.values())), "the lexicon")


@pytest.fixture(scope="module")
def slotted(tokenizer):
    return SlotTokenizer(tokenizer)


@pytest.fixture(scope="module")
def arrays(tokenizer, tmp_path_factory):
    encoded = (tuple(map(tokenizer.encode, pair)) for pair in PAIRS)
    pairs = write_pairs(tmp_path_factory.mktemp("lexicon"), "train", encoded)
    return lexicon_arrays(tokenizer, (target for _, target in PAIRS), pairs, seed=1)


@pytest.fixture(scope="module")
def faults(arrays, slotted):
    lexicon = opened(arrays)
    return lambda source, target: lexicon.review([slotted.encode(source)], [slotted.encode(target)])[0][0]


def test_right_translations_have_no_fault(faults):
    assert sum(bool(faults(*pair)) for pair in generate_pairs(3_300, seed=2)[-300:]) <= 3


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("The dog sees the cat.", "Der Hund sieht die Katze.", 0),
        ("The dog sees the cat.", "Der Hund sieht die Katze Katund.", MADE_UP),
        ("The dog sees the cat.", "Der Hund sieht die Katze Hun.", MADE_UP),
        ("The dog sees the cat Tatum.", "Der Hund sieht die Katze Tatum.", 0),
        ("The dog sees the cat Tatum.", "Der Hund sieht die Katze Tatu.", MADE_UP),
        ("The dog sees the cat.", "Der Hund.", OMISSION),
        (f"The dog sees {NAME}.", "Der Hund sieht.", OMISSION),
        ("The dog sees the cat.", "Der Hund sieht die Katze Katze.", STUTTER),
        ("The dog sees the dog.", "Der Hund sieht den Hund.", 0),
    ],
)
def test_each_fault_is_found(faults, source, target, expected):
    assert faults(source, target) == expected


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    """A lexicon of a few lines, in which each word is one piece."""
    text = [
        ("save page", "Seite speichern"),
        ("Saving page", "Speichern der Seite"),
        ("go to cell K", "zu Zelle K"),
        ("line break", "Umbruch"),
        ("go to pages", "zu Seiten"),
        *zip(["save", "Saving", "page", "cell"], ["speichern", "Speichern", "Seite", "Zelle"], strict=True),
    ] * 100
    folder = tmp_path_factory.mktemp("manual")
    (folder / "pieces").write_bytes(train_tokenizer((a for pair in text for a in pair), 500, ["en", "de"]))
    tokenizer = Tokenizer(folder / "pieces")
    pairs = write_pairs(folder, "train", (tuple(map(tokenizer.encode, pair)) for pair in text))
    lexicon = opened(lexicon_arrays(tokenizer, (target for _, target in text), pairs, seed=1))
    return lambda source, target: lexicon.review([tokenizer.encode(source)], [tokenizer.encode(target)])[0][0]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("Saving page", "Speichern der Seite", 0),
        ("Saving page", "Speichern der Seite speichern", STUTTER),
        ("page", "Seite Seiten", STUTTER),
        ("page, pages", "Seite Seiten", 0),
        ("line break", "Umbruch Umbruch", STUTTER),  # two words, but one term
        ("cell K", "zu Zelle K", 0),
        ("cell", "zu Zelle K", MADE_UP),
    ],
)
def test_another_form_of_a_word_is_a_stutter_and_a_letter_is_no_word(manual, source, target, expected):
    assert manual(source, target) == expected


@pytest.fixture(scope="module")
def japanese(tmp_path_factory):
    """Reviews a translation, whose pieces are parted by bars."""
    words = ["配列の", "の名前", "名前", "配列", "を返す", "値を", "手で", "できる"]
    folder = tmp_path_factory.mktemp("japanese")
    lines = [PIECE_BREAK.join(["x", *words]), "very name"] * 100
    (folder / "pieces").write_bytes(train_tokenizer(iter(lines), 500, ["en", "ja"]))
    tokenizer = Tokenizer(folder / "pieces")

    def ids(text):
        found = tokenizer.look_up(text.split("|"))
        assert UNKNOWN not in found
        return found

    text = [(tokenizer.encode("x"), ids(line)) for line in ["配列の|名前", "手で|できる", "値を"] * 300]
    lexicon = opened(lexicon_arrays(tokenizer, [], write_pairs(folder, "train", text), seed=1))
    return lambda source, target: lexicon.review([tokenizer.encode(source)], [ids(target)])[0]


@pytest.mark.parametrize(
    ("source", "target", "stutters"),
    [
        ("name", "配列の|名前", False),
        ("name", "配列の|の名前", True),
        ("name", "値を|▁|を返す", True),
        ("name", "配列|の名前|名前", True),
        ("name", "配|列|配列の", True),
        ("name", "値を|x|を返す", False),
        ("name", "手で|できる", False),  # as people write it
        ("very very", "配列の|の名前", False),
    ],
)
def test_a_piece_that_starts_as_the_text_ends_is_a_stutter(japanese, source, target, stutters):
    assert bool(japanese(source, target)[0] & STUTTER) == stutters


def test_a_run_said_twice_running_costs_more_unless_the_source_has_one(arrays, tokenizer):
    def cost(source, target):
        return opened(arrays).review([tokenizer.encode(source)], [tokenizer.encode(target)])[0][1]

    def spared(target):
        return cost("the dog sees the dog 2021", target) - cost("the dog sees the dog 2020", target)

    assert spared("die Katze die Katze") > 1
    assert spared("die Katze der Katze") == pytest.approx(0, abs=1e-4)


def test_a_language_that_coins_compounds_may_have_new_ones(tokenizer):
    def made_up(text, word):
        lexicon = opened(lexicon_arrays(tokenizer, [text], None, seed=1))
        return lexicon.review([[]], [tokenizer.encode(word)])[0][0] == MADE_UP

    german = "die Hunde Katzen Brücke Garten Katzengarten Hundegarten sieht"
    words = ["Hundebrücke", "Katzengartenbrücke", "Hundesieht", "Hundebrück", "Gartendie"]
    assert [made_up(german, word) for word in words] == [False, False, True, True, True]
    assert made_up("the Dogs Cats Bridge Garden sees", "Dogsbridge")


def test_the_search_keeps_to_real_words_and_to_what_the_source_says(arrays, tokenizer):
    encode, size = tokenizer.encode, len(tokenizer.pieces)
    ngrams = NgramModel([*map(bytearray, ngram_automaton([[9]], size).values())], "n-grams")
    ending = tokenizer.look_up(["t"])[0]
    frames = [[piece, BLANK] for piece in encode("Der Hund")] + [[ending, BLANK]]  # a spliced word
    frames += [[BLANK, piece] for piece in encode("sieht")]  # an omission
    frames += [[piece, BLANK] for piece in encode("die Katze")]
    frames += [[BLANK, BLANK], *([piece, BLANK] for piece in encode("Katze"))]  # a stutter
    scores = np.log(np.full((1, len(frames), 2), [0.6, 0.4]))

    def written(lexicon):
        search, sources = NgramSearch(ngrams, 0, 0, lexicon=lexicon), [encode("The dog sees the cat")]
        return search_candidates(search.decoding(), sources, np.array([frames]), scores)[0]

    assert tokenizer.decode(written(None)[0]) == "Der Hundt die Katze Katze"
    ids, confidence = written(opened(arrays))
    assert tokenizer.decode(ids) == "Der Hund sieht die Katze"
    seconds = 1 + len(encode("sieht Katze"))  # frames that take their second choice
    assert confidence ** len(ids) == pytest.approx(0.4**seconds * 0.6 ** (len(frames) - seconds))


def test_an_unlikely_blank_loses_to_a_less_likely_word_and_a_likely_one_wins(arrays, tokenizer):
    ngrams = NgramModel([*map(bytearray, ngram_automaton([[9]], len(tokenizer.pieces)).values())], "n-grams")
    words = {"Der": (0.9, 0.1), "Hund": (0.1, 0.2), "sieht": (0.3, 0.7)}  # its probability, and the blank's
    frames = [
        sorted(zip(shares, (piece, BLANK), strict=True), reverse=True)
        for word, shares in words.items()
        for piece in tokenizer.encode(word)
    ]
    table = np.array([frames])
    candidates = table[..., 1].astype(int), np.log(table[..., 0])
    search = NgramSearch(ngrams, 0, 0, lexicon=opened(arrays))
    assert tokenizer.decode(search_candidates(search.decoding(), [[]], *candidates)[0][0]) == "Der Hund"


@pytest.mark.parametrize(
    ("weight", "score", "expected"),
    [(0.2, -2.9, "die Hund"), (0.3, -2.9, "den Hund"), (0.45, -4.5, "den Hund"), (0.45, -5.6, "die Hund")],
)
def test_heavier_ngrams_may_choose_from_further_behind(arrays, tokenizer, weight, score, expected):
    (right, *noun), (wrong,) = tokenizer.encode("den Hund"), tokenizer.encode("die")
    automaton = ngram_automaton([[right, *noun]] * 500, len(tokenizer.pieces))
    ngrams = NgramModel([*map(bytearray, automaton.values())], "n-grams")
    frames = np.array([[[wrong, right], *([piece, BLANK] for piece in noun)]])
    search = NgramSearch(ngrams, weight, 3, lexicon=opened(arrays))
    rated = search_candidates(search.decoding(), [[]], frames, np.full(frames.shape, [-0.06, score]))
    assert tokenizer.decode(rated[0][0]) == expected


class Scripted:
    batch_pieces = 1_000

    def __init__(self, slotted, answers):
        self.answers = {
            tuple(slotted.encode(a)): [(slotted.encode(b), 0.9) for b in some] for a, some in answers.items()
        }

    def rate(self, sources):
        return [self.answers[tuple(ids)][0] for ids in sources]

    def alternatives(self, sources):
        return [self.answers[tuple(ids)][1:] for ids in sources]


@pytest.fixture(scope="module")
def mode(arrays, tokenizer, slotted):
    reviewer = Reviewer(opened(arrays), tokenizer, "de", typed_slots=True)
    return lambda answers, is_teacher=False: Alone(Scripted(slotted, answers), 1, reviewer, is_teacher)


@pytest.mark.parametrize(
    ("answers", "written", "left"),
    [
        (
            {"The dog sees.": ["Der Hundt sieht.", "Der Hunt sieht.", "Der Hund sieht."]},
            "Der Hund sieht.",
            [],
        ),
        ({"The dog sees.": ["Der Hund sieht Hundt.", "Der."]}, "Der Hund sieht Hundt.", [MADE_UP]),
        (
            {
                "The dog sees the cat, the cat sees the bridge.": ["Der Hund."],
                "The dog sees the cat,": ["Der Hund sieht die Katze,"],
                "the cat sees the bridge.": ["die Katze sieht die Brücke."],
            },
            "Der Hund sieht die Katze, die Katze sieht die Brücke.",
            [],
        ),
        (
            {f"The dog sees {OPENING}the cat{CLOSING}.": ["Der Hund sieht Katze."]},
            f"Der Hund sieht{OPENING} Katze{CLOSING}.",
            [],
        ),
        (
            {f"The dog sees {OPENING}the cat{CLOSING}.": [f"Der Hund sieht {OPENING}die Katze."]},
            f"Der Hund sieht{OPENING} die Katze{CLOSING}.",
            [],
        ),
    ],
)
def test_a_flawed_sentence_is_tried_again_and_marked_only_if_that_fails(
    mode, slotted, answers, written, left
):
    (answer,) = mode(answers).answer([slotted.encode(next(iter(answers)))])
    assert (slotted.decode(answer.ids), answer.reasons) == (written, tuple(map(FAULTS.get, left)))


@pytest.mark.parametrize(("threshold", "by_teacher"), [(0.5, [True, False]), (0, [False, False])])
def test_the_cascade_sends_a_flawed_sentence_on_unless_its_share_is_0(mode, slotted, threshold, by_teacher):
    student = mode({"The dog.": ["Der Hund Hundt."], "The cat.": ["Die Katze."]})
    cascade = Cascade(student, mode({"The dog.": ["Der Hund."]}, is_teacher=True), threshold)
    answers = cascade.answer([slotted.encode("The dog."), slotted.encode("The cat.")])
    assert [answer.by_teacher for answer in answers] == by_teacher
    assert bool(answers[0].reasons) is not by_teacher[0]


@pytest.mark.parametrize("name", ["spelling_ends", "links", "child_ends"])
def test_a_damaged_lexicon_is_refused(arrays, name):
    damaged = arrays[name].copy()
    damaged[5] = 2**30
    with pytest.raises(IkkiError, match="out of range"):
        opened(arrays | {name: damaged})
