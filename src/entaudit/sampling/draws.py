"""Draw enough links for an audit's targets. No draw depends on a verdict."""

import math
from collections.abc import Sequence

import numpy as np

from entaudit.errors import UsageError
from entaudit.sampling.cost import PAPER_COST
from entaudit.sampling.designs import sequence
from entaudit.sampling.estimators import Part
from entaudit.sampling.frame import Frame
from entaudit.sampling.intervals import critical_value
from entaudit.sampling.rows import Draws
from entaudit.sampling.settings import FEWEST_LINKS, Design, Extension, Interval, Settings
from entaudit.sampling.track import stored_rows, turn_limit

__all__ = ["Draws", "draw"]

_HEADROOM = 1.25
"""For an estimated variance above the true one, and for the last round's overshoot."""


def draw(
    frame: Frame,
    settings: Settings,
    extensions: Sequence[Extension] = (),
    have: Draws | None = None,
) -> Draws:
    """Return `have` and further rows: enough for every target at an accuracy of 0.5.

    If `have` is already that long, the sample of every target grows by half.
    """
    wanted: dict[int | None, int] = {None: FEWEST_LINKS}
    if settings.hours is None:
        extensions = (Extension(settings.margin), *extensions)
    else:
        wanted[None] += math.ceil(settings.hours * 3600 / PAPER_COST.base)
    for target in extensions:
        turns = worst_case(frame, settings, target)
        wanted[target.stratum] = max(turns, wanted.get(target.stratum, 0))

    draws = have
    for stratum, turns in wanted.items():
        draws = _extended(frame, settings, draws, stratum, turns)
    if have is not None and draws is have:
        for stratum in wanted:
            more = math.ceil(1.5 * _stored_turns(have, stratum))
            draws = _extended(frame, settings, draws, stratum, more)
    assert draws is not None
    return draws


def worst_case(frame: Frame, settings: Settings, target: Extension) -> int:
    """The turns that meet a target if half the clusters are wholly wrong."""
    part = _part(frame, target.stratum)
    size = (critical_value(settings.confidence) / (2 * target.margin)) ** 2 + 1 / target.margin
    if settings.interval is Interval.BETTING:
        size = math.log(2 / (1 - settings.confidence)) / (2 * target.margin**2)
        size *= max(1.0, math.log(settings.margin / target.margin) + 1) ** 2
    if settings.design is Design.RCS:
        size *= 2 * part.clusters * part.squares / part.links**2
    if settings.design in (Design.STWCS, Design.PAPER):
        size += 2 * len(part.strata)
    if settings.design in (Design.SPREAD, Design.SRS) and part.links > _HEADROOM * size:
        size = 1 / (1 / size + 1 / part.links)
    # Even with replacement, so many turns are all but sure to reach every link.
    size = min(size, part.links * (math.log(part.links) + 5))
    return math.ceil(_HEADROOM * max(size, FEWEST_LINKS))


def _extended(
    frame: Frame, settings: Settings, have: Draws | None, stratum: int | None, turns: int
) -> Draws:
    """Append rows until the corpus or the stratum has so many turns, or all that there are."""
    part, whole = _part(frame, stratum), _part(frame, None)
    turns = int(min(turns, turn_limit(settings.design, part.links, part.clusters)))
    if have is not None and _stored_turns(have, stratum) >= turns:
        return have
    limit = turn_limit(settings.design, whole.links, whole.clusters)
    share = min(part.links / whole.links, 1.0)
    if settings.design is Design.RCS:
        share = part.clusters / whole.clusters
    length = int(min(turns / share, limit))
    while True:
        rows = sequence(frame, settings, length, stratum)
        found = np.unique(rows.turn)
        if len(found) >= turns:
            break
        length = int(min(math.ceil(1.5 * length), limit))
    rows = rows[rows.turn <= found[turns - 1]]
    return rows if have is None else have + rows[~np.isin(rows.turn, have.turn)]


def _stored_turns(draws: Draws, stratum: int | None) -> int:
    ordered = draws[draws.turn.argsort(kind="stable")]
    return len(np.unique(ordered.turn[stored_rows(ordered, stratum)]))


def _part(frame: Frame, stratum: int | None) -> Part:
    links = frame.totals.links
    if stratum is None:
        return Part.whole(frame.totals)
    if not (0 <= stratum < len(links) and links[stratum]):
        raise UsageError(f"the corpus has no links in stratum number {stratum}")
    return Part.of(frame.totals, (stratum,))
