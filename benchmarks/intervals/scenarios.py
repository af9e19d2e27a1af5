"""The scenarios, by question. Each is built only when it is called."""

from functools import partial

from benchmarks import DATA, recall_intervals
from benchmarks.intervals import Shown, corpora
from benchmarks.intervals.annotators import RandomOrder, TwoAnnotators
from benchmarks.intervals.corpora import changed, easiest, simulated
from benchmarks.intervals.links import LinkAudit


def with_known(rows, share, **options):
    """An audit that is given a share of the correct links, those of the commonest forms."""
    return LinkAudit(rows, known=easiest(rows, share), **options)


def compared(rows, settings=None, hints=(), known=0, **changes):
    """An audit of a changed copy of the rows, against the rows."""
    ours = changed(rows, **changes)
    return with_known(ours, known, settings=settings or {}, hints=hints, versus=rows)


def reaudit(earlier, settings=None, seed=0, **changes):
    return LinkAudit(changed(earlier.rows, seed=seed, **changes), settings or {}, after=earlier)


def against_audit(earlier, **changes):
    return LinkAudit(changed(earlier.rows, **changes), versus=earlier)


def cut_off(at_least, links=300):
    return {"cut_off": "score", "at_least": at_least, "links": links}


class Passages:
    """One of the scenarios of `recall_intervals`, which keep their true values apart."""

    def __init__(self, build):
        self._scenario = build()

    def replay(self, seed):
        found, truth = self._scenario.replay(seed), self._scenario.truth
        return {name: Shown(each.low, each.high, truth[name]) for name, each in found.items()}


def of_passages(prefix, *, real):
    return {
        name: partial(Passages, build)
        for name, build in recall_intervals.scenarios().items()
        if name.startswith(prefix) and real != ("simulated" in name)
    }


