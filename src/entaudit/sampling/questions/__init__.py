"""The questions, one in each module: which parts are sampled, and how their means answer it.

A module that sets `QUESTION` to a subclass of `Question` can be stored under the module's name.
"""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, ClassVar, Protocol

from entaudit.errors import EntauditError
from entaudit.plugins import module_names
from entaudit.sampling.choices import Interval
from entaudit.sampling.draws import Draws
from entaudit.sampling.estimate import Estimate, Means
from entaudit.sampling.frame import Frame, Ints, Numbers, Totals
from entaudit.sampling.parts import Depth, Part, Sample
from entaudit.sampling.settings import Settings
from entaudit.sampling.tuning import corrected


class Seen(Protocol):
    """The completed rounds: each part's sample, and how much of it they have used."""

    @property
    def samples(self) -> Sequence[Sample]: ...

    @property
    def depths(self) -> Sequence[Depth]: ...

    def means(self, stratum: int | None = None) -> Means: ...


class Question:
    """It is built from the settings, the corpus's totals and its own `fields`, which are stored."""

    range: ClassVar[tuple[float, float]] = (0.0, 1.0)
    measure = "accuracy"
    """What the answer is called."""
    is_accuracy = False
    """Whether the answer is the corpus's accuracy, which a verdict on every link makes exact."""
    extends_strata: ClassVar[bool] = True
    """Whether a stratum can be given a target of its own."""
    foregone: Estimate | None = None
    """The answer, if it needs no verdict."""
    overlaps: ClassVar[bool] = False
    """Whether a link may lie in several parts."""
    parts: Sequence[Part]

    def __init__(self, settings: Settings, totals: Totals, **fields: Any) -> None:
        self.settings, self.totals, self.fields = settings, totals, fields

    @property
    def design(self) -> str:
        """The name of how its links are drawn."""
        return str(self.settings.design)

    @property
    def interval(self) -> Interval:
        return self.settings.interval

    def answer(
        self, means: Means, stratum: int | None = None, margin: float | None = None
    ) -> Estimate | None:
        """From the parts' accuracies, overall or within the stratum, checked against a `margin`."""
        return means[0]

    def conclude(self, seen: Seen, stratum: int | None, margin: float | None) -> Estimate | None:
        """The answer from the samples, for a question that needs more than their means."""
        return self.answer(seen.means(stratum), stratum, margin)

    def sample(self, part: int, draws: Draws, outcomes: Numbers) -> Sample:
        return Sample(self.parts[part], draws, outcomes)

    def sequence(
        self, part: int, frame: Frame, seed: int, turns: int, stratum: int | None = None
    ) -> Draws:
        """A part's first draws. By default, those of its design from the whole frame."""
        return self.parts[part].settings.sampler.sequence(frame, seed, turns, stratum)

    def share(self, outcome: int, shares: Means, means: Means) -> Estimate | None:
        """The share of the corpus's links with an outcome, from the parts' shares of it."""
        return None

    def allocation(
        self, limits: Sequence[float], stratum: int | None, means: Means, margin: float, seen: Seen
    ) -> Any:
        """Its own way to share draws, with the methods of `sizing.Allocation`, or None."""
        return None

    def covers(self, stratum: int) -> bool:
        """Whether a stratum has an answer although no target asks for one."""
        return True

    def besides(self, seen: Seen) -> dict[str, Estimate]:
        """Other figures that the same verdicts give, by name."""
        return {}

    def besides_in(self, seen: Seen, stratum: int) -> dict[str, Estimate]:
        """Those of the other figures that a stratum has too."""
        return {}

    def is_unanswerable(self, seen: Seen) -> bool:
        """Whether the verdicts show that there is nothing to measure, so that sampling stops."""
        return False

    def revised(self, outcomes: Callable[[Ints], Numbers]) -> "Question":
        """The question as the current verdicts leave it, if it builds on earlier ones."""
        return self

    def corrected(self) -> "Question | None":
        """The same question with today's bounds, if it was stored with some that are too narrow.

        It must have the same parts and give the same estimates.
        """
        tuning = corrected(self.settings.tuning)
        if tuning == self.settings.tuning:
            return None
        settings = Settings.from_json(self.settings.to_json() | {"tuning": tuning})
        return type(self)(settings, self.totals, **self.fields)

    def to_json(self) -> dict[str, Any]:
        return {"name": type(self).__module__.rpartition(".")[2], **self.fields}


def revive(settings: Settings, totals: Totals, name: str, **fields: Any) -> Question:
    """Undo `to_json`."""
    if name not in module_names(__name__):
        raise EntauditError(f"This audit asks an unknown question, {name!r}. Upgrade entaudit.")
    kind: Callable[..., Question] = import_module(f"{__name__}.{name}").QUESTION
    return kind(settings, totals, **fields)
