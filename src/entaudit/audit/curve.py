"""For a cut-off: how accurate the links are that each candidate keeps."""

from dataclasses import dataclass

from entaudit.audit.base_status import CountedFigure
from entaudit.sampling.questions.cut_off import CutOff
from entaudit.sampling.standing import Standing


@dataclass(frozen=True)
class CurvePoint(CountedFigure):
    """The accuracy of the links that the cut-off `score` keeps, which are the share `kept`."""

    score: float
    kept: float


@dataclass(frozen=True)
class CutOffTests:
    """How a search tests its candidates."""

    attempt: int
    """1 for the first search among these links."""
    sequence_risk: float
    all_risk: float | None
    """The one-sided levels of the fixed sequence of tests, and of that of keeping everything."""
    lower_is_better: bool
    """What the verdicts so far show, and so the order of the curve."""


def cut_off_tests(standing: Standing) -> CutOffTests | None:
    """None for any other question."""
    evidence = standing.evidence
    if not isinstance(question := evidence.question, CutOff):
        return None
    return CutOffTests(
        attempt=question.attempt,
        sequence_risk=question.sequence_risk,
        all_risk=question.all_risk,
        lower_is_better=bool(evidence.history) and question.lower_is_better(evidence),
    )


def curve_of(standing: Standing) -> list[CurvePoint]:
    """The candidates that have a verdict, from strict to lax. Empty for any other question."""
    evidence = standing.evidence
    if not (isinstance(question := evidence.question, CutOff) and evidence.history):
        return []
    links = question.totals.whole.links
    return [
        CurvePoint(
            **vars(CountedFigure.of(point.accuracy)), score=point.score, kept=point.links / links
        )
        for point in question.curve(evidence)
    ]
