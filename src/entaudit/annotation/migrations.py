"""The steps from each format version of audit.sqlite to the next.

A released step never changes, so it names nothing that the rest of the code could retune.
"""

import json
import sqlite3
from typing import Any

_TUNING_1 = {
    "spread_prior_errors": 4,
    "cluster_prior_errors": 10,
    "prior_mixed_groups": 3,
    "lattice_variance": 0.5,
    "stopping_allowance": 0.3,
    "most_widening": 0.2,
    "most_staked": 0.75,
    "fewest_links": 30,
    "optimism_sd": 1.2,
    "long_round_share": 0.8,
    "most_growth": 4,
    "smallest_round": 5,
    "smallest_round_share": 0.03,
    "trial_turns": 10,
    "opening_turns": 10,
    "allocated_share": 0.6,
    "smallest_allocation": 3,
    "tolerance": 0,
    # Version 1 had no hints, so nothing reads these.
    **dict.fromkeys(("level_mixed_groups", "far_bound_relief", "level_prior"), 0),
    **dict.fromkeys(("trend_prior", "level_round_share", "smallest_level_share"), 0),
    "seconds_per_link": 12.97,
    "seconds_per_switch": 11.59,
    "fewest_times": 3,
}
_TUNING_3 = """prediction_prior group_prior far_side_share betting_prior farthest_bet
    most_staked_at_threshold threshold_round_share threshold_growth cut_off_optimism_sd
    cut_off_start burst_prior passage_prior passage_variance_floor"""
_TUNING_4 = {
    "success_bursts_below": 0,
    "whole_link_reach": 0,
    "lenient_at_margin": True,
    "level_variance_correction": 0,
    "sparse_level_decay": 2,
    "cut_off_try_share": 0.8,
    "cut_off_all_share": 0.25,
    "cut_off_reversal_sd": 2.5,
}
_TABLES_2 = """
    DROP TABLE draws;
    CREATE TABLE draws (block INTEGER PRIMARY KEY AUTOINCREMENT, part INTEGER NOT NULL,
        extensions INTEGER NOT NULL, json TEXT NOT NULL);
    CREATE TABLE rounds (basis TEXT PRIMARY KEY, turns TEXT NOT NULL);
    CREATE TABLE files (digest TEXT PRIMARY KEY) WITHOUT ROWID;
    ALTER TABLE extensions ADD COLUMN log_length INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE fixes ADD COLUMN log_length INTEGER NOT NULL DEFAULT 0
"""
_TABLES_3 = """
    ALTER TABLE verdicts ADD COLUMN reason TEXT NOT NULL DEFAULT '';
    ALTER TABLE verdicts ADD COLUMN mentions TEXT;
    CREATE TABLE guideline_rulings (id INTEGER PRIMARY KEY, request TEXT UNIQUE, text TEXT NOT NULL,
        author TEXT NOT NULL, time TEXT NOT NULL, withdrawn TEXT, withdrawn_by TEXT)
"""


def store_the_method(db: sqlite3.Connection) -> None:
    """Version 2 stores the constants, the question and the rounds, and each link's correction."""
    facts = {name: json.loads(value) for name, value in db.execute("SELECT * FROM facts")}
    blocks = [json.loads(row[0]) for row in db.execute("SELECT json FROM draws ORDER BY block")]
    draws = {name: [value for block in blocks for value in block[name]] for name in blocks[0]}
    for statement in _TABLES_2.split(";"):
        db.execute(statement)

    facts["settings"]["tuning"], facts["question"] = _TUNING_1, {"name": "accuracy"}
    if release := facts["release"]:
        whole, strata = release.pop("balance"), release.pop("strata")
        release.update(carried=whole is not None, finished=None)
    if release and release["carried"]:
        facts["question"], parts = _carried_over(whole, strata, draws, db)
    else:
        columns = list(draws.values())
        parts = [columns if facts["settings"]["design"] == "spread" else columns[:4]]
    db.executemany(
        "INSERT OR REPLACE INTO facts VALUES (?, ?)", [(n, json.dumps(v)) for n, v in facts.items()]
    )
    db.executemany("INSERT INTO draws VALUES (NULL, ?, 0, ?)", enumerate(map(json.dumps, parts)))
    _one_correction_each(db)


