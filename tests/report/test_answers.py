"""The lead is told the answer first, in words, and what to do next."""

import json
import shlex

import lxml.html
import pytest

from entaudit import Audit
from entaudit.files.pages import markdown
from entaudit.report.writing import render
from tests.helpers import finish, truth
from tests.report.states import LINKS, STATES, asked, one_round

NOT_YET, ENOUGH = "No answer yet", "No more verdicts are needed."
EXPECTED = {
    # The answer's words, its tone, the next step's words, and the exit status of `--check`.
    "not begun": (NOT_YET, "neutral", "judged on the review page", 4),
    "sampling": ("So far, about", "neutral", "judged on the review page", 4),
    "second annotator": (NOT_YET, "neutral", "Have someone else judge the 30 links", 4),
    "some second annotators": (NOT_YET, "neutral", "Have someone else judge", 4),
    "undecided": ("So far, about", "open", "As the lead, decide", 4),
    "done": ("of the links are correct: between", "neutral", "extending the audit to ±0.025", 0),
    "census": ("80.0% of the links are correct.", "neutral", ENOUGH, 0),
    "exhausted": ("of the links are correct", "open", "create a new audit", 4),
    "hinted": ("of the links are correct", "neutral", ENOUGH, 0),
    "known": ("of the links are correct", "neutral", ENOUGH, 0),
    "all known": ("84.1% of the links are correct.", "neutral", ENOUGH, 0),
    "hours": ("of the links are correct", "neutral", ENOUGH, 0),
    "hours and a stratum": ("of the links are correct", "neutral", ENOUGH, 0),
    "weighted": ("Weighted by uses, about", "neutral", ENOUGH, 0),
    "weighted and known": ("Weighted by uses, about", "neutral", "extending the audit", 0),
    "weighted and all known": ("Weighted by uses, 8", "neutral", ENOUGH, 0),
    "comparison not begun": ("which is more accurate, new.csv or old.csv", "neutral", "Have", 4),
    "better": ("new.csv is more accurate than old.csv", "good", ENOUGH, 0),
    "worse": ("new.csv is less accurate than old.csv", "bad", ENOUGH, 0),
    "too close": ("Too close to call", "open", "To settle it, extend the audit", 0),
    "identical": ("have the same links", "neutral", ENOUGH, 0),
    "not much worse": ("Pass: new.csv is at most 1 point less accurate", "good", ENOUGH, 0),
    "much worse": ("Fail: new.csv is more than 1 point less accurate", "bad", "Fix the", 3),
    "gate sampling": ("whether the accuracy is at least 0.83", "neutral", "Have about", 4),
    "pass": ("Pass: the accuracy is at least 0.7.", "good", ENOUGH, 0),
    "fail": ("Fail: the accuracy is below 0.95.", "bad", "Fix the errors", 3),
    "fail by known": ("Fail: the accuracy is below 0.95.", "bad", "Fix the errors", 3),
    "still open": ("Still open", "open", "To settle it, extend the audit", 4),
    "cut-off not begun": ("No answer yet on which cut-off", "neutral", "Have about", 4),
    "cut-off": ("Keep the links whose score is", "good", "Write out the links", 0),
    "cut-off of a distance": ("or less: ", "good", "Write out the links", 0),
    "no cut-off yet": ("No cut-off", "bad", "should find a cut-off", 3),
    "no cut-off": ("No cut-off", "bad", "more are unlikely to help", 3),
    "re-audit not begun": ("The last release's audit found 8", "neutral", "Have about", 4),
    "re-audit": ("the accuracy has fallen by about", "bad", ENOUGH, 0),
    "against an audit": ("next.csv is less accurate than audit", "bad", ENOUGH, 0),
    "recall not begun": (NOT_YET, "neutral", "passages judged on the review page", 4),
    "recall": ("with 95% confidence", "neutral", "more passages", 0),
    "re-audit unchanged": ("The accuracy has not changed", "neutral", ENOUGH, 0),
}


@pytest.mark.parametrize("name", STATES)
def test_status_and_the_report_open_with_one_answer_and_one_next_step(tmp_path, cli, name):
    answer, tone, step, exit_status = EXPECTED[name]
    with STATES[name](tmp_path) as audit:
        state, printed = audit.state(), cli("status", audit.folder, "--check")
    fields = json.loads(render(state, ".json"))
    assert answer in fields["answer"]
    assert step in fields["next_step"]
    assert (fields["tone"], printed.code) == (tone, exit_status)
    assert printed.out.startswith(fields["answer"] + "\n")
    assert f"Next: {fields['next_step']}\n" in printed.out
    top = render(state, ".md").partition("\n## ")[0]
    assert markdown(fields["answer"]) in top
    assert markdown(fields["next_step"]) in top


