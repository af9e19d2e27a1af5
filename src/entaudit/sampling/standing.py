"""Where an audit stands, as a pure function of its draws and its current verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from entaudit.sampling.evidence import Depth, Estimate, Evidence, Reading
from entaudit.sampling.frame import Floats, Ints, Numbers, Totals
from entaudit.sampling.rounds import Rounds
from entaudit.sampling.rows import CORRECT, INCORRECT, PENDING, UNDECIDED, Draws
from entaudit.sampling.settings import Extension, Settings

__all__ = [
    "CORRECT",
    "INCORRECT",
    "PENDING",
    "UNDECIDED",
    "Estimate",
    "Standing",
    "State",
    "follow",
    "share",
]


class State(StrEnum):
    SAMPLING = "sampling"
    UNDECIDED = "undecided"
    """Only undecided links keep the target out of reach."""
    SHORT = "short"
    """The next round lies beyond the stored draws: call `draw` again."""
    DONE = "done"


@dataclass(frozen=True, eq=False)
class Standing:
    """Positions are distinct, and in the order in which to show the links."""

    state: State
    overall: Estimate | None
    strata: tuple[Estimate | None, ...]
    used: Ints
    """The links of the completed rounds."""
    awaiting: Ints
    """The links of the open round that have no verdict."""
    ahead: Ints
    """Links without a verdict, beyond those awaited, that will probably be needed."""
    undecided: Ints
    remaining: int
    """A forecast of the links still to judge."""
    history: tuple[Estimate, ...]
    reached: bool
    """False if the audit is done only because the design has no more draws."""
    depth: Depth = field(repr=False)


def follow(
    settings: Settings,
    extensions: Sequence[Extension],
    totals: Totals,
    draws: Draws,
    outcomes: Numbers,
    seconds: Floats | None = None,
) -> Standing:
    """Go through the rounds from the start. `outcomes` and `seconds` have an entry per row."""
    evidence = Evidence(settings, totals, draws, outcomes)
    rounds = Rounds(evidence, extensions, seconds)
    position, pending = evidence.draws.position, evidence.pending
    steps = [rounds.shown(*pair) for pair in zip(rounds.depths, rounds.depths[1:], strict=False)]
    used = np.concatenate([np.arange(0), *steps])
    awaiting, ahead, remaining = _upcoming(rounds)
    state, history = _state(rounds), [reading for reading in rounds.history if reading]
    overall = rounds.history[-1] if rounds.history else None

    census = evidence.census(None)
    if census and overall != census:
        rest = np.setdiff1d(evidence.fresh.nonzero()[0], used)
        used, overall, history = np.concatenate((used, rest)), census, [*history, census]
        widest = min(target.margin for target in (settings, *extensions))
        if state is not State.DONE:
            state = State.DONE if census.margin <= widest else State.UNDECIDED
        remaining = 0

    opened = evidence.rows(rounds.open or rounds.depth) if census is None else slice(None)
    undecided = position[opened][(evidence.undecided & evidence.fresh)[opened]]
    return Standing(
        state=state,
        overall=_published(overall),
        strata=tuple(
            _published(evidence.census(h) or evidence.read(rounds.depth, h, rounds.targets.get(h)))
            for h in range(len(totals.links))
        ),
        used=position[used],
        awaiting=position[awaiting[pending[awaiting]]],
        ahead=position[ahead[pending[ahead]]],
        undecided=np.sort(undecided),
        remaining=remaining,
        history=tuple(reading.published() for reading in history),
        reached=rounds.reached,
        depth=rounds.depth,
    )


def share(
    settings: Settings,
    totals: Totals,
    draws: Draws,
    standing: Standing,
    indicator: Numbers,
    stratum: int | None = None,
) -> Estimate | None:
    """The share of all links that have some property, such as being too general.

    `indicator` has an entry per row: 1, 0, UNDECIDED where it is unknown, or PENDING. Only the
    rows of completed rounds are read.
    """
    indicator = np.asarray(indicator, dtype=np.int8)
    evidence = Evidence(settings, totals, draws, indicator)
    exact = (standing.overall if stratum is None else standing.strata[stratum]) or None
    if exact and exact.judged == evidence.part(stratum).links:
        return _published(evidence.census(stratum))
    return _published(evidence.read(standing.depth, stratum))


def _state(rounds: Rounds) -> State:
    if rounds.done:
        return State.DONE
    if rounds.blocked:
        return State.UNDECIDED
    return State.SHORT if rounds.short else State.SAMPLING


def _upcoming(rounds: Rounds) -> tuple[Ints, Ints, int]:
    """The rows of the open round, those that the forecast adds, and the links left to judge."""
    nothing = np.arange(0)
    if rounds.open is None and not rounds.short:
        return nothing, nothing, 0
    # While undecided links block the target, deciding them is cheaper than another round.
    opened = rounds.depth if rounds.blocked else rounds.open or rounds.depth
    awaiting, ahead = rounds.shown(rounds.depth, opened), rounds.shown(opened, rounds.forecast)
    if rounds.blocked:
        return awaiting, ahead, 0
    evidence = rounds.evidence
    links_per_turn = np.count_nonzero(evidence.fresh) / len(np.unique(evidence.draws.turn))
    pending = np.count_nonzero(evidence.pending[np.concatenate((awaiting, ahead))])
    unjudged = evidence.whole.links - np.count_nonzero(evidence.fresh & ~evidence.pending)
    return awaiting, ahead, int(min(pending + rounds.beyond * links_per_turn, unjudged))


def _published(reading: Reading | None) -> Estimate | None:
    return reading.published() if reading else None
