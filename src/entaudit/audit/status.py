"""Where an audit stands, in figures and in a sentence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from entaudit.audit.effort import timing
from entaudit.sampling.reaudit import CarriedStanding
from entaudit.sampling.reaudit_estimate import Band, difference
from entaudit.sampling.standing import Estimate, Standing, State

if TYPE_CHECKING:
    from entaudit.audit.audit import Audit


@dataclass(frozen=True)
class Figure:
    """A share of the links with its interval. Whatever is not known yet is None."""

    estimate: float | None
    low: float | None
    high: float | None
    margin: float | None

    @property
    def interval(self) -> str:
        return "–" if self.low is None else f"{self.low:.3f} to {self.high:.3f}"


@dataclass(frozen=True)
class StratumStatus(Figure):
    name: str
    links: int
    judged: int
    target: float | None


@dataclass(frozen=True)
class Status(Figure):
    done: bool
    state: str
    """`sampling`, `undecided` (only undecided links keep the target out of reach) or `done`."""
    target_met: bool
    links: int
    judged: int
    """The links that have a verdict given for this audit."""
    counted: int
    """The links of the completed rounds, on which the estimate rests."""
    reused: int
    awaiting: int
    undecided: int
    remaining: int
    strata: tuple[StratumStatus, ...]
    change: Figure | None
    """In a re-audit, the new accuracy less the old."""
    design: str
    confidence: float
    target: float | None
    hours: float | None
    minutes_spent: float
    minutes_left: float
    caveat: str | None

    def to_json(self) -> dict[str, Any]:
        fields = asdict(self)
        return {**fields, "strata": list(fields["strata"])}

    @property
    def headline(self) -> str:
        if self.state == State.UNDECIDED:
            links = "1 undecided link keeps" if self.undecided == 1 else "Undecided links keep"
            return f"Not finished: {links.lower()} the target out of reach."
        if not self.done:
            return f"Not finished: about {self.remaining:,} more to judge."
        if self.margin == 0 and self.counted == self.links:
            return "Done: every link is judged, so the accuracy is exact."
        if self.target_met:
            return f"Done: the target of ±{self.target:g} is met."
        if self.target is None:
            return f"Done: the budget of {self.hours:g} h is spent."
        return f"Done: the design has no more links to draw, short of ±{self.target:g}."


def status_of(audit: "Audit") -> Status:
    """Call it inside `audit.current()`."""
    standing, settings, log = audit.course.standing(), audit.settings, audit.log
    targets = {None: settings.margin if settings.hours is None else None} | {
        extension.stratum: extension.margin for extension in audit.course.extensions
    }
    judged = Counter(audit.shelf.stratum(position) for position in log.judged)
    # A lone stratum is the corpus, and two intervals for one thing would only confuse.
    estimates = standing.strata if len(standing.strata) > 1 else (standing.overall,)
    strata = tuple(
        StratumStatus(*figure(estimate), stratum.name, stratum.links, judged[h], targets.get(h))
        for h, (stratum, estimate) in enumerate(zip(audit.corpus.strata, estimates, strict=True))
    )
    times, done = timing(audit), standing.state is State.DONE
    return Status(
        *figure(standing.overall),
        done=done,
        state=str(standing.state),
        target_met=done and standing.reached and targets[None] is not None,
        links=audit.corpus.links,
        judged=len(log.judged),
        counted=len(standing.used),
        reused=len(log.rulings.keys() - log.judged),
        awaiting=len(standing.awaiting),
        undecided=len(standing.undecided),
        remaining=standing.remaining,
        strata=strata,
        change=_change(audit, standing),
        design=str(settings.design),
        confidence=settings.confidence,
        target=targets[None],
        hours=settings.hours,
        minutes_spent=times.minutes,
        minutes_left=times.minutes_left(standing.remaining * audit.overlap.verdicts_per_link),
        caveat=settings.caveat,
    )


def figure(
    known: Estimate | Band | None,
) -> tuple[float | None, float | None, float | None, float | None]:
    if known is None:
        return None, None, None, None
    return known.estimate, known.low, known.high, known.margin


def band_of(estimate: Estimate | None) -> Band | None:
    """None unless there is an interval."""
    if estimate is None or estimate.low is None or estimate.high is None:
        return None
    return Band(estimate.estimate, estimate.low, estimate.high)


def thinned(history: Sequence[Estimate], most: int) -> list[Estimate]:
    """At most so many of the rounds that have an interval, the latest always among them."""
    points = [point for point in history if point.margin is not None]
    return points[:: -1 - len(points) // most][::-1]


def _change(audit: "Audit", standing: Standing | CarriedStanding) -> Figure | None:
    release, now = audit.release, band_of(standing.overall)
    if release is None:
        return None
    if isinstance(standing, CarriedStanding):
        return Figure(*figure(standing.change))
    if not (release.relinked or release.added or release.removed):
        return Figure(0.0, 0.0, 0.0, 0.0)
    if release.before is None or now is None:
        return Figure(*figure(None))
    return Figure(*figure(difference(now, release.before)))
