import json
import re

import lxml.html
import pytest

from entaudit.annotation.verdicts import Overlap
from entaudit.errors import UsageError
from entaudit.report import writing
from entaudit.report.writing import write_report
from entaudit.sampling.choices import Design, Interval
from entaudit.sampling.settings import Settings
from tests.helpers import audit_of, finish, simulated_links, truth

HOSTILE = "<script>x</script> | $a_b$ [x](javascript:x)"


def render(audit, extension):
    return writing.render(audit.state(), extension)


def test_the_three_formats_tell_the_same_figures(audit):
    finish(audit, seconds=9)
    status = audit.status()
    data = json.loads(render(audit, ".json"))
    page = lxml.html.fromstring(render(audit, ".html"))
    assert (data["estimate"], data["low"], data["high"]) == (
        status.estimate,
        status.low,
        status.high,
    )
    for text in (page.text_content(), render(audit, ".md")):
        assert f"Accuracy {status.estimate:.3f}" in text
        assert data["methods"] in text
        assert "no shared links" in text
        assert "UNFINISHED" not in text
        assert all(stratum.interval in text for stratum in status.strata)
    for fact in ("design spread", "seed 42", audit.corpus.hash[:16], f"entaudit {data['version']}"):
        assert fact in data["methods"]
    assert len(page.xpath("//svg")) == 2
    assert not page.xpath("//script | //link | //img | //*[@src]")


def test_a_census_reports_counts_that_can_be_checked_by_hand(tmp_path):
    verdicts = {"a": "correct", "b": "wrong", "c": "too_general"}
    rows = [{"mention": mention, "concept": "C"} for mention in "aaaaaabbbc"]
    audit = audit_of(tmp_path, rows)
    finish(audit, lambda link: verdicts[link.mention])
    data = json.loads(render(audit, ".json"))
    assert data["kinds"]["wrong"]["estimate"] == pytest.approx(0.3)
    assert data["kinds"]["too_general"]["high"] == pytest.approx(0.1)
    errors = [(e["form"], e["wrong"], e["too_general"]) for e in data["errors"]]
    assert errors == [("b", 3, 0), ("c", 0, 1)]
    assert [(s["judged_clusters"], s["judged_links"]) for s in data["sample"]] == [(3, 10)]


@pytest.mark.parametrize("extension", [".html", ".md", ".json"])
def test_an_unfinished_audit_is_marked(audit, extension):
    assert "UNFINISHED" in render(audit, extension)
    for link in audit.next_links():
        audit.judge(link.link_id, "wrong", "Ana")
    assert "UNFINISHED" in render(audit, extension)


def test_users_text_stays_text(tmp_path):
    rows = [{"mention": HOSTILE, "label": HOSTILE, "concept": HOSTILE}] * 3
    audit = audit_of(tmp_path, rows, overlap=Overlap(1))
    for link in audit.next_links():
        for name in (HOSTILE, "Ben"):
            audit.judge(link.link_id, "wrong", name, replacement=HOSTILE + "2")
    page = lxml.html.fromstring(render(audit, ".html"))
    assert not page.xpath("//script | //a")
    assert HOSTILE in page.xpath("//td/text()")
    assert "Gwet's AC1" in page.text_content()
    markdown = render(audit, ".md")
    assert "<script>" not in markdown
    assert r"\<script\>x\</script\> \| \$a\_b\$ \[x\](javascript:x)" in markdown


@pytest.mark.parametrize(
    "settings",
    [
        *(Settings(design, margin=0.2) for design in Design),
        *(Settings("srs", kind, margin=0.2) for kind in Interval),
        Settings(hours=0.2),
    ],
    ids=lambda settings: f"{settings.design}-{settings.interval}",
)
def test_every_design_and_interval_is_reported_with_its_caveat(tmp_path, settings):
    audit = audit_of(tmp_path, simulated_links(200), settings=settings)
    finish(audit)
    text = render(audit, ".md")
    assert f"design {settings.design}" in text
    assert ("known to cover" in text) == (settings.interval is Interval.WALD)


def test_a_reaudit_reports_the_change(audit, tmp_path):
    finish(audit)
    new = audit_of(tmp_path, simulated_links()[30:], name="new", after=audit.folder)
    finish(new)
    assert f"| Change | {new.status().change.estimate:+.3f} |" in render(new, ".md")
    assert json.loads(render(new, ".json"))["release"]["removed"] == 30


def test_an_unknown_extension_is_refused(audit, tmp_path):
    with pytest.raises(UsageError, match=r"\.html, \.md or \.json"):
        write_report(audit, tmp_path / "report.pdf")
    assert not (tmp_path / "report.pdf").exists()


def table(text, title):
    """The rows of the first table under a heading of the Markdown report."""
    lines = next(
        line for line in text.split(f"## {title}")[1].split("\n\n") if line.startswith("|")
    )
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines.split("\n")[2:]]


