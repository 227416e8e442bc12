import random

from ikki.text.segments import STAND_IN, Code, Kind, flatten, unflatten
from ikki.text.spacing import space_codes, spaced_simply


def test_simple_spacing_gives_what_the_full_rules_do_whatever_the_source():
    draw, simple = random.Random(1), 0
    parts = [*'    .,)"猫', "ab", "1", Kind.WORD, Kind.OPENING, Kind.CLOSING, Kind.ANCHOR, Kind.MARK]
    for _ in range(5_000):
        text = "".join(draw.choices(parts, k=7))
        codes = [Code("x", Kind(sign), spaced=draw.random() < 0.1) for sign in STAND_IN.findall(text)]
        if (quickly := spaced_simply(text, codes)) is not None:
            simple += 1
            tight = {(code, right) for code in codes for right in (False, True) if draw.random() < 0.2}
            spaced = space_codes(unflatten(text, codes), draw.choice(["de", "ja"]), tight, snap=not tight)
            assert flatten(spaced) == (quickly, codes)
    assert simple > 1_000
