"""A weighted audit and a comparison are exact once every link has a verdict, however it came."""

import numpy as np
import pytest

from entaudit.report.writing import render
from entaudit.sampling.settings import Settings
from tests.helpers import audit_of, finish, simulated_links, truth, write_csv

ROWS = [row | {"impact": number % 5} for number, row in enumerate(simulated_links(240))]
LABELS = ("Disease", "Gene")


def of(label, rows):
    return [row for row in rows if label in (None, row["label"])]


def import_all(tmp_path, audit, verdicts):
    rows = [{"link_id": link_id, "verdict": verdict} for link_id, verdict in verdicts.items()]
    audit.import_verdicts(write_csv(tmp_path / "verdicts.csv", rows), annotator="Bo")


def weighted(rows):
    return np.average([r["correct"] for r in rows], weights=[r["impact"] for r in rows])


@pytest.mark.parametrize("asked", [{"margin": 0.1}, {"at_least": 0.5}, {"hours": 0.1}], ids=str)
def test_a_weighted_audit_is_exact_once_all_verdicts_are_imported(tmp_path, asked):
    verdicts = {r["id"]: "correct" if r["correct"] else "too_general" for r in ROWS if r["impact"]}
    with audit_of(tmp_path, ROWS, settings=Settings(weight="impact", **asked)) as audit:
        last, verdict = verdicts.popitem()
        import_all(tmp_path, audit, verdicts)
        assert audit.status().margin != 0
        audit.judge(last, verdict, "Bo")
        status, state = audit.status(), audit.state()
        audit.judge(last, "wrong" if verdict == "correct" else "correct", "Lee", decision=True)
        share = ROWS[-1]["impact"] / sum(row["impact"] for row in ROWS)
        assert abs(audit.status().estimate - status.estimate) == pytest.approx(share)
    assert (status.done, status.margin, status.uncounted) == (True, 0, 0)
    assert status.estimate == pytest.approx(weighted(ROWS))
    for stratum in status.strata:
        assert (stratum.estimate, stratum.margin) == pytest.approx(
            (weighted(of(stratum.name, ROWS)), 0)
        )
    general = state.kinds["too_general"]
    assert (general.estimate, general.margin) == pytest.approx((1 - weighted(ROWS), 0))
    assert (status.lenient.estimate, status.lenient.margin) == pytest.approx((1, 0))
    assert "Done" in render(state, ".md")


def other_output(as_many):
    """Some links are relinked, and each output has spans of its own, in different strata."""
    relinked = [
        row | {"concept": f"{'RW'[n % 2]}:x", "correct": 1 - n % 2}
        for n, row in enumerate(ROWS[:90])
    ]
    dropped = of("Gene", ROWS[90:])[: 20 if as_many else 35]
    own = [row | {"id": f"x{row['id']}", "doc_id": f"x{row['id']}"} for row in of("Disease", ROWS)]
    return relinked + [row for row in ROWS[90:] if row not in dropped] + own[:20]


@pytest.mark.parametrize("as_many", [True, False])
def test_a_comparison_is_exact_once_every_link_has_a_verdict(tmp_path, as_many):
    theirs = other_output(as_many)
    options = {"versus": write_csv(tmp_path / "b.csv", theirs), "settings": Settings(margin=0.1)}
    with audit_of(tmp_path, ROWS, **options) as audit:
        finish(audit)
        assert audit.status().margin > 0
        units = audit._records._units
        positions = {*range(len(ROWS)), *units.position.tolist(), *units.rival.tolist()}
        links = audit._records.sampled.links(sorted(positions))
        import_all(tmp_path, audit, {link.link_id: truth(link) for link in links})
        status, state = audit.status(), audit.state()
    figures = {None: status} | {stratum.name: stratum for stratum in status.strata}
    for label in (None, *LABELS):
        ours, other = ([row["correct"] for row in of(label, rows)] for rows in (ROWS, theirs))
        found, gain = figures[label], figures[label].correct_links
        assert (found.estimate, found.margin) == pytest.approx((np.mean(ours) - np.mean(other), 0))
        assert (gain.estimate, gain.margin) == pytest.approx((sum(ours) - sum(other), 0))
    wins = state.wins
    assert wins.ours + wins.theirs + wins.both + wins.neither == 90
    assert "the difference is exact" in render(state, ".md")
