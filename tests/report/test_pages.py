import base64

from lxml import etree, html

from ikki.files import read_json
from ikki.pipeline.grid import run_grid
from ikki.pipeline.grid_file import load_grid
from ikki.report.charts import Chart, Line
from ikki.report.page import Section, render


def charts(page):
    """The words in each chart, by its title."""
    pictures = {
        img.get("alt").partition(":")[0]: img.get("src").partition(",")[2] for img in page.iter("img")
    }
    return {
        title: "".join(etree.fromstring(base64.b64decode(svg)).itertext()) for title, svg in pictures.items()
    }


def test_a_runs_page_shows_its_figures_and_needs_no_other_file(ctc_run, sources):
    page, metrics = html.parse(ctc_run / "report.html").getroot(), read_json(ctc_run / "metrics.json")
    rows = [[cell.text for cell in row] for row in page.iter("tr")]
    for system in metrics["report"]["test"]["systems"]:
        assert [system["name"], f"{system['bleu']:.2f}"] in [row[:2] for row in rows]
    assert ["train", f"{metrics['prepare']['lines']['train']['kept']:,}"] in [row[:2] for row in rows]
    assert sources[0] in [row[0] for row in rows]
    found = metrics["report"]["flaws"]["student"]
    assert ["student", *(f"{found[key]:.1f}" for key in ("made_up", "marked", "worst_tenth_marked"))] in rows
    assert "The worst translations" in page.text_content()
    drawn = charts(page)
    assert all("cascade" in drawn[title] for title in ("In bulk", "BLEU by source length"))
    assert "at random" in drawn["The cascade"]
    assert "teacher" in drawn["Dev loss"]
    assert all(link.startswith("data:") for _, _, link, _ in page.iterlinks())


def test_users_text_stays_text():
    text = "_<script>$\\x$"
    chart = Chart("Title", "x", "y", [Line(text, [(1, 2)]), Line("other", [(1, 3)])])
    page = html.fromstring(render(text, [Section("", "", [chart], [{text: text}])]))
    assert [each.text for each in page.iter("script", "h1", "th", "td")] == [text] * 3
    assert text in charts(page)["Title"]


def test_a_grid_of_soft_copy_students_draws_the_papers_analyses(small_corpus):
    (small_corpus / "grid.toml").write_text("""
        recipe = "recipe.toml"
        [set]
        teacher = { max_steps = 60, width = 32, batch_tokens = 256 }
        student = { kind = "soft-copy", max_steps = 40, batch_tokens = 256 }
        [vary]
        distil.mono_share = [0, 1]
        decoding.half_width = [0, 1]
    """)
    runs = run_grid(load_grid(small_corpus / "grid.toml"), small_corpus / "out")["runs"]
    assert runs[0]["losses"] == runs[1]["losses"] != runs[2]["losses"]
    assert sum(size for _, size, _ in runs[0]["gold_lengths"]["bleu_by_length"]) == 10
    drawn = charts(html.parse(small_corpus / "out" / "report.html").getroot())
    assert "training" in drawn["Training and held-out loss"]
    assert "mono_share 1, gold lengths" in drawn["BLEU against decoding.half_width"]
    assert "mono_share 0" in drawn["BLEU by source length, with gold lengths"]
