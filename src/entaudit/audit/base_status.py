"""Where any audit stands, whether it judges links or passages."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, ClassVar

from entaudit.audit import next_steps
from entaudit.audit.forecast import Extension, extension_for
from entaudit.audit.next_steps import JudgingPace, NextStep
from entaudit.audit.records import BaseRecords
from entaudit.display import as_html
from entaudit.sampling.estimate import Estimate
from entaudit.sampling.standing import Standing, State
from entaudit.wording import about, decimal, duration, level, plural, share

WIDENED = (
    "An earlier release made this audit, and some of its bounds were too narrow. Those shown here "
    "are corrected, so the margin may be a little above the target. The estimate is unchanged."
)


class Tone(StrEnum):
    """What kind of news an answer is."""

    NEUTRAL = "neutral"
    """A figure, which is neither good nor bad by itself, or no answer yet."""
    GOOD = "good"
    BAD = "bad"
    OPEN = "open"
    """The audit has stopped short of an answer."""


@dataclass(frozen=True)
class Figure:
    """An estimate as it is published. Whatever is not known yet is None."""

    estimate: float | None
    low: float | None
    high: float | None
    margin: float | None

    @staticmethod
    def fields(known: Estimate | None) -> tuple[Any, Any, Any, Any]:
        if known is None or not known.has_interval:
            return known and known.estimate, None, None, None
        estimate = None if known.rests_on_nothing else known.estimate
        return estimate, known.low, known.high, known.margin

    @staticmethod
    def of_known(known: Estimate | None) -> "Figure | None":
        return known and Figure(*Figure.fields(known))

    def bounds(self, write: Callable[[float | None], str] = decimal) -> str:
        return "–" if self.low is None else f"{write(self.low)} to {write(self.high)}"

    @property
    def interval(self) -> str:
        return self.bounds()

    @property
    def sign(self) -> int:
        """1 if the whole interval lies above 0, -1 if it lies below, and otherwise 0."""
        if self.low is not None and self.low > 1e-12:
            return 1
        return -1 if self.high is not None and self.high < -1e-12 else 0


@dataclass(frozen=True)
class CountedFigure(Figure):
    judged: int
    """The links that it rests on."""

    @classmethod
    def of(cls, estimate: Estimate) -> "CountedFigure":
        return cls(*Figure.fields(estimate), estimate.judged)


@dataclass(frozen=True, repr=False)
class BaseStatus(Figure):
    noun: ClassVar[str] = "link"

    done: bool
    state: str
    """`sampling`, `undecided` (only undecided ones keep the target out of reach) or `done`."""
    target_met: bool
    exhausted: bool
    """Whether it is done only because the design has no more links to draw."""
    judged: int
    """The links or passages that have a verdict given for this audit."""
    counted: int
    """Those of the completed rounds, on which the estimate rests."""
    uncounted: int
    """Those that are judged, and not counted."""
    model_labelled: int
    """The counted ones on which only a model has given a verdict."""
    awaiting: int
    awaiting_second: int
    """Those still needed that have a verdict, and await another annotator's."""
    undecided: int
    remaining: int
    extension: Extension | None
    """Once it is done: what would settle an open question, or else halve the margin."""
    from_pool: bool
    """Whether the audit holds only a random pool of the corpus."""
    design: str
    confidence: float
    target: float | None
    hours: float | None
    minutes_spent: float
    minutes_modelled: float
    """How much of that is the cost model's, for verdicts that have no logged time."""
    minutes_left: float
    caveat: str | None
    measure: str
    """What the estimate is of: `accuracy`, `weighted accuracy`, `difference` or `recall`."""

    def __repr__(self) -> str:
        return f"{self.figure_line} {self.headline}"

    def _repr_html_(self) -> str:
        figures = f"{self.figure_line} {self.basis}"
        return as_html(self.answer, figures, self.caveat, f"{self.progress} {self.next_step}")

    def to_json(self) -> dict[str, Any]:
        sentences = (
            *("answer", "tone", "figure_line", "basis", "progress", "next_step", "next_command"),
            *("headline", "goal", "time", "title"),
        )
        return asdict(self) | {name: getattr(self, name) for name in sentences}

    @property
    def is_suspect(self) -> bool:
        """Whether the caveat casts doubt on the figure, so that nothing should build on it."""
        return self.caveat not in (None, WIDENED)

    @property
    def exit_status(self) -> int:
        return 0 if self.done and not self.exhausted else 4

    @property
    def title(self) -> str:
        return self.measure.capitalize()

    def write(self, value: float | None) -> str:
        """A value of what is measured, for people."""
        return decimal(value)

    @property
    def answer(self) -> str:
        """What the audit has found, in words. Every page and report begins with it."""
        if self.estimate is None and not self.done:
            return "No answer yet."
        if self.estimate is None and self.low is not None:
            amount = f"between {share(self.low)} and {share(self.high)}"
            return _capitalised(f"{self._statement(amount)}.")
        if self.estimate is None:
            return f"The {self.measure} is not known."
        if self.margin == 0 and not self.model_labelled:
            return _capitalised(f"{self._statement(share(self.estimate))}.")
        sentence = self._statement(f"about {share(self.estimate)}")
        if self.margin:
            bounds = f"between {share(self.low)} and {share(self.high)}"
            sentence += f": {bounds}, with {level(self.confidence)} confidence"
        if self.model_labelled:
            sentence = f"by verdicts that include a model's, {sentence}"
        return _capitalised(f"{sentence}.") if self.done else f"So far, {sentence}."

    def _statement(self, amount: str) -> str:
        """A clause that says that what is measured has this value."""
        return f"the {self.measure} is {amount}"

    @property
    def tone(self) -> Tone:
        return Tone.OPEN if self.exhausted or self.state == State.UNDECIDED else Tone.NEUTRAL

    @property
    def figure_line(self) -> str:
        """The estimate and its interval, as figures."""
        interval = f"{level(self.confidence)} interval {self.bounds(self.write)}"
        if self.estimate is None and self.low is not None:
            return f"{self.title} {self.bounds(self.write)}, with no estimate."
        if self.estimate is None:
            return f"No estimate{'' if self.done else ' until the first round is complete'}."
        if self.margin is None:
            return f"{self.title} {self.write(self.estimate)}, with no interval yet."
        margin = self.write(self.margin).lstrip("+")
        return f"{self.title} {self.write(self.estimate)}, {interval} (±{margin})."

    @property
    def headline(self) -> str:
        """The one line that other commands print of the audit."""
        return self.progress

    @property
    def progress(self) -> str:
        """How far the audit has come, or why it has stopped."""
        if self.state == State.UNDECIDED:
            keep = f"undecided {self.noun}s keep"
            keep = f"1 undecided {self.noun} keeps" if self.undecided == 1 else keep
            return f"Not finished: {keep} the target out of reach."
        if not self.done:
            return f"Not finished: {self._left}."
        if self.margin == 0 and self._is_census:
            if self.model_labelled:
                return f"Done: every {self.noun} is judged, but some only by a model."
            return f"Done: every {self.noun} is judged, so the {self.measure} is exact."
        if self.exhausted:
            return f"Done: the design has no more {self.noun}s to draw, short of {self.goal}."
        if self.target_met:
            return f"Done: the target of {self.goal} is met."
        if self.margin == 0:
            return f"Done: every {self.noun} that could change the {self.measure} is judged."
        return f"Done: {self._budget} is spent."

    @property
    def _left(self) -> str:
        second, others = self.awaiting_second, self.remaining - self.awaiting_second
        if not second:
            return f"about {others:,} more to judge"
        verb = "awaits" if second == 1 else "await"
        waiting = f"{plural(second, self.noun)} {verb} a second annotator"
        return f"{waiting}, with about {others:,} more to judge" if others > 0 else waiting

    @property
    def next_step(self) -> str:
        """What the lead should do now, and at about what cost."""
        sentence = self._next.sentence
        if self.done and self.undecided:
            undecided = plural(self.undecided, f"undecided {self.noun}")
            sentence += f" Deciding the {undecided} on the adjudication page narrows the interval."
        return sentence

    @property
    def next_command(self) -> str | None:
        """The command that takes that step, in which `AUDIT` stands for the folder."""
        return self._next.command

    @property
    def _next(self) -> NextStep:
        if self.state == State.UNDECIDED:
            return next_steps.decide(self.noun, self.undecided)
        if not self.done:
            left = self.remaining, self.awaiting_second, self.minutes_left
            return next_steps.judge(self.noun, *left)
        if self.exhausted:
            return next_steps.draw_afresh(self.noun, self.from_pool)
        return self._after_done

    @property
    def _after_done(self) -> NextStep:
        return next_steps.tighten(self.extension, self._pace)

    @property
    def _pace(self) -> JudgingPace:
        return JudgingPace(self.noun, self.minutes_spent / max(self.judged, 1))

    @property
    def goal(self) -> str:
        return self._budget if self.target is None else f"±{self.target:g}"

    @property
    def basis(self) -> str:
        """What the estimate rests on."""
        raise NotImplementedError

    @property
    def _is_census(self) -> bool:
        raise NotImplementedError

    @property
    def _beyond(self) -> str:
        if not self.uncounted:
            return ""
        return (
            f". In all {self.judged:,} {'is' if self.judged == 1 else 'are'} judged, but those "
            f"beyond the completed rounds ({self.uncounted:,}) do not count"
        )

    @property
    def time(self) -> str:
        """The annotators' time so far, and where the figure comes from."""
        spent = duration(self.minutes_spent)
        if not self.minutes_modelled:
            return f"{spent} logged"
        if self.minutes_modelled == self.minutes_spent:
            return f"{about(self.minutes_spent)}, modelled since no time was logged"
        modelled = duration(self.minutes_modelled)
        return f"{about(self.minutes_spent)}, of which {modelled} modelled and not logged"

    @property
    def _budget(self) -> str:
        return f"the budget of {self.hours or 0:g} h"


