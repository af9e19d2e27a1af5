"""The report as sections of text, tables and charts, the same for HTML and Markdown."""

from collections.abc import Callable

from entaudit.annotation.verdicts import Verdict
from entaudit.audit.state import AuditState, BaseOverview
from entaudit.audit.status import Figure, Status, StratumStatus
from entaudit.report import annotators, effort, questions, rules
from entaudit.report.blocks import PRINTED_ROWS, Block, Chart
from entaudit.report.errors import errors
from entaudit.report.methods import methods
from entaudit.wording import (
    Cell,
    Table,
    decimal,
    level,
    signed,
    signed_range,
    whole,
)


def sections(state: AuditState) -> dict[str, list[Block]]:
    """The findings and the methods, then how the audit went, and last what can be long."""
    sides = state.status.versus
    by_stratum = {f"{state.status.measure.capitalize()} by stratum": _strata(state)}
    findings: dict[str, list[Block]] = {
        "Since the last release": _release(state),
        "The two outputs": questions.comparison(state),
        "Accuracy against the share kept": questions.curve(state),
        "Methods": [methods(state)],
    }
    details: dict[str, list[Block]] = {
        "Wrong and too general": _kinds(state),
        "Why links were wrong": rules.reasons(state),
        "Convergence": _convergence(state),
        "Annotators and agreement": annotators.annotators(state),
        "Differences between annotators": annotators.gaps(state),
        "Cost": effort.cost(state),
        "Hints": effort.hints(state),
    }
    listings: dict[str, list[Block]] = {
        "Who was right": questions.wins(state),
        f"Errors found{f' in {sides.ours}' if sides else ''}": errors(state),
        "The sample": _sample(state),
        "Guidelines": rules.guidelines(state),
    }
    if len(state.status.strata) <= PRINTED_ROWS:
        found = findings | by_stratum | details | listings
    else:
        found = findings | details | by_stratum | listings
    return {title: blocks for title, blocks in found.items() if blocks}


def _figure_cells(
    value: Figure | None, write: Callable[[float | None], str] = decimal
) -> tuple[str, str, str]:
    value = value or Figure(*Figure.fields(None))
    return write(value.estimate), write(value.margin).lstrip("+"), value.bounds(write)


def _figure_header(state: BaseOverview, name: str) -> tuple[str, str, str]:
    return name, "Margin", f"{level(state.status.confidence)} interval"


def _release(state: AuditState) -> list[Block]:
    release, change = state.release, state.status.change
    if release is None or change is None or state.status.versus:
        return []
    before, now = Figure(*Figure.fields(release.earlier)), state.status.estimate
    bounds = signed_range(change.low, change.high)
    rows = [
        (f"Before ({release.after})", *_figure_cells(before)),
        ("Now", *_figure_cells(state.status)),
        ("Change", signed(change.estimate), decimal(change.margin), bounds),
    ]
    blocks: list[Block] = [
        f"Links unchanged: {release.unchanged:,}; relinked: {release.relinked:,}; "
        f"added: {release.added:,}; removed: {release.removed:,}.",
        Table(("", *_figure_header(state, "Accuracy")), rows),
    ]
    if release.finished is False:
        blocks.append("The earlier audit was unfinished, so its figure is provisional.")
    if before.estimate is None:
        blocks.append("The earlier audit has no interval that holds, so nothing builds on it.")
    elif now is not None and signed(now - before.estimate) != signed(change.estimate):
        blocks.append(
            f"Now less Before is {signed(now - before.estimate)}, which is not the change. The "
            "change is estimated from the changed links alone, and is the better figure for it. "
            "Now also draws on new verdicts on the whole release, which correct the luck of the "
            "earlier sample."
        )
    return blocks


def _strata(state: AuditState) -> list[Block]:
    status = state.status
    strata: list[tuple[str, StratumStatus | Status]]
    strata = [(s.name, s) for s in status.strata] if len(status.strata) > 1 else []
    targeted = any(stratum.target for _, stratum in strata)
    header = ["Stratum", *_figure_header(state, status.measure.capitalize())]
    header += ["Target"] * targeted + ["Correct links", "Their interval"] * bool(status.versus)
    rows = []
    for name, s in (*strata, ("All links", status)):
        rows.append([name, *_figure_cells(s, status.write)])
        rows[-1] += [f"±{s.target:g}" if s.target else ""] * targeted
        rows[-1] += _figure_cells(s.correct_links, whole)[::2] if status.versus else ()
    table = Table(header, rows)
    if status.estimate is None or not strata:
        return [table]
    note = (
        "Each interval holds by itself. A stratum with few verdicts has a wide one. The overall "
        "figure is estimated apart, so the strata's weighted mean can differ from it a little."
    )
    if status.versus and status.versus.unplaced:
        note += (
            f" Of the spans that only {status.versus.theirs} links, {status.versus.unplaced:,} fit "
            "no stratum and count only overall."
        )
    return [Chart("forest"), table, note]


