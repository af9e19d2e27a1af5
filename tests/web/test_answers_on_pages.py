"""What the lead reads on the dashboard, the worklist and the printed report."""

import re

import pytest
from playwright.sync_api import expect

from entaudit import Settings, write_report
from tests.helpers import audit_of, finish, simulated_links
from tests.report.states import LINKS, STATES, WORSE, asked, compared, finished, one_round
from tests.web.harness import Server


@pytest.fixture
def dashboard(new_page):
    """Opens an audit's dashboard on a small laptop."""
    page, servers = new_page(viewport={"width": 1024, "height": 768}), []

    def open_(audit):
        servers.append(Server(audit.folder))
        servers[-1].visit(page, "/dashboard")
        expect(page.locator("#answer")).to_have_text(audit.status().answer)
        return page

    yield open_
    page.goto("about:blank")
    for server in servers:
        server.kill()


@pytest.mark.parametrize("name", ["still open", "too close", "no cut-off yet"])
def test_an_open_question_says_what_would_settle_it(dashboard, tmp_path, name):
    status = (audit := STATES[name](tmp_path)).status()
    page = dashboard(audit)
    expect(page.locator("#next")).to_contain_text(status.next_step)
    expect(page.locator("#next")).to_contain_text(re.compile(r"about [\d,]+ more links \(about"))
    expect(page.locator("#next code")).to_have_text(status.next_command)
    expect(page.locator("main")).not_to_contain_text("Nothing left")
    expect(page.locator("#summary")).not_to_have_class(re.compile("good"))


def test_a_worse_output_is_bad_news_with_both_names_and_the_reports_warning(dashboard, tmp_path):
    page = dashboard(finished(compared(tmp_path, WORSE, LINKS[20:])))
    expect(page.locator("#answer")).to_contain_text("new.csv is less accurate than old.csv")
    expect(page.locator("#summary")).to_have_class("banner bad")
    expect(page.locator("#tiles")).to_contain_text(re.compile(r"against old\.csv\d+ fewer"))
    expect(page.locator("#warnings")).to_contain_text("check that both were given the same")


def test_a_cut_off_shows_the_kept_links_and_the_curve(dashboard, tmp_path):
    status = (audit := STATES["cut-off"](tmp_path)).status()
    page = dashboard(audit)
    expect(page.locator("#tiles")).to_contain_text(f"kept links{status.kept_accuracy:.3f}")
    expect(page.locator("#tiles")).not_to_contain_text(f"{status.estimate:.3f}")
    expect(page.locator("#chart")).to_contain_text("Share of the links kept")
    expect(page.locator("#chart circle.chosen")).to_have_count(1)


def test_a_second_annotator_is_said_to_be_awaited(dashboard, tmp_path):
    page = dashboard(one_round(asked(tmp_path, overlap=1)))
    expect(page.locator("#progress")).to_contain_text("30 links await a second annotator")
    expect(page.locator("#tiles")).to_contain_text("0 counted. 30 await a second annotator")


def test_a_decision_from_known_verdicts_shows_bounds_and_no_estimate(dashboard, tmp_path):
    page = dashboard(STATES["fail by known"](tmp_path))
    expect(page.locator("#tiles")).to_contain_text("0.499 to 0.899The bounds, with no estimate")


def test_a_reaudit_shows_the_earlier_accuracy(dashboard, tmp_path):
    old = finished(asked(tmp_path))
    page = dashboard(audit_of(tmp_path, WORSE, name="next", after=old.folder))
    expect(page.locator("#tiles")).to_contain_text(f"Accuracy before{old.status().estimate:.3f}")


def test_strata_keep_their_names_and_intervals_in_sight_at_1024_px(dashboard, tmp_path):
    rows = [row | {"label": f"{row['label']} or its product"} for row in LINKS]
    audit = finished(asked(tmp_path, rows))
    audit.extend(0.04, "Gene or its product")
    page = dashboard(audit)
    assert page.locator("#strata tbody tr").first.bounding_box()["height"] < 45
    assert page.locator("#strata .scroll").evaluate("(box) => box.scrollWidth <= box.clientWidth")


def test_the_worklist_of_a_comparison_opens_a_verdict(page, tmp_path):
    audit = one_round(compared(tmp_path, WORSE, LINKS))
    with Server(audit.folder) as server:
        server.visit(page, "/worklist")
        page.get_by_title("Review this verdict").first.click()
        expect(page.locator("#votes")).to_contain_text("Ana Wrong")
        expect(page.locator("#alert")).to_be_hidden()


def test_a_fix_counts_only_the_forms_that_it_still_reaches(page, tmp_path):
    rows = [{"id": f"{form}{n}", "mention": form, "concept": "X:1"} for form in "abc" for n in "12"]
    audit = audit_of(tmp_path, rows)
    for link_id in ("a1", "b1"):
        audit.judge(link_id, "wrong", "Ana")
    audit.corrections.confirm_concept("a1", "X:2", "Lee", forms=["a", "b", "c"])
    audit.corrections.confirm("b1", "X:3", "Lee")
    with Server(audit.folder) as server:
        server.visit(page, "/worklist?by=concept")
        expect(page.locator("#fixes")).to_contain_text("Fixed 4 links of 2 forms to X:2")


def test_on_paper_the_findings_and_methods_come_first_and_long_tables_are_cut(page, tmp_path):
    rows = [
        row | {"concept": f"http://purl.obolibrary.org/obo/NCIT_C{n}"}
        for n, row in enumerate(simulated_links(600))
    ]
    audit = audit_of(tmp_path, rows, settings=Settings(margin=0.03))
    finish(audit, lambda link: "wrong" if link.position % 2 else "correct")
    write_report(audit, tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    errors = page.locator("section", has_text="Errors found")
    assert errors.locator("table").first.locator("tbody tr:visible").count() > 100
    page.emulate_media(media="print")
    assert page.locator("h2").first.inner_text() == "Methods"
    assert errors.locator("tbody tr:visible").count() == 40
    expect(errors).to_contain_text("These are the first 20 of", use_inner_text=True)
    expect(errors).to_contain_text("NCIT:C")
    expect(errors).not_to_contain_text("http")
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) in range(2, 6)
