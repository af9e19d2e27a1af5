"""What the report says of a comparison, a threshold, weights and a cut-off."""

from entaudit.audit.curve import CutOffTests
from entaudit.audit.state import AuditState
from entaudit.audit.wins import Win
from entaudit.report.blocks import Block, Chart, named
from entaudit.wording import Table, decimal, level, percent, plural, shortest, whole

_CURVE_ROWS = 12


def title(state: AuditState) -> str:
    if state.status.versus:
        return "Comparison of two outputs"
    if state.settings.cut_off:
        return "Score cut-off"
    if state.settings.at_least is not None:
        return "Accuracy check"
    return "Weighted link accuracy" if state.settings.weight else "Link accuracy"


def comparison(state: AuditState) -> list[Block]:
    status, sides = state.status, state.status.versus
    if sides is None:
        return []
    blocks: list[Block] = [
        f"The difference is the accuracy of {sides.ours} ({plural(status.links, 'link')}) less "
        f"that of {sides.theirs} ({plural(sides.links, 'link')}). Links that both have nearly "
        "cancel, so few of them or none are judged, and neither accuracy is estimated by itself.",
        Table(("Span", "Spans"), sides.rows),
    ]
    if (gain := status.correct_links) and gain.estimate is not None:
        blocks.append(
            f"The difference in correct links is {whole(gain.estimate)} "
            f"({level(status.confidence)} interval {gain.bounds(whole)})."
        )
        if sides.links != status.links:
            blocks.append("An output that links less can be more accurate, yet get less right.")
    if status.accuracy:
        blocks.append(
            f"With the earlier audit's estimate, the accuracy is now "
            f"{decimal(status.accuracy.estimate)} ({status.accuracy.interval})."
        )
    return blocks


def wins(state: AuditState) -> list[Block]:
    sides, found = state.status.versus, state.wins
    if not (sides and found and sides.relinked):
        return []
    rows = [
        (f"Only {sides.ours}", found.ours),
        (f"Only {sides.theirs}", found.theirs),
        ("Both", found.both),
        ("Neither", found.neither),
    ]
    blocks: list[Block] = [Table(("Right, where the concepts differ", "Counted spans"), rows)]
    for name, examples in ((sides.ours, found.our_examples), (sides.theirs, found.their_examples)):
        if examples:
            header = "Mention", "Document", "Right", "Not right", "Spans"
            blocks += [f"Where {name} wins:", Table(header, map(_win, examples), text_columns=4)]
    return blocks


def curve(state: AuditState) -> list[Block]:
    status, column = state.status, state.settings.cut_off
    if not state.curve:
        return []
    lower = state.cut_off_tests and state.cut_off_tests.lower_is_better
    shown = state.curve[:: -1 - len(state.curve) // _CURVE_ROWS][::-1]
    rows = [
        (
            shortest(point.score) + " (chosen)" * (point.score == status.cut_off),
            *(percent(point.kept), point.judged, decimal(point.estimate), point.interval),
        )
        for point in state.curve
        if point in shown or point.score == status.cut_off
    ]
    return [
        Chart("curve"),
        Table(
            (f"{'Most' if lower else 'Least'} {column}", "Kept", "Counted", "Accuracy", "Band"),
            rows,
        ),
        f"The band is a {level(status.confidence)} interval for each cut-off by itself. Only the "
        "chosen cut-off has the promise: to pick another from the chart "
        "would favour luck. The band widens where few links were drawn.",
    ]


def drawing(state: AuditState) -> str | None:
    """The methods paragraph's account of the draws, or None for a plain accuracy."""
    settings, sides = state.settings, state.status.versus
    if settings.cut_off:
        return (
            f"We sorted {'a simple random pool of ' * state.pooled}the links into bands by "
            f"{settings.cut_off}, which entaudit does not show to annotators, and drew "
            f"{settings.sampler.description} within each band (seed {settings.seed}). After each "
            "round, bands that could no longer be kept were to get no further draws."
        )
    if sides:
        drawn = (
            f"We compared them with the {plural(sides.links, 'link')} of another output on the "
            f"same documents; the two differed on {plural(sides.differing, 'span')}. Spans were "
            "drawn without replacement in proportion to their weight in the difference of the "
            "accuracies, in which links that both outputs share nearly cancel"
        )
    elif settings.weight:
        drawn = (
            f"Each link counted in proportion to its {settings.weight}, and links were drawn "
            "without replacement in proportion to that weight"
        )
    elif settings.at_least is not None:
        drawn = "We drew a simple random sample of links, without replacement"
    else:
        return None
    if state.corpus.pool:
        return f"{drawn}, from that pool (seed {settings.seed})."
    hints = f", and on links that were alike in {' and '.join(state.hints)}" * bool(state.hints)
    return (
        f"{drawn} (seed {settings.seed}). The estimator was Des Raj's, with each draw predicted "
        f"from the earlier verdicts on its form and concept{hints} as a control variate."
    )


def stopping(state: AuditState) -> str | None:
    settings, confidence = state.settings, level(state.settings.confidence)
    if state.cut_off_tests:
        return _testing(state, state.cut_off_tests)
    if settings.at_least is None:
        return None
    limit = f"its half-width was at most {settings.margin:g}"
    if settings.hours is not None:
        limit = f"{settings.hours:g} hours were spent"
    text = (
        f"Sampling was to stop once a {confidence} betting confidence sequence left out "
        f"{settings.at_least:g}, or else once {limit}. That interval holds at any stop, so a "
        f"wrong pass and a wrong fail each have a probability of at most "
        f"{level(round(1 - settings.confidence, 6))}."
    )
    if state.status.decision and state.status.estimate is not None and state.status.margin:
        text += (
            " Such a stop tends to leave the estimate further from the threshold than the truth."
        )
    return text


def _testing(state: AuditState, tests: CutOffTests) -> str:
    """How the cut-offs were tested, or are to be."""
    settings, done = state.settings, state.status.done
    text = (
        f"Up to {settings.links:,} links were to be judged. Cut-offs "
        f"{'were then' if done else 'are then to be'} tested in a fixed sequence, from the one "
        f"that keeps {settings.tuning.cut_off_start:.0%} of the sample toward laxer ones, up to "
        f"the first that fails. Each test is a one-sided Korn-Graubard bound against "
        f"{settings.at_least:g}, at the level {tests.sequence_risk:.2g}"
    )
    # An audit from before the test of keeping everything pooled known links with drawn ones.
    if state.status.known and tests.all_risk is not None:
        text += ", with sampling error only for the links whose verdicts were not known"
    text += "."
    if tests.all_risk is not None:
        text += f" Keeping every scored link has a test of its own, at {tests.all_risk:.2g}."
    if tests.attempt > 1:
        text += f" This was try {tests.attempt} on these links, so the levels were lowered."
    if done and tests.lower_is_better:
        text += " The verdicts showed lower scores to be the better ones."
    return text


def _win(win: Win) -> tuple[str | int, ...]:
    concepts = named(win.right, win.right_name), named(win.wrong, win.wrong_name)
    return win.mention, win.doc_id or "", *concepts, win.spans