def test_verdicts_beyond_the_rounds_are_told_apart_and_not_charged(audit):
    for link in audit.next_links(batch=True)[:300]:
        audit.judge(link.link_id, truth(link), "Ana")
    counted, text = audit.status().counted, render(audit, ".md")
    assert counted < 300
    assert text.count(f"rests on {counted} of the 1,500 links. In all 300 are judged") == 2
    assert table(text, "The sample")[-1][3:] == ["300 / 1,500", str(counted)]
    assert {row[1] for row in table(text, "Cost")} == {str(counted)}
    assert sum(int(row[1]) for row in table(text, "Wrong and too general")) == counted


def test_undecided_links_have_their_own_line_and_the_shares_add_up(audit):
    finish(audit, lambda link: "unsure" if link.position % 9 == 0 else truth(link))
    rows = {name: rest for name, *rest in table(render(audit, ".md"), "Wrong and too general")}
    assert rows["Too general"][:2] == ["0", "0.000"]
    assert int(rows["Undecided"][0]) == audit.status().undecided > 0
    assert sum(float(row[1]) for row in rows.values()) == pytest.approx(1, abs=0.002)
    halfway = float(rows["Correct"][1]) + float(rows["Undecided"][1]) / 2
    assert halfway == pytest.approx(audit.status().estimate, abs=0.001)


def test_an_extended_stratum_shows_its_target_and_the_methods_say_what_was_done(audit):
    finish(audit)
    audit.extend(0.04, "Gene")
    finish(audit)
    text = render(audit, ".md")
    assert {row[0]: row[-1] for row in table(text, "Accuracy by stratum")} == {
        "Disease": "",
        "Gene": "±0.04",
        "All links": "±0.05",
    }
    assert "the target of ±0.05 overall, ±0.04 for Gene is met" in text
    for claim in (
        "We first drew",
        "extended to a half-width of 0.04 for Gene",
        "likelier to be drawn",
    ):
        assert claim in text


def test_the_methods_credit_the_lead(tmp_path):
    audit = audit_of(tmp_path, [{"id": i, "mention": f"m{i}", "concept": "R"} for i in range(5)])
    for link_id, verdict in enumerate(["unsure", "wrong", "wrong", "correct", "correct"]):
        audit.judge(str(link_id), verdict, "Ana")
    for link_id in "0123":
        audit.judge(link_id, "correct", "Lee", decision=True)
    said = json.loads(render(audit, ".json"))["methods"]
    assert "1 annotator and the lead judged 5 links" in said
    assert (
        "The lead decided 1 link that had been left open, and overruled the earlier verdicts on "
        "2 links, and confirmed the earlier verdicts on 1 link."
    ) in said


def test_a_reaudits_figures_agree_or_say_why_not(tmp_path):
    rows = [{**row, "label": "Gene"} for row in simulated_links()]
    old = audit_of(tmp_path, rows)
    for _ in range(2):
        for link in old.next_links():
            old.judge(link.link_id, truth(link), "Ana")
    assert not old.status().done
    changed = [{**row, "concept": "R:0"} for row in rows[:40]] + rows[40:]
    new = audit_of(tmp_path, changed, name="new", after=old.folder)
    finish(new)
    status, text = new.status(), render(new, ".md")
    before, now, change = (row[1] for row in table(text, "Since the last release"))
    assert change[0] == "+"
    assert abs(float(now) - float(before) - float(change)) > 0.002
    assert f"Now less Before is {status.estimate - old.status().estimate:+.3f}" in text
    assert "The earlier audit was unfinished" in text
    assert [row[0] for row in table(text, "Accuracy by stratum")] == ["All links"]
    *parts, total = table(text, "The sample")
    assert [row[0] for row in parts] == ["Gene", "The earlier release"]
    assert sum(int(row[4]) for row in parts) == int(total[4]) == status.counted
    assert sum(int(row[3].split()[0]) for row in parts) == status.judged
    assert f"the earlier audit and {status.counted} links sampled" in text


def test_there_is_one_time_and_it_says_whether_it_is_measured(tmp_path):
    rows = [{"mention": f"m{i}", "concept": "R"} for i in range(3000)]
    timed, untimed = (audit_of(tmp_path, rows, name=name) for name in ("timed", "untimed"))
    links = len(finish(timed, seconds=10))
    text, costs = render(timed, ".md"), timed.state().costs
    assert set(re.findall(r"[\d.]+ min", text)) == {f"{round(links / 6)} min"}
    assert costs.at_equal_precision.minutes == pytest.approx(links / 6)
    assert "modelled" not in text
    finish(untimed)
    assert "modelled since no time was logged" in render(untimed, ".md")


def test_a_design_that_runs_out_says_so(tmp_path):
    rows = [{"mention": f"m{i % 8}", "concept": "RW"[i % 2]} for i in range(80)]
    audit = audit_of(tmp_path, rows, settings=Settings("paper"))
    finish(audit)
    assert "no more links to draw" in audit.status().headline
    assert "ran out of links to draw" in json.loads(render(audit, ".json"))["methods"]
