"""What an audit is asked to do."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from entaudit.errors import UsageError
from entaudit.sampling import designs
from entaudit.sampling.choices import Design, Interval
from entaudit.sampling.intervals import critical_value
from entaudit.sampling.tuning import TUNING, Tuning

SMALLEST_MARGIN = 0.001
MOST_PER_CLUSTER = 100
MOST_HOURS = 5000
USUAL_MARGIN, CLOSE_MARGIN = 0.05, 0.02
"""The default, and the default for a threshold or a comparison."""
USUAL_LINKS, FEWEST_LINKS, MOST_LINKS = 400, 30, 100_000
"""For a cut-off."""


@dataclass(frozen=True, init=False)
class Settings:
    """The design and the target. Defaults are resolved here, so that they can be stored."""

    design: str
    interval: Interval
    margin: float
    confidence: float
    per_cluster: int | None
    seed: int
    hours: float | None
    at_least: float | None
    weight: str | None
    cut_off: str | None
    links: int | None
    tuning: Tuning

    def __init__(
        self,
        design: Design | str = Design.SPREAD,
        interval: Interval | str | None = None,
        margin: float | None = None,
        confidence: float = 0.95,
        per_cluster: int | None = None,
        seed: int = 42,
        hours: float | None = None,
        *,
        at_least: float | None = None,
        weight: str | None = None,
        cut_off: str | None = None,
        links: int | None = None,
        tuning: Tuning | dict[str, Any] = TUNING,
    ) -> None:
        design = _choose("design", design, designs.names())
        tuning = Tuning(**tuning) if isinstance(tuning, dict) else tuning
        if margin is not None:
            check_margin(margin)
        if not 0.5 <= confidence <= 0.9999:
            raise UsageError(
                f"`confidence` must be from 0.5 to 0.9999, not {confidence:g}; 95% is 0.95"
            )
        if not isinstance(seed, int) or not 0 <= seed < 2**63:
            raise UsageError(f"`seed` must be a whole number from 0 to 2^63 - 1, not {seed}")
        if hours is not None and not 0 < hours <= MOST_HOURS:
            raise UsageError(f"`hours` must be above 0 and at most {MOST_HOURS}, not {hours:g}")
        _check_question(at_least, weight, cut_off, links)
        optional = {"interval": interval, "margin": margin, "hours": hours, "links": links}
        vars(self)["_given"] = {name for name, value in optional.items() if value is not None}
        if cut_off is not None and at_least is not None:
            links = links or _links_for(at_least, margin, confidence, hours, tuning)
            interval, hours = interval or Interval.KORN_GRAUBARD, None
        vars(self).update(
            design=Design.__members__.get(design.upper(), design),
            interval=_interval_for(design, interval, hours),
            margin=margin or (USUAL_MARGIN if at_least is None else CLOSE_MARGIN),
            has_own_margin=margin is not None,
            confidence=confidence,
            per_cluster=_per_cluster_for(design, per_cluster),
            seed=seed,
            hours=hours,
            at_least=at_least,
            weight=weight,
            cut_off=cut_off,
            links=links,
            tuning=tuning,
        )
        simple = design == Design.SRS and interval in (
            None,
            Interval.KORN_GRAUBARD,
            Interval.BETTING,
        )
        if weight is not None or (at_least is not None and not simple):
            self.check_method("`cut_off`" if cut_off else "`weight`" if weight else "`at_least`")

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        settings = cls(**{name: value for name, value in stored.items() if name != "margin"})
        vars(settings).update(margin=stored["margin"], has_own_margin=True, _given=set())
        return settings

    @property
    def given(self) -> frozenset[str]:
        """Which of `interval`, `margin`, `hours` and `links` were asked for, and are no default."""
        return frozenset(vars(self)["_given"])

    def for_comparison(self, scale: float) -> Self:
        """`scale` is how far apart the least and the most possible difference are.

        Where few spans differ, the usual margin would be met before anything was learnt of them.
        """
        if self.weight is not None or self.cut_off is not None:
            raise UsageError(
                f"`versus` does not go with `{'weight' if self.weight else 'cut_off'}`, since two "
                "outputs need not share a scale. Audit each output by itself for that."
            )
        self.check_method("`versus`")
        if vars(self)["has_own_margin"]:
            return self
        margin = min(CLOSE_MARGIN, float(f"{scale / 10:.1g}") or CLOSE_MARGIN)
        return self.from_json(self.to_json() | {"margin": margin})

    def check_method(self, asked: str) -> None:
        usual = (Interval.FIXED_WIDTH, Interval.KORN_GRAUBARD)
        if self.design != Design.SPREAD or self.interval not in usual:
            raise UsageError(f"{asked} has a method of its own; leave out `design` and `interval`")

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return {**fields, "tuning": self.tuning._asdict()}

    @cached_property
    def sampler(self) -> designs.Sampler:
        return designs.named(self.design)(self.tuning, self.per_cluster)

    @property
    def caveat(self) -> str | None:
        """The line to show beside any figure from these settings, if its interval is suspect."""
        if self.sampler.caveat:
            return self.sampler.caveat
        if self.interval is Interval.WALD:
            return "A Wald interval is known to cover the true accuracy too rarely."
        if self.interval in (Interval.WILSON, Interval.HPD):
            return (
                f"At the stop, the {self.interval} interval can cover the true accuracy "
                "a few points less often than stated."
            )
        return None


def check_margin(margin: float, smallest: float = SMALLEST_MARGIN) -> None:
    if not (math.isfinite(margin) and smallest <= margin < 0.5):
        raise UsageError(
            f"`margin` must be at least {smallest:.1g} and below 0.5, not {margin:g}; "
            "five points either way is 0.05"
        )


def _check_question(
    at_least: float | None, weight: str | None, cut_off: str | None, links: int | None
) -> None:
    if at_least is not None and not (-1 if weight is cut_off is None else 0) < at_least < 1:
        raise UsageError(
            f"`at_least` must lie between 0 and 1, or for a difference -1 and 1, not {at_least:g}; "
            "90% is 0.9"
        )
    if cut_off is not None and at_least is None:
        raise UsageError("`cut_off` needs `at_least`: how accurate the links that are kept must be")
    if cut_off is not None and weight is not None:
        raise UsageError("`cut_off` counts each kept link once, so it does not go with `weight`")
    if links is not None and cut_off is None:
        raise UsageError("`links` goes with `cut_off`. Other audits stop at a `margin` or `hours`")
    if links is not None and not FEWEST_LINKS <= links <= MOST_LINKS:
        raise UsageError(f"`links` must be from {FEWEST_LINKS} to {MOST_LINKS:,}, not {links}")


def _links_for(
    at_least: float, margin: float | None, confidence: float, hours: float | None, tuning: Tuning
) -> int:
    """A cut-off's tests need the number of links to be fixed beforehand."""
    links: float = USUAL_LINKS
    if hours is not None:
        links = 3600 * hours / (tuning.seconds_per_link + tuning.seconds_per_switch)
    elif margin is not None:
        links = at_least * (1 - at_least) * (critical_value(confidence) / margin) ** 2
    return min(max(round(links), FEWEST_LINKS), MOST_LINKS)