def progress_of(
    records: BaseRecords[Any], standing: Standing, decided: bool = False
) -> dict[str, Any]:
    """The fields of `BaseStatus`, but for the minutes and the caveat."""
    log, settings, used = records.log, records.settings, set(standing.used.tolist())
    done = standing.state is State.DONE
    margins = {target.stratum: target.margin for target in standing.rounds.targets}
    pooled = bool(records.corpus.pool)
    return vars(Figure(*Figure.fields(standing.overall))) | {
        "done": done,
        "state": str(standing.state),
        "target_met": done and standing.reached and (decided or any(margins.values())),
        "exhausted": done and not standing.reached,
        "judged": len(log.judged),
        "counted": len(used),
        "uncounted": len(log.judged - used),
        "model_labelled": sum(log.rulings[position].by_model for position in used),
        "awaiting": len(standing.awaiting),
        "awaiting_second": len(_awaiting_second(records, standing)),
        "undecided": len(standing.undecided),
        "remaining": standing.remaining,
        "extension": extension_for(standing, pooled),
        "from_pool": pooled,
        "design": records.question.design,
        "confidence": settings.confidence,
        "target": margins[None],
        "hours": settings.hours,
        "measure": records.question.measure,
    }


def verdicts_left(records: BaseRecords[Any], standing: Standing) -> float:
    """A forecast of the verdicts still to be given, with those of second annotators."""
    log, begun = records.log, _awaiting_second(records, standing)
    lacking = sum(log.votes_needed(position) - len(log.votes(position)) for position in begun)
    return lacking + (standing.remaining - len(begun)) * records.overlap.verdicts_per_link


def _awaiting_second(records: BaseRecords[Any], standing: Standing) -> set[int]:
    if standing.state is not State.SAMPLING:
        return set()
    begun = records.log.judged - records.log.rulings.keys()
    return begun and begun & {*standing.awaiting.tolist(), *standing.ahead.tolist()}


def _capitalised(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def widened_caveat(standing: Standing) -> str | None:
    return WIDENED if standing.widened else None


def model_caveat(records: BaseRecords[Any], standing: Standing) -> str | None:
    used = set(standing.used.tolist())
    if not (labelled := sum(records.log.rulings[position].by_model for position in used)):
        return None
    return (
        f"This figure is model-labelled: on {labelled:,} of its "
        f"{plural(len(used), records.sampled.noun)} only a model gave a verdict, and the interval "
        "does not allow for a model's mistakes."
    )
