"""What the report says of the time spent, and of how good the hints were."""

from entaudit.audit.state import AuditState
from entaudit.report.blocks import Block
from entaudit.wording import Table, decimal, percent, plural


def hints(state: AuditState) -> list[Block]:
    if (hinting := state.hinting) is None:
        return []
    blocks: list[Block] = []
    if hinting.hints:
        rows = [
            (h.name, percent(h.blank) if h.blank else "", decimal(h.auc, 2)) for h in hinting.hints
        ]
        blocks += [
            Table(("Hint", "Blank", "AUC"), rows),
            "The AUC is the chance that the hint ranks a correct link above an incorrect one, "
            "estimated from the counted links. 0.5 is no use, and 0 is as good as 1.",
        ]
    return blocks


def cost(state: AuditState) -> list[Block]:
    costs = state.costs
    timing, cost = costs.timing, costs.timing.cost
    if not timing.links:
        return []
    origin = "These times are fitted to the annotators' logs."
    if not timing.fitted:
        origin = "These times are those of the GutBrainIE campaign."
    if not timing.fitted and timing.logged_minutes:
        origin = (
            "The logs have too few links of one cluster in a row to tell the two apart, so the "
            "factor is that of the GutBrainIE campaign, at the pace that was logged."
        )
    blocks: list[Block] = [
        f"Time for {plural(timing.links, 'verdict')}: {state.status.time}. Switches of cluster: "
        f"{timing.switches:,}. A link takes {decimal(cost.base, 2)} s, and a switch "
        f"{decimal(cost.switch, 2)} s more: a slowdown factor of {decimal(cost.slowdown, 2)}. "
        + origin
    ]
    compared = {"Equal precision": costs.at_equal_precision, "Equal size": costs.at_equal_size}
    rows = [
        (name, costs.links, c.srs_links, decimal(c.ratio, 2)) for name, c in compared.items() if c
    ]
    if (same := costs.at_equal_size) and same.low and same.high:
        blocks += [
            Table(("Compared at", "This audit's links", "SRS links", "Time against SRS"), rows),
            f"SRS is simple random sampling. Of the {state.status.judged:,} links judged, the "
            f"{costs.links:,} that annotators judged and that count are compared, each once, at "
            "the times above. Equal precision is the comparison that matters: it takes the SRS "
            "whose exact interval has this margin. Equal size only reorders the links, 1,000 "
            f"times (bootstrap 95% interval {decimal(same.minutes / same.high, 2)} to "
            f"{decimal(same.minutes / same.low, 2)}).",
        ]
    return blocks
