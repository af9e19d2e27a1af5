"""The sample of an earlier audit, kept by a re-audit that builds on its estimate.

The re-audit reuses that sample's verdicts. If any of them is reversed, the earlier figures are
worked out again, from the same rounds and the verdicts as they now stand.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from entaudit.sampling.draws import CORRECT, PENDING, TOO_GENERAL, UNDECIDED, WRONG, Draws
from entaudit.sampling.estimate import Estimate, combine
from entaudit.sampling.evidence import Evidence
from entaudit.sampling.frame import Frame, Ints, Numbers, Totals
from entaudit.sampling.levels import packed, unpacked
from entaudit.sampling.parts import Depth
from entaudit.sampling.questions import Question, revive
from entaudit.sampling.questions.accuracy import Accuracy
from entaudit.sampling.questions.difference import Difference
from entaudit.sampling.questions.release import EarlierFigures, Release
from entaudit.sampling.settings import Settings
from entaudit.sampling.survey import Outcomes

Stored = dict[str, Any]


class EarlierSample:
    def __init__(self, stored: Stored) -> None:
        """Open what `stored_sample` gave."""
        self._stored = stored
        settings, totals = Settings.from_json(stored["settings"]), Totals(**stored["totals"])
        self._question = revive(settings, totals, **stored["question"])
        self._earlier = EarlierSample(stored["earlier"]) if stored["earlier"] else None
        if self._earlier and isinstance(self._question, Release):
            self._question.earlier_figures = self._earlier.figures
        self._outcomes = dict(zip(*_unpacked(stored["outcomes"]).tolist(), strict=True))
        self._was, self._now = _unpacked(stored["moved"])
        self._reused = np.array([self._outcomes[position] for position in self._was.tolist()])
        self._latest: tuple[dict[int, int], EarlierFigures | None] = {}, None

    @property
    def is_complete(self) -> bool:
        """Whether every audit that the figures go back to has left its sample."""
        if self._earlier:
            return self._earlier.is_complete
        return not isinstance(self._question, Release | Difference)

    def figures(self, current: Outcomes) -> EarlierFigures | None:
        """The figures, given the re-audit's outcomes. None if no reused one has changed."""
        outcomes = current(self._now)
        # A reused verdict that awaits a second opinion stands meanwhile.
        differ = (outcomes != self._reused) & (outcomes != PENDING)
        changed = dict(zip(self._was[differ].tolist(), outcomes[differ].tolist(), strict=True))
        if changed != (latest := self._latest)[0]:
            self._latest = latest = changed, self._worked_out(changed) if changed else None
        return latest[1]

    def _worked_out(self, changed: Mapping[int, int]) -> EarlierFigures:
        outcomes = self._outcomes | dict(changed)

        def outcomes_at(positions: Ints) -> Numbers:
            return np.array([outcomes.get(p, PENDING) for p in positions.tolist()], dtype=np.int8)

        question, samples, depths = self._question.revised(outcomes_at), [], []
        for number, part in enumerate(self._stored["parts"]):
            draws = Draws.of(*_unpacked(part["draws"]))
            samples.append(question.sample(number, draws, outcomes_at(draws.position)))
            depths.append(Depth(part["turns"], dict(part["deeper"])))
        evidence = Evidence(question, samples)
        evidence.margins = dict(self._stored["margins"])
        evidence.complete(tuple(depths))
        assert evidence.latest is not None
        if isinstance(question, Difference):
            revised = self._earlier and self._earlier.figures(outcomes_at)
            before = revised.overall if revised else Estimate(*self._stored["before"])
            return EarlierFigures(accuracy_after(before, evidence.latest), {}, {})
        strata = {
            now: found.cut(0, 1)
            for was, now in enumerate(self._stored["renumbered"])
            if question.totals.links[was] and (found := evidence.answer(was))
        }
        shares = {
            outcome: share
            for outcome in (CORRECT, WRONG, TOO_GENERAL, UNDECIDED)
            if (share := evidence.share(outcome))
        }
        return EarlierFigures(evidence.latest.cut(0, 1), strata, shares)


def accuracy_after(before: Estimate, change: Estimate) -> Estimate:
    """An earlier accuracy and an independent estimate of the change since, together."""
    return combine([(1, before), (1, change)]).shifted_into(0, 1)


def stored_sample(
    question: Question,
    evidence: Evidence,
    outcomes: Mapping[int, int],
    moved: Mapping[int, int],
    renumbered: Sequence[int],
    before: Sequence[float] | None,
    earlier: Stored | None,
) -> Stored:
    """An audit's completed rounds, as its re-audit stores them.

    `moved` leads from each reused link's position to that in the re-audit, and `renumbered` from
    each stratum's number. `before` and `earlier` are what the audit itself built on.
    """
    parts = [
        {
            "draws": _packed(np.array(sample.draws.to_json())),
            "turns": depth.turns,
            "deeper": list(depth.deeper.items()),
        }
        for sample, depth in zip(evidence.samples, evidence.depths, strict=True)
    ]
    return {
        "settings": question.settings.to_json(),
        "totals": asdict(question.totals),
        "question": question.to_json(),
        "parts": parts,
        "margins": list(evidence.margins.items()),
        "outcomes": _packed(np.array([list(outcomes), list(outcomes.values())])),
        "moved": _packed(np.array([list(moved), list(moved.values())])),
        "renumbered": list(renumbered),
        "before": before,
        "earlier": earlier if isinstance(question, Release | Difference) else None,
    }


def as_census(frame: Frame, confidence: float, outcomes: Mapping[int, int]) -> Evidence:
    """Verdicts on every link, as one round that drew them all."""
    question = Accuracy(Settings("srs", confidence=confidence), frame.totals)
    draws = Draws.of_links(frame, np.arange(frame.links))
    judged = np.array([outcomes[position] for position in range(frame.links)], dtype=np.int8)
    evidence = Evidence(question, [question.sample(0, draws, judged)])
    evidence.complete((Depth(frame.links),))
    return evidence


def _packed(rows: Numbers) -> list[str]:
    return [packed(row, "<i8") for row in rows]


def _unpacked(rows: Sequence[str]) -> Ints:
    return np.array([unpacked(row, "<i8") for row in rows], dtype=np.int64)
