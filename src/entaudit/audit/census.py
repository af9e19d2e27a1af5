"""Exact figures for a stratum or corpus whose every link is decided, drawn or not."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from entaudit.audit.verdicts import Ruling, Verdict
from entaudit.sampling.reaudit import CarriedStanding
from entaudit.sampling.standing import Estimate, Standing, State

AnyStanding = TypeVar("AnyStanding", bound=Standing | CarriedStanding)


class Census:
    def __init__(self, stratum_links: Sequence[int]) -> None:
        self._links = stratum_links
        self._decided: dict[int, Verdict] = {}
        self._counts: list[Counter[Verdict]] = [Counter() for _ in stratum_links]

    def record(self, position: int, stratum: int, ruling: Ruling | None) -> None:
        if earlier := self._decided.pop(position, None):
            self._counts[stratum][earlier] -= 1
        if ruling and ruling.verdict is not Verdict.UNSURE:
            self._decided[position] = ruling.verdict
            self._counts[stratum][ruling.verdict] += 1

    def share(self, verdict: Verdict, stratum: int | None = None) -> Estimate | None:
        """None unless every link of the stratum, or of the corpus, is decided."""
        strata = range(len(self._links)) if stratum is None else [stratum]
        if any(self._counts[h].total() < self._links[h] for h in strata):
            return None
        links = sum(self._links[h] for h in strata)
        share = sum(self._counts[h][verdict] for h in strata) / links
        return Estimate(share, share, share, 0.0, links)

    def sharpen(self, standing: AnyStanding) -> AnyStanding:
        strata = (self.share(Verdict.CORRECT, h) or e for h, e in enumerate(standing.strata))
        standing = replace(standing, strata=tuple(strata))
        exact, nothing = self.share(Verdict.CORRECT), np.arange(0)
        if exact is None or exact == standing.overall:
            return standing
        return replace(
            standing,
            state=State.DONE,
            overall=exact,
            history=(*standing.history, exact),
            used=np.arange(exact.judged),
            awaiting=nothing,
            ahead=nothing,
            remaining=0,
            reached=True,
        )
