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
    used, (awaiting, ahead, remaining) = rounds.judged(), _upcoming(rounds)
    state, overall = _state(rounds), _best(evidence, rounds.latest, None)
    history = [reading for reading in rounds.history if reading]
    opened = evidence.rows(rounds.open or rounds.depth)
    if overall and overall is not rounds.latest:
        # Verdicts beyond the rounds have made a census.
        rest = np.setdiff1d(evidence.fresh.nonzero()[0], used)
        used, history, opened = np.concatenate((used, rest)), [*history, overall], slice(None)
        if overall.margin <= min([settings.margin, *(target.margin for target in extensions)]):
            state = State.DONE
        elif state is not State.DONE:
            state = State.UNDECIDED
    strata = [
        _best(evidence, evidence.read(rounds.depth, stratum, rounds.targets.get(stratum)), stratum)
        for stratum in range(len(totals.links))
    ]
    return Standing(
        state=state,
        overall=_published(overall),
        strata=tuple(map(_published, strata)),
        used=position[used],
        awaiting=position[awaiting[pending[awaiting]]],
        ahead=position[ahead[pending[ahead]]],
        undecided=np.sort(position[opened][(evidence.undecided & evidence.fresh)[opened]]),
        remaining=remaining,
        history=tuple(reading.published() for reading in history),
        reached=rounds.reached or overall is not rounds.latest,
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
    """The share of all links that have some kind of error, such as being too general.

    `indicator` has an entry per row: 1, 0, UNDECIDED where it is unknown, or PENDING.
    """
    # Estimated as the accuracy is, so that the shares of all kinds of error add up to the rest.
    free = np.select([indicator == 1, indicator == 0], [INCORRECT, CORRECT], indicator)
    evidence = Evidence(settings, totals, draws, free)
    reading = _best(evidence, evidence.read(standing.depth, stratum), stratum)
    if reading is None:
        return None
    estimate, low, high = 1 - reading.estimate, 1 - reading.high, 1 - reading.low
    return Reading(estimate, low, high, reading.judged).published()


def _best(evidence: Evidence, reading: Reading | None, stratum: int | None) -> Reading | None:
    """The census if there is one, unless undecided links make it wider than the rounds' reading."""
    census = evidence.census(stratum)
    if census is None or reading is None:
        return census or reading
    return census if census.judged > reading.judged and census.margin <= reading.margin else reading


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
