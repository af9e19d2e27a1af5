"""Precision, recall and F1 from counts of mentions."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Counts:
    """The counts are whole, unless they are estimated from a sample.

    A figure is None where it is undefined: precision with nothing predicted, recall with no gold
    mention, and F1 with neither.
    """

    correct: float
    predicted: float
    gold: float

    @property
    def precision(self) -> float | None:
        return self.correct / self.predicted if self.predicted else None

    @property
    def recall(self) -> float | None:
        return self.correct / self.gold if self.gold else None

    @property
    def f1(self) -> float | None:
        mentions = self.predicted + self.gold
        return 2 * self.correct / mentions if mentions else None

    def as_dict(self) -> dict[str, float | None]:
        names = ("precision", "recall", "f1", "correct", "predicted", "gold")
        return {name: getattr(self, name) for name in names}
