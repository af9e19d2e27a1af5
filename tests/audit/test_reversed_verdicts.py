"""A re-audit's figures follow the reused verdicts as they now stand. The corpora are simulated."""

import shutil
from pathlib import Path

import pytest

from entaudit import Audit, Hints, Overlap, Settings
from tests.helpers import audit_of, finish, simulated_links, write_csv

ROWS = [row | {"score": n % 7} for n, row in enumerate(simulated_links(accuracy=0.92))]


def judged_correct(audit):
    return [
        link.link_id
        for link, entry in audit.verdicts()
        if entry.verdict == "correct" and link.position >= 0
    ]


def reverse(audit, link_ids, verdict="wrong"):
    for link_id in link_ids:
        audit.judge(link_id, verdict, "Lee", decision=True)


def simple_audit(folder):
    """Its estimate is the share of its counted links that are correct."""
    old = audit_of(folder, ROWS, name="old", settings=Settings("srs"))
    finish(old)
    return old


def test_the_figure_moves_by_the_reversed_share_of_the_sample_and_check_fails(tmp_path, cli):
    old = simple_audit(tmp_path)
    then, reversed_ = old.status(), judged_correct(old)[:40]
    new = audit_of(tmp_path, ROWS, after=old.folder)
    assert (new.release.carried, cli("status", new.folder, "--check").code) == (True, 0)
    reverse(new, reversed_)
    state = new.state()
    assert state.status.estimate == pytest.approx(then.estimate - 40 / then.counted)
    assert state.release.earlier.estimate == pytest.approx(state.status.estimate)
    assert state.kinds["wrong"].estimate == pytest.approx(1 - state.status.estimate)
    assert (state.status.caveat, state.status.done) == (None, False)
    assert cli("status", new.folder, "--check").code == 4
    finish(new)
    assert new.status().margin <= 0.05
    reverse(new, reversed_, "correct")
    assert (new.status().estimate, new.status().done) == (pytest.approx(then.estimate), True)


@pytest.mark.parametrize("kind", ["plain", "hinted", "known", "extended", "census"])
def test_it_is_as_if_they_had_been_reversed_in_the_earlier_audit(tmp_path, kind):
    rows = ROWS[:120] if kind == "census" else ROWS
    known = write_csv(
        tmp_path / "known.csv", [{"id": row["id"], "correct": row["correct"]} for row in ROWS[:50]]
    )
    hints = {"hinted": Hints("score"), "known": Hints(known=known)}.get(kind, Hints())
    old = audit_of(tmp_path, rows, name="old", hints=hints)
    finish(old)
    if kind == "extended":
        old.extend(0.04, "Gene")
        finish(old)
    if kind == "census":
        for row in rows:
            old.judge(row["id"], "correct" if row["correct"] else "wrong", "Ana")
    new = audit_of(tmp_path, rows, after=old.folder)
    # A verdict of the last round cannot move the rounds before it.
    chosen = [link_id for link_id in judged_correct(old) if kind != "known" or link_id == "L0"][-1:]
    before = new.status().estimate
    for audit in (old, new):
        reverse(audit, chosen, "too_general")
    there, here = old.state(), new.state()
    assert here.status.estimate < before
    assert here.status.estimate == pytest.approx(there.status.estimate)
    assert [s.estimate for s in here.status.strata] == pytest.approx(
        [s.estimate for s in there.status.strata]
    )
    assert here.kinds["too_general"].estimate == pytest.approx(there.kinds["too_general"].estimate)


@pytest.mark.parametrize("ways", ["versus", "after after", "versus after", "after versus"])
def test_a_reversal_reaches_back_through_a_chain_of_audits(tmp_path, ways):
    audit = simple_audit(tmp_path)
    then, reversed_ = audit.status(), judged_correct(audit)[:10]
    for number, way in enumerate(ways.split()):
        audit = audit_of(tmp_path, ROWS, name=f"next-{number}", **{way: audit.folder})
        finish(audit)
    reverse(audit, reversed_)
    with Audit(audit.folder) as reopened:
        state = reopened.state()
    expected = pytest.approx(then.estimate - 10 / then.counted)
    assert (state.release.earlier.estimate, state.status.caveat) == (expected, None)
    if way == "versus":
        assert state.status.accuracy.estimate == expected


def test_a_disputed_reused_verdict_counts_both_ways_and_an_awaited_one_stands(tmp_path):
    old = simple_audit(tmp_path)
    then = old.status()
    new = audit_of(tmp_path, ROWS, after=old.folder, overlap=Overlap(1))
    assert new.status().estimate == pytest.approx(then.estimate)
    new.judge(judged_correct(old)[0], "wrong", "Ben")
    assert new.status().estimate == pytest.approx(then.estimate - 0.5 / then.counted)


@pytest.mark.parametrize("name", ["carried", "versus-audit"])
def test_a_re_audit_from_0_2_0_says_that_it_cannot_follow(tmp_path, name):
    shutil.unpack_archive(Path(__file__).with_name("stored") / "release-0.2.0.tar.xz", tmp_path)
    with Audit(tmp_path / name) as audit:
        reused = [
            link.link_id
            for link, entry in audit.verdicts()
            if entry.inherited and entry.verdict == "correct"
        ]
        reverse(audit, reused[:3])
        assert "ruling on 3 links has been reversed" in audit.status().caveat
