"""Gates, weights and comparisons whose verdicts are known, on simulated corpora."""

import json

import numpy as np
import pytest

import entaudit
from entaudit import Hints, Settings
from entaudit.errors import EntauditError
from entaudit.report.writing import render
from tests.helpers import audit_of, finish, simulated_links, write_csv

ROWS = [row | {"impact": n % 7**2, "score": n % 5} for n, row in enumerate(simulated_links(600))]
ERRORS = [row for row in ROWS if not row["correct"]]


def known(folder, rows, **hints):
    verdicts = [{"link_id": row["id"], "correct": row["correct"]} for row in rows]
    return Hints(known=write_csv(folder / "known.csv", verdicts), **hints)


def weighted(rows):
    return np.average([row["correct"] for row in rows], weights=[row["impact"] for row in rows])


@pytest.mark.parametrize("weight", [None, "impact"])
def test_a_gate_that_known_errors_settle_has_bounds_and_no_estimate(tmp_path, cli, weight):
    settings = Settings(at_least=0.95, weight=weight)
    with audit_of(tmp_path, ROWS, settings=settings, hints=known(tmp_path, ERRORS)) as audit:
        status, state = audit.status(), audit.state()
        assert audit.next_links() == []
    most = weighted(ROWS) if weight else 1 - len(ERRORS) / len(ROWS)
    assert (status.decision, status.estimate) == ("fail", None)
    assert (status.low, status.high) == pytest.approx((0, most))
    assert [stratum.estimate for stratum in status.strata] == [None, None]
    assert json.loads(render(state, ".json"))["estimate"] is None
    assert not state.history
    assert "0.500" not in cli("status", audit.folder).out + render(state, ".md")


@pytest.mark.parametrize("asked", [{}, {"at_least": 0.5}, {"hours": 1}], ids=str)
def test_with_every_weighted_link_known_the_answer_is_exact(tmp_path, asked):
    hints = known(tmp_path, [row for row in ROWS if row["impact"]])
    settings = Settings(weight="impact", **asked)
    with audit_of(tmp_path, ROWS, settings=settings, hints=hints) as audit:
        status = audit.status()
    assert (status.done, status.judged, status.margin) == (True, 0, 0)
    assert status.estimate == pytest.approx(weighted(ROWS))
    for stratum in status.strata:
        own = [row for row in ROWS if row["label"] == stratum.name]
        assert (stratum.estimate, stratum.margin) == pytest.approx((weighted(own), 0))


def test_with_all_but_a_few_known_those_few_are_judged_and_a_reversal_counts(tmp_path):
    settings, hints = Settings(weight="impact"), known(tmp_path, ROWS[6:])
    with audit_of(tmp_path, ROWS, settings=settings, hints=hints) as audit:
        assert {link.link_id for link in finish(audit)} == {row["id"] for row in ROWS[1:6]}
        assert audit.status().estimate == pytest.approx(weighted(ROWS))
        audit.judge(ERRORS[-1]["id"], "too_general", "Lee", decision=True)
        state = audit.state()
    share = ERRORS[-1]["impact"] / sum(row["impact"] for row in ROWS)
    assert state.kinds["too_general"].estimate == pytest.approx(share)
    assert state.status.lenient.estimate == pytest.approx(weighted(ROWS) + share)
    genes = sum(row["impact"] for row in ROWS if row["label"] == "Gene")
    shown = {stratum.name: stratum.weight for stratum in state.sample}
    assert shown["Gene"] == pytest.approx(genes / sum(row["impact"] for row in ROWS))


@pytest.mark.parametrize("asked", [{"margin": 0.03}, {"at_least": 0.8}, {"hours": 0.3}], ids=str)
def test_a_weighted_audit_with_some_known_is_its_replay(tmp_path, asked):
    hints = known(tmp_path, ROWS[::2], columns="score")
    settings = Settings(weight="impact", **asked)
    with audit_of(tmp_path, ROWS, settings=settings, hints=hints) as audit:
        judged, status = finish(audit), audit.status()
    assert not {link.link_id for link in judged} & {row["id"] for row in ROWS[::2]}
    assert status.low < weighted(ROWS) < status.high
    (replay,) = entaudit.simulate(
        tmp_path / "audit.csv", "correct", replays=1, weight="impact", hints=hints, **asked
    ).designs
    assert (replay.estimate, replay.links) == pytest.approx((status.estimate, len(judged)))


@pytest.mark.parametrize("asked", [{}, {"at_least": -0.9}], ids=str)
def test_a_comparison_whose_verdicts_are_all_known_is_exact(tmp_path, asked):
    theirs = ROWS[:400]
    options = {"versus": write_csv(tmp_path / "b.csv", theirs), "hints": known(tmp_path, ROWS)}
    with audit_of(tmp_path, ROWS, settings=Settings(**asked), **options) as audit:
        status = audit.status()
    ours, other = (np.mean([row["correct"] for row in rows]) for rows in (ROWS, theirs))
    assert (status.done, status.margin) == (True, 0)
    assert status.estimate == pytest.approx(ours - other)


def test_a_comparison_with_a_fully_judged_audit_is_exact(tmp_path):
    with audit_of(tmp_path, ROWS, name="old", hints=known(tmp_path, ROWS)) as old:
        pass
    with audit_of(tmp_path, ROWS[:400], versus=old.folder) as audit:
        status = audit.status()
    accuracy = np.mean([row["correct"] for row in ROWS[:400]])
    assert (status.accuracy.estimate, status.accuracy.margin) == pytest.approx((accuracy, 0))


def test_with_every_verdict_known_the_cut_off_is_the_best_one(tmp_path):
    rows = [row | {"score": row["correct"] + n % 3} for n, row in enumerate(ROWS)]
    settings = Settings(cut_off="score", at_least=0.92)
    with audit_of(tmp_path, rows, settings=settings, hints=known(tmp_path, rows)) as audit:
        status = audit.status()
    accuracy = {
        least: np.mean([row["correct"] for row in rows if row["score"] >= least])
        for least in range(4)
    }
    best = min(least for least, found in accuracy.items() if found >= 0.92)
    assert (status.cut_off, status.kept_accuracy) == (best, pytest.approx(accuracy[best]))
    assert (status.margin, status.judged) == (0, 0)


@pytest.mark.parametrize(
    "hints", [Hints("scroe"), Hints(second="nosuch.csv")], ids=["column", "file"]
)
def test_a_mistyped_hint_is_refused_where_an_estimate_is_carried_over(tmp_path, hints):
    with audit_of(tmp_path, ROWS, name="old") as old:
        finish(old)
    with pytest.raises(EntauditError, match=r"scroe|nosuch\.csv"):
        audit_of(tmp_path, ROWS, after=old.folder, hints=hints)
