"""The report as sections of text, tables and charts, the same for HTML and Markdown."""

from dataclasses import dataclass
from typing import Literal

from entaudit.audit.status import Figure, figure, thinned
from entaudit.audit.verdicts import Verdict
from entaudit.report.content import Content
from entaudit.report.methods import methods
from entaudit.report.wording import decimal, duration, level, plural


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    text_columns: int = 1


@dataclass(frozen=True)
class Chart:
    name: Literal["forest", "convergence"]
    fallback: Table | None = None
    """The same figures, where a chart cannot be shown and no table has them."""


Block = str | Table | Chart


def headline(content: Content) -> tuple[str, str]:
    """The figure, and the line under it."""
    status = content.status
    judged = f"{status.judged:,} of {status.links:,} links judged"
    if status.estimate is None:
        return "No estimate yet", f"{judged}."
    title = f"{'Accuracy' if status.done else 'Provisional accuracy'} {status.estimate:.3f}"
    if status.margin is None:
        return title, f"No interval yet; {judged}."
    interval = f"{level(status.confidence)} interval {status.interval}"
    return title, f"{interval} (margin {status.margin:.3f}); {judged}."


def warnings(content: Content) -> list[str]:
    status = content.status
    unfinished = f"UNFINISHED AUDIT, not for publication. {status.headline}"
    lines = [
        None if status.done else unfinished,
        status.caveat,
        "The demo's corpus is synthetic." if content.synthetic else None,
    ]
    return [line for line in lines if line]


def sections(content: Content) -> dict[str, list[Block]]:
    found: dict[str, list[Block]] = {
        "Since the last release": _release(content),
        "Accuracy by stratum": _strata(content),
        "The sample": _sample(content),
        "Convergence": _convergence(content),
        "Wrong and too general": _kinds(content),
        "Errors found, by cluster": _errors(content),
        "Annotators and agreement": _agreement(content),
        "Cost": _cost(content),
        "Methods": [methods(content)],
    }
    return {title: blocks for title, blocks in found.items() if blocks}


def _figure_cells(value: Figure) -> tuple[str, str, str]:
    return decimal(value.estimate), decimal(value.margin), value.interval


def _figure_header(content: Content, name: str) -> tuple[str, str, str]:
    return name, "Margin", f"{level(content.status.confidence)} interval"


def _release(content: Content) -> list[Block]:
    release, change = content.release, content.status.change
    if release is None or change is None:
        return []
    rows = [
        (f"Before ({release.after})", *_figure_cells(Figure(*figure(release.before)))),
        ("Now", *_figure_cells(content.status)),
        ("Change", *_figure_cells(change)),
    ]
    return [
        f"Links unchanged: {release.unchanged:,}; relinked: {release.relinked:,}; "
        f"added: {release.added:,}; removed: {release.removed:,}.",
        Table(("", *_figure_header(content, "Accuracy")), list(rows)),
    ]


def _strata(content: Content) -> list[Block]:
    status = content.status
    rows: list[tuple[str, ...]] = [(s.name, *_figure_cells(s)) for s in status.strata]
    rows.append(("All links", *_figure_cells(status)))
    table = Table(("Stratum", *_figure_header(content, "Accuracy")), rows)
    if status.estimate is None:
        return [table]
    note = "Each interval holds by itself. A stratum with few verdicts has a wide one."
    return [Chart("forest"), table, note]


def _sample(content: Content) -> list[Block]:
    corpus = content.corpus
    rows: list[tuple[str, ...]] = [
        (
            s.name,
            f"{s.weight:.4f}",
            f"{s.judged_clusters:,} / {s.clusters:,}",
            f"{s.judged_links:,} / {s.links:,}",
        )
        for s in content.sample
    ]
    header = ("Stratum", "Weight", "Clusters (judged / all)", "Links (judged / all)")
    blocks: list[Block] = [Table(header, rows)]
    if corpus.unlinked:
        blocks.append(f"Mentions with no concept, and so left out: {corpus.unlinked:,}.")
    return blocks


def _convergence(content: Content) -> list[Block]:
    points = thinned(content.history, 20)
    if not points:
        return ["No round with an interval is complete yet."]
    rows = [(f"{p.judged:,}", *_figure_cells(Figure(*figure(p)))) for p in points]
    header = ("Links judged", *_figure_header(content, "Accuracy"))
    return [Chart("convergence", Table(header, list(rows)))]


