"""What the lead should do next: what would settle the question, at about what cost, and how."""

import shlex
from typing import NamedTuple

from entaudit.audit.forecast import Extension, Retry
from entaudit.sampling.settings import Settings
from entaudit.wording import about, percent, plural, share

AUDIT = "AUDIT"
"""Stands for the audit's folder in a command."""


class NextStep(NamedTuple):
    sentence: str
    command: str | None = None


class JudgingPace(NamedTuple):
    """What is judged, and the minutes that each has taken so far, or 0 if that is unknown."""

    noun: str
    minutes: float

    def cost(self, count: int) -> str:
        amount = plural(count, f"more {self.noun}")
        time = f" ({about(count * self.minutes)})" if self.minutes else ""
        return f"about {amount}{time}"


_SERVE = f"entaudit serve {AUDIT}"


def judge(noun: str, remaining: int, awaiting_second: int, minutes: float) -> NextStep:
    """While the audit is sampling."""
    if not awaiting_second:
        sentence = f"Have about {plural(remaining, noun)} judged on the review page."
        return NextStep(f"{sentence} That takes {about(minutes)}.", _SERVE)
    sentence = (
        f"Have someone else judge the {plural(awaiting_second, noun)} that a second annotator must "
        "see, on the review page."
    )
    if remaining > awaiting_second:
        sentence += f" About {remaining - awaiting_second:,} more need judging too."
    return NextStep(f"{sentence} In all that takes {about(minutes)}.", _SERVE)


def decide(noun: str, undecided: int) -> NextStep:
    """While only undecided links keep the target out of reach."""
    return NextStep(
        f"As the lead, decide the {plural(undecided, f'undecided {noun}')} on the adjudication "
        f"page. More {noun}s are drawn only if that does not finish the audit.",
        _SERVE,
    )


def draw_afresh(noun: str, pooled: bool) -> NextStep:
    """Once the design has run out of draws."""
    how = "a larger pool, or the target that you need" if pooled else "the default design"
    return NextStep(
        f"This audit can draw no more {noun}s. To reach the target, create a new audit with {how}."
    )


def tighten(extension: Extension | None, pace: JudgingPace) -> NextStep:
    """Once the question is answered."""
    enough = "No more verdicts are needed."
    if extension is None:
        return NextStep(enough)
    return NextStep(
        f"{enough} If you want a narrower interval, extending the audit to ±{extension.margin:g} "
        f"takes {pace.cost(extension.links)}.",
        _extend(extension),
    )


def settle(
    extension: Extension | None, pace: JudgingPace, threshold: str, sequential: bool
) -> NextStep:
    """Once the audit has stopped with its question open.

    A `sequential` interval holds however often the audit is extended.
    """
    if extension is None:
        return NextStep(
            "Only a narrower interval can settle it. Extending the audit to a smaller margin "
            "says what that costs, and can be taken back."
        )
    margin, cost = f"±{extension.margin:g}", pace.cost(extension.links)
    if extension.settles:
        sentence = (
            f"To settle it, extend the audit to {margin}. If the estimate is right, that takes "
            f"{cost}. If the truth is nearer to {threshold}, it takes more and may stay open."
        )
    else:
        sentence = (
            f"The estimate is so near to {threshold} that more verdicts may never settle it. "
            f"Extending the audit to {margin} takes up to {cost}."
        )
    if not sequential:
        sentence += " Each such extension adds a little to the chance of a false call."
    return NextStep(sentence, _extend(extension))


def after_fail() -> NextStep:
    return NextStep(
        "No more verdicts are needed. Fix the errors found, on the worklist or in the linker, and "
        "check the new output in a new audit.",
        _SERVE,
    )


def keep(pooled: bool) -> NextStep:
    """Once a cut-off is found."""
    if pooled:
        return NextStep("No more verdicts are needed. Filter the corpus by that cut-off in Spark.")
    return NextStep(
        "No more verdicts are needed. Write out the links that are kept.",
        f"entaudit keep {AUDIT} -o kept.csv",
    )


def search_again(
    retry: Retry | None, pace: JudgingPace, column: str, at_least: float, confidence: float
) -> NextStep:
    """Once a search has found no cut-off."""
    if retry is None:
        return NextStep(
            f"No cut-off with enough verdicts even looks {share(at_least)} accurate, so more are "
            "unlikely to help. Ask a new audit for a lower accuracy, or try another score."
        )
    options = f"--cut-off {shlex.quote(column)} --at-least {at_least:g} --links {retry.links}"
    if confidence != Settings().confidence:
        options += f" --confidence {confidence:g}"
    return NextStep(
        f"The best-scored {percent(retry.kept)} of the links look {share(retry.accuracy)} "
        "accurate, but too few were judged to promise it. If that estimate is right, a new search "
        f"of {pace.cost(retry.links)} should find a cut-off. Give it this audit's verdicts as "
        "known: it then tests more strictly, as a second try must.",
        f"entaudit export {AUDIT} -o verdicts.csv && "
        f"entaudit new NEW CORPUS {options} --known verdicts.csv",
    )


def _extend(extension: Extension) -> str:
    return f"entaudit extend {AUDIT} --margin {extension.margin:g}"