def test_the_html_report_opens_with_them_too(tmp_path):
    with STATES["too close"](tmp_path) as audit:
        status, page = audit.status(), lxml.html.fromstring(render(audit.state(), ".html"))
    (box,) = page.find_class("headline")
    assert box.text_content().strip().startswith(status.answer)
    assert status.next_step in box.text_content()


def printed_command(cli, audit):
    lines = cli("status", audit.folder).out.splitlines()
    (command,) = (line for line in lines if line.startswith("    entaudit "))
    return shlex.split(command)[1:]


@pytest.mark.parametrize("name", ["done", "hinted", "hours", "weighted", "too close", "re-audit"])
def test_the_advised_extension_runs_as_printed_and_costs_about_what_was_said(tmp_path, cli, name):
    (folder := tmp_path / "my audits").mkdir()
    with STATES[name](folder) as audit:
        advised = audit.status().extension
        assert f"about {advised.links} more links" in audit.status().next_step
        assert cli(*printed_command(cli, audit)).code == 0
        assert audit.status().remaining == pytest.approx(advised.links, rel=0.2)
        # What one audit then takes also depends on its further verdicts.
        assert advised.links / 2 < len(finish(audit)) < 2 * advised.links
        assert audit.status().target == advised.margin


def test_an_open_gate_takes_the_advised_extension_and_a_cut_off_is_kept(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("still open", "cut-off"):
        (folder := tmp_path / name).mkdir()
        with STATES[name](folder) as audit:
            assert cli(*printed_command(cli, audit)).code == 0
            assert audit.status().done == (name == "cut-off")
    assert (tmp_path / "kept.csv").exists()


def test_the_advised_second_search_runs_as_printed_and_is_tested_as_a_second_try(
    tmp_path, cli, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with STATES["no cut-off yet"](tmp_path) as audit:
        words = [word.replace("CORPUS", "audit.csv") for word in printed_command(cli, audit)]
    both = words.index("&&")
    assert (cli(*words[:both]).code, cli(*words[both + 2 :]).code) == (0, 0)
    with Audit(tmp_path / "NEW") as again:
        assert again.status().known == 60
        assert "This was try 2" in render(again.state(), ".md")


def test_a_stratums_margin_after_a_budget_is_met_in_every_voice(tmp_path, cli):
    with STATES["hours and a stratum"](tmp_path) as audit:
        printed = cli("status", audit.folder, "--json", "--check")
    fields = json.loads(printed.out)
    assert "is met" in fields["headline"]
    assert (fields["target_met"], printed.code) == (True, 0)


def test_a_budget_is_not_called_spent_when_the_links_ran_out(tmp_path):
    rows = [row | {"uses": n % 2} for n, row in enumerate(LINKS[:40])]
    with asked(tmp_path, rows, weight="uses", hours=5) as audit:
        finish(audit)
        assert "spent" not in audit.status().headline
        assert audit.status().done


def test_links_that_await_a_second_annotator_are_not_called_unjudged(tmp_path, cli):
    with one_round(asked(tmp_path, LINKS[:6], overlap=1)) as audit:
        printed = cli("status", audit.folder).out
        assert "Not finished: 6 links await a second annotator." in printed
        assert "more to judge" not in printed
        for link in audit.next_links()[:5]:
            audit.judge(link.link_id, truth(link), "Ben")
        assert "1 link awaits a second annotator" in audit.status().headline


def test_the_time_left_leaves_out_the_first_verdicts_that_are_given(tmp_path):
    with one_round(asked(tmp_path, LINKS[:30], overlap=1)) as audit:
        assert audit.status().minutes_left == pytest.approx(30 * 10 / 60)


def test_status_gives_the_reports_warnings(tmp_path, cli):
    with asked(tmp_path, overlap=1) as audit:
        for link in audit.next_links():
            audit.judge(link.link_id, "correct", "Ana")
            audit.judge(link.link_id, "wrong" if link.position % 2 else "correct", "Ben")
        assert "The figure depends on who judged" in cli("status", audit.folder).out
