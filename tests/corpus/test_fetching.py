import gzip
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ikki import IkkiError
from ikki.files import sha256
from ikki.pipeline.dry_run import dry_run
from ikki.pipeline.run import train
from ikki.recipe.reading import load_recipe


@pytest.fixture
def served(small_corpus, monkeypatch):
    """A folder on a loopback server: its address, and the paths that were asked for."""
    asked, folder = [], small_corpus / "served"
    (folder / "texts").mkdir(parents=True)
    (folder / "texts" / "cats.en.gz").write_bytes(gzip.compress(b"A cat.\nTwo cats.\n"))
    for form in "zip", "gztar":
        shutil.make_archive(folder / "all", form, folder, "texts")
    monkeypatch.setenv("IKKI_CACHE", str(small_corpus / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.fixture
def read(small_corpus):
    def run(*overrides, **file):
        keys = ", ".join(f'{key} = "{value}"' for key, value in file.items())
        entry = f"data.mono_source=[{{ file = {{ {keys} }} }}]"
        recipe = load_recipe(small_corpus / "recipe.toml", [entry, *overrides])
        return [each.text for each in recipe.data.mono_source[0].read("en", "utf-8")]

    return run


@pytest.mark.parametrize("name", ["texts/cats.en.gz", "all.zip", "all.tar.gz"])
def test_a_url_is_downloaded_once(served, read, small_corpus, name):
    address, asked = served
    file = {"url": f"{address}/{name}", "sha256": sha256(small_corpus / "served" / name)}
    file |= {"member": "texts/cats.en.gz"} if name.startswith("all") else {}
    assert read(**file) == read(**file) == ["A cat.", "Two cats."]
    assert asked == [f"/{name}"]


@pytest.mark.parametrize(("name", "message"), [("all.zip", "does not match"), ("absent.zip", "404")])
def test_a_wrong_or_missing_download_is_refused_and_not_kept(served, read, small_corpus, name, message):
    with pytest.raises(IkkiError, match=message):
        read(url=f"{served[0]}/{name}", sha256="0" * 64)
    assert not list(small_corpus.glob("cache/*/*.zip"))


def test_reading_a_recipe_and_a_dry_run_download_nothing(served, small_corpus):
    (address, asked), path = served, small_corpus / "recipe.toml"
    digest = sha256(small_corpus / "served" / "texts" / "cats.en.gz")
    file = f'url = "{address}/texts/cats.en.gz", sha256 = "{digest}"'
    recipe = load_recipe(path, [f"data.mono_source=[{{ file = {{ {file} }} }}]"])
    assert (
        dry_run(recipe, small_corpus / "run").steps[0].why
        == f"{address}/texts/cats.en.gz must be downloaded first"
    )
    packed = load_recipe(
        path, ['data.mono_source=[{ file = { archive = "served/all.zip", member = "texts/cats.en.gz" } }]']
    )
    assert dry_run(packed, small_corpus / "run").steps[0].why == "it has not run yet"
    assert (asked, (small_corpus / "cache").exists()) == ([], False)
    assert train(recipe, small_corpus / "run", "clean")["clean"].summary["lines"]["mono_source"] == {
        "kept": 2
    }
    assert (
        dry_run(load_recipe(small_corpus / "run" / "resolved.toml"), small_corpus / "run").steps[0].why
        is None
    )
    assert asked == ["/texts/cats.en.gz"]


@pytest.mark.usefixtures("served")
@pytest.mark.parametrize(
    ("file", "message"),
    [
        ({"archive": "served/all.zip", "member": "dogs.en"}, "holds no file dogs.en"),
        ({"archive": "served/all.tar.gz", "member": "texts"}, "holds no file texts"),
        ({"archive": "train.en", "member": "dogs.en"}, "neither a zip nor a tar"),
        ({"archive": "served/all.zip"}, "`archive` and `member`"),
    ],
)
def test_a_bad_archive_entry_is_named(read, file, message):
    with pytest.raises(IkkiError, match=message):
        read(**file)
