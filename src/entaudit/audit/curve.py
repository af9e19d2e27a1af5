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
    found, tail = question.candidates(evidence), 1 - question.settings.confidence
    arrays = (found.least + found.most) / 2, found.low(tail), found.high(tail), found.judged
    columns = zip(
        *(array.tolist() for array in arrays), question.scores, question.kept, strict=True
    )
    links = question.totals.whole.links
    return [
        CurvePoint(estimate, low, high, (high - low) / 2, int(judged), score, kept / links)
        for estimate, low, high, judged, score, kept in columns
        if judged
    ]
