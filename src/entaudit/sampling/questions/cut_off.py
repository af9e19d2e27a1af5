"""From which score on are the links at least so accurate?

The links are sampled in bands of the score. Cut-offs are tested in a fixed order, from strict to
lax, up to the first that fails. A false promise must get past the first false one, so the tests
need no correction for their number. Keeping every scored link has a test of its own.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from entaudit.sampling import draws
from entaudit.sampling.draws import Draws
from entaudit.sampling.estimate import Estimate, Means, census
from entaudit.sampling.frame import Flags, Floats, Frame, Ints, Numbers, Totals
from entaudit.sampling.kept_sets import (
    CORRECT,
    INCORRECT,
    UNDECIDED,
    KeptSets,
)
from entaudit.sampling.levels import packed, unpacked
from entaudit.sampling.parts import Depth, Sample
from entaudit.sampling.questions import Seen
from entaudit.sampling.questions.hinted import Hinted, described
from entaudit.sampling.settings import Settings

_FINE = np.arange(1, 20) / 400
_KEPT = np.concatenate((_FINE, np.arange(5, 96) / 100, 1 - _FINE[::-1], [1]))
"""The shares of the scored links that the candidates keep, as nearly as equal scores allow."""
_BANDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 1)
"""Both are alike from either end, since either end may turn out to be the better."""
ROUNDING = 1e-12


class CutOffPoint(NamedTuple):
    """A cut-off, and the links that it keeps."""

    score: float
    lower_is_better: bool
    """Whether it keeps the links with this score or less, and not those with it or more."""
    links: int
    accuracy: Estimate


class BandSample(Sample):
    """A band's mean is that of its drawn links, as in the sums of the candidates."""

    def mean(
        self, depth: Depth, stratum: int | None = None, margin: float | None = None
    ) -> Estimate | None:
        rows = self.rows(depth, stratum)
        if not (judged := len(self.values[rows])):
            return None
        undecided = 0 if self._undecided is None else int(self._undecided[rows].sum())
        return census(judged, float(self.values[rows].sum()), undecided)


