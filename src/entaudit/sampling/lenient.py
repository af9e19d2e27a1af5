"""The accuracy that forgives "too general": the same draws and estimator, on other values."""

import numpy as np

from entaudit.sampling.draws import CORRECT, TOO_GENERAL, UNDECIDED, WRONG
from entaudit.sampling.estimate import Estimate, census, never_narrower
from entaudit.sampling.evidence import Evidence
from entaudit.sampling.questions.release import Release
from entaudit.sampling.standing import Standing


def lenient_accuracy(standing: Standing) -> Estimate | None:
    if tally := standing.tally:
        return census(tally.total(), tally[CORRECT] + tally[TOO_GENERAL], tally[UNDECIDED])
    if standing.overall is None:
        return None
    earlier = forgiving(standing.uncorrected) if standing.uncorrected else None
    return never_narrower(forgiving(standing.evidence), earlier)


def forgiving(strict: Evidence) -> Estimate | None:
    """From the completed rounds. None unless the question is an accuracy."""
    question = strict.question
    if not (question.measure.endswith("accuracy") and strict.latest):
        return None
    samples = [
        question.sample(part, s.draws, np.where(s.outcomes == TOO_GENERAL, CORRECT, s.outcomes))
        for part, s in enumerate(strict.samples)
    ]
    lenient = Evidence(question, samples)
    lenient.depths = strict.depths
    # The audit did not stop on this figure, and the margin's edge would cap its low bound.
    if question.settings.tuning.lenient_at_margin:
        lenient.margins = strict.margins
    if isinstance(question, Release):
        return _carried(strict, lenient)
    found = question.conclude(lenient, None, lenient.margins.get(None))
    if found and found.estimate == strict.latest.estimate:
        found = strict.latest  # whose round may have ended under an earlier target
    return found and found.cut(0, 1)


def _carried(strict: Evidence, lenient: Evidence) -> Estimate | None:
    """All but the share that is wrong, which the earlier audit has handed on."""
    shares = [mean and mean.complement() for mean in lenient.means()]
    wrong, undecided = strict.question.share(WRONG, shares, strict.means()), strict.share(UNDECIDED)
    if not (wrong and undecided):
        return None
    # The links that the earlier audit left undecided count both ways too.
    found, gap = wrong.complement(), max(undecided.estimate - wrong.undecided, 0)
    return found._replace(estimate=found.estimate - gap / 2, low=found.low - gap).cut(0, 1)
