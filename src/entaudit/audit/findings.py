"""What an audit finds beyond a figure: which output is better, a pass or a fail, a cut-off."""

from typing import NamedTuple

from entaudit.audit.answers import claim
from entaudit.audit.comparison import Sides
from entaudit.sampling.decisions import Decision, decide
from entaudit.sampling.estimate import Estimate
from entaudit.sampling.questions.cut_off import CutOff
from entaudit.sampling.standing import Standing, State
from entaudit.wording import percent, plural, shortest


class Finding(NamedTuple):
    """All None until the audit is done."""

    sentence: str | None = None
    decision: Decision | None = None
    cut_off: float | None = None
    kept_links: int | None = None
    kept_accuracy: Estimate | None = None
    lower_is_better: bool | None = None
    caveat: str | None = None


def finding_of(standing: Standing, sides: Sides | None, pooled: bool) -> Finding:
    question, now = standing.evidence.question, standing.overall
    at_least = question.settings.at_least
    if standing.state is not State.DONE or now is None:
        return Finding()
    if isinstance(question, CutOff):
        return _cut_off(question, standing, pooled)
    if at_least is not None:
        decision = decide(now, at_least)
        stated = claim(question.measure, at_least, sides, holds=decision is not Decision.FAIL)
        if decision is None:
            return Finding(f"Still open: it is not yet known whether {stated}.")
        return Finding(f"{decision.capitalize()}: {stated}.", decision)
    if sides is None:
        return Finding()
    if not sides.differing:
        return Finding(f"{sides.ours} and {sides.theirs} have the same links.")
    if now.low > 1e-12 or now.high < -1e-12:
        return Finding(
            f"{sides.ours} is {'more' if now.low > 0 else 'less'} accurate than {sides.theirs}."
        )
    if not now.margin:
        return Finding(f"{sides.ours} and {sides.theirs} are equally accurate.")
    return Finding(f"Too close to call: either of {sides.ours} and {sides.theirs} may be better.")


def _cut_off(question: CutOff, standing: Standing, pooled: bool) -> Finding:
    evidence, column = standing.evidence, question.settings.cut_off
    lower, caveat = question.lower_is_better(evidence), question.caveat(evidence)
    if (chosen := question.chosen(evidence)) is None:
        sentence = f"No cut-off of {column} can be promised an accuracy of {question.promise:g}."
        return Finding(sentence, Decision.FAIL, kept_links=0, lower_is_better=lower, caveat=caveat)

    def links(count: int) -> str:
        return f"about {float(f'{count:.2g}'):,.0f} links" if pooled else plural(count, "link")

    sentence = (
        f"Keep the links whose {column} is {shortest(chosen.score)} or "
        f"{'less' if lower else 'more'}: {percent(chosen.links / question.totals.whole.links)} of "
        f"all ({links(chosen.links)})"
    )
    # A stored audit's faulty test may have promised more than its verdicts support.
    if chosen.accuracy.low >= question.promise - 1e-12:
        sentence += f", with an accuracy of at least {question.promise:g}"
    sentence += "."
    if question.unscored:
        sentence += f" Those without a score ({links(question.unscored)}) are never kept."
    return Finding(
        sentence,
        Decision.PASS,
        cut_off=chosen.score,
        kept_links=chosen.links,
        kept_accuracy=chosen.accuracy,
        lower_is_better=lower,
        caveat=caveat,
    )