class CutOff(Hinted):
    extends_strata = False

    def __init__(
        self,
        settings: Settings,
        totals: Totals,
        levels: Sequence[dict[str, Any]],
        known: dict[str, Any] | None,
        scores: Sequence[float],
        kept: Sequence[int],
        highest: Sequence[float] = (),
        attempt: int = 1,
    ) -> None:
        """The scored links are sorted into grades, from the highest scores down.

        Each grade has its lowest score in `scores` and its `highest`, and `kept` counts the links
        down to it. A part's `grades` give each of its links' grade, which for a link without a
        score lies beyond the last. `attempt` counts the searches among these links so far.
        """
        super().__init__(settings, totals, levels, known)
        self.fields.update(scores=scores, kept=kept, highest=highest, attempt=attempt)
        self.scores, self.kept, self._highest = scores, kept, highest
        self.promise, self.attempt = settings.at_least or 0.0, attempt
        self.unscored = totals.whole.links - kept[-1]
        stored = [*levels, known] if known else levels
        self._positions = [unpacked(part["steps"], "<i8").cumsum() for part in stored]
        self._grades = [unpacked(part["grades"], "u1") for part in stored]
        self._grade_sizes = [np.bincount(own, minlength=len(scores) + 1) for own in self._grades]

    @property
    def sequence_risk(self) -> float:
        """The level of each test in the fixed sequence."""
        return self._risk - self._tail

    @property
    def all_risk(self) -> float | None:
        """The level of the test of keeping every scored link, if there is one."""
        return self._tail

    @property
    def _risk(self) -> float:
        """This search's chance of a false promise. Those of all tries add up to alpha."""
        share = self.settings.tuning.cut_off_try_share
        return (1 - self.settings.confidence) * share * (1 - share) ** (self.attempt - 1)

    @property
    def _tail(self) -> float:
        """What each bound that is shown leaves out.

        It is less than half of alpha, because a band's draws end when its verdicts look bad. As it
        is also the level for keeping everything, that is promised whenever its interval says so.
        """
        return self._risk * self.settings.tuning.cut_off_all_share

    def sequence(
        self, part: int, frame: Frame, seed: int, turns: int, stratum: int | None = None
    ) -> Draws:
        # With the earlier try's random numbers, a later one would draw its links' neighbours.
        known = len(self._positions[-1]) if self.fields["known"] else 0
        return super().sequence(part, frame, (seed + known) % 2**63, turns, stratum)

    def sample(self, part: int, draws: Draws, outcomes: Numbers) -> Sample:
        return BandSample(self.parts[part], draws, outcomes)

    def answer(
        self, means: Means, stratum: int | None = None, margin: float | None = None
    ) -> Estimate | None:
        """The accuracy of all links or of a stratum, with bounds like those of the candidates."""
        if (found := super().answer(means, stratum, margin)) is None:
            return None
        links, weights = self.totals.domain(stratum).links, self.weights(stratum)[0]
        known, drawn, weighted, spread = np.zeros((4, 3, 1))
        unsampled = 0
        for part, share, mean in zip(self.parts, weights, means, strict=True):
            if mean is None:
                unsampled += round(share * links)
                continue
            rates = [[1 - mean.high], [mean.low], [mean.high - mean.low]]
            verdicts = mean.judged * np.array(rates)
            if part.known:
                known += verdicts.round()
                continue
            stands_for = share * links / mean.judged
            drawn += verdicts.round()
            weighted += stands_for * verdicts
            spread += stands_for * max(stands_for - 1, 0) * verdicts
        sets = KeptSets(
            links=np.array([links], dtype=float),
            known=known,
            drawn=drawn,
            weighted=weighted,
            spread=spread,
            planned_spread=spread.sum(axis=0),
            unsampled=unsampled,
        )
        low, high = (float(bounds[0]) for bounds in self._bounds(sets))
        return found._replace(low=min(low, found.estimate), high=max(high, found.estimate))

    def chosen(self, seen: Seen) -> CutOffPoint | None:
        """The laxest cut-off that is promised."""
        reverse, number = self._outcome(seen)
        return None if number < 0 else self._points(seen, reverse, number)[number]

    def curve(self, seen: Seen) -> list[CutOffPoint]:
        """The candidates that have an estimate, from strict to lax."""
        return list(self._points(seen, *self._outcome(seen)).values())

    def lower_is_better(self, seen: Seen) -> bool:
        return self._outcome(seen)[0]

    def caveat(self, seen: Seen) -> str | None:
        """Why the finding of a stored audit is in doubt, if it is."""
        return None

    def plainly_keeps_all(self, seen: Seen) -> bool:
        """Whether it is so plain that every scored link can be kept that the search can end."""
        tail = self.settings.tuning.far_side_share * self._risk / 2
        return bool(self._candidates(seen).least_share(tail, CORRECT)[-1] >= self.promise)

    def hangs_on_undecided(self, seen: Seen) -> bool:
        """Whether more would be kept if the undecided links turned out correct."""
        return self._outcome(seen, settled=True)[1] > self._outcome(seen)[1]

    def bands_to_draw(self, seen: Seen, links_left: int) -> list[int]:
        """The bands that some cut-off would keep which could still pass."""
        trend, bands = self._trend(seen), set[int]()
        if trend > -self.settings.tuning.cut_off_reversal_sd:
            bands.update(self._bands_down_to(self._reach(seen, False, links_left), False))
        if trend < 0:
            bands.update(self._bands_down_to(self._reach(seen, True, links_left), True))
        return sorted(bands)

    def _outcome(self, seen: Seen, settled: bool = False) -> tuple[bool, int]:
        """Whether lower scores are the better, and the number of the chosen candidate or -1.

        If `settled`, undecided links count as correct.
        """
        reverse = self._trend(seen) <= -self.settings.tuning.cut_off_reversal_sd
        sets, last = self._candidates(seen, reverse), len(self.scores) - 1
        good = (CORRECT, UNDECIDED) if settled else (CORRECT,)
        if sets.least_share(self._tail, *good)[last] >= self.promise - ROUNDING:
            return False, last
        number = self._laxest(
            passes=sets.least_share(self.sequence_risk, *good) >= self.promise - ROUNDING,
            certain=sets.certain_share(*good) >= self.promise - ROUNDING,
            drawn=sets.drawn.sum(axis=0),
        )
        # To keep everything needs no direction.
        return reverse and number < last, number

    def _laxest(self, passes: Flags, certain: Flags, drawn: Floats) -> int:
        """Where the fixed sequence of tests ends, or a laxer candidate that needs no test."""
        # The strictest candidates have too few verdicts to pass, so the tests begin further on.
        start = int(drawn.searchsorted(self.settings.tuning.cut_off_start * drawn[-1]))
        failed = start + int(np.flatnonzero(~passes[start:]).min(initial=len(passes) - start))
        tested = failed - 1 if failed > start else -1
        return max(tested, int(np.flatnonzero(certain).max(initial=-1)))

    def _points(self, seen: Seen, reverse: bool, chosen: int) -> dict[int, CutOffPoint]:
        """By number, the candidates that have an estimate."""
        sets = self._candidates(seen, reverse)
        estimate, judged = self._estimates(sets), sets.judged
        low, high = self._bounds(sets)
        if chosen >= 0 and not self.caveat(seen):
            low[chosen] = max(low[chosen], self.promise)
        scores = self._highest[::-1] if reverse else self.scores
        return {
            number: CutOffPoint(
                score=scores[number],
                lower_is_better=reverse,
                links=int(sets.links[number]),
                accuracy=Estimate(
                    estimate=float(estimate[number]),
                    low=float(min(low[number], estimate[number])),
                    high=float(max(high[number], estimate[number])),
                    judged=int(judged[number]),
                ),
            )
            for number in np.flatnonzero(sets.has_estimate).tolist()
        }

    def _estimates(self, sets: KeptSets) -> Floats:
        return (sets.share(CORRECT) + sets.share(CORRECT, UNDECIDED)) / 2

    def _bounds(self, sets: KeptSets) -> tuple[Floats, Floats]:
        return sets.least_share(self._tail, CORRECT), 1 - sets.least_share(self._tail, INCORRECT)

    def _by_grade(self, seen: Seen) -> KeptSets:
        """Each grade as a set of its own."""
        grades = len(self.scores) + 1
        known, drawn, weighted, spread = np.zeros((4, 3, grades))
        planned = np.zeros(grades)
        for part, share in enumerate(self.weights(None)[0]):
            sample = seen.samples[part]
            rows = sample.rows(seen.depths[part])
            outcomes, own = sample.outcomes[rows], self._positions[part]
            grade = self._grades[part][own.searchsorted(sample.draws.position[rows])]
            verdict = np.full(len(grade), INCORRECT)
            verdict[outcomes == draws.CORRECT] = CORRECT
            verdict[outcomes == draws.UNDECIDED] = UNDECIDED
            counts = np.bincount(verdict * grades + grade, minlength=3 * grades).reshape(3, grades)
            if sample.part.known:
                known += counts
                continue
            links = share * self.totals.whole.links
            stands_for = max(links / max(len(grade), 1), 1)
            drawn += counts
            weighted += stands_for * counts
            spread += stands_for * (stands_for - 1) * counts
            planned += (stands_for - 1) * links / len(own) * self._grade_sizes[part]
        return KeptSets(
            links=np.diff(self.kept, prepend=0).astype(float),
            known=known[:, :-1],
            drawn=drawn[:, :-1],
            weighted=weighted[:, :-1],
            spread=spread[:, :-1],
            planned_spread=planned[:-1],
        )

    def _candidates(self, seen: Seen, reverse: bool = False) -> KeptSets:
        """What each cut-off keeps, from strict to lax. In `reverse`, low scores are kept."""

        def kept(by_grade: Floats) -> Floats:
            return (by_grade[..., ::-1] if reverse else by_grade).cumsum(axis=-1)

        grades = self._by_grade(seen)
        return KeptSets(
            links=kept(grades.links),
            known=kept(grades.known),
            drawn=kept(grades.drawn),
            weighted=kept(grades.weighted),
            spread=kept(grades.spread),
            planned_spread=kept(grades.planned_spread),
        )

    def _trend(self, seen: Seen) -> float:
        """By how many standard deviations accuracy rises with the rank of the score.

        This is Cochran and Armitage's statistic, with each link weighted by those it stands for.
        """
        grades = self._by_grade(seen)
        right, wrong = (grades.known + grades.weighted)[[CORRECT, INCORRECT]]
        if not (right.any() and wrong.any()):
            return 0.0
        rank = grades.links / 2 - grades.links.cumsum()
        rank -= np.average(rank, weights=right + wrong)
        # Known links may be of one kind only, which must not hide how much the others vary.
        variance, overall = 0.0, right.sum() / (right + wrong).sum()
        squares = grades.spread + grades.weighted
        for sums, squared in ((grades.known, grades.known), (grades.weighted, squares)):
            rate = sums[CORRECT].sum() / max(sums[[CORRECT, INCORRECT]].sum(), 1)
            noise = max(rate * (1 - rate), overall * (1 - overall))
            variance += noise * rank**2 @ squared[[CORRECT, INCORRECT]].sum(axis=0)
        return float(rank @ right) / math.sqrt(variance) if variance > ROUNDING else 0.0

    def _reach(self, seen: Seen, reverse: bool, links_left: int) -> int:
        """The laxest candidate that could still pass if all further links were its own, or -1."""
        sets = self._candidates(seen, reverse)
        unknown = np.maximum(sets.sampled, 1)
        known_good = sets.known[CORRECT] + sets.known[UNDECIDED]
        return self._within_reach(
            accuracy=(sets.share(CORRECT, UNDECIDED) * sets.links - known_good) / unknown,
            needed=(self.promise * sets.links - known_good) / unknown,
            drawn=sets.drawn.sum(axis=0),
            links=sets.sampled,
            links_left=links_left,
        )

    def _within_reach(
        self,
        accuracy: Floats,
        needed: Floats | float,
        drawn: Floats,
        links: Floats,
        links_left: int,
    ) -> int:
        """`links` are sampled, and their `accuracy` must be shown to be the `needed` one."""
        tuning, so_far = self.settings.tuning, np.maximum(drawn, 1)
        final = np.maximum(np.minimum(so_far + links_left, links), 1)
        variance = np.maximum(needed * (1 - needed), 0)
        unseen = np.maximum(1 / final - 1 / np.maximum(links, 1), 0)
        to_pass = needed + ndtri(1 - self.sequence_risk) * np.sqrt(variance * unseen)
        to_come = np.maximum(1 / so_far - 1 / final, 0)
        luck = tuning.cut_off_optimism_sd * np.sqrt(variance * to_come)
        too_few = (drawn < np.minimum(tuning.fewest_links / 2, links)) & (needed <= 1)
        return int(np.flatnonzero((accuracy + luck >= to_pass) | too_few).max(initial=-1))

    def _bands_down_to(self, candidate: int, reverse: bool) -> list[int]:
        """The bands from the better end to the one in which a candidate ends."""
        last, bands = len(self.scores) - 1, []
        # Links without a score are never kept, and matter only to the overall accuracy.
        scored = [band for band in range(self.levels) if not self._grade_sizes[band][-1]]
        reached = -1
        for band in reversed(scored) if reverse else scored:
            if reached >= candidate:
                break
            bands.append(band)
            grades = np.flatnonzero(self._grade_sizes[band])
            reached = last - int(grades[0]) if reverse else int(grades[-1])
        return bands


