"""Simulated audits of every question, in every state that a lead can meet."""

import random

from entaudit import Hints, Overlap, Settings, create_demo
from tests.helpers import audit_of, finish, simulated_links, truth, write_csv

LINKS = simulated_links()
"""About 85% are correct."""


def scored(separation=1.5):
    rng = random.Random(0)
    return [
        row | {"score": round(rng.gauss(separation * row["correct"], 1), 2), "uses": 1 + n % 9}
        for n, row in enumerate(LINKS)
    ]


def relinked(rows, share, right):
    """Another output, with new concepts on a `share` of the spans, of which a share is `right`."""
    rng = random.Random(1)
    return [
        row | {"concept": f"{'R' if rng.random() < right else 'W'}b:{row['id']}"}
        if rng.random() < share
        else row
        for row in rows
    ]


def asked(folder, rows=None, hints=None, overlap=0, **settings):
    options = {"hints": hints or Hints(), "overlap": Overlap(overlap)}
    return audit_of(folder, rows or scored(), settings=Settings(**settings), **options)


def compared(folder, ours, theirs, **settings):
    versus = write_csv(folder / "old.csv", theirs)
    return audit_of(folder, ours, name="new", versus=versus, settings=Settings(**settings))


def known(folder, count):
    rows = [{"link_id": row["id"], "verdict": row["correct"]} for row in LINKS[:count]]
    return Hints(known=write_csv(folder / "known.csv", rows))


def finished(audit, verdict=truth):
    finish(audit, verdict, seconds=10)
    return audit


def one_round(audit):
    for link in audit.next_links():
        audit.judge(link.link_id, truth(link), "Ana", seconds=10)
    return audit


def reaudited(folder, rows, **options):
    with finished(asked(folder)) as old:
        return audit_of(folder, rows, name="next", after=old.folder, **options)


def against_an_audit(folder):
    with finished(asked(folder)) as old:
        return audit_of(folder, relinked(LINKS, 0.08, 0.1), name="next", versus=old.folder)


def often_unsure(link):
    return "unsure" if link.position % 4 == 0 else truth(link)


def for_a_stratum(audit):
    audit.extend(0.08, "Gene")
    return finished(audit)


WORSE, ALIKE = relinked(LINKS, 0.3, 0.15), relinked(LINKS, 0.3, 0.8)
FEW_FORMS = [{"mention": f"m{n % 8}", "concept": "RW"[n % 2]} for n in range(80)]

STATES = {
    "not begun": lambda folder: asked(folder),
    "sampling": lambda folder: one_round(asked(folder)),
    "second annotator": lambda folder: one_round(asked(folder, overlap=1)),
    "some second annotators": lambda folder: one_round(asked(folder, overlap=0.2)),
    "undecided": lambda folder: finished(asked(folder), often_unsure),
    "done": lambda folder: finished(asked(folder)),
    "census": lambda folder: finished(asked(folder, LINKS[:20])),
    "exhausted": lambda folder: finished(asked(folder, FEW_FORMS, design="paper")),
    "hinted": lambda folder: finished(asked(folder, hints=Hints("score"))),
    "known": lambda folder: finished(asked(folder, hints=known(folder, 500))),
    "all known": lambda folder: asked(folder, hints=known(folder, 1500)),
    "hours": lambda folder: finished(asked(folder, hours=0.2)),
    "hours and a stratum": lambda folder: for_a_stratum(finished(asked(folder, hours=0.2))),
    "weighted": lambda folder: finished(asked(folder, weight="uses")),
    "weighted and known": lambda folder: finished(
        asked(folder, hints=known(folder, 500), weight="uses")
    ),
    "weighted and all known": lambda folder: asked(
        folder, hints=known(folder, 1500), weight="uses"
    ),
    "comparison not begun": lambda folder: compared(folder, LINKS, WORSE),
    "better": lambda folder: finished(compared(folder, LINKS, WORSE)),
    "worse": lambda folder: finished(compared(folder, WORSE, LINKS)),
    "too close": lambda folder: finished(compared(folder, LINKS, ALIKE)),
    "identical": lambda folder: compared(folder, LINKS, LINKS),
    "not much worse": lambda folder: finished(compared(folder, LINKS, WORSE, at_least=-0.01)),
    "much worse": lambda folder: finished(compared(folder, WORSE, LINKS, at_least=-0.01)),
    "gate sampling": lambda folder: one_round(asked(folder, at_least=0.83)),
    "pass": lambda folder: finished(asked(folder, at_least=0.7)),
    "fail": lambda folder: finished(asked(folder, at_least=0.95)),
    "fail by known": lambda folder: asked(folder, hints=known(folder, 900), at_least=0.95),
    "still open": lambda folder: finished(asked(folder, at_least=0.88, margin=0.08)),
    "cut-off not begun": lambda folder: asked(folder, cut_off="score", at_least=0.92),
    "cut-off": lambda folder: finished(asked(folder, cut_off="score", at_least=0.92)),
    "cut-off of a distance": lambda folder: finished(
        asked(folder, scored(-1.5), cut_off="score", at_least=0.92)
    ),
    "no cut-off yet": lambda folder: finished(
        asked(folder, cut_off="score", at_least=0.95, links=60)
    ),
    "no cut-off": lambda folder: finished(
        asked(folder, scored(0.2), cut_off="score", at_least=0.99, links=100)
    ),
    "re-audit not begun": lambda folder: reaudited(folder, WORSE),
    "re-audit": lambda folder: finished(reaudited(folder, relinked(LINKS, 0.08, 0.1))),
    "against an audit": lambda folder: finished(against_an_audit(folder)),
    "re-audit unchanged": lambda folder: reaudited(folder, LINKS),
    "recall not begun": lambda folder: create_demo(folder / "demo", recall=True),
    "recall": lambda folder: create_demo(folder / "demo", recall=True, finished=True),
}