def _carried_over(
    whole: Any, strata: Any, draws: dict[str, list[int]], db: sqlite3.Connection
) -> tuple[dict[str, Any], list[Any]]:
    clusters, first, parts = dict(db.execute("SELECT position, cluster FROM links")), [], []
    for lane in range(3):
        rows = [row for row, own in enumerate(draws["lane"]) if own == lane]
        position, stratum = ([draws[name][r] for r in rows] for name in ("position", "stratum"))
        first.append([position, stratum])
        if lane < 2:
            stratum = [h if h >= 0 and strata[h] else len(strata) for h in stratum]
        parts.append([position, stratum, [clusters[p] for p in position], list(range(len(rows)))])
    counts = [balance and list(balance.values()) for balance in (whole, *strata)]
    return {"name": "release", "whole": counts[0], "strata": counts[1:], "first": first}, parts


def _one_correction_each(db: sqlite3.Connection) -> None:
    """In version 1 a later fix took nothing back. Now the latest word on a link stands."""
    db.execute("""UPDATE fixes SET log_length =
        (SELECT coalesce(min(id) - 1, (SELECT max(id) FROM verdicts), 0) FROM verdicts
            WHERE time > fixes.time OR origin = 'file')""")
    fixed: dict[int, int] = {}
    query = "SELECT id, error FROM fixes WHERE undone IS NULL ORDER BY id"
    for fix, error in db.execute(query).fetchall():
        rows = dict(db.execute("SELECT position, applied FROM fixed_links WHERE fix = ?", (fix,)))
        if any(rows.values()):
            kept = [(fix, p) for p, applied in rows.items() if p in fixed and not applied]
            db.executemany("DELETE FROM fixed_links WHERE fix = ? AND position = ?", kept)
            fixed.update((p, error) for p, applied in rows.items() if applied)
        else:  # "Fix none" can only have meant the links that were fixed before it too.
            left = [p for p, origin in fixed.items() if origin in rows]
            insert = "INSERT OR IGNORE INTO fixed_links VALUES (?, ?, 0)"
            db.executemany(insert, [(fix, p) for p in left])
            fixed = {p: origin for p, origin in fixed.items() if origin not in rows}


def ask_further_questions(db: sqlite3.Connection) -> None:
    """Version 3 has thresholds, cut-offs, weights, comparisons, reasons, rulings and passages."""
    for statement in _TABLES_3.split(";"):
        db.execute(statement)
    ((stored,),) = db.execute("SELECT json FROM facts WHERE name = 'settings'")
    settings = json.loads(stored)
    settings["tuning"] |= dict.fromkeys(_TUNING_3.split(), 0)
    db.execute("UPDATE facts SET json = ? WHERE name = 'settings'", (json.dumps(settings),))


def correct_the_bounds(db: sqlite3.Connection) -> None:
    """Version 4 has wider bounds in places. An older audit goes on stopping by its own."""
    stored = db.execute("SELECT json FROM facts WHERE name = 'settings'").fetchone()
    if stored is None:
        return  # A folder of sentences has no settings.
    settings = json.loads(stored[0])
    settings["tuning"] |= _TUNING_4
    db.execute("UPDATE facts SET json = ? WHERE name = 'settings'", (json.dumps(settings),))
    ((stored,),) = db.execute("SELECT json FROM facts WHERE name = 'question'")
    if (question := json.loads(stored))["name"] == "cut_off":
        question["name"] = "former_cut_off"
        db.execute("UPDATE facts SET json = ? WHERE name = 'question'", (json.dumps(question),))


MIGRATIONS = (store_the_method, ask_further_questions, correct_the_bounds)