def _choose(kind: str, name: str, choices: Iterable[str]) -> str:
    for choice in choices:
        if choice.replace("_", "-") == name.strip().lower().replace("_", "-"):
            return choice
    raise UsageError(f"unknown {kind} {name!r}; choose from {', '.join(choices)}")


def _interval_for(design: str, name: str | None, hours: float | None) -> Interval:
    kind = designs.named(design)
    if name is None:
        timed = hours is not None and kind.interval is Interval.FIXED_WIDTH
        return Interval.KORN_GRAUBARD if timed else kind.interval
    interval = Interval(_choose("interval", name, Interval))
    if interval is Interval.FIXED_WIDTH and hours is not None:
        raise UsageError(
            "the fixed-width interval is made for stopping at a margin; with `hours`, "
            "use korn-graubard"
        )
    if kind.caveat and interval is not kind.interval:
        raise UsageError(
            f"the {design} design has only the {kind.interval} interval: its estimator is biased, "
            f"which no interval mends. For {interval}, use `design` twcs"
        )
    if interval is Interval.BETTING and not kind.fair_turns:
        fair = [other for other in designs.names() if designs.named(other).fair_turns]
        raise UsageError(
            f"the betting interval needs draws that are each a fair look at the whole corpus, "
            f"given the draws before; {design}'s are not. Use `design` {', '.join(fair)}"
        )
    return interval


def _per_cluster_for(design: str, count: int | None) -> int | None:
    if not designs.named(design).two_stage:
        if count is not None:
            takers = [other for other in designs.names() if designs.named(other).two_stage]
            raise UsageError(f"`per_cluster` applies to {', '.join(takers)}, not to {design}")
        return None
    if count is None:
        return 5
    if not isinstance(count, int) or not 1 <= count <= MOST_PER_CLUSTER:
        raise UsageError(
            f"`per_cluster` must be a whole number from 1 to {MOST_PER_CLUSTER}, not {count}"
        )
    return count
