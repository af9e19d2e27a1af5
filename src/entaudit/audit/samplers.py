"""The two ways in which an audit samples: afresh, or carrying an earlier estimate over.

Both turn stored columns of draws into calls of the sampling package.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from entaudit.audit.frame import frame_of
from entaudit.corpus.snapshot import Snapshot
from entaudit.errors import UsageError
from entaudit.sampling import reaudit
from entaudit.sampling.draws import Draws, draw
from entaudit.sampling.frame import Floats, Ints, Numbers, Totals, owner
from entaudit.sampling.reaudit import FRESH, LANES, CarriedStanding, Lane
from entaudit.sampling.reaudit_estimate import Balance
from entaudit.sampling.settings import Extension, Settings
from entaudit.sampling.standing import Estimate, Standing, follow, share

Columns = dict[str, Ints]
"""Equally long arrays with a row per draw. There is always one named `position`."""


@dataclass(frozen=True)
class FreshSampler:
    settings: Settings
    totals: Totals
    snapshot: Snapshot

    def draw(self, have: Columns, extensions: Sequence[Extension]) -> Columns:
        """The rows to append."""
        stored = Draws(**have)
        return vars(draw(frame_of(self.snapshot), self.settings, extensions, stored)[len(stored) :])

    def follow(
        self, draws: Columns, extensions: Sequence[Extension], outcomes: Numbers, seconds: Floats
    ) -> Standing:
        return follow(self.settings, extensions, self.totals, Draws(**draws), outcomes, seconds)

    def batch(self, draws: Columns, extensions: Sequence[Extension]) -> Ints:
        return draws["position"]

    def share(self, draws: Columns, standing: Standing, indicator: Numbers) -> Estimate | None:
        return share(self.settings, self.totals, Draws(**draws), standing, indicator)


@dataclass(frozen=True)
class CarriedSampler:
    settings: Settings
    whole: Balance
    strata: Sequence[Balance | None]
    stratum_links: Sequence[int]
    salt: int

    def draw(self, have: Columns, extensions: Sequence[Extension]) -> Columns:
        """More of the fresh lane. The changed links were drawn when the audit was created."""
        if any(extension.stratum is not None for extension in extensions):
            raise UsageError(
                "An estimate that is carried over can be tightened only overall. For one "
                "stratum, create an audit without --after and extend that."
            )
        drawn = have["position"][have["lane"] == FRESH]
        wanted = reaudit.reserve(min(self._margins(extensions)), self.settings.confidence)
        random = np.random.default_rng([self.settings.seed, self.salt, FRESH, len(drawn)])
        count = max(wanted - len(drawn), len(drawn) // 2)
        position = reaudit.draw_more(random, self.whole.links_now, drawn, count)
        return {
            "lane": np.full(len(position), FRESH),
            "position": position,
            "stratum": owner(np.cumsum([0, *self.stratum_links]), position),
        }

    def follow(
        self, draws: Columns, extensions: Sequence[Extension], outcomes: Numbers, seconds: Floats
    ) -> CarriedStanding:
        lanes = [
            Lane(draws["position"][rows], draws["stratum"][rows], outcomes[rows])
            for rows in (draws["lane"] == lane for lane in LANES)
        ]
        margins, confidence = self._margins(extensions), self.settings.confidence
        return reaudit.follow_carried(self.whole, self.strata, lanes, margins, confidence)

    def batch(self, draws: Columns, extensions: Sequence[Extension]) -> Ints:
        lanes = [draws["position"][draws["lane"] == lane] for lane in LANES]
        margin, limits = min(self._margins(extensions)), tuple(map(len, lanes))
        counts = reaudit.worst_case(self.whole, margin, self.settings.confidence, limits)
        return np.concatenate([lane[:count] for lane, count in zip(lanes, counts, strict=True)])

    def _margins(self, extensions: Sequence[Extension]) -> list[float]:
        return [self.settings.margin, *(extension.margin for extension in extensions)]
