"""What an audit is asked to do. Imports no NumPy, so that `--help` can use it."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from entaudit.errors import UsageError

FEWEST_LINKS = 30
"""No audit stops at a margin on fewer, unless the corpus has no more."""
SMALLEST_MARGIN = 0.001
MOST_PER_CLUSTER = 100
MOST_HOURS = 5000


class Design(StrEnum):
    SPREAD = "spread"
    SRS = "srs"
    RCS = "rcs"
    WCS = "wcs"
    TWCS = "twcs"
    STWCS = "stwcs"
    PAPER = "paper"


class Interval(StrEnum):
    FIXED_WIDTH = "fixed-width"
    KORN_GRAUBARD = "korn-graubard"
    WILSON = "wilson"
    HPD = "hpd"
    WALD = "wald"
    BETTING = "betting"


TWO_STAGE = (Design.TWCS, Design.STWCS, Design.PAPER)
"""The designs that judge only some links of each drawn cluster."""

_BETTABLE = (Design.SRS, Design.WCS, Design.TWCS)
_Choice = TypeVar("_Choice", bound=StrEnum)


@dataclass(frozen=True, init=False)
class Settings:
    """The design and the target. Defaults are resolved here, so that they can be stored."""

    design: Design
    interval: Interval
    margin: float
    confidence: float
    per_cluster: int | None
    seed: int
    hours: float | None

    def __init__(
        self,
        design: Design | str = Design.SPREAD,
        interval: Interval | str | None = None,
        margin: float = 0.05,
        confidence: float = 0.95,
        per_cluster: int | None = None,
        seed: int = 42,
        hours: float | None = None,
    ) -> None:
        design = _choose(Design, design)
        _check_margin(margin)
        if not 0.5 <= confidence <= 0.9999:
            raise UsageError(
                f"--confidence must be from 0.5 to 0.9999, not {confidence:g}; 95% is 0.95"
            )
        if not isinstance(seed, int) or not 0 <= seed < 2**63:
            raise UsageError(f"--seed must be a whole number from 0 to 2^63 - 1, not {seed}")
        if hours is not None and not 0 < hours <= MOST_HOURS:
            raise UsageError(f"--hours must be above 0 and at most {MOST_HOURS}, not {hours:g}")
        vars(self).update(
            design=design,
            interval=_interval_for(design, interval, hours),
            margin=margin,
            confidence=confidence,
            per_cluster=_per_cluster_for(design, per_cluster),
            seed=seed,
            hours=hours,
        )

    def reseeded(self, later: int) -> "Settings":
        """The same settings with a later seed. They need no second check."""
        copy = object.__new__(Settings)
        vars(copy).update(vars(self), seed=(self.seed + later) % 2**63)
        return copy

    @property
    def caveat(self) -> str | None:
        """The line to show beside any figure from these settings, if its interval is suspect."""
        if self.design is Design.PAPER:
            return "The paper's interval is known to cover the true accuracy too rarely."
        if self.interval is Interval.WALD:
            return "A Wald interval is known to cover the true accuracy too rarely."
        if self.interval in (Interval.WILSON, Interval.HPD):
            return (
                f"At the stop, the {self.interval} interval can cover the true accuracy "
                "a few points less often than stated."
            )
        return None


@dataclass(frozen=True)
class Extension:
    """A tighter margin, for the whole corpus or for the stratum with this number."""

    margin: float
    stratum: int | None = None

    def __post_init__(self) -> None:
        _check_margin(self.margin)


def _check_margin(margin: float) -> None:
    if not (math.isfinite(margin) and SMALLEST_MARGIN <= margin < 0.5):
        raise UsageError(
            f"--margin must be at least {SMALLEST_MARGIN} and below 0.5, not {margin:g}; "
            "five points either way is 0.05"
        )


def _choose(kind: type[_Choice], name: str) -> _Choice:
    try:
        return kind(name.strip().lower().replace("_", "-"))
    except ValueError:
        raise UsageError(
            f"unknown {kind.__name__.lower()} {name!r}; choose from {', '.join(kind)}"
        ) from None


def _interval_for(design: Design, name: str | None, hours: float | None) -> Interval:
    if name is None:
        if design is Design.SPREAD and hours is None:
            return Interval.FIXED_WIDTH
        return Interval.WALD if design is Design.PAPER else Interval.KORN_GRAUBARD
    interval = _choose(Interval, name)
    if interval is Interval.FIXED_WIDTH and hours is not None:
        raise UsageError(
            "the fixed-width interval is made for stopping at a margin; with --hours, "
            "use korn-graubard"
        )
    if design is Design.PAPER and interval is not Interval.WALD:
        raise UsageError(
            "the paper design has only the wald interval: its estimator is biased, which no "
            f"interval mends. For {interval}, use --design twcs"
        )
    if interval is Interval.BETTING and design not in _BETTABLE:
        raise UsageError(
            f"the betting interval needs draws that are each a fair look at the whole corpus, "
            f"given the draws before; {design}'s are not. Use --design srs, twcs or wcs"
        )
    return interval


def _per_cluster_for(design: Design, count: int | None) -> int | None:
    if design not in TWO_STAGE:
        if count is not None:
            raise UsageError(f"--per-cluster applies to {', '.join(TWO_STAGE)}, not to {design}")
        return None
    if count is None:
        return 5
    if not isinstance(count, int) or not 1 <= count <= MOST_PER_CLUSTER:
        raise UsageError(
            f"--per-cluster must be a whole number from 1 to {MOST_PER_CLUSTER}, not {count}"
        )
    return count
