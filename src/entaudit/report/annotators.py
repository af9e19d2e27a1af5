"""What the report says of the annotators: their pace, their agreement, and their gaps."""

from entaudit.audit.state import BaseOverview, Overview
from entaudit.report.blocks import Block
from entaudit.sampling.agreement import AnnotatorGap
from entaudit.wording import Cell, Table, decimal, duration, level, plural, signed, signed_range

PAIRS_SHOWN = 10


def paces(state: BaseOverview) -> Block:
    rows = [
        (pace.name, pace.verdicts, duration(pace.minutes), decimal(pace.median_seconds, 1))
        for pace in state.annotators
    ]
    header = ("Annotator", "Verdicts", "Logged time", f"Median seconds a {state.status.noun}")
    return Table(header, rows) if rows else "No verdicts yet."


def annotators(state: Overview) -> list[Block]:
    people = paces(state)
    if (agreement := state.agreement) is None:
        return [people, "Agreement: no shared links."]
    figures: list[Cell] = [agreement.links]
    figures += map(decimal, (agreement.raw, agreement.alpha, agreement.ac1))
    return [
        people,
        Table(("Shared links", "Raw agreement", "Krippendorff's alpha", "Gwet's AC1"), [figures]),
        "Agreement is on whether a link is correct, and leaves out the verdict unsure. When nearly "
        "all links are correct, alpha can be low although annotators agree, so read the three "
        "together.",
    ]


def gap_table(state: Overview) -> Table:
    interval = f"{level(state.status.confidence)} interval"
    rows = [
        (
            *(f"{gap.first} less {gap.second}", gap.links),
            f"{decimal(gap.first_correct / gap.links)}, {decimal(gap.second_correct / gap.links)}",
            *(signed(gap.estimate), signed_range(gap.low, gap.high)),
        )
        for gap in state.gaps[:PAIRS_SHOWN]
    ]
    return Table(("Annotators", "Shared links", "Judged correct", "Difference", interval), rows)


def gaps(state: Overview) -> list[Block]:
    if not state.gaps:
        return []
    note = (
        "The difference is in the share judged correct, on the links to which both gave a verdict "
        "other than unsure. The audit's interval does not allow for it."
    )
    if len(state.gaps) > PAIRS_SHOWN:
        note += (
            f" Of {len(state.gaps):,} pairs, these {PAIRS_SHOWN} share the most links. The JSON "
            "report has all."
        )
    return [gap_table(state), note]


def gap_warning(state: Overview) -> str | None:
    """A comparison's margin is of another quantity, so it is no yardstick."""
    status = state.status
    margin = None if status.versus else status.target or status.margin
    wide = [gap for gap in state.gaps if margin and abs(gap.estimate) > margin + 1e-12]
    if not (margin and wide):
        return None
    gap = max(wide, key=_certain)
    shares = decimal(gap.first_correct / gap.links), decimal(gap.second_correct / gap.links)
    return (
        f"The figure {'depends' if _certain(gap) > 0 else 'may depend'} on who judged: of "
        f"{plural(gap.links, 'shared link')}, {gap.first} found {shares[0]} correct and "
        f"{gap.second} {shares[1]}. The difference, {signed(gap.estimate)} "
        f"({signed_range(gap.low, gap.high)}), exceeds the margin of {margin:.3g}"
        + (", though it could be chance." if _certain(gap) <= 0 else ".")
        + f" It is the clearest of {len(wide):,} such pairs." * (len(wide) > 1)
    )


def _certain(gap: AnnotatorGap) -> float:
    """How far its interval lies from 0."""
    return max(gap.low, -gap.high)
