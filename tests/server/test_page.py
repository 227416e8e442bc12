"""The page, in Chromium at the size of a phone."""

import io
import re
import zipfile

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from ikki.formats.recognising import FORMATS
from ikki.runtime.sentence import SPLIT
from ikki.server import limits

TEXT, OTHER = "今日はとても暑いですね。", "窓を開けてもいいですか。"
REMEMBERED = "設定を保存してから窓を閉じてください。", "Save the settings, & then close the window."
NEAR = "設定を保存してから扉を閉じてください。"
TOO_LONG = "犬と猫と鳥と、" * 60 + "魚。"
MARKUP = "<img src=x onerror=alert(1)>"
SUBTITLES = f"1\n00:00:01,000 --> 00:00:02,000\n{TEXT}\n"
WIDTH = 360

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def tab(browser):
    """One for all the tests, since opening one takes as long as a test does."""
    context = browser.new_context(
        viewport={"width": WIDTH, "height": 700}, permissions=["clipboard-read", "clipboard-write"]
    )
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()


@pytest.fixture
def page(tab, server):
    """It must raise no error, grow no wider than the screen, and make no element of a user's markup."""
    errors = []

    def record(error):
        errors.append(error)

    tab.on("pageerror", record)
    visit(tab, server.address)
    yield tab
    assert tab.evaluate("document.documentElement.scrollWidth") <= WIDTH
    assert not tab.locator("main img").count()
    assert not errors
    tab.remove_listener("pageerror", record)
    tab.unroute_all()


def visit(page, address):
    page.goto(address)
    expect(page.get_by_label("Languages")).to_have_text("Japanese → English")


def source(page):
    return page.get_by_role("textbox", name="Text to translate")


def result(page):
    return page.get_by_role("region", name="Translation")


def rows(page):
    return page.locator("#files > li")


def choose(page, name, content):
    content = content if isinstance(content, bytes) else content.encode()
    page.get_by_label("Translate files").set_input_files({"name": name, "mimeType": "", "buffer": content})
    return rows(page).last


def download(page, row):
    with page.expect_download() as started:
        row.get_by_role("link").press("Enter")
    return started.value.suggested_filename, started.value.path().read_bytes()


def test_a_stopped_server_clears_the_text_and_a_new_one_asks_for_its_key(page, serving, translated):
    with serving() as first:
        visit(page, first.address)
        source(page).fill(TEXT)
        expect(result(page)).to_have_text(translated(TEXT))
        expect(page.get_by_label("API key")).to_be_hidden()
    page.keyboard.insert_text(OTHER)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(result(page)).to_be_empty()
    for _ in range(12):
        row = choose(page, "a.txt", TEXT)
    expect(row).to_contain_text("cannot be reached")
    expect(source(page)).not_to_be_in_viewport()
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    with serving("--key", "sesame", port=first.address.rpartition(":")[2]):
        page.get_by_role("button", name="Try again").click()
        expect(page.get_by_role("alert")).to_contain_text("needs its API key")
        page.get_by_label("API key").fill("open")
        expect(page.get_by_role("alert")).to_contain_text("key is wrong")
        page.get_by_label("API key").fill("sesame")
        expect(result(page)).to_have_text(translated(TEXT + OTHER))
        expect(page.get_by_role("alert")).to_be_empty()
        row.get_by_role("button", name="Send again").click()
        assert download(page, row) == ("a.en.txt", translated(TEXT).encode())


