"""Translates real files, and has each platform's own parser compare the result with its source.

apt-get install aapt cmark-gfm default-jdk-headless gettext libreoffice-writer-nogui libxml2-utils nodejs ruby
npm install --prefix /tmp/parsers @formatjs/icu-messageformat-parser i18n-strings-files subtitle
NODE_PATH=/tmp/parsers/node_modules python benchmarks/formats_loading.py $IKKI_DATA/formats MODEL...

A file goes to the model from the language in its name, and a bilingual one to the model from English.
"""

import json
import logging
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ikki import Translator
from ikki.formats.documents import translate_document
from ikki.formats.job import Job
from ikki.formats.recognising import document_format

Messages = dict[str, Any]  # what must stay of each, by key

_CODES = re.compile(r"%(?:\d\$)?l*[@sd]|%?\{\w+\}|\{\{\w+\}\}|</?\w+>")
_CATEGORY = re.compile(r"[./](?:zero|one|two|few|many)$")
_ICU = """
const {parse} = require("@formatjs/icu-messageformat-parser");
const names = tree => tree.flatMap(node => node.type === 0 || node.type === 7 ? [] : [node.value,
    ...names(node.children || []), ...Object.values(node.options || {}).flatMap(each => names(each.value))]);
const read = (key, value) => typeof value === "string" && !key.startsWith("@")
    ? [...new Set(names(parse(value, {ignoreTag: true})).concat(value.match(/<.?[0-9]>/g)))].sort().join()
    : key === "@@locale" ? undefined : value;
console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(process.argv[1], "utf8"), read)));
"""
_STRINGS = 'console.log(JSON.stringify(require("i18n-strings-files").readFileSync(process.argv[1], "UTF-8")))'
_CUES = """const cues = require("subtitle").parseSync(require("fs").readFileSync(process.argv[1], "utf8"));
console.log(JSON.stringify(cues.map(cue => [cue.data.start, cue.data.end])));"""
_JAVA = """class Read { public static void main(String[] names) throws Exception {
    var bundle = new java.util.PropertyResourceBundle(new java.io.FileInputStream(names[0]));
    for (String key : bundle.keySet()) {
        String text = bundle.getString(key);
        Object[] marks = java.util.stream.IntStream.range(0, 9).mapToObj(n -> 770 + n).toArray();
        if (text.matches("(?s).*\\\\{\\\\d.*")) text = java.text.MessageFormat.format(text, marks);
        System.out.println(key + "\\t" + text.replaceAll("\\\\s", " ").replaceAll("77([0-9])", "{$1}"));
}}}"""


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise ValueError(f"{command[0]} refuses it: {done.stderr.strip()[:300]}")
    return done.stdout


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for name, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, f"{key}.{name}")
    else:
        yield key, value


def codes(tree: Any) -> Messages:
    """Of a plural, only `other` is compared."""
    found = ((key, text) for key, text in leaves(tree) if not _CATEGORY.search(key))
    return {key: sorted(_CODES.findall(str(text))) for key, text in found}


def android(path: Path, scratch: Path) -> Messages:
    (values := scratch / "values").mkdir()
    (values / "strings.xml").write_bytes(path.read_bytes())
    run("aapt2", "compile", "--legacy", "-o", scratch, values / "strings.xml")
    listing = run("aapt2", "dump", "apc", next(scratch.glob("*.flat")))
    resources = (each.split(None, 2)[1:] for each in re.split(r"\n +resource ", listing)[1:])
    return codes({key: re.sub(r'(?m)^ *(?:one|few|many)=".*', "", text) for key, text in resources})


def properties(path: Path, scratch: Path) -> Messages:
    (scratch / "Read.java").write_text(_JAVA)
    return codes(dict(line.split("\t") for line in run("java", scratch / "Read.java", path).splitlines()))


def rails(path: Path, _scratch: Path) -> Messages:
    script = "puts YAML.load_file(ARGV[0]).values.first.to_json"
    return codes(json.loads(run("ruby", "-ryaml", "-rjson", "-e", script, path)))


