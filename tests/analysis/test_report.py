import re

import numpy as np
import pytest

from tests.researcher import Researcher
from tests.visitor import Visitor
from unanchor.analysis import LogColumns, analyze, read_log, render_report
from unanchor.analysis.report.page import Report
from unanchor.analysis.report.sample import sample_table
from unanchor.experiments.analysis_logs import planted_log
from unanchor.results.analysis import analyze_study

HOSTILE = "<script>x</script>$\\frac{$"
PAPER = "For comparison with the CHI 2022 paper"


@pytest.fixture(scope="module")
def written(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    log = planted_log(0, effect=0.5, orders=("random", HOSTILE), raters=40, pool=60)
    log = log.assign(simulated=1, finished=1, excluded=1 * (log["participant"] == 0))
    log.assign(participant="<b>" + log["participant"].astype(str)).to_csv(folder / "log.csv")
    figures = ["--figures", folder / "figures", "--figure-format", "pdf"]
    run("analyze", folder / "log.csv", "--report", folder / "report.html", *figures)
    return folder


def test_the_report_is_one_accessible_file_that_opens_with_the_answer(written, page, axe):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((written / "report.html").as_uri())
    for summary in page.locator("summary").all():
        summary.click()
    titles = ["The answer", "Findings", "The conditions", "Order effects", "Raters", "Methods"]
    assert page.locator("h2").all_inner_texts() == [*titles, PAPER]
    assert page.locator(".opening h3").all_inner_texts() == [
        "Everyone who answered (40)",
        "Without the 1 excluded participant (39 left)",
    ]
    text = page.inner_text("main")
    assert HOSTILE in text and "<b>1" in text and "Simulated data" in text
    assert page.locator("script, b").count() == 0
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 5
    assert axe(page) == []
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    # The charts' 10-point letters stay at 9 pixels or more.
    assert page.evaluate("[...document.images].every(i => i.width / i.naturalWidth > 0.675)")


def test_figures_are_saved_and_nothing_is_replaced_unasked(written, run):
    names = {path.name for path in (written / "figures").iterdir()}
    assert names == {f"{n}.pdf" for n in ("answer", "effects", "raters", "figure-2", "figure-5")}
    assert (written / "figures/figure-5.pdf").read_bytes().startswith(b"%PDF")
    again = run("analyze", written / "log.csv", "--report", written / "report.html", code=1)
    assert "--force" in again.stderr


def test_contrast_is_to_the_left_and_an_adaptive_order_has_no_bias_figure():
    log = planted_log(1, effect=0.8, orders=("random", "adaptive"), raters=60, pool=60)
    report = Report(analyze(log))
    assert report.analysis.effects["streak"].estimate > 0
    axes = report.figures["effects"].axes[0]
    names = [label.get_text() for label in axes.get_yticklabels()]
    dots = {names[round(line.get_ydata()[0])]: line.get_xdata()[0] for line in axes.lines[:-1]}
    assert dots["Run of noes"] < 0 and dots["Previous answer"] < 0
    marks = [[text.get_text() for text in axes.texts] for axes in report.figures["answer"].axes]
    assert marks[1:] == [["← better", "worse →"], ["← worse", "better →"]]

    bias = report.sections[-1].tables[0]
    assert "random" in [row[0] for row in bias.rows] and "adaptive" not in str(bias.rows)
    assert "is not drawn" in report.sections[-1].pictures["figure-2"].caption
    assert not report.figures["figure-2"].axes[0].lines


@pytest.mark.parametrize("kind", ["rating", "choice"])
def test_ratings_and_labels_get_a_report_without_what_is_for_yes_and_no(kind):
    log = planted_log(0, effect=0.5, orders=("a", "b"), raters=24, length=15, pool=20)
    rating = 2 * log.pop("decision") + np.random.default_rng(0).integers(1, 3, len(log))
    log = log.drop(columns="truth").assign(
        **{kind: rating if kind == "rating" else rating.map(str)}
    )
    page = render_report(analyze(log))
    assert PAPER not in page and " yes" not in page.partition("<h2>Methods")[0]
    assert "Less &#34;a&#34;" in page and ("rating points" in page) == (kind == "rating")


def test_a_tiny_foreign_log_gets_a_report_without_its_worker_ids():
    log = planted_log(0, raters=1, length=3)[["position", "decision"]].assign(worker="A1SECRET")
    log = log.iloc[[0, 1, 2, 2]].assign(decision=[0, 1, 0, 1])
    page = render_report(analyze(read_log(log, LogColumns(participant="worker"))))
    assert "Too little data" in page and "rows 3 and 4" in page
    assert "A1SECRET" not in page


def test_a_running_study_is_marked_and_its_sample_adds_up(make_study, site, run):
    folder = make_study(conditions=["fixed", "heuristic"], participants=20)
    run("preregister", folder, "--sample", "included", "--reference", "heuristic")
    client = site(folder)
    for number in range(4):
        Visitor(client, f"p{number}").finish(lambda texts: "yes" if "3" in texts[0] else "no")
    Visitor(client, "part of the way").begin().answer("yes")
    Visitor(client, "silent").begin()
    Visitor(client, "erased").finish()
    run("erase", folder, "erased", "--yes")
    researcher = Researcher(client)
    researcher.post("exclude", id=researcher.person("p0").pseudonym, reason="It is ADA")

    analysis = analyze_study(folder)
    table = sample_table(analysis)
    assert {row[0]: int(row[1]) for row in table.rows} == {
        "Randomised": 7,
        "– finished": 5,
        "– working now": 2,
        "Answers withdrawn or erased": 1,
        "Gave no answer": 1,
        "Analysed": 5,
        "Excluded": 1,
        "Not excluded": 4,
    }
    assert all(int(row[1]) == int(row[2]) + int(row[3]) for row in table.rows)
    assert analysis.reference == "heuristic"
    page = render_report(analysis)
    assert re.search(r"Interim results of \d{4}-.* still running, with \d of 20 places", page)
    assert page.index("Without the 1 excluded") < page.index("Everyone who answered (5)")
    for part in ("preregistered primary outcome is accuracy", "A researcher excluded 1", "blocks"):
        assert part in page
    assert "ADA" not in re.sub(r'src="[^"]*"', "", page)
    assert "The reference is" in run("analyze", folder, "--reference", "fixed").stdout
