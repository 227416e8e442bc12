"""What reading and writing each format costs beside translating, and how that grows with a file's size.

python benchmarks/formats_speed.py src/ikki/starter $IKKI_DATA/tatoeba_ja_en/dev.ja.gz 1000
"""

import io
import json
import logging
import sys
import time
import zipfile
from collections.abc import Callable
from html import escape
from itertools import cycle, islice
from pathlib import Path

from tabulate import tabulate

from ikki import Translator
from ikki.formats.documents import translate_document
from ikki.formats.job import Job
from ikki.formats.recognising import BILINGUAL, KEYED
from ikki.text.lines import read_lines
from ikki.text.segments import Segment, Translation

_ROUNDS = 3
_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def catalogue(lines: list[str], language: str) -> str:
    units = (
        {"localizations": {language: {"stringUnit": {"state": "translated", "value": x}}}} for x in lines
    )
    content = {"sourceLanguage": language, "strings": {f"k{n}": unit for n, unit in enumerate(units)}}
    return json.dumps(content, indent=2, ensure_ascii=False)


def package(lines: list[str]) -> bytes:
    """Each paragraph has two runs."""
    runs = ("".join(f"<w:r><w:t>{escape(half)}</w:t></w:r>" for half in (x[:4], x[4:])) for x in lines)
    body = "".join(f"<w:p>{each}</w:p>" for each in runs)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{_WORD}">{body}</w:document>')
    return packed.getvalue()


def files(lines: list[str], language: str) -> dict[str, bytes]:
    def each(template: str, spelt: Callable[[str], str] = str) -> str:
        return "".join(template.format(number, spelt(line)) for number, line in enumerate(lines))

    def android(line: str) -> str:
        return escape(quoted(line)[1:-1].replace("'", "\\'"), quote=False)

    strings = each('  <string name="k{}">{}</string>\n', android)
    texts = {
        "json": json.dumps({f"k{n}": line for n, line in enumerate(lines)}, indent=2, ensure_ascii=False),
        "android": f"<resources>\n{strings}</resources>\n",
        "apple": each('"k{}" = {};\n', quoted),
        "xcstrings": catalogue(lines, language),
        "yaml": f"{language}:\n" + each("  k{}: {}\n", quoted),
        "properties": each("k{}={}\n"),
        "markdown": each("{1}\n\n"),
    }
    return {form: text.encode() for form, text in texts.items()} | {"docx": package(lines)}


def seconds(
    form: str, content: bytes, translator: Translator, earlier: bytes | None = None
) -> tuple[float, float, bytes]:
    """Of this process, outside the translator and within it, with the result. The best of a few rounds."""
    rounds = []
    for _ in range(_ROUNDS):
        within = 0.0

        def translate(segments: list[Segment]) -> list[Translation]:
            nonlocal within
            started = time.process_time()
            translations = translator.translate_segments(segments)
            within += time.process_time() - started
            return translations

        job, started = Job("a", translator.source, translator.target, translate), time.process_time()
        written = translate_document(form, content, job, earlier=("b", earlier) if earlier else None)
        rounds.append((time.process_time() - started - within, within))
    return min(outside for outside, _ in rounds), min(within for _, within in rounds), written


def main(model: Path, text: Path, count: int) -> None:
    translator, lines = Translator(model, threads=1), list(read_lines(text))
    small, large = (
        files(list(islice(cycle(lines), size)), translator.source) for size in (count, 10 * count)
    )
    rows = []
    for form in small:
        own, translating, written = seconds(form, small[form], translator)
        again = seconds(form, small[form], translator, written)[0] if form in KEYED + BILINGUAL else None
        growth = seconds(form, large[form], translator)[0] / own
        rows.append((form, 1e6 * own / count, own / translating, again and again / translating, growth))
    headers = "Format", "µs a string", "Share of translating", "With a full target", "Ten times the strings"
    print(tabulate(rows, headers, "github", floatfmt=("", ".0f", ".0%", ".0%", ".1f")))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
