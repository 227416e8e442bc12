"""Fuzzes the text handling and the readers, and shows how their time and memory grow.

python benchmarks/fuzz_text.py fuzz 600     # seconds
python benchmarks/fuzz_text.py growth 20000 # characters, and then ten times as many; formats may follow
"""

import logging
import random
import sys
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import product

from ikki import IkkiError
from ikki.formats.documents import translate_document
from ikki.formats.job import Job
from ikki.formats.recognising import BILINGUAL, KEYED
from ikki.runtime.engine import Answer, Ids, Rated
from ikki.runtime.manifest import STARTER
from ikki.runtime.whole_text import WholeText
from ikki.text.glossary import Glossary
from ikki.text.icu import has_argument
from ikki.text.segments import STAND_IN, Origin, Segment, Translation, as_text, codes_of
from ikki.text.subwords import Tokenizer

WORDS = r"""
. ! 。 、 ? … , : ; - _ * ** ~ ` `` $ % \ / | & # @ ( ) [ ] { } < > （ ） 【 】 「 」 " ' = +
{{ }} {% %} <% %> <? ?> <!-- --> <b> </b> <p> </p> <a <br> &lt;b &amp; ]( :ref: \( \N %s {0}
a A aB dog Dog. 1 0.5 1, 三 十 万 〜 ² 猫 です ア ｱ я 😀 é (&O) (a) <ruby> <rt> http:// a.b 猫。
"""
SIGNS = [*WORDS.split(), *"\u200d\u00ad\ufdd0\ufde1 \u3000\t\n\r", "\u0301\u0323", "a ", "1. "]
# What stands before and after the text of a document.
FRAMES = {
    "plain": [("", "")],
    "html": [("", ""), ("<p title='", "'>猫 dog"), ("<code>", "猫 dog")],
    "subtitles": [("1\n00:00:01,000 --> 00:00:02,000\n", "\n"), ("WEBVTT\n\n00:01.000 --> 00:02.000\n", "")],
    "po": [
        ('msgid ""\nmsgstr "Language: de\\n"\n\n#, c-format\nmsgid "', '"\nmsgstr ""\n'),
        (
            '#| msgid "a"\nmsgctxt "a"\nmsgid "猫 dog"\nmsgid_plural "',
            '"\nmsgstr[0] ""\n\n#~ msgid "b"\n#~ msgstr "c"',
        ),
    ],
    "xliff": [
        (
            '<xliff version="1.2"><file><body><trans-unit id="1"><source>猫 dog</source><seg-source>'
            '<mrk mtype="seg" mid="1"><g id="1">猫 dog</g><bx rid="2"/>',
            '<ex rid="2"/></mrk></seg-source><target/></trans-unit></body></file></xliff>',
        ),
        (
            '<xliff version="2.0"><file id="f"><unit id="1"><segment><source><sm id="m" translate="no"/>'
            '猫 dog<em startRef="m"/><![CDATA[',
            "]]></source></segment></unit></file></xliff>",
        ),
    ],
    "tmx": [
        (
            '<tmx><body><tu><tuv lang="ja"><seg>猫<ph>1</ph></seg></tuv><tuv lang="en"><seg><![CDATA[',
            "]]></seg></tuv></tu></body></tmx>",
        )
    ],
    "json": [
        ('{"a": {"b": "猫 dog", "c_one": "猫", "c_other": "{{count}} ', '"},\n"d": ["猫 dog", 1]}'),
        ('{"a": "猫 {n, plural, =0 {猫 dog} other {# ', '}} dog {g, select, other {猫}}"}'),
    ],
    "android": [
        (
            '<resources>\n<!-- a -->\n<string name="a"><b>猫 dog</b>',
            '</string>\n<plurals name="b"><item quantity="other">"%d 猫 dog"</item></plurals></resources>',
        )
    ],
    "apple": [('/* a */\n"a" = "猫 dog";\nb = "%@ ', '";\n')],
    "xcstrings": [
        (
            '{"sourceLanguage": "en", "strings": {"dog": {"localizations": {"ja": {"variations": {"plural": '
            '{"other": {"stringUnit": {"state": "translated", "value": "%lld 猫',
            '"}}}}}}}}}',
        )
    ],
    "yaml": [
        ("all:\n  # a\n  a: &a 猫 dog\n  b: [猫, *a]\n  c:\n  - d: 猫 dog", "\n    e: '猫'\n"),
        ("a:\n  one: dog\n  other: >\n    猫 dog", "\nb: 猫 dog"),
    ],
    "properties": [("# a\na=猫 dog\nb={0} 猫 dog\\\n  ", "\nc={0,choice,0#猫|1<dog}")],
    "markdown": [
        ("---\ntitle: 猫 dog\n---\n", "猫 dog"),
        ("> - **猫 dog** [猫](a) ", "\n>   猫 dog\n"),
        ("|猫|dog|\n|-|-|\n|", "|猫 dog|"),
    ],
}
TOKENIZER = Tokenizer(STARTER / "tokenizer.model")
GLOSSARY = Glossary([("dog", "<100% & {x}>"), ("猫", "cat")])

Translate = Callable[[list[Segment]], list[Translation]]


