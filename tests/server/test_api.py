import asyncio
from concurrent.futures import ThreadPoolExecutor

import deep_translator
import httpx
import libretranslatepy
import pytest

from ikki import IkkiError, Translator
from ikki.files import read_json, write_json
from ikki.server import downloads, limits
from ikki.server.app import create_app
from ikki.server.batching import Batcher

TEXT = "The dog sees the cat."
FIELDS = {"q": TEXT, "source": "en", "target": "de"}


@pytest.fixture(scope="module")
def expected(model):
    return Translator(model).translate([TEXT])[0]


@pytest.fixture
def client(address):
    with httpx.Client(base_url=address, timeout=60, trust_env=False) as opened:
        yield opened


@pytest.mark.parametrize("way", ["json", "data", "params"])
def test_fields_come_as_json_a_form_or_a_query(client, expected, way):
    assert client.post("/translate", **{way: FIELDS}).json() == {"translatedText": expected}


def test_lists_lines_html_and_detection(client, expected):
    fields = {"q": [f"{TEXT}\n\n{TEXT}", ""], "source": "auto", "target": "de-AT", "alternatives": 2}
    answer = client.post("/translate", json=fields).json()
    assert answer["translatedText"] == [f"{expected}\n\n{expected}", ""]
    assert (answer["detectedLanguage"][0]["language"], answer["alternatives"]) == ("en", [[], []])
    answer = client.post("/translate", json=FIELDS | {"q": f"<p id='a'>{TEXT}</p>", "format": "html"}).json()
    assert answer == {"translatedText": f"<p id='a'>{expected}</p>"}


def test_libretranslatepy(address, expected):
    api = libretranslatepy.LibreTranslateAPI(f"{address}/")
    assert api.translate(TEXT, "en", "de") == expected
    assert api.detect("Der Hund sieht die Katze.")[0]["language"] == "de"
    assert api.languages()[0] == {"code": "en", "name": "English", "targets": ["de"]}


def test_deep_translator(address, expected):
    api = deep_translator.LibreTranslator(source="en", target="de", api_key="any", custom_url=f"{address}/")
    assert api.translate(TEXT) == expected


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"json": {"source": "en", "target": "de"}}, "q: Field required"),
        ({"json": FIELDS | {"target": "fr"}}, "translates en to de"),
        ({"json": FIELDS | {"format": "pdf"}}, "format"),
        ({"json": FIELDS | {"q": "a" * (limits.MAX_CHARACTERS + 1)}}, "100,000 characters"),
        ({"json": FIELDS | {"q": [""] * (limits.MAX_CHARACTERS + 1)}}, "100,000 characters"),
        ({"json": [TEXT]}, "JSON object"),
        ({"content": "[" * 5_000, "headers": {"content-type": "application/json"}}, "not JSON"),
        ({"data": FIELDS | {"q": "a" * limits.MAX_REQUEST_BYTES}}, "20 MB"),
    ],
)
def test_a_bad_request_gets_400_and_its_cause(client, body, message):
    response = client.post("/translate", **body)
    assert response.status_code == 400
    assert message in response.json()["error"]


def test_a_file_comes_back_as_a_download_under_a_harmless_name(client, expected):
    def upload(name):
        return client.post("/translate_file", data=FIELDS, files={"file": (name, f"<p>{TEXT}</p>")}).json()

    response = client.get(upload("../up/my page.HTML")["translatedFileUrl"])
    assert response.text == f"<p>{expected}</p>"
    assert response.headers["content-disposition"] == "attachment; filename*=utf-8''my_page.de.html"
    assert "must end in" in upload("a.pptx")["error"]
    assert "no subtitles" in upload("a.srt")["error"]
    assert client.get("/download_file/..%2Fapp.py").status_code == 404


def test_concurrent_clients_each_get_their_own_answer(client, model, sources):
    def ask(line):
        return client.post("/translate", json=FIELDS | {"q": line}).json()["translatedText"]

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(ask, sources)) == Translator(model).translate(sources)


def test_the_other_routes(client):
    assert client.get("/health").json() == {"status": "ok"}
    assert client.get("/frontend/settings").json()["language"]["target"] == {"code": "de", "name": "German"}
    body = client.get("/openapi.json").json()["paths"]["/translate"]["post"]["requestBody"]
    assert set(body["content"]["application/json"]["schema"]["required"]) == set(FIELDS)


def test_several_models_behind_a_key(serving, model_copy):
    write_json(model_copy / "manifest.json", read_json(model_copy / "manifest.json") | {"source": "nl"})
    with serving("--model", model_copy, "--key", "sésame") as address:
        fields = FIELDS | {"q": "De hond ziet de kat in het huis.", "source": "auto"}
        answers = [
            httpx.post(f"{address}/translate", params=fields | {"api_key": key}) for key in ("", "sésame")
        ]
    assert [answer.status_code for answer in answers] == [403, 200]
    assert answers[1].json()["detectedLanguage"]["language"] == "nl"


def test_a_port_in_use_is_explained(ikki, model, address):
    assert "cannot listen" in ikki.error("serve", "--model", model, "--port", address.rpartition(":")[2])


def test_a_full_queue_answers_429_and_downloads_expire(model, monkeypatch):
    monkeypatch.setattr(limits, "MAX_REQUESTS", 2)
    monkeypatch.setattr(downloads, "LIFETIME_SECONDS", 0)
    app = create_app([Translator(model)])

    async def run():
        transport = httpx.ASGITransport(app)
        async with (
            app.router.lifespan_context(app),
            httpx.AsyncClient(transport=transport, base_url="http://t") as own,
        ):
            answers = await asyncio.gather(*(own.post("/translate", json=FIELDS) for _ in range(3)))
            uploaded = await own.post("/translate_file", data=FIELDS, files={"file": ("a.txt", TEXT)})
            await asyncio.sleep(0.01)
            return [
                answer.status_code
                for answer in (*answers, await own.get(uploaded.json()["translatedFileUrl"]))
            ]

    assert asyncio.run(run()) == [200, 200, 429, 404]


def test_waiting_requests_share_a_batch_and_a_faulty_one_fails_alone():
    batches = []

    class Echo:
        def translate_segments(self, segments, rate):
            batches.append(segments)
            if ["bad"] in segments:
                raise IkkiError("bad")
            return segments

    async def run():
        batcher = Batcher(Echo())
        worker = asyncio.create_task(batcher.work())
        answers = await asyncio.gather(
            *(batcher.translate([[text]]) for text in ("a", "bad", "c")), return_exceptions=True
        )
        worker.cancel()
        return answers

    first, fault, last = asyncio.run(run())
    assert (batches[0], first, type(fault), last) == ([["a"], ["bad"], ["c"]], [["a"]], IkkiError, [["c"]])