def by_score(
    settings: Settings,
    frame: Frame,
    scores: Floats,
    pool: Ints,
    known: Ints,
    whole: Totals | None = None,
    attempt: int = 1,
) -> CutOff:
    """Build the search. `scores` has each link's, or NaN. Only the links of the `pool` are drawn.

    If the frame is itself a random pool of a `whole` corpus, the links kept are estimated.
    """
    ranked = np.sort(-scores[~np.isnan(scores)])
    ends = np.ceil(_KEPT * len(ranked) - 1e-9).astype(np.int64)
    limits = ranked[ends - 1]
    # A score that many links share is a grade of its own, so that it can be cut from either side.
    firsts = ranked.searchsorted(limits)
    shared = ranked.searchsorted(limits, side="right") - firsts > len(ranked) / 100
    limits = np.union1d(limits, ranked[firsts[shared & (firsts > 0)] - 1])
    kept = ranked.searchsorted(limits, side="right")
    tops = np.unique(kept.searchsorted(np.array(_BANDS) * len(ranked) - 1e-9))

    def part(positions: Ints) -> dict[str, Any]:
        grades = limits.searchsorted(-scores[positions])
        return described(frame, positions, whole) | {"grades": packed(grades, "u1"), "place": []}

    band = tops.searchsorted(limits.searchsorted(-scores[pool]))
    totals = whole or frame.totals
    return CutOff(
        settings,
        totals,
        levels=[part(pool[band == number]) for number in np.unique(band)],
        known=part(known) if len(known) else None,
        scores=(0 - limits).tolist(),
        kept=[links * totals.whole.links // frame.links for links in kept.tolist()],
        highest=(0 - ranked[np.append(0, kept[:-1])]).tolist(),
        attempt=attempt,
    )


QUESTION = CutOff
