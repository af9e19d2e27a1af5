"""An audit's answer in plain words, where it is more than one share."""

from entaudit.audit.base_status import Figure
from entaudit.audit.comparison import Sides
from entaudit.wording import level, points, share


def no_answer_yet(measure: str, at_least: float | None, sides: Sides | None, cut_off: bool) -> str:
    """For an unfinished audit that is to end in a decision."""
    if at_least is None:
        assert sides
        return f"No answer yet on which is more accurate, {sides.ours} or {sides.theirs}."
    if cut_off:
        return f"No answer yet on which cut-off keeps links that are {at_least:g} accurate."
    return f"No answer yet on whether {claim(measure, at_least, sides)}."


def claim(measure: str, at_least: float, sides: Sides | None, holds: bool = True) -> str:
    """What a threshold asks, or its opposite, as a clause."""
    if sides is None:
        return f"the {measure} is {'at least' if holds else 'below'} {at_least:g}"
    gap = points(abs(at_least), exact=True)
    if at_least < 0:
        relation = f"{'at most' if holds else 'more than'} {gap} less accurate than"
    elif at_least > 0:
        relation = f"{'at least' if holds else 'not even'} {gap} more accurate than"
    else:
        relation = "at least as accurate as" if holds else "less accurate than"
    return f"{sides.ours} is {relation} {sides.theirs}"


def size_of_difference(difference: Figure, sides: Sides, confidence: float, places: int) -> str:
    """How far apart two outputs are. Empty if nothing is known, or they are exactly alike."""
    if difference.low is None or difference.high is None or not sides.differing:
        return ""

    def side(value: float) -> str:
        return f"{points(abs(value), places)} {'lower' if value < 0 else 'higher'}"

    if not difference.margin:
        if abs(difference.low) < 1e-12:
            return ""
        return f"The accuracy of {sides.ours} is {side(difference.low)}."
    between = f"between {side(difference.low)} and {side(difference.high)}"
    if difference.sign:
        near, far = sorted((difference.low, difference.high), key=abs)
        between = f"{points(abs(near), places).partition(' ')[0]} to {side(far)}"
    return f"With {level(confidence)} confidence, the accuracy of {sides.ours} is {between}."


def correct_links(gain: Figure | None, sides: Sides) -> str:
    """Which output has more links right. An output that links less can be the more accurate."""
    if gain is None or gain.estimate is None or gain.low is None or gain.high is None:
        return ""
    if round(gain.low) <= 0 <= round(gain.high):
        return ""
    count, roughly = abs(round(gain.estimate)), "about " if gain.margin else ""
    return (
        f"It has {roughly}{count:,} {'more' if gain.estimate > 0 else 'fewer'} correct "
        f"{'link' if count == 1 else 'links'} than {sides.theirs}."
    )


def kept_links(accuracy: Figure, confidence: float) -> str:
    """How accurate the links are that a cut-off keeps."""
    if not accuracy.margin:
        return f"Of the kept links, {share(accuracy.estimate)} are correct."
    return (
        f"Of the kept links, about {share(accuracy.estimate)} are correct: between "
        f"{share(accuracy.low)} and {share(accuracy.high)}, with {level(confidence)} confidence."
    )


def since_last_release(earlier: Figure | None, change: Figure | None, carried: bool) -> str:
    """What a re-audit shows of the change."""
    sentences = []
    if earlier:
        sentences.append(f"The last release's audit found {share(earlier.estimate)}.")
    if change is None or change.estimate is None or change.low is None or change.high is None:
        return " ".join(sentences)
    if direction := change.sign:
        roughly = "about " if change.margin else ""
        subject = "The changed links show that" if carried else "Since then"
        sentences.append(
            f"{subject} the accuracy has {'risen' if direction > 0 else 'fallen'} by "
            f"{roughly}{points(abs(change.estimate))}."
        )
    elif change.margin:
        sentences.append("The verdicts do not show whether it has risen or fallen since.")
    else:
        sentences.append("The accuracy has not changed since.")
    return " ".join(sentences)