def _sample(state: AuditState) -> list[Block]:
    status = state.status
    rows: list[tuple[Cell, ...]] = [
        (
            s.name,
            decimal(s.weight, 4),
            f"{s.judged_clusters:,} / {s.clusters:,}",
            f"{s.judged_links:,} / {s.links:,}",
            stratum.counted,
        )
        for s, stratum in zip(state.sample, status.strata, strict=True)
    ]
    judged = status.judged - sum(stratum.judged for stratum in status.strata)
    counted = status.counted - sum(stratum.counted for stratum in status.strata)
    if judged or counted:
        rows.append(
            ("In no stratum" if status.versus else "The earlier release", "", "", judged, counted)
        )
    if len(rows) > 1:
        rows.append(("Total", "", "", f"{status.judged:,} / {status.links:,}", status.counted))
    header = ("Stratum", "Weight", "Clusters (judged / all)", "Links (judged / all)", "Counted")
    table = Table(header, rows)
    if status.versus:  # The links judged are of both outputs, and the totals of one.
        table = Table(
            ("Stratum", "Judged", "Counted"),
            ((r[0], r[3].partition(" /")[0], r[4]) for r in table.rows),
        )
    blocks: list[Block] = [
        table,
        "Judged links have a verdict given for this audit. Counted links are those of the "
        "completed rounds, on which the estimate rests.",
    ]
    if state.corpus.pool:
        blocks.append(f"The clusters are those of a random pool of {state.corpus.pool:,} links.")
    if state.corpus.unlinked:
        blocks.append(f"Mentions with no concept, and so left out: {state.corpus.unlinked:,}.")
    return blocks


def _convergence(state: AuditState) -> list[Block]:
    if state.status.budget or (
        state.status.done and not state.status.counted and state.status.versus
    ):
        return []
    return convergence(state)


def convergence(state: BaseOverview) -> list[Block]:
    if not (points := state.thinned(20)):
        return ["No round with an interval is complete yet."]
    rows = [(point.judged, *_figure_cells(point, state.status.write)) for point in points]
    header = (
        f"{state.status.noun.capitalize()}s counted",
        *_figure_header(state, state.status.title),
    )
    return [Chart("convergence", Table(header, rows))]


def _kinds(state: AuditState) -> list[Block]:
    if state.status.estimate is None or not (state.status.carried or all(state.kinds.values())):
        return []
    if not all(state.kinds.values()):
        return ["The earlier audit's errors were not kept by kind, so these cannot be split."]
    names = {
        Verdict.CORRECT: "Correct",
        Verdict.WRONG: "Wrong",
        Verdict.TOO_GENERAL: "Too general",
        Verdict.UNSURE: "Undecided",
    }
    shares = {verdict: (kind and kind.estimate) or 0 for verdict, kind in state.kinds.items()}
    if not (state.found[Verdict.UNSURE] or shares[Verdict.UNSURE] > 1e-9):
        del names[Verdict.UNSURE]
    counts = not state.status.carried
    rows: list[tuple[Cell, ...]] = [
        (name, *[state.found[verdict]] * counts, *_figure_cells(state.kinds[verdict]))
        for verdict, name in names.items()
    ]
    rows[0] = (*rows[0][:-2], "", "")  # The headline has the interval of the accuracy.
    share = "Share of the weight" if state.settings.weight else "Share of links"
    header = ("", *["Counted"] * counts, *_figure_header(state, share))
    notes = ["The shares are estimates for the whole corpus, weighted as the accuracy is."]
    if Verdict.UNSURE in names:
        notes.append("The accuracy is the correct share and half of the undecided one.")
    if abs(sum(shares.values()) - 1) > 5e-4:
        notes.append(
            "They do not add up to 1, since an estimate outside 0 to 1 is moved to the edge."
        )
    return [Table(header, rows), " ".join(notes)]
