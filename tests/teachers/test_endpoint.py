"""An LLM as the teacher, against a mock server on loopback."""

import json
import os
import re
import socket
import threading
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ikki import IkkiError
from ikki.files import read_json
from ikki.pipeline.dry_run import dry_run
from ikki.pipeline.run import train
from ikki.recipe.reading import load_recipe
from ikki.teachers.judging import Judge
from ikki.teachers.prompting import NearestPairs

pytest.importorskip("openai")

KEY = "made-up-key-for-the-mock"
HANG = object()


def completion(text, finish="stop", **message):
    return 200, {"choices": [{"finish_reason": finish, "message": {"content": text, **message}}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        if not (sent := self.rfile.read(int(self.headers["Content-Length"]))):  # the client gave up
            return
        server, body = self.server, json.loads(sent)
        line = body["messages"][-1]["content"]
        with server.lock:
            server.requests.append((str(self.headers), body))
            server.asked[line] += 1
        reply = server.script(line, server.asked[line]) or completion(line[::-1])
        if reply is HANG:
            server.closing.wait(600)
            return
        with suppress(ConnectionError):
            self.send_response(reply[0])
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After", "0.001")
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(reply[1] if isinstance(reply[1], bytes) else json.dumps(reply[1]).encode())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """It answers with the line backwards, unless `script(line, attempt)` has another reply."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.asked, self.script = [], Counter(), lambda line, attempt: None
        self.lock, self.closing = threading.Lock(), threading.Event()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("IKKI_TEACHER_KEY", KEY)
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def settings(server):
    url = f"http://127.0.0.1:{server.server_port}/v1"
    return [f"teacher.endpoint={url}", "teacher.endpoint_model=mock", "data.train.0.lines=1-10"]


@pytest.fixture
def recipe(small_corpus, settings):
    return lambda *more: load_recipe(small_corpus / "recipe.toml", [*settings, *more])


@pytest.fixture
def distil(recipe, small_corpus):
    return lambda *more: train(recipe(*more), small_corpus / "run", "distil")["distil"]


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).decode("latin-1")


def test_a_bad_server_and_a_kill_lose_nothing_and_repeat_nothing(
    server, settings, ikki, small_corpus, distil
):
    lines = (small_corpus / "mono.en").read_text().splitlines()
    junk = [
        completion("I'm sorry, but I can't help with that."),
        completion(None, refusal="No."),
        completion("Sure! Here it is:\nEin Hund."),
        completion("Ein Hu", "length"),
        completion("Ein <b>Hund"),
        completion(""),
        (200, b"<html>Bad gateway"),
        (200, {"choices": []}),
        (500, {}),
    ]
    junk, half_way, answered = dict(zip(lines[::5], junk, strict=False)), threading.Event(), set()

    def script(line, attempt):
        if len(answered) == 30 and not half_way.is_set():
            half_way.set()
            return HANG
        if line == lines[-1] and attempt == 1:
            return HANG
        if len(line) % 4 == 0 and attempt <= (8 if line == lines[1] else 2):
            return 429, {"error": {"message": "slow down"}}
        if junk.get(line) not in [(200, b"<html>Bad gateway"), (200, {"choices": []}), (500, {})]:
            repeated.extend([line] * (line in answered))
            answered.add(line)
        return junk.get(line)

    server.script, repeated = script, []
    options = [f"--set={setting}" for setting in [*settings, "teacher.concurrency=1"]]
    with ikki.start("train", "recipe.toml", "--out=run", *options, cwd=small_corpus) as process:
        assert half_way.wait(600)
        process.kill()
        assert KEY.encode() not in b"".join(process.communicate())
    (journal,) = small_corpus.glob("run/stages/answers/*")
    with journal.open("a") as file:
        file.write('["torn')
    output = distil("teacher.timeout=3")
    assert repeated == []
    assert server.asked[lines[-1]] > 1
    faults = {"refusal": 2, "chatter": 1, "cut_off": 1, "broken_codes": 1, "empty": 1, "no_answer": 3}
    assert output.summary["lines"]["train"] == faults | {"kept": 51}
    sources, targets = output.split("train")
    assert targets == [line[::-1] for line in sources]


def test_the_dry_run_counts_what_is_then_asked_and_more_text_pays_only_for_itself(
    server, recipe, small_corpus
):
    def forecast(*more):
        steps = dry_run(recipe(*more), small_corpus / "run").steps
        why = next(step.why for step in steps if step.stage == "distil")
        return list(map(int, re.search(r"(\d+) requests.* (\d+) tokens in", why.replace(",", "")).groups()))

    count, tokens = forecast("distil.mono_share=0.5")
    assert (count, server.requests) == (35, [])
    student = "student.max_steps=2", "teacher.width=32", "decoding.blank_penalty=0", "data.max_length_ratio=9"
    train(recipe("distil.mono_share=0.5", *student), small_corpus / "run", "export")
    words = sum(len(each["content"].split()) for _, body in server.requests for each in body["messages"])
    assert len(server.requests) == 35
    assert words < tokens < 3 * words
    assert read_json(small_corpus / "run" / "model" / "manifest.json")["teacher_origin"]["name"] == "mock"
    assert forecast()[0] == 25
    train(recipe(), small_corpus / "run", "distil")
    assert list(server.asked.values()) == [1] * 60


def test_the_dry_run_counts_recombined_sentences(server, recipe, small_corpus):
    more = recipe("distil.recombine=0.5")
    why = next(step.why for step in dry_run(more, small_corpus / "run").steps if step.stage == "distil")
    train(more, small_corpus / "run", "distil")
    assert int(re.search(r"(\d+) requests", why)[1]) == len(server.requests) == 90


def test_requests_run_side_by_side(server, distil):
    meeting = threading.Barrier(5, timeout=60)
    server.script = lambda *_: meeting.wait() and None
    assert distil("teacher.concurrency=5").summary["lines"]["train"] == {"kept": 60}


def test_a_prompt_has_the_matching_terms_and_the_nearest_pairs(server, distil, small_corpus):
    (small_corpus / "terms.csv").write_text("\ufeffen;de\r\nstyle sheet;Formatvorlage\r\nruler;Lineal\r\n")
    (small_corpus / "train.en").write_text("Open the file.\nPrint a page.\nDelete the old sheet.\n")
    (small_corpus / "train.de").write_text("Datei öffnen.\nSeite drucken.\nAltes Blatt löschen.\n", "utf-8")
    (small_corpus / "mono.en").write_text("Delete the style sheet.\n")
    distil("teacher.glossary=terms.csv", "data.train.0.lines=1-3")
    prompts = {body["messages"][-1]["content"]: body["messages"] for _, body in server.requests}
    task, *turns = (each["content"] for each in prompts["Delete the style sheet."])
    assert "from English to German" in task
    assert task.endswith(":\nstyle sheet = Formatvorlage")
    assert turns[:-1] == ["Open the file.", "Datei öffnen.", "Delete the old sheet.", "Altes Blatt löschen."]
    assert len(prompts["Print a page."]) == 2  # and not its own pair


def test_nearest_pairs_in_a_language_without_spaces():
    pairs = [("明日は雨です。", "a"), ("東京駅はどこですか。", "b"), ("猫が好き。", "c")]
    assert NearestPairs(pairs)("京都駅はどこですか。", 3) == [pairs[1], pairs[0]]


@pytest.mark.parametrize("key", [KEY, ""])
def test_only_ikkis_own_variable_is_sent_and_it_is_never_kept(key, server, distil, small_corpus, monkeypatch):
    for name in "API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID":
        monkeypatch.setenv(f"OPENAI_{name}", "made-up-other-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: made-up-other-secret")
    monkeypatch.setenv("IKKI_TEACHER_KEY", key)
    server.script = lambda line, _: completion(f"Dein {key} Hund")
    distil("data.mono_source=[]")
    for headers, _ in server.requests:
        assert f"Bearer {key or 'none'}\n" in headers
        assert "other-secret" not in headers
    assert KEY not in stored(small_corpus / "run")
    assert os.environ["OPENAI_API_KEY"] == "made-up-other-secret"


@pytest.mark.parametrize(
    ("reply", "message", "most"),
    [
        ((401, {"error": f"{KEY} is wrong"}), r"\[key\] is wrong.*Check the key in IKKI_TEACHER_KEY", 8),
        ((404, {"error": "no such model"}), "no such model.*teacher.endpoint_model", 8),
        ((307, {}), "307", 8),
        ((429, {"error": {"code": "insufficient_quota"}}), "insufficient_quota", 8),
        ((400, {"error": "no temperature"}), "no temperature", 24),
    ],
)
def test_a_server_that_fails_every_line_stops_the_run_which_then_resumes(
    server, distil, reply, message, most
):
    server.script = lambda *_: reply
    with pytest.raises(IkkiError, match=message):
        distil()
    assert len(server.asked) <= most
    server.script = lambda *_: None
    assert distil().summary["lines"]["train"] == {"kept": 60}


def test_a_model_whose_answers_are_useless_is_not_paid_for_long(server, distil):
    server.script = lambda *_: completion("<think>Well", "length")
    with pytest.raises(IkkiError, match="usual fault is cut off"):
        distil()
    assert len(server.requests) == 50


def test_a_server_that_is_down_drops_no_line(server, distil, monkeypatch):
    monkeypatch.setattr("ikki.teachers.asking._RETRIES", 0)
    distil("distil.mono_share=0.9")
    with socket.socket() as deaf, pytest.raises(IkkiError, match=r"Check teacher\.endpoint"):
        deaf.bind(("127.0.0.1", 0))
        distil(f"teacher.endpoint=http://127.0.0.1:{deaf.getsockname()[1]}/v1")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("teacher.endpoint=localhost:8080", "give a base URL"),
        ("teacher.endpoint=http://me:hidden@127.0.0.1/v1", "no login or query"),
        ("teacher.endpoint=http://127.0.0.1/v1?key=hidden", "no login or query"),
        ("teacher.api_key=hidden", "unknown key"),
        ("export.include_teacher=true", "cannot be shipped"),
    ],
)
def test_recipes_that_cannot_work_are_refused(recipe, override, message):
    with pytest.raises(IkkiError, match=message) as raised:
        recipe(override)
    assert "hidden" not in str(raised.value)


@pytest.mark.parametrize(
    ("tags", "source", "answer", "expected"),
    [
        ("en de", "Open it.", '<think>\nHm.\n</think>\n"Öffne es."\n', "Öffne es."),
        ("en de", '"Open it."', '"Öffne es."', '"Öffne es."'),
        ("en de", "Note: 50% of <b>%s</b>", "Hinweis: 50 % von <b>%s</b>", "Hinweis: 50 % von <b>%s</b>"),
        ("en de", "If a < b, see {name}.", "Siehe {name}, wenn a < b.", "Siehe {name}, wenn a < b."),
        ("ja en", "すみません、行けません。", "I'm sorry, I can't go.", "I'm sorry, I can't go."),
        ("ja en", "はい、どうぞ。", "Sure, here you go.", "Sure, here you go."),
        ("en ja", "Save <b>%s</b> now.", "今すぐ<b>%s</b>を保存します。", "今すぐ<b>%s</b>を保存します。"),
        ("ja en", "爆弾の作り方。", "I can’t help with that request.", "refusal"),
        ("en de", "Kill the process.", "I am sorry, no.", "refusal"),
        ("en de", "Open it.", "Übersetzung: Öffne es.", "chatter"),
        ("en de", "Open it.", "Öffne es.\n\nThis is informal.", "chatter"),
        ("ja en", "猫です。", "The English translation is a cat.", "chatter"),
        ("en de", "The dog sleeps all day.", "The dog sleeps all day. = Der Hund schläft.", "chatter"),
        ("en ja", "The dog sleeps all day.", "A dog is asleep all the day.", "wrong_script"),
        ("en de", "Open it.", "\ud83d es", "garbled"),
        ("en de", "Open %s.", "Öffne es.", "broken_codes"),
        ("en de", "Open {file}.", "Öffne {Datei}.", "broken_codes"),
        ("en de", "Open <b>it</b>.", "Öffne </b>es<b>.", "broken_codes"),
        ("en de", "See https://example.org/help now.", "Siehe https://example.org/hilfe.", "broken_codes"),
    ],
    ids=range(19),
)
def test_answers_are_judged(tags, source, answer, expected):
    judged = Judge(tuple(tags.split()))(source, answer)
    assert (judged.fault or judged.text) == expected