def xcstrings(path: Path, _scratch: Path) -> Messages:
    """No parser of Apple's runs on Linux. Every language must have the same codes."""
    script = 'console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(process.argv[1])).strings))'
    strings = json.loads(run("node", "-e", script, path)).items()
    return {key: set(map(str, (codes(x) for x in each["localizations"].values()))) for key, each in strings}


def markdown(path: Path, _scratch: Path) -> Messages:
    page = run("cmark-gfm", "--unsafe", "--extension", "table", path)
    return Counter(re.findall(r'<code[^<]*|<img src="[^"]*|</?\w[^<>]*>', page))


def word(path: Path, scratch: Path) -> Messages:
    profile = f"-env:UserInstallation={(scratch.parent / 'profile').as_uri()}"
    run("soffice", profile, "--headless", "--convert-to", "fodt", "--outdir", scratch, path)
    text = next(scratch.glob("*.fodt")).read_text("utf-8")
    kinds = r'<text:(?:p|h|list-item|note|tab|line-break)\b|<table:table-cell|<draw:frame|xlink:href="[^"]*'
    return Counter(re.findall(kinds, text))


def gettext(path: Path, _scratch: Path) -> Messages:
    run("msgfmt", "--check-format", "--use-fuzzy", "-o", "-", path)
    return Counter(re.findall(r"(?m)^msgid .*", run("msgcat", "--no-wrap", path)))


def xml(path: Path, _scratch: Path) -> Messages:
    return {"units": run("xmllint", "--xpath", "count(//*[local-name()='trans-unit' or name()='tu'])", path)}


PARSERS: dict[str, Callable[[Path, Path], Messages]] = {
    "android": android,
    "apple": lambda path, _: codes(json.loads(run("node", "-e", _STRINGS, path))),
    "docx": word,
    "json": lambda path, _: dict(leaves(json.loads(run("node", "-e", _ICU, path)))),
    "markdown": markdown,
    "po": gettext,
    "properties": properties,
    "subtitles": lambda path, _: dict(leaves(json.loads(run("node", "-e", _CUES, path)))),
    "tmx": xml,
    "xcstrings": xcstrings,
    "xliff": xml,
    "yaml": rails,
}
# The real files of these formats are translated already.
EMPTIED = {
    "po": [
        (r'(?s)(msgstr(?:\[\d\])? )"(?!"\n"Project).*?"\n(?!")', r'\1""\n'),
        (r"Language: \w+", "Language: "),
    ],
    "xliff": [(r"(?s)<target\b.*?</target>", ""), (r' target-language="\w+"', "")],
}


def verdict(path: Path, form: str, translator: Translator, scratch: Path) -> str:
    content = path.read_bytes()
    for pattern, new in EMPTIED.get(form, []):
        content = re.sub(pattern, new, content.decode()).encode()
    job = Job(path.name, translator.source, translator.target, translator.translate_segments)
    found = []
    for side, written in enumerate([content, translate_document(form, content, job)]):
        (folder := scratch / f"{path.name}.{side}").mkdir()
        (folder / path.name).write_bytes(written)
        found.append(PARSERS[form](folder / path.name, folder))
    if written == content:
        return "FAILS: nothing is translated"
    source, target = found
    differing = [key for key in source | target if source.get(key) != target.get(key)]
    return (
        f"FAILS at {[(k, source.get(k), target.get(k)) for k in differing[:4]]}"
        if differing
        else f"same, {len(source)} compared"
    )


def main(folder: Path, models: list[Path]) -> bool:
    translators, verdicts = [Translator(model, threads=1) for model in models], []
    with TemporaryDirectory() as scratch:
        for path in sorted(folder.rglob("*.*.*")):
            if (form := document_format(path)) not in PARSERS:
                continue
            is_bilingual = form in ("po", "xliff", "tmx", "xcstrings")
            language = "en" if is_bilingual else path.name.split(".")[1]
            if translator := next((each for each in translators if each.source == language), None):
                try:
                    verdicts.append(verdict(path, str(form), translator, Path(scratch)))
                except ValueError as error:
                    verdicts.append(f"FAILS: {error}")
            print(f"{path.name}: {verdicts[-1] if translator else f'no model from {language}'}", flush=True)
    return not any(each.startswith("FAILS") for each in verdicts)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    sys.exit(not main(Path(sys.argv[1]), list(map(Path, sys.argv[2:]))))
