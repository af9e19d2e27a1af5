"""Where an audit stands: its figures, and the links that it waits for."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from entaudit.sampling.decisions import decide
from entaudit.sampling.draws import CORRECT, PENDING, TOO_GENERAL, UNDECIDED, WRONG
from entaudit.sampling.estimate import UNKNOWN, Estimate, census, never_narrower
from entaudit.sampling.evidence import Depths, Evidence
from entaudit.sampling.frame import Ints
from entaudit.sampling.rounds import Rounds
from entaudit.sampling.targets import Margin

Tallies = Sequence[Counter[int]]
"""For each stratum, how many links have each outcome, within the rounds or beyond them."""

_NONE: Ints = np.arange(0)
_STRETCH = 30


class State(StrEnum):
    SAMPLING = "sampling"
    UNDECIDED = "undecided"
    """Only undecided links keep the target out of reach."""
    DONE = "done"


@dataclass(frozen=True, eq=False)
class Standing:
    """Positions are distinct, and in the order in which to show the links."""

    rounds: Rounds
    evidence: Evidence
    """The completed rounds, with the bounds to show (see `Evidence.corrected`), or a census of
    weighted links."""
    uncorrected: Evidence | None
    """The same rounds as an earlier release bounded them, if it has shown them."""
    state: State
    overall: Estimate | None
    strata: tuple[Estimate | None, ...]
    history: tuple[Estimate, ...]
    used: Ints
    """The links that the estimate rests on."""
    awaiting: Ints
    """The links of the open round that have no verdict."""
    ahead: Ints
    """Links without a verdict, beyond those awaited, that will probably be needed."""
    undecided: Ints
    remaining: int
    """A forecast of the links still to judge."""
    reached: bool
    """False if the audit is done only because the design has no more draws."""
    tally: Counter[int] | None = None
    """The outcomes of all links, if the figure is their census."""

    @property
    def besides(self) -> dict[str, Estimate]:
        """The question's other figures, by name."""
        return _besides(self.evidence, None)

    def besides_in(self, stratum: int) -> dict[str, Estimate]:
        """Those of the other figures that a stratum has too."""
        return _besides(self.evidence, stratum)

    @cached_property
    def widened(self) -> bool:
        """Whether any bound is wider than the release that created the audit showed it."""
        if self.uncorrected is None or self.tally:
            return False
        pairs = zip(_every_figure(self.evidence), _every_figure(self.uncorrected), strict=True)
        return any(now and then and now.is_wider_than(then) for now, then in pairs)

    def share(self, outcome: int) -> Estimate | None:
        """The share of all links that have an outcome."""
        if self.tally:
            return census(self.tally.total(), self.tally[outcome])
        return self.evidence.share(outcome)

    def batch(self) -> Ints:
        """The links that the worst case needs, in the order in which to judge them."""
        evidence, needed = self.rounds.evidence, [_NONE]
        for target in dict.fromkeys([self.rounds.target, *self.rounds.targets]):
            if target is not self.rounds.target and not target.step(evidence, True):
                continue
            subsamples = evidence.subsamples(target.stratum)
            wanted = [subsample.stored for subsample in subsamples]
            # Of parts that overlap, each has enough draws to meet the target alone.
            if isinstance(target, Margin) and len(subsamples) > 1 and evidence.question.overlaps:
                wanted = list(target.forecast(evidence))
            drawn = [s.draws.position[: s.end(n)] for s, n in zip(subsamples, wanted, strict=True)]
            # The parts take turns, so that any first stretch has its share of each.
            order = np.concatenate([(np.arange(len(part)) + 0.5) / len(part) for part in drawn])
            mixed = np.concatenate(drawn)[order.argsort(kind="stable")]
            if not evidence.lone:
                # Strict turns would give the hints away, so each stretch is ordered as a round is.
                mixed = mixed[np.lexsort((mixed, np.arange(len(mixed)) // _STRETCH))]
            needed.append(mixed)
        # A lone part's draws begin with the open round. Of several, that is put first.
        return np.concatenate([_NONE if evidence.lone else self.awaiting, *needed])

    def with_census(self, tallies: Tallies, whole: Evidence | None = None) -> "Standing":
        """Verdicts on every link of a stratum, or of the corpus, are better than its rounds.

        Where links count by weight, `whole` has the verdicts on all that have any.
        """
        question = self.rounds.evidence.question
        # An audit of an earlier release keeps the estimate that it has shown.
        if whole and self.uncorrected is None:
            return self._with_every_unit(whole)
        if not question.is_accuracy:
            return self
        totals, tally = question.totals, sum(tallies, Counter[int]())
        strata = tuple(map(_best, self.strata, tallies, totals.links))
        overall = _best(self.overall, tally, totals.whole.links)
        if overall is None or overall is self.overall:
            return replace(self, strata=strata)._within_the_possible(tally)
        used = np.arange(overall.judged)
        return replace(self._ended_by(overall), strata=strata, used=used, tally=tally)

    def _with_every_unit(self, whole: Evidence) -> "Standing":
        overall = _history(whole)[-1]
        assert overall
        if self.overall and self.overall.margin < overall.margin:  # for its undecided links
            return self
        return replace(
            self._ended_by(overall),
            # The last round may itself have taken every link.
            history=(*(past for past in self.history if past.judged < overall.judged), overall),
            evidence=whole,
            strata=tuple(_strata(whole)),
            used=whole.counted(),
        )

    def _ended_by(self, exact: Estimate) -> "Standing":
        """With a census's figure, after which no link is left to judge."""
        tightest = min(target.margin or 0.5 for target in self.rounds.targets)
        done = exact.margin <= tightest or self.state is State.DONE
        return replace(
            self,
            state=State.DONE if done else State.UNDECIDED,
            overall=exact,
            history=(*self.history, exact),
            awaiting=_NONE,
            ahead=_NONE,
            undecided=_having(self.rounds.evidence, UNDECIDED),
            remaining=0,
            reached=True,
        )

    def _within_the_possible(self, tally: Counter[int]) -> "Standing":
        """A threshold's sample takes no notice of verdicts beyond it, which may settle it."""
        question = self.rounds.evidence.question
        links, at_least = question.totals.whole.links, question.settings.at_least
        if at_least is None or question.settings.cut_off:
            return self
        wrong = tally[WRONG] + tally[TOO_GENERAL]
        cut = (self.overall or UNKNOWN).cut(tally[CORRECT] / links, 1 - wrong / links)
        if self.state is State.DONE or not decide(cut, at_least):
            return replace(self, overall=self.overall and cut)
        return replace(
            self, state=State.DONE, overall=cut, awaiting=_NONE, ahead=_NONE, remaining=0
        )


def standing_of(rounds: Rounds) -> Standing:
    evidence, step = rounds.evidence, rounds.step
    state = State.DONE if step is None else State.UNDECIDED if step.blocked else State.SAMPLING
    # While undecided links block the target, deciding them is cheaper than another round.
    opened = rounds.open if rounds.open and state is State.SAMPLING else evidence.depths
    forecast, beyond = _forecast(rounds)
    pending = _having(evidence, PENDING)
    awaiting, ahead = evidence.shown(evidence.depths, opened), evidence.shown(opened, forecast)
    awaiting = awaiting[np.isin(awaiting, pending)]
    ahead = ahead[np.isin(ahead, pending) & ~np.isin(ahead, awaiting)]
    begun = evidence.shown(evidence.completed[0], rounds.open or evidence.depths)

    corrected, uncorrected = evidence.corrected(), None
    history, strata = _history(corrected), _strata(corrected)
    if rounds.uncorrected is not corrected and rounds.uncorrected.depths == corrected.depths:
        uncorrected = rounds.uncorrected
        history = list(map(never_narrower, history, _history(uncorrected)))
        strata = list(map(never_narrower, strata, _strata(uncorrected)))
    return Standing(
        rounds=rounds,
        evidence=corrected,
        uncorrected=uncorrected,
        state=state,
        overall=history[-1] if history else None,
        strata=tuple(strata),
        history=tuple(answer for answer in history if answer and not answer.rests_on_nothing),
        used=evidence.counted(),
        awaiting=awaiting,
        ahead=ahead,
        undecided=np.intersect1d(begun, _having(evidence, UNDECIDED)),
        remaining=len(awaiting) + len(ahead) + beyond if state is State.SAMPLING else 0,
        reached=rounds.reached,
    )


def _history(evidence: Evidence) -> list[Estimate | None]:
    """The answer after each completed round, within the question's range."""
    return [answer and answer.cut(*evidence.question.range) for answer in evidence.history]


def _strata(evidence: Evidence) -> list[Estimate | None]:
    """Each stratum's answer, within the question's range."""
    question = evidence.question
    answers = (
        evidence.answer(h) if question.covers(h) or h in evidence.margins else None
        for h in range(len(question.totals.links))
    )
    return [answer and answer.cut(*question.range) for answer in answers]


def _besides(evidence: Evidence, stratum: int | None) -> dict[str, Estimate]:
    if not evidence.history:
        return {}
    if stratum is None:
        return evidence.question.besides(evidence)
    return evidence.question.besides_in(evidence, stratum)


def _every_figure(evidence: Evidence) -> Iterator[Estimate | None]:
    yield from _history(evidence)
    yield from _strata(evidence)
    for stratum in (None, *range(len(evidence.question.totals.links))):
        yield from _besides(evidence, stratum).values()
    yield from map(evidence.share, (CORRECT, WRONG, TOO_GENERAL, UNDECIDED))


def foreseen(rounds: Rounds) -> Ints:
    """The links, judged or not, that the targets will probably need."""
    return rounds.evidence.shown(rounds.evidence.completed[0], _forecast(rounds)[0])


def _forecast(rounds: Rounds) -> tuple[Depths, int]:
    """The depths at which all targets will probably be met, and the links beyond the draws."""
    evidence, beyond = rounds.evidence, Counter[int]()
    depths = rounds.open or evidence.depths
    for target in rounds.targets if rounds.open else ():
        step = rounds.step if target is rounds.target else target.step(evidence, True)
        wanted = step.forecast() if step else ()
        for subsample, turns in zip(evidence.subsamples(target.stratum), wanted, strict=False):
            turns = math.ceil(min(turns, subsample.limit))
            depths = subsample.deepen(depths, min(turns, subsample.stored))
            links = int(np.count_nonzero(subsample.sample.first[subsample.rows]))
            more = (turns - subsample.stored) * links // max(subsample.stored, 1)
            more = min(more, subsample.domain.links - links)
            beyond[subsample.part] = max(beyond[subsample.part], more)
    return depths, beyond.total()


def _having(evidence: Evidence, outcome: int) -> Ints:
    """The positions of the drawn links that have an outcome."""
    rows = [sample.draws.position[sample.outcomes == outcome] for sample in evidence.samples]
    return np.unique(np.concatenate(rows))


def _best(estimate: Estimate | None, tally: Counter[int], links: int) -> Estimate | None:
    """The census if there is one, unless undecided links make it wider than the estimate."""
    if not links or tally.total() < links:
        return estimate
    exact = census(links, tally[CORRECT], tally[UNDECIDED])
    same = estimate and estimate.judged == links and estimate[:3] == exact[:3]
    return estimate if same or (estimate and estimate.margin < exact.margin) else exact
