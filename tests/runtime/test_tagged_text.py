import random

from stand_ins import nearly_simple

from ikki.runtime.tagged_text import TaggedText
from ikki.text.phrases import COPIED, name_key
from ikki.text.segments import as_text, joined
from ikki.text.slots import SLOT
from ikki.text.spelling import Speller

PHRASES = {"The": "Die", "AutoText": "Textbaustein", "the\tD\t": "dem D", name_key("<a></a>"): COPIED}


def careless(text):
    """Right more often than not, and always alike for one text."""
    draw = random.Random(text)
    words = SLOT.sub(r" \g<0> ", text).split() if draw.random() < 0.3 else text.split()
    for _ in range(draw.choice([0, 0, 0, 1, 2])):
        moved = words.pop(draw.randrange(len(words))) if words else ""
        words.insert(draw.randint(0, len(words)), draw.choice([moved, moved, "", "7", "(", "."]))
    return " ".join(words).swapcase()


def test_the_short_path_gives_what_the_long_one_does(whole_text, monkeypatch):
    draw, finished, written = random.Random(1), [], TaggedText.written
    parts = [
        "the",
        "the",
        "The",
        "is, or",
        "so. Then",
        "7",
        "A1",
        "<b>D</b>",
        "<a>s</a>",
        "<ui>The</ui>.",
        "DLL",
    ]
    texts = [" ".join(draw.choices(parts, k=draw.randint(1, 5))) for _ in range(800)]
    texts += [as_text(nearly_simple(draw)) for _ in range(2_000)]
    lines = [[each] for text in texts for each in (text, f"<a>{text}</a>")]
    lines.append([f"<b>The</b> {'mailto ' * 20}<a>s</a>"])
    translate = whole_text(careless, phrases=PHRASES, speller=Speller({"the": 9}, rare="AA=="), max_pieces=40)

    def results():
        return [(repr(joined(each.segment)), each.result()) for each in translate(lines)]

    def counted(self, line):
        finished.append(written(self, line))
        return finished[-1]

    monkeypatch.setattr(TaggedText, "written", counted)
    quickly = results()
    assert min(finished.count(None), len(finished) - finished.count(None)) > 100
    monkeypatch.setattr(TaggedText, "read", lambda *_: None)
    for line, quick, thorough in zip(lines, quickly, results(), strict=True):
        assert quick == thorough, line
