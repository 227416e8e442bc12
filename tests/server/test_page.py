import pytest
from playwright.sync_api import expect

from ikki import Translator

TEXT = "The dog sees the cat."

expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser, address):
    """At the size of a phone. It must ask nothing of any other host."""
    opened, asked = browser.new_page(viewport={"width": 360, "height": 700}), []
    opened.on("request", lambda request: asked.append(request.url))
    opened.goto(address)
    expect(opened.get_by_label("Languages")).to_have_text("English → German")
    yield opened
    assert all(url.startswith(address) for url in asked)
    assert opened.evaluate("document.documentElement.scrollWidth") <= 360
    opened.close()


def test_it_translates_as_one_types_and_marks_the_unsure_sentence(page, model):
    unsure = "Behind because <script>zebra quartz has the."
    page.keyboard.type(f"{TEXT} {unsure}")
    written = Translator(model).translate([TEXT, unsure])
    expect(page.get_by_label("Translation")).to_have_text(" ".join(written))
    expect(page.locator("#translation mark").last).to_contain_text("<script>")
    expect(page.locator("#latency")).to_contain_text(" ms")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Translate a file")).to_be_focused()


def test_a_dropped_file_becomes_a_download_and_a_bad_one_a_message(page, model):
    def drop(name):
        script = """([name, text]) => {
            const dropped = new DataTransfer();
            dropped.items.add(new File([text], name));
            return dropped;
        }"""
        page.dispatch_event("#source", "drop", {"dataTransfer": page.evaluate_handle(script, [name, TEXT])})

    drop("notes.srt")
    expect(page.get_by_role("alert")).to_contain_text("no subtitles")
    drop("notes.txt")
    expect(page.get_by_role("link")).to_be_focused()
    with page.expect_download() as started:
        page.keyboard.press("Enter")
    assert started.value.suggested_filename == "notes.de.txt"
    assert started.value.path().read_text("utf-8") == Translator(model).translate([TEXT])[0]
