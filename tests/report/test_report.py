import json

import lxml.html
import pytest

from entaudit.audit.verdicts import Overlap
from entaudit.errors import UsageError
from entaudit.report.writing import render, write_report
from entaudit.sampling.settings import Design, Interval, Settings
from tests.helpers import audit_of, finish, simulated_links

HOSTILE = "<script>x</script> | $a_b$ [x](javascript:x)"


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
    assert f"| Change | {new.status().change.estimate:.3f} |" in render(new, ".md")
    assert json.loads(render(new, ".json"))["release"]["removed"] == 30


def test_an_unknown_extension_is_refused(audit, tmp_path):
    with pytest.raises(UsageError, match=r"\.html, \.md or \.json"):
        write_report(audit, tmp_path / "report.pdf")
    assert not (tmp_path / "report.pdf").exists()