def checked_translator(handling: WholeText, draw: random.Random | None) -> Translate:
    """Its model copies or, given `draw`, shuffles, drops and doubles pieces."""

    def model(sources: list[Ids]) -> list[Rated]:
        return [Answer(draw.choices(ids, k=draw.randrange(2 * len(ids))) if draw else ids) for ids in sources]

    def markup(segment: Segment) -> Counter[str]:
        return Counter(code.text for code in codes_of(segment) if code.origin is Origin.MARKUP)

    def translate(segments: list[Segment]) -> list[Translation]:
        translations = handling.translate(segments, model)
        for source, translation in zip(segments, translations, strict=True):
            if has_argument(source):  # each of its branches may hold what stood outside them
                continue
            assert markup(source) == markup(translation.segment), "a format's code is lost or doubled"
            slots = (Counter(STAND_IN.findall(as_text(side))) for side in (translation.segment, source))
            assert next(slots) <= next(slots), "a slot has leaked"
        return translations

    return translate


def mutated(text: str, draw: random.Random) -> str:
    for _ in range(draw.choice([0, 0, 1, 3])):
        start, other = draw.randrange(len(text) + 1), draw.randrange(len(text) + 1)
        new = draw.choice(["", draw.choice(SIGNS), text[other : other + draw.randrange(40)]])
        text = text[:start] + new + text[start + draw.choice([0, 1, 8]) :]
    return text


def fuzz(seconds: int) -> None:
    settings = product([("ja", "de"), ("en", "de"), ("en", "ja"), ("ru", "de")], [None, GLOSSARY])
    handlings = [(pair, WholeText(TOKENIZER, *pair, 60, terms)) for pair, terms in settings]
    outcomes, seed, end = Counter[str](), 0, time.process_time() + seconds
    while time.process_time() < end:
        draw = random.Random(seed := seed + 1)
        form, (languages, handling) = draw.choice(list(FRAMES)), draw.choice(handlings)
        head, tail = draw.choice(FRAMES[form])
        signs = [*draw.sample(SIGNS, draw.choice([3, 8, 40])), "dog ", "猫"]
        text = mutated(head + "".join(draw.choices(signs, k=draw.randrange(40))) + tail, draw)
        job = Job("input", *languages, checked_translator(handling, draw))
        try:
            try:
                written = translate_document(form, text.encode(), job)
            except IkkiError:
                outcomes["refused"] += 1
                continue
            try:  # what ikki writes, it reads; but this model may write in the wrong script
                translate_document(form, written, job)
                if form in KEYED:
                    again = translate_document(form, text.encode(), job, earlier=("earlier", written))
                    assert again == written, "a second run changes the file"
            except IkkiError as error:
                assert "not in the script" in str(error), error
            if form in BILINGUAL + KEYED:
                try:
                    earlier = "earlier", mutated(written.decode(), draw).encode()
                    translate_document(form, text.encode(), job, earlier=earlier)
                except IkkiError:
                    outcomes["earlier file refused"] += 1
            outcomes["translated"] += 1
        except Exception as error:
            outcomes["failed"] += 1
            print(f"seed {seed}, {form}, {languages}: {error!r:.150} on {text!r}", flush=True)
    print(f"{seed:,} inputs: {dict(outcomes)}")


def cost(form: str, text: str, job: Job, with_memory: bool) -> float:
    """Seconds of this process or, since tracing is slow, the peak of allocated bytes."""
    if with_memory:
        tracemalloc.start()
    started = time.process_time()
    with suppress(IkkiError):  # a quick refusal is a right answer too
        translate_document(form, text.encode(), job)
    measured = tracemalloc.get_traced_memory()[1] if with_memory else time.process_time() - started
    tracemalloc.stop()
    return measured


def growth(size: int, *forms: str) -> None:
    """Each sign, and some pairs of signs, repeated as plain text; and a sample of them in each format."""
    draw = random.Random(1)
    units = [*SIGNS, *("".join(draw.sample(SIGNS, 2)) for _ in range(60)), "<p>1", "<b>猫 dog", "(猫 dog"]
    cases = [("plain", ("", "猫 dog"), unit) for unit in units]
    for form, frames in FRAMES.items():
        cases += [(form, frame, unit) for frame in frames for unit in [*draw.sample(units, 8), *units[-3:]]]
    rows, cases = [], [case for case in cases if not forms or case[0] in forms]
    for source in "ja", "en":
        job = Job(
            "input", source, "de", checked_translator(WholeText(TOKENIZER, source, "de", 175, None), None)
        )
        for number, (form, (head, tail), unit) in enumerate(cases):
            texts = [head + unit * (times * size // len(unit)) + tail for times in (1, 10)]
            cost(form, head + unit + tail, job, with_memory=False)  # to load and compile
            small, large = (cost(form, text, job, with_memory=False) for text in texts)
            rows.append((large / max(small, 0.005), large, "seconds", source, form, unit))
            if number % 10 == 0 or unit == "<p>1":
                small, large = (cost(form, text, job, with_memory=True) / 1e6 for text in texts)
                rows.append((large / max(small, 0.1), large, "MB", source, form, unit))
    for measure, order in product(["seconds", "MB"], [0, 1]):
        own = sorted((row for row in rows if row[2] == measure), key=lambda row: row[order])
        print(f"{measure}, {len(own)} cases; median {own[len(own) // 2][order]:.2f}; the worst:")
        for ratio, large, _, *case in own[:-6:-1]:
            print(f"  {ratio:5.1f} times, {large:6.2f} {measure}: {case}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    fuzz(int(sys.argv[2])) if sys.argv[1] == "fuzz" else growth(int(sys.argv[2]), *sys.argv[3:])
