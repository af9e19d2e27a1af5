"""A cut-off's direction, a second try, and stored searches. The corpora are simulated."""

import random
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from entaudit import Audit, Hints, Settings, simulate
from tests.helpers import audit_of, finish, read_csv, simulated_links

SEARCH = Settings(cut_off="score", at_least=0.9, links=200)


def with_distances():
    rng = random.Random(0)
    return [
        row | {"score": round(rng.gauss(-2 * row["correct"], 1), 2)} for row in simulated_links()
    ]


def attempt(audit):
    return audit._records.question.attempt


def test_lower_scores_are_kept_if_they_are_the_better(tmp_path, cli):
    rows = with_distances()
    rows[0]["score"], rows[1]["score"], rows[2]["score"] = "-inf", "inf", ""
    with audit_of(tmp_path, rows, settings=SEARCH) as audit:
        finish(audit)
        status = audit.status()
    assert cli("keep", audit.folder, "-o", tmp_path / "kept.csv").code == 0
    kept = [row for row in rows if row["score"] != "" and float(row["score"]) <= status.cut_off]
    assert [row["id"] for row in read_csv(tmp_path / "kept.csv")] == [row["id"] for row in kept]
    assert (status.lower_is_better, status.kept_links) == (True, len(kept))
    assert "or less" in status.finding
    assert len(kept) > 0.6 * len(rows)
    assert np.mean([row["correct"] for row in kept]) >= 0.9
    replayed = simulate(
        tmp_path / "audit.csv", "correct", replays=1, cut_off="score", at_least=0.9, links=200
    )
    assert (replayed.designs[0].kept, replayed.designs[0].coverage) == (status.kept, 1)
    assert status.kept < replayed.best_kept


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_a_search_that_is_given_an_earlier_ones_export_is_a_later_try(tmp_path, suffix):
    rows, hints = with_distances(), Hints()
    for number in (1, 2, 3):
        with audit_of(tmp_path, rows, name=f"try-{number}", settings=SEARCH, hints=hints) as audit:
            assert attempt(audit) == number
            audit.judge(audit.next_links()[0].link_id, "correct", "Ana")
            audit.export_verdicts(export := tmp_path / f"export-{number}{suffix}")
            assert audit.import_verdicts(export).added == 0
        hints = Hints(known=export)
    with audit_of(tmp_path, rows[:-1], name="changed", settings=SEARCH, hints=hints) as audit:
        assert attempt(audit) == 1


def test_a_search_after_another_on_the_same_links_is_a_later_try(tmp_path):
    rows = with_distances()
    with audit_of(tmp_path, rows, name="first", settings=SEARCH) as first:
        pass
    for name, links, expected in (("same", rows, 2), ("changed", rows[:-1], 1)):
        with audit_of(tmp_path, links, name=name, settings=SEARCH, after=first.folder) as audit:
            assert attempt(audit) == expected


def test_a_stored_promise_that_rested_on_the_pooled_bound_says_so(tmp_path):
    """A search as 0.2.0 stored it lacks the fields that came later, and is renamed."""
    rows = [row | {"score": n % 97} for n, row in enumerate(simulated_links(accuracy=0.955))]
    given = [row for n, row in enumerate(rows) if row["correct"] and n % 10]
    known = tmp_path / "known.csv"
    known.write_text("link_id,verdict\n" + "".join(f"{row['id']},correct\n" for row in given))
    settings = Settings(cut_off="score", at_least=0.945, links=40, seed=0)
    audit_of(tmp_path, rows, settings=settings, hints=Hints(known=known)).close()
    with closing(sqlite3.connect(tmp_path / "audit" / "audit.sqlite")) as db, db:
        db.execute(
            "UPDATE facts SET json = "
            "json_set(json_remove(json, '$.highest', '$.attempt'), '$.name', 'former_cut_off') "
            "WHERE name = 'question'"
        )
    with Audit(tmp_path / "audit") as audit:
        finish(audit)
        status = audit.status()
    assert (status.decision, status.kept) == ("pass", 1)
    assert "The accuracy of at least 0.945 is not assured" in status.caveat
    assert status.kept_interval.low < 0.945
