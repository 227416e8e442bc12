from concurrent.futures import ThreadPoolExecutor

import deep_translator
import libretranslatepy
import pytest
from pydantic import TypeAdapter

from ikki.files import read_json, write_json
from ikki.formats.recognising import FORMATS
from ikki.runtime.manifest import STARTER
from ikki.runtime.sentence import SPLIT
from ikki.server import limits, schema
from ikki.server.downloads import own_name, translated_name

TEXT = "今日はとても暑いですね。"
FIELDS = {"q": TEXT, "source": "ja", "target": "en"}
REMEMBERED = "設定を保存してから窓を閉じてください。", "Save the settings, & then close the window."
NEAR = "設定を保存してから扉を閉じてください。"
TOO_LONG = "犬と猫と鳥と、" * 60 + "魚。"
FORM = {"content-type": "application/x-www-form-urlencoded"}


def upload(client, name, content, **fields):
    return client.post("/translate_file", data=FIELDS | fields, files={"file": (name, content)})


@pytest.mark.parametrize("q", [TEXT, TEXT * 200], ids=["short", "bulk"])
@pytest.mark.parametrize("way", ["json", "data", "params"])
def test_fields_come_as_json_a_form_or_a_query(client, translated, way, q):
    assert client.post("/translate", **{way: FIELDS | {"q": q}}).json() == {"translatedText": translated(q)}


@pytest.mark.parametrize(
    "request_",
    [
        {"content": f"q={TEXT}&source=ja&target=en".encode(), "headers": FORM},
        {"json": FIELDS, "headers": {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c"}},
        {"files": {name: (None, value) for name, value in FIELDS.items()}},
        {"json": FIELDS | {"alternatives": -1, "format": "", "api_key": None}},
    ],
    ids=["curl", "java", "multipart", "blank options"],
)
def test_other_clients_habits(client, translated, request_):
    assert client.post("/translate", **request_).json() == {"translatedText": translated(TEXT)}


def test_lists_lines_html_and_detection(client, translated):
    fields = {"q": [f"{TEXT}\n\n今日は\n暑い。", ""], "source": "auto", "target": "en-GB", "alternatives": 2}
    answer = client.post("/translate", json=fields).json()
    assert answer["translatedText"] == ["\n".join(map(translated, fields["q"][0].split("\n"))), ""]
    assert (answer["detectedLanguage"][0]["language"], answer["alternatives"]) == ("ja", [[], []])
    answer = client.post("/translate", json=FIELDS | {"q": f"<p id='a'>{TEXT}</p>", "format": "html"}).json()
    assert answer == {"translatedText": f"<p id='a'>{translated(TEXT)}</p>"}


def test_libretranslatepy(server, translated):
    api = libretranslatepy.LibreTranslateAPI(f"{server.address}/")
    assert api.translate(TEXT, "ja", "en") == translated(TEXT)
    assert api.detect("The dog sees the cat.")[0]["language"] == "en"
    assert api.languages()[0] == {"code": "ja", "name": "Japanese", "targets": ["en"]}


def test_deep_translator(server, translated):
    api = deep_translator.LibreTranslator(
        source="ja", target="en", api_key="any", custom_url=f"{server.address}/"
    )
    assert api.translate(TEXT) == translated(TEXT)


@pytest.mark.parametrize(
    ("text", "least", "most"),
    [
        (TEXT, 95, 100),
        ("The dog sees the cat.", 95, 100),
        ("Bonjour tout le monde", 0, 5),
        ("Le chien voit le chat dans la maison.", 0, 5),
        ("Der Hund sieht die Katze.", 0, 5),
        ("12345", 0, 20),
    ],
)
def test_detection_is_unsure_of_a_language_that_is_not_served(client, text, least, most):
    assert least <= client.post("/detect", json={"q": text}).json()[0]["confidence"] <= most


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"json": {"source": "ja", "target": "en"}}, "q: Field required"),
        ({"json": FIELDS | {"q": ""}}, "q: it is empty"),
        ({"json": FIELDS | {"q": []}}, "q: it is empty"),
        ({"json": FIELDS | {"target": "fr"}}, "translates ja to en"),
        ({"json": FIELDS | {"format": "pdf"}}, "format"),
        ({"json": FIELDS | {"q": "a" * (limits.MAX_CHARACTERS + 1)}}, "100,000 characters"),
        ({"json": FIELDS | {"q": [""] * (limits.MAX_CHARACTERS + 1)}}, "100,000 characters"),
        ({"content": "q=" + "%41" * limits.MAX_FIELDS_BYTES, "headers": FORM}, "100,000 characters"),
        ({"content": "q=" + "a" * limits.MAX_REQUEST_BYTES, "headers": FORM}, "20 MB"),
        ({"content": "q=%8d%a1&source=ja&target=en", "headers": FORM}, "must be UTF-8"),
        ({"json": [TEXT]}, "JSON object"),
        ({"content": "[" * 5_000, "headers": {"content-type": "application/json"}}, "not JSON"),
        ({"content": "a", "headers": {"content-type": "multipart/form-data"}}, "cannot be read"),
    ],
)
def test_a_bad_request_gets_400_and_its_cause(client, body, message):
    response = client.post("/translate", **body)
    assert (response.status_code, list(response.json())) == (400, ["error"])
    assert message in response.json()["error"]


