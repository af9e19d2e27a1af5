"""Scenarios for the intervals that describe the work: annotators' gaps, and the cost of order."""

from dataclasses import dataclass

import numpy as np

from benchmarks.intervals import Shown
from entaudit.sampling.agreement import annotator_gaps
from entaudit.sampling.cost import PAPER_COST, at_equal_size


@dataclass
class TwoAnnotators:
    """Simulated annotators who share so many links. Only one accepts a link, at these rates."""

    links: int
    only_first: float
    only_second: float

    def replay(self, seed):
        luck = np.random.default_rng(seed).random(self.links)
        said = (
            {"first": u > self.only_second, "second": u < 1 - self.only_first}
            for u in luck.tolist()
        )
        (gap,) = annotator_gaps(said, 0.95)
        return {"gaps[]": Shown(gap.low, gap.high, self.only_first - self.only_second)}


@dataclass
class RandomOrder:
    """The minutes that the links of clusters of these sizes would take in a random order."""

    sizes: tuple

    def replay(self, seed):
        sizes = np.array(self.sizes)
        links = sizes.sum()
        # Each of the links - 1 neighbouring pairs is a random pair of links.
        switches = (links - 1) - (sizes * (sizes - 1)).sum() / links
        found = at_equal_size(np.arange(len(sizes)).repeat(sizes), 0, PAPER_COST, seed)
        truth = PAPER_COST.minutes(links, switches)
        return {"costs.at_equal_size": Shown(found.low, found.high, truth)}