def _kinds(content: Content) -> list[Block]:
    found = {
        Verdict.WRONG: ("Wrong", sum(error.wrong for error in content.errors)),
        Verdict.TOO_GENERAL: ("Too general", sum(error.too_general for error in content.errors)),
    }
    rows: list[tuple[str, ...]] = [
        (name, f"{count:,}", *_figure_cells(Figure(*figure(content.kinds[verdict]))))
        for verdict, (name, count) in found.items()
    ]
    blocks: list[Block] = [Table(("", "Found", *_figure_header(content, "Share of links")), rows)]
    if content.release and content.release.balance:
        blocks.append("An estimate that is carried over does not split into kinds of error.")
    return blocks


def _errors(content: Content) -> list[Block]:
    if not content.errors:
        return ["None."]
    header = ("Form", "Label", "Concept", "Replacement", "Wrong", "Too general", "Correct")
    rows = [
        (
            *(e.form, e.label, f"{e.concept_name} ({e.concept})" if e.concept_name else e.concept),
            e.replacement or "",
            *(str(count or "") for count in (e.wrong, e.too_general, e.correct)),
        )
        for e in content.errors
    ]
    kept = [i for i in range(len(header)) if i >= 4 or any(row[i] for row in rows)]
    shown = [tuple(row[i] for i in kept) for row in (header, *rows)]
    return [
        Table(shown[0], shown[1:], text_columns=len(kept) - 3),
        "The counts are of judged links with that form and concept. Correcting them does not "
        "change this audit's figure.",
    ]


def _agreement(content: Content) -> list[Block]:
    rows: list[tuple[str, ...]] = [
        (
            pace.name,
            f"{pace.verdicts:,}",
            "–" if pace.minutes is None else duration(pace.minutes),
            "–" if pace.median_seconds is None else f"{pace.median_seconds:.1f}",
        )
        for pace in content.annotators
    ]
    header = ("Annotator", "Verdicts", "Logged time", "Median seconds a link")
    people: Block = Table(header, rows) if rows else "No verdicts yet."
    if (agreement := content.agreement) is None:
        return [people, "Agreement: no shared links."]
    figures = (
        f"{agreement.links:,}",
        *map(decimal, (agreement.raw, agreement.alpha, agreement.ac1)),
    )
    return [
        people,
        Table(("Shared links", "Raw agreement", "Krippendorff's alpha", "Gwet's AC1"), [figures]),
        "Agreement is on whether a link is correct. When nearly all links are, alpha can be low "
        "although annotators agree, so read the three together.",
    ]


def _cost(content: Content) -> list[Block]:
    costs = content.costs
    timing, cost = costs.timing, costs.timing.cost
    if not timing.links:
        return []
    origin = "These times are fitted to the annotators' logs."
    if not timing.fitted:
        origin = "Too few times were logged to fit these, so they are the GutBrainIE campaign's."
    modelled = timing.links - timing.timed
    total = f"{plural(timing.links, 'verdict')} took {duration(timing.minutes)}"
    total += f", with the time of {modelled:,} modelled, not logged" if modelled else ""
    blocks: list[Block] = [
        f"{total}. Switches of cluster: {timing.switches:,}. A link takes {cost.base:.2f} s, and "
        f"a switch {cost.switch:.2f} s more: a slowdown factor of {cost.slowdown:.2f}. {origin}"
    ]
    compared = {"Equal precision": costs.at_equal_precision, "Equal size": costs.at_equal_size}
    rows: list[tuple[str, ...]] = [
        (name, f"{c.minutes:,.1f}", f"{c.srs_links:,}", f"{c.srs_minutes:,.1f}", f"{c.ratio:.2f}")
        for name, c in compared.items()
        if c
    ]
    if same := costs.at_equal_size:
        header = ("Compared at", "This audit, minutes", "SRS links", "SRS minutes", "Ratio")
        blocks += [
            Table(header, rows),
            "SRS is simple random sampling, and minutes follow the cost model with each link "
            "counted once. Equal precision is the comparison that matters: it takes the SRS whose "
            "exact interval has this margin. Equal size only reorders the judged links, 1,000 "
            f"times (bootstrap 95% interval {same.low:,.1f} to {same.high:,.1f} minutes).",
        ]
    return blocks