def test_the_memory_answers_first_and_details_say_so(client, translated):
    fields = FIELDS | {"q": "\n".join([REMEMBERED[0], "", NEAR, TOO_LONG])}
    plain = client.post("/translate", json=fields).json()
    assert plain == {"translatedText": "\n".join([REMEMBERED[1], "", translated(NEAR), translated(TOO_LONG)])}
    answer = client.post("/translate", json=fields | {"details": True}).json()
    assert schema.Translated.model_validate(answer).translated_text == plain["translatedText"]
    remembered, near, marked = answer["details"]
    assert (remembered["origin"], remembered["reasons"], remembered["nearMatch"]) == ("memory", [], None)
    assert (near["origin"], near["nearMatch"]["source"], near["nearMatch"]["target"]) == (
        "student",
        *REMEMBERED,
    )
    assert SPLIT in marked["reasons"]
    page = FIELDS | {"q": [f"<p>{REMEMBERED[0]}</p>"], "format": "html", "details": True}
    assert client.post("/translate", json=page).json()["details"][0][0]["origin"] == "memory"


def test_what_is_protected_is_copied(client):
    answer = client.post("/translate", json=FIELDS | {"q": "私は《吾輩は猫である》を読んだ。"}).json()
    assert "《吾輩は猫である》" in answer["translatedText"]


def test_a_file_comes_back_as_a_download(client, translated):
    answer = upload(client, "../up/my page.ja.HTML", f"<p>{TEXT}</p>").json()
    assert list(answer) == ["translatedFileUrl"]
    response = client.get(answer["translatedFileUrl"])
    assert response.text == f"<p>{translated(TEXT)}</p>"
    assert response.headers["content-disposition"] == "attachment; filename*=utf-8''my%20page.en.html"
    assert client.get("/download_file/..%2Fapp.py").status_code == 404


def test_a_files_details_count_the_memorys_answers_and_list_the_marked(client):
    answer = upload(client, "a.txt", "\n".join([REMEMBERED[0], "", TEXT, TOO_LONG]), details="true").json()
    summary = schema.TranslatedFile.model_validate(answer).details
    assert (summary.segments, summary.from_memory, summary.marked) == (3, 1, 1)
    assert [each.source for each in summary.review] == [TOO_LONG]


@pytest.mark.parametrize(
    ("name", "content", "fields", "message"),
    [
        ("a.exe", b"a", {}, "must end in"),
        ("a.srt.gz", b"a", {}, "must end in"),
        ("a.xml", b"<svg/>", {}, "does not know"),
        ("a.docx", b"not a package", {}, "a.docx"),
        ("a.srt", TEXT, {}, "no subtitles"),
        ("a.txt", b"", {}, "a.txt is empty"),
        ("a.txt", TEXT.encode("cp932"), {}, "choose its encoding"),
        ("a.txt", b"a", {"encoding": "klingon"}, "not a known text encoding"),
        ("a.txt", b"a", {"encoding": "punycode"}, "no file is in that encoding"),
    ],
)
def test_a_bad_file_gets_400_and_its_cause(client, name, content, fields, message):
    response = upload(client, name, content, **fields)
    assert response.status_code == 400
    assert message in response.json()["error"]


@pytest.mark.parametrize(
    ("uploaded", "saved"),
    [
        ("film.ja.srt", "film.pt-BR.srt"),
        ("My Film.2020.ja-JP.SRT", "My Film.2020.pt-BR.srt"),
        ("film.jpn.srt", "film.pt-BR.srt"),
        ("film.de.srt", "film.de.pt-BR.srt"),
        ("ninja.srt", "ninja.pt-BR.srt"),
        ("ja.json", "pt-BR.json"),
        ("app_ja_JP.arb", "app_pt_BR.arb"),
        ("C:\\映画\\字幕.vtt", "字幕.pt-BR.vtt"),
        ('a"\r\n?#b.txt', "a_b.pt-BR.txt"),
    ],
)
def test_a_downloads_name_has_the_target_language_in_place_of_the_source(uploaded, saved):
    assert translated_name(own_name(uploaded), "ja", "pt-BR") == saved


def test_concurrent_clients_each_get_their_own_answer(client, translated):
    lines = [f"{who}は{what}が好きです。" for who in "私彼母父兄姉" for what in "犬猫海山花本雨雪肉魚春夏"]
    asked = [[line, f"{line}\n{TEXT}"] if number % 5 == 0 else [line] for number, line in enumerate(lines)]

    def ask(q):
        return client.post("/translate", json=FIELDS | {"q": q}).json()["translatedText"]

    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(ask, asked))
    assert answers == [["\n".join(map(translated, text.split("\n"))) for text in q] for q in asked]


