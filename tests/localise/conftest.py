import csv
import json
from html import escape

import pytest

from ikki import Translator


class Project:
    """A folder of files, and the starter model, which notes each text that it is asked for."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.asked = folder, []
        by_model = Translator._by_model

        def watched(translator, segments, *rest):
            self.asked += ["".join(getattr(part, "text", part) for part in each) for each in segments]
            return by_model(translator, segments, *rest)

        monkeypatch.setattr(Translator, "_by_model", watched)
        monkeypatch.setenv("IKKI_CACHE", str(folder / ".cache"))
        monkeypatch.chdir(folder)

    def write(self, name, content):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False, indent=2)
        path.write_bytes(text.encode())
        return path

    def write_tmx(self, name, units, languages=("ja", "en")):
        """Each unit is a source, a target and perhaps an id."""
        body = "".join(
            f'<tu tuid="{escape("".join(key))}"><tuv xml:lang="{languages[0]}"><seg>{source}</seg></tuv>'
            f'<tuv xml:lang="{languages[1]}"><seg>{target}</seg></tuv></tu>\n'
            for source, target, *key in units
        )
        header = f'<header srclang="{languages[0]}"/>'
        return self.write(name, f'<tmx version="1.4">{header}<body>\n{body}</body></tmx>')

    def text(self, name):
        return (self.folder / name).read_text("utf-8")

    def json(self, name):
        return json.loads(self.text(name))

    def edit(self, name, old, new):
        assert old in self.text(name)
        self.write(name, self.text(name).replace(old, new))

    def rows(self, name="review.csv"):
        with (self.folder / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def snapshot(self):
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_ino) for path in files}

    def run(self, source, target, review=None, dry_run=False, redo=False, **options):
        self.asked.clear()
        return Translator(threads=1, **options).translate_files(
            source, target, review=review, dry_run=dry_run, redo=redo
        )


@pytest.fixture
def project(tmp_path, monkeypatch):
    return Project(tmp_path, monkeypatch)
