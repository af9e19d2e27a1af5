"""What an audit finds beyond a figure: which output is better, a pass or a fail, a cut-off."""

from typing import NamedTuple

from entaudit.audit.answers import claim
from entaudit.audit.comparison import Sides
from entaudit.sampling.decisions import Decision, decide
from entaudit.sampling.questions.cut_off import CutOff
from entaudit.sampling.standing import Standing, State
from entaudit.wording import percent, plural, shortest


class Finding(NamedTuple):
    """All None until the audit is done."""

    sentence: str | None = None
    decision: Decision | None = None
    cut_off: float | None = None
    kept_links: int | None = None
    kept_accuracy: float | None = None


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
    chosen, column = question.chosen(standing.evidence), question.settings.cut_off
    if chosen is None:
        sentence = f"No cut-off of {column} can be promised an accuracy of {question.promise:g}."
        return Finding(sentence, Decision.FAIL, kept_links=0)
    score, kept = chosen.score, chosen.links
    side = "less" if chosen.lower_is_better else "more"
    links = f"about {float(f'{kept:.2g}'):,.0f} links" if pooled else plural(kept, "link")
    sentence = (
        f"Keep the links whose {column} is {shortest(score)} or {side}: "
        f"{percent(kept / question.totals.whole.links)} of all ({links}), with an "
        f"accuracy of at least {question.promise:g}."
    )
    return Finding(sentence, Decision.PASS, score, kept, chosen.accuracy.estimate)
