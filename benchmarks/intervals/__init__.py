"""Replay every interval that a page, a report or JSON shows, for every question.

A *scenario* has one method, `replay(seed)`. It gives each interval that the finished audit would
show, with the true value, under the name of its place in the JSON: `strata[Gene]`, `kinds.wrong`.
`tests/test_every_interval.py` fails if the product shows an interval that no scenario gives.
"""

from collections import Counter
from typing import NamedTuple

LEAST_COVERAGE = 0.94


class Shown(NamedTuple):
    """An interval, and the value that it should hold."""

    low: float
    high: float
    truth: float

    @property
    def holds(self):
        return self.low - 1e-9 <= self.truth <= self.high + 1e-9


def coverages(scenario, seeds):
    """For each interval, the replays in which it held and those in which it was shown."""
    held, shown = Counter(), Counter()
    for seed in seeds:
        for name, interval in scenario.replay(seed).items():
            held[name] += bool(interval.holds)
            shown[name] += 1
    return {name: (held[name], count) for name, count in shown.items()}