MANY = {"mended": 150, "broken": 60, "added": 100, "removed": 40}
WEIGHTED = {"weight": "weight"}
SIMULATED = {
    "Accuracy": {
        "accuracy 0.88": lambda: LinkAudit(simulated(4000, 0.88)),
        "accuracy 0.98": lambda: LinkAudit(simulated(4000, 0.98)),
        "errors mostly too general": lambda: LinkAudit(
            corpora.mostly_too_general(simulated(4000, 0.75))
        ),
        "120 links": lambda: LinkAudit(simulated(120, 0.8)),
        "most of 500 links, one wrong": lambda: LinkAudit(simulated(500, 0.998), {"margin": 0.002}),
        "most of 500 links, `srs`": lambda: LinkAudit(
            simulated(500, 0.98), {"design": "srs", "margin": 0.008}
        ),
        "half an hour": lambda: LinkAudit(simulated(4000, 0.9), {"hours": 0.5}),
        "a rare label extended": lambda: LinkAudit(simulated(4000, 0.85), extended={"Rare": 0.05}),
        "`stwcs`": lambda: LinkAudit(simulated(4000, 0.9), {"design": "stwcs", "margin": 0.07}),
    },
    "Hints and known verdicts": {
        "a good hint": lambda: LinkAudit(simulated(4000, 0.88), hints="score"),
        "noise, accuracy 0.88": lambda: LinkAudit(simulated(4000, 0.88), hints="noise"),
        "noise, accuracy 0.93": lambda: LinkAudit(simulated(4000, 0.93), hints="noise"),
        "a hint, most of 300 links": lambda: LinkAudit(
            simulated(300, 0.98), {"margin": 0.01}, hints="score"
        ),
        "a hint on a pool of 2,000": lambda: LinkAudit(
            simulated(20_000, 0.85), hints="score", pool=2000
        ),
        "known": lambda: with_known(simulated(4000, 0.88), 0.75),
        "known and a hint, 400 links": lambda: with_known(simulated(400, 0.9), 0.5, hints="score"),
    },
    "Thresholds": {
        "at least 0.85": lambda: LinkAudit(simulated(4000, 0.92), {"at_least": 0.85}),
        "at least 0.9, a hint": lambda: LinkAudit(
            simulated(4000, 0.8), {"at_least": 0.9}, hints="score"
        ),
        "at least 0.9, known, 300 links": lambda: with_known(
            simulated(300, 0.92), 0.5, settings={"at_least": 0.9}
        ),
    },
    "Weights": {
        "by weight": lambda: LinkAudit(simulated(4000, 0.88), WEIGHTED),
        "by weight, a hint": lambda: LinkAudit(simulated(4000, 0.95), WEIGHTED, hints="score"),
        "by weight, known, 200 links": lambda: with_known(
            simulated(200, 0.9), 0.5, settings=WEIGHTED | {"margin": 0.02}
        ),
    },
    "Comparisons": {
        "many changes": lambda: compared(simulated(3000, 0.85), **MANY),
        "35 mended and 1 broken": lambda: compared(simulated(3477, 0.85), mended=35, broken=1),
        "few changes, other counts": lambda: compared(
            simulated(600, 0.85), mended=20, broken=1, added=12, removed=3
        ),
        "few changes of every kind": lambda: compared(
            simulated(300, 0.7), {"margin": 0.015}, mended=9, broken=2, added=16, removed=11
        ),
        "many changes, a hint, known": lambda: compared(
            simulated(3000, 0.85), hints="score", known=0.3, **MANY
        ),
        "better by at least 0": lambda: compared(simulated(3000, 0.85), {"at_least": 0}, **MANY),
        "with an earlier audit": lambda: against_audit(LinkAudit(simulated(3000, 0.85)), **MANY),
    },
    "Re-audits": {
        "12 links added": lambda: reaudit(LinkAudit(simulated(3000, 0.85)), added=12),
        "many links changed": lambda: reaudit(LinkAudit(simulated(3000, 0.85)), **MANY),
        "after a hinted audit, 400 links": lambda: reaudit(
            with_known(simulated(400, 0.9), 0.2, hints="score"), mended=15, broken=1
        ),
        "a third release": lambda: reaudit(
            reaudit(LinkAudit(simulated(3000, 0.85)), mended=60), seed=1, mended=40, broken=5
        ),
        "sampled afresh": lambda: reaudit(
            LinkAudit(simulated(3000, 0.85)), mended=400, broken=300, added=1500, removed=1500
        ),
    },
    "Cut-offs": {
        "a cut-off for 0.9": lambda: LinkAudit(simulated(4000, 0.8), cut_off(0.9)),
        "a cut-off, known": lambda: with_known(simulated(4000, 0.8), 0.75, settings=cut_off(0.95)),
        "a cut-off, five scores": lambda: LinkAudit(
            corpora.with_few_scores(simulated(4000, 0.898)), cut_off(0.9)
        ),
        "a cut-off, a pool of 1,500": lambda: LinkAudit(
            simulated(20_000, 0.8), cut_off(0.9), pool=1500
        ),
        "a cut-off, 250 links": lambda: LinkAudit(simulated(250, 0.9), cut_off(0.95, 200)),
    },
    "Recall": of_passages("recall", real=False),
    "Scores": of_passages(("score", "ner score"), real=False),
    "Annotators": {
        "20 shared links": lambda: TwoAnnotators(20, 0.15, 0.02),
        "200 shared links": lambda: TwoAnnotators(200, 0.06, 0.03),
        "a random order": lambda: RandomOrder((12, 7, 5, 3, 2, 2, *[1] * 30)),
    },
}
REAL = {
    "Recall": of_passages("recall", real=True),
    "Scores": of_passages("score", real=True),
    "Accuracy": {
        "`hipe2020_team2`": lambda: LinkAudit(
            corpora.read(DATA / "populations" / "hipe2020_team2.csv")
        ),
    },
    "Hints and known verdicts": {
        "`tmvar3_all_pubtator`": lambda: LinkAudit(
            corpora.read(DATA / "hinted" / "tmvar3_all_pubtator.csv", ["agree_hunflair2"]),
            hints="agree_hunflair2",
        ),
    },
    "Cut-offs": {
        "`aidab_tagme`": lambda: LinkAudit(
            corpora.read(DATA / "hinted" / "aidab_tagme.csv", ["score"]), cut_off(0.95)
        ),
    },
}