def test_the_other_routes_answer_as_the_schema_says(client):
    assert client.get("/health").json() == {"status": "ok"}
    settings = schema.Settings.model_validate(client.get("/frontend/settings").json())
    assert (settings.language["target"].name, settings.suggestions, settings.api_keys) == (
        "English",
        False,
        False,
    )
    assert set(settings.supported_files_format) >= {".txt", *FORMATS}
    TypeAdapter(list[schema.Language]).validate_python(client.post("/languages").json())
    assert client.post("/suggest", data=FIELDS | {"s": "Hot."}).status_code == 403


def test_every_operation_has_responses_and_every_example_runs(client):
    described = client.get("/spec").json()
    assert described == client.get("/openapi.json").json()
    operations = [(path, each) for path, methods in described["paths"].items() for each in methods.values()]
    assert all(each["responses"] and each["summary"] for _, each in operations)
    bodies = {path: each.get("requestBody", {}).get("content", {}) for path, each in operations}
    examples = {
        path: body["application/json"]["example"]
        for path, body in bodies.items()
        if "application/json" in body
    }
    statuses = {path: client.post(path, json=example).status_code for path, example in examples.items()}
    assert statuses == {"/translate": 200, "/detect": 200}


def test_metrics_count_requests_and_hold_no_text(server, client):
    def counts():
        return (
            server.metric("ikki_requests_total", route="/translate", status="200"),
            server.metric("ikki_request_seconds_count", route="/translate"),
            server.metric("ikki_characters_total", source="ja", target="en"),
        )

    before = counts()
    client.post("/translate", params=FIELDS | {"q": "secret"})
    client.post("/translate", params=FIELDS | {"source": "secret"})
    for path in "/secret", "/download_file/secret", "/progress/secret", "/page/secret":
        client.get(path)
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [1, 2, len("secret")]
    assert "secret" not in client.get("/metrics").text


@pytest.mark.parametrize(
    ("origin", "allowed"),
    [
        ("http://localhost:3000", True),
        ("http://app.localhost", True),
        ("https://127.0.0.1", True),
        ("http://[::1]:8080", True),
        ("chrome-extension://abcdefghijklmnop", True),
        ("moz-extension://0b1d6a52-3c1f-4f0e-9d6b-0123456789ab", True),
        ("https://friend.example", True),
        ("http://friend.example", False),
        ("https://stranger.example", False),
        ("http://localhost.stranger.example", False),
        ("http://127.0.0.1.stranger.example", False),
        ("http://notlocalhost", False),
        ("http://192.168.0.7", False),
        ("null", False),
    ],
)
def test_only_loopback_extensions_and_named_origins_may_call(client, origin, allowed):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type"}
    for response in (
        client.options("/translate", headers={"Origin": origin} | asking),
        client.post("/translate", data=FIELDS, headers={"Origin": origin}),
    ):
        answer = response.status_code, response.headers.get("access-control-allow-origin")
        assert answer == ((200, origin) if allowed else (403, None))


@pytest.mark.parametrize(
    ("origin", "more", "status"),
    [
        ("http://192.168.0.7:5000", {}, 200),
        ("http://office-pc:5000", {}, 200),
        ("http://office-pc.local:5000", {}, 200),
        ("https://proxy.example", {"Sec-Fetch-Site": "same-origin", "Host": "127.0.0.1:5000"}, 200),
        ("http://rebound.example:5000", {}, 403),
    ],
)
def test_the_servers_own_page_works_under_any_name_that_a_stranger_cannot_own(client, origin, more, status):
    headers = {"Origin": origin, "Host": origin.partition("://")[2]} | more
    assert client.post("/translate", json=FIELDS, headers=headers).status_code == status


def test_several_models_behind_a_key_are_open_to_any_origin(serving, memory, tmp_path):
    for each in STARTER.iterdir():
        if each.name != "manifest.json":
            (tmp_path / each.name).symlink_to(each)
    write_json(tmp_path / "manifest.json", read_json(STARTER / "manifest.json") | {"source": "nl"})
    with serving("--model", STARTER, "--model", tmp_path, "--key", "sésame", "--memory", memory) as server:

        def ask(q, key):
            fields = FIELDS | {"q": q, "source": "auto", "api_key": key}
            return server.client.post("/translate", params=fields, headers={"Origin": "https://any.example"})

        refused, dutch = (ask("De hond ziet de kat in het huis.", key) for key in ("", "sésame"))
        assert (refused.status_code, refused.headers["access-control-allow-origin"]) == (403, "*")
        assert dutch.json()["detectedLanguage"]["language"] == "nl"
        assert ask(REMEMBERED[0], "sésame").json()["translatedText"] == REMEMBERED[1]
        binary = upload(server.client, "a.txt", b"PK\x03\x04\0", source="auto", api_key="sésame")
        assert "cannot be detected" in binary.json()["error"]


def test_what_stops_it_from_starting_is_explained(ikki, server, model):
    assert "cannot listen" in ikki.error("serve", "--port", server.address.rpartition(":")[2])
    assert "same languages" in ikki.error("serve", "--port", 0, "--model", STARTER, "--model", STARTER)
    assert "has no beam" in ikki.error("serve", "--port", 0, "--model", model, "--beam", 4)
    assert "an origin is" in ikki.error("serve", "--port", 0, "--allow-origin", "example.org/page")
