"""`ikki check` on people's translations: what it reports on them, and which planted faults it finds.

    python benchmarks/check_faults.py $IKKI_DATA/formats [--show]

Faults are planted in the entries as they are read, one at a time, in every entry that can take one.
"""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ikki import check
from ikki.formats.documents import read_entries
from ikki.formats.entries import Entry
from ikki.formats.recognising import BILINGUAL, KEYED, document_format
from ikki.localise.changes import read_one
from ikki.localise.faults import Inspector
from ikki.localise.pairs import neutral
from ikki.text.glossary import Glossary
from ikki.text.segments import Code, Segment, as_text

# The planter's own patterns, so that it does not share the check's blind spots.
PLACEHOLDER = r"%(?:\d\$|\(\w+\))?[sd@]|%\{\w+\}|\{\{ ?\w+ ?\}\}|(?<![a-z\d] )\{\w+\}"
NUMBER = r"(?<![\w%{<$=/.:#^-])\d+(?![\d$}>.:])"
TERMS = {"password": "パスワード", "account": "アカウント", "file": "ファイル", "user": "ユーザ"}


def _edit(pattern: str, new: str | Callable[[re.Match[str]], str]) -> Callable[[Segment], Segment | None]:
    def edited(segment: Segment) -> Segment | None:
        for index, part in enumerate(segment):
            if (
                isinstance(part, str)
                and (text := re.sub(pattern, new, part, count=1, flags=re.ASCII)) != part
            ):
                return [*segment[:index], text, *segment[index + 1 :]]
        return None

    return edited


EDITS = {
    "placeholder dropped": ("codes", _edit(PLACEHOLDER, "")),
    "placeholder doubled": ("codes", _edit(PLACEHOLDER, r"\g<0> \g<0>")),
    "placeholder renamed": ("codes", _edit(r"(?<![a-z\d] )(\{ ?|%\()(\w+)(?= ?[})])", r"\1\2x")),
    "placeholder's type changed": ("codes", _edit(r"(%(?:\d\$|\(\w+\))?)s", r"\1d")),
    "placeholder added": ("codes", lambda segment: [*segment, " %s"]),
    "closing tag dropped": ("codes", _edit(r"</\w+>", "")),
    "number changed": ("numbers", _edit(NUMBER, lambda found: str(int(found[0]) + 4))),
    "number dropped": ("numbers", _edit(NUMBER, "")),
    "number added": ("numbers", lambda segment: [*segment, " 47"]),
}


def planted(entry: Entry) -> Iterator[tuple[str, str, Entry]]:
    """Each fault, the check that should find it, and the entry with it."""
    form = "other" if "other" in entry.target_forms else [*entry.target_forms][-1]
    target = entry.target_forms[form]
    source = as_text(neutral([*entry.forms.values()][-1]))
    for name, (wanted, edit) in EDITS.items():
        edited = edit(neutral(target))
        # A figure that the translator added, as in 1月 for January, is not the source's number.
        is_theirs = name == "number dropped" and not set(re.findall(r"\d+", as_text(target))) <= set(
            re.findall(r"\d+", source)
        )
        if edited and not is_theirs:
            yield name, wanted, replace(entry, target_forms=entry.target_forms | {form: edited})
    if len(entry.target_forms) > 1 and form[0] != "#":
        rest = {name: each for name, each in entry.target_forms.items() if name != form}
        yield "plural form dropped", "plurals", replace(entry, target_forms=rest)
    if edited := _edit(r"\bother ?\{", "many {")(target):
        yield "plural form dropped", "plurals", replace(entry, target_forms={form: edited})
    if entry.max_length:
        longer: Segment = [*target, "あ" * entry.max_length]
        yield "limit passed", "length", replace(entry, target_forms=entry.target_forms | {form: longer})
    for word, term in TERMS.items():
        if re.search(rf"(?i)(?:^| ){word}(?: |$)", source) and term in as_text(target):
            missed = [part if isinstance(part, Code) else part.replace(term, "それ") for part in target]
            yield "term replaced", "terms", replace(entry, target_forms=entry.target_forms | {form: missed})


def files(folder: Path) -> Iterator[tuple[Path, Path, str]]:
    for target in sorted(folder.rglob("*")):
        found, form = re.search(r"[.-](ja|de|ru)\.", target.name), document_format(target)
        if found and form:
            source = target.with_name(target.name.replace(found[0], ".en."))
            yield target if form in BILINGUAL else source, target, found[1]


def main(folder: Path, show: bool) -> None:
    tried, caught, totals = Counter[str](), Counter[str](), Counter[str]()
    for source, target, language in files(folder):
        form, languages = str(document_format(target)), ("en", language)
        findings = check(source, target, source_language="en", target_language=language)
        ours, theirs = ((str(path), path.read_bytes()) for path in (source, target))
        entries = []
        if form in (*KEYED, *BILINGUAL):
            read = (
                read_entries(form, ours, theirs) if form in KEYED else read_one(form, theirs, languages, None)
            )
            entries = [entry for entry in read.entries if entry.forms and entry.target_forms]
        counts = Counter(check for check, *_ in {(each.check, each.key, each.line) for each in findings})
        print(f"{target.name}: {len(entries) or 'no'} entries; reported: {dict(counts) or 'nothing'}")
        totals += counts + Counter(entries=len(entries)) if entries else Counter()
        for finding in findings if show else ():
            if finding.check != "missing":
                print(f"    {finding.line}: {finding.check}: {finding.message}")
                for entry in (each for each in entries if each.target_line == finding.line):
                    print(
                        *(
                            f"        {as_text(neutral(each)):.400}"
                            for each in (*entry.forms.values(), *entry.target_forms.values())
                        ),
                        sep="\n",
                    )
        inspector = Inspector(languages, Glossary(TERMS.items()) if language == "ja" else None, None)
        for entry in entries:
            before = set(inspector.faults(entry))
            for name, wanted, spoilt in planted(entry):
                # An edit may break an ICU message's syntax, which is a fault of its plurals.
                is_caught = any(
                    each in (wanted, "plurals") for each, _ in set(inspector.faults(spoilt)) ^ before
                )
                tried[name] += 1
                caught[name] += is_caught
                if show and not is_caught:
                    print(
                        f"    NOT FOUND, {name}:",
                        *map(as_text, (*entry.forms.values(), *spoilt.target_forms.values())),
                        sep="\n        ",
                    )
    print(f"\nIn all, without documents: {dict(totals)}\n")
    for name, count in tried.items():
        print(f"{name}: found {caught[name]:,} of {count:,}")
    print(f"In all: found {caught.total():,} of {tried.total():,}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--show" in sys.argv)
