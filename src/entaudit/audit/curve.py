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