def test_a_count_shows_the_limit_and_too_much_text_gets_a_message(page):
    expect(page.locator("#count")).to_have_text("0 / 100,000")
    source(page).fill(f"{TEXT}😀")
    expect(page.locator("#count")).to_have_text("13 / 100,000")
    expect(result(page)).not_to_be_empty()
    source(page).fill("word " * (limits.MAX_CHARACTERS // 5) + "ab")
    expect(page.get_by_role("alert")).to_contain_text("2 characters over the limit of 100,000")
    expect(result(page)).to_be_empty()


def test_the_keyboard_alone_translates_and_copies_and_keeps_its_place(page, translated):
    page.keyboard.insert_text(f"{TEXT}\n{OTHER}")
    expect(page.get_by_role("status")).to_contain_text("2 sentences translated")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == f"{translated(TEXT)}\n{translated(OTHER)}"
    page.keyboard.press("Shift+Tab")
    row = choose(page, "a.txt", TEXT)
    expect(row.get_by_role("status")).to_have_text("1 segment translated.")
    expect(source(page)).to_be_focused()


def test_an_input_methods_text_waits_until_it_is_committed(page, translated):
    asked = []
    page.route(
        "**/page/sentences",
        lambda route: (asked.append(route.request.post_data_json["q"]), route.continue_()),
    )
    keyboard = page.context.new_cdp_session(page)
    for text in "きょ", "きょうは", "今日は":
        keyboard.send("Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1})
        expect(source(page)).to_have_value(text)
        page.evaluate("new Promise((resolve) => setTimeout(resolve, 20))")  # longer than the page would wait
    keyboard.send("Input.insertText", {"text": TEXT})
    expect(result(page)).to_have_text(translated(TEXT))
    assert asked == [TEXT]


def test_a_slow_answer_cannot_replace_a_later_one(page, translated):
    held = []
    page.route("**/page/sentences", lambda route: held.append(route), times=1)
    with page.expect_request("**/page/sentences"):
        source(page).fill(TEXT)
    with page.expect_event("requestfailed"):  # it is dropped
        source(page).fill(OTHER)
    expect(result(page)).to_have_text(translated(OTHER))


def test_each_file_gets_a_row_with_its_progress_and_its_result_or_error(
    page, server, translated, endless, tmp_path
):
    (path := tmp_path / "same.txt").write_text(TEXT, encoding="utf-8")
    for _ in range(2):
        page.get_by_label("Translate files").set_input_files(path)
        assert page.get_by_label("Translate files").input_value() == ""  # or a browser sees no change
    large = choose(page, "large.txt", endless[: len(endless) // 2])
    script = """(files) => {
        const dropped = new DataTransfer();
        for (const [name, text] of files) dropped.items.add(new File([text], name));
        dropped.items.add(new File([new Uint8Array(20_000_001)], "huge.txt"));
        return dropped;
    }"""
    files = [["bad.srt", TEXT], ["other.txt", OTHER]]
    page.dispatch_event("#source", "drop", {"dataTransfer": page.evaluate_handle(script, files)})
    done = "1 segment translated."
    states = [done, done, "Translating…", re.compile("no subtitles"), done, "It is over the limit of 20 MB."]
    expect(rows(page).get_by_role("status")).to_have_text(states)
    large = rows(page).nth(2)
    expect(large.get_by_role("progressbar")).to_be_visible()
    expect(large).to_contain_text("sentences so far")
    large.get_by_role("button", name="Remove").click()
    server.wait_for(0, "ikki_tasks", lane="bulk")
    assert download(page, rows(page).nth(3)) == ("other.en.txt", translated(OTHER).encode())


def test_a_file_in_shift_jis_gets_a_choice_of_encoding_and_an_empty_one_a_message(page, translated):
    expect(choose(page, "empty.txt", b"")).to_contain_text("empty.txt is empty")
    expect(choose(page, "blank.txt", "\n")).to_contain_text("nothing to translate")
    row = choose(page, "old.txt", TEXT.encode("cp932"))
    expect(row).to_contain_text("choose its encoding")
    row.get_by_label("Encoding").select_option(label="Japanese (Shift_JIS)")
    row.get_by_role("button", name="Send again").click()
    assert download(page, row) == ("old.en.txt", translated(TEXT).encode())


def test_a_download_is_named_for_its_language_and_an_expired_one_gets_a_message(page, server, translated):
    row = choose(page, "film.ja.srt", SUBTITLES)
    assert download(page, row) == ("film.en.srt", SUBTITLES.replace(TEXT, translated(TEXT)).encode())
    forgotten = f"{server.address}/download_file/forgotten.film.en.srt"
    page.route("**/download_file/*", lambda route: route.continue_(url=forgotten), times=1)
    row.get_by_role("link").click()
    expect(row.get_by_role("status")).to_contain_text("This link has expired")
    expect(row.get_by_role("button", name="Send again")).to_be_visible()
    page.goto(forgotten)
    expect(page.locator("p")).to_contain_text("this link has expired")


def test_a_long_name_fits_and_stays_text(page):
    row = choose(page, f"{MARKUP}{'long' * 50}.txt", TEXT)
    expect(row.get_by_role("link")).to_be_visible()
    expect(row).to_contain_text(MARKUP)
    source(page).fill(f"https://example.org/{'long' * 50}\n{TEXT}")
    expect(result(page)).to_contain_text("longlong")


def test_a_sentence_of_a_long_text_and_its_translation_are_found_together(page, translated):
    before = f"😀{TEXT}" * 30
    source(page).fill(before + OTHER + TEXT * 30)
    expect(page.get_by_role("status")).to_contain_text("61 sentences")
    start = len(before.encode("utf-16-le")) // 2
    source(page).evaluate("(area, at) => area.setSelectionRange(at, at)", start + 1)
    lit = result(page).locator(".current")
    expect(lit).to_have_text(translated(OTHER))
    expect(lit).to_be_in_viewport(ratio=1)
    expect(source(page)).to_be_in_viewport(ratio=1)
    page.keyboard.press("Control+Home")
    expect(lit).not_to_have_text(translated(OTHER))
    result(page).get_by_text(translated(OTHER)).click()
    assert (
        source(page).evaluate("(area) => area.value.slice(area.selectionStart, area.selectionEnd)") == OTHER
    )
    assert 0.3 < source(page).evaluate("(area) => area.scrollTop / area.scrollHeight") < 0.6


def test_wrapped_lines_are_joined_on_the_page_alone(page, client, translated):
    lines = ["昨日私は友達と一緒に新しい図", "書館へ行きました。"]
    source(page).fill("\n".join(lines))
    expect(result(page)).to_have_text(translated("".join(lines)))
    apart = "\n".join(map(translated, lines))
    page.get_by_label("Join wrapped lines").uncheck()
    expect(result(page)).to_have_text(apart)
    fields = {"q": "\n".join(lines), "source": "ja", "target": "en"}
    assert client.post("/translate", json=fields).json()["translatedText"] == apart


def test_notes_say_why_a_sentence_is_marked_and_what_the_memory_has(page):
    source(page).fill(f"{TEXT}\n{REMEMBERED[0]}\n{NEAR}\n{MARKUP}{TOO_LONG}")
    notes = page.get_by_role("list", name="Notes on sentences").get_by_role("listitem")
    near = re.compile(f"9\\d% match: “{REMEMBERED[0]}” → “{REMEMBERED[1]}”")
    expect(notes).to_contain_text([f"From the memory.{REMEMBERED[0]}{REMEMBERED[1]}", near, SPLIT])
    expect(result(page).locator("mark").last).to_contain_text(MARKUP)
    row = choose(page, "a.txt", f"{REMEMBERED[0]}\n{MARKUP}{TOO_LONG}")
    expect(row).to_contain_text("2 segments translated, 1 from the memory.")
    row.get_by_text("1 marked for review").click()
    expect(row.get_by_text(SPLIT)).to_be_visible()


def test_it_takes_every_format(page, translated):
    assert set(page.get_by_label("Translate files").get_attribute("accept").split(",")) >= {".txt", *FORMATS}
    expect(page.locator("#formats")).to_contain_text(" ".join(FORMATS))
    for name, saved, shape in (
        ("ja.json", "en.json", '{"hot": "%s"}'),
        ("guide.md", "guide.en.md", "> %s\n"),
        ("strings.xml", "strings.en.xml", '<resources><string name="ask">%s</string></resources>'),
    ):
        assert download(page, choose(page, name, shape % OTHER)) == (
            saved,
            (shape % translated(OTHER)).encode(),
        )
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        body = f"<w:body><w:p><w:r><w:t>{OTHER}</w:t></w:r></w:p></w:body>"
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("word/document.xml", f'<w:document xmlns:w="urn:w">{body}</w:document>')
        archive.writestr("word/media/a.png", bytes(range(256)))
    with zipfile.ZipFile(io.BytesIO(download(page, choose(page, "a.docx", packed.getvalue()))[1])) as archive:
        assert translated(OTHER) in archive.read("word/document.xml").decode()
        assert archive.read("word/media/a.png") == bytes(range(256))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_in_any_state(page, scheme):
    def violations():
        return [(each["id"], each["nodes"][0]["html"]) for each in Axe().run(page).response["violations"]]

    page.emulate_media(color_scheme=scheme)
    source(page).fill(f"{REMEMBERED[0]}\n{NEAR}\n{TOO_LONG}")
    choose(page, "a.txt", TOO_LONG).get_by_text("1 marked for review").click()
    expect(choose(page, "old.txt", TEXT.encode("cp932")).get_by_label("Encoding")).to_be_visible()
    expect(result(page)).to_have_attribute("aria-busy", "false")
    assert violations() == []
    page.route(
        "**/page/sentences", lambda route: route.fulfill(status=403, headers={"Ikki-Field": "api_key"})
    )
    source(page).fill(TEXT)
    expect(page.get_by_label("API key")).to_be_visible()
    assert violations() == []


def test_the_docs_work_offline_and_their_example_runs(browser, server, translated):
    with browser.new_context() as context:
        page, asked = context.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(f"{server.address}/docs")
        operation = page.locator("#operations-default-translate")
        operation.get_by_role("button").first.click()
        expect(operation).to_contain_text("translatedText")
        operation.get_by_role("button", name="Try it out").click()
        operation.get_by_role("button", name="Execute").click()
        expect(operation.locator(".live-responses-table")).to_contain_text(translated(TEXT))
    assert all(url.startswith((server.address, "data:")) for url in asked)


def test_a_browser_lets_loopback_call_the_api_and_no_other_site(page, server, translated):
    port = server.address.rpartition(":")[2]
    script = """(url) => fetch(url, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ q: "今日はとても暑いですね。", source: "ja", target: "en" }),
    }).then((response) => response.json(), () => "blocked")"""
    page.goto(f"http://localhost:{port}/metrics")
    assert page.evaluate(script, f"{server.address}/translate") == {"translatedText": translated(TEXT)}
    page.goto(f"http://stranger.example:{port}/")  # a name that is pointed at this machine
    source(page).fill(TEXT)
    expect(page.get_by_role("alert")).to_contain_text("--allow-origin")
    page.goto(f"http://stranger.example:{port}/metrics")
    assert page.evaluate(script, f"{server.address}/translate") == "blocked"
    visit(page, server.address)
