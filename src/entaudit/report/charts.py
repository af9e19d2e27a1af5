"""The report's charts, as SVG."""

import textwrap
from collections.abc import Callable

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from entaudit.audit.state import AuditState, BaseOverview
from entaudit.files.charts import ACCENT, INK, style, svg
from entaudit.wording import level

MOST_STRATA = 30
_WIDTH = 7.4


def forest(state: AuditState) -> str:
    """Each stratum's interval against the overall one."""
    status = state.status
    largest = set(sorted(status.strata, key=lambda stratum: -stratum.links)[:MOST_STRATA])
    several = status.strata if len(status.strata) > 1 else ()
    rows = [*((s.name, s) for s in several if s in largest), ("All links", status)]
    figure = Figure(figsize=(_WIDTH, 0.7 + 0.36 * len(rows)), layout="constrained")
    axes = figure.add_subplot()
    if status.low is not None and status.high is not None:
        axes.axvspan(status.low, status.high, color=ACCENT, alpha=0.1, linewidth=0)
    for y, (_, row) in enumerate(rows):
        colour, marker = (INK, "D") if row is status else (ACCENT, "o")
        if row.low is not None and row.high is not None:
            axes.hlines(y, row.low, row.high, color=colour, linewidth=2)
        if row.estimate is not None:
            axes.plot(row.estimate, y, marker, color=colour, clip_on=False)
    names = [textwrap.fill(name, 44, max_lines=2, placeholder=" …") for name, _ in rows]
    axes.set_yticks(range(len(rows)), names, parse_math=False)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlim=(axes.get_xlim()[0], min(axes.get_xlim()[1], 1)))
    cut = f" (the {MOST_STRATA} largest strata)" if len(status.strata) > MOST_STRATA else ""
    if not status.budget:
        _mark_threshold(state, axes.axvline)
    axes.set_xlabel(f"{status.measure.capitalize()} and {level(status.confidence)} interval{cut}")
    style(axes, grid="x")
    return svg(figure, "forest")


def convergence(state: BaseOverview) -> str:
    """The interval after each round."""
    rows = [(p.judged, p.estimate, p.low, p.high) for p in state.history if p.margin is not None]
    judged, estimate, low, high = zip(*rows, strict=True)
    figure = Figure(figsize=(_WIDTH, 2.8), layout="constrained")
    axes = figure.add_subplot()
    few = len(rows) <= 40
    interval = f"{level(state.status.confidence)} interval"
    axes.fill_between(judged, low, high, color=ACCENT, alpha=0.16, linewidth=0, label=interval)
    if few:
        axes.vlines(judged, low, high, color=ACCENT, alpha=0.5, linewidth=1)
    axes.plot(judged, estimate, "o-" if few else "-", color=ACCENT, markersize=4, label="Estimate")
    counted = f"{state.status.noun.capitalize()}s counted"
    axes.set(xlabel=counted, ylabel=state.status.title, xlim=(0, 1.03 * max(judged) + 1))
    if isinstance(state, AuditState):
        _mark_threshold(state, axes.axhline)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    style(axes, grid="y")
    axes.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0)
    return svg(figure, "convergence")


def curve(state: AuditState) -> str:
    """The accuracy of the links that each cut-off keeps."""
    status = state.status
    kept, estimate, low, high = zip(
        *((p.kept, p.estimate, p.low, p.high) for p in state.curve), strict=True
    )
    figure = Figure(figsize=(_WIDTH, 3.2), layout="constrained")
    axes = figure.add_subplot()
    axes.fill_between(kept, low, high, color=ACCENT, alpha=0.16, linewidth=0, label="Band")
    axes.plot(kept, estimate, "o-" if len(kept) < 15 else "-", color=ACCENT, label="Estimate")
    _mark_threshold(state, axes.axhline)
    if status.kept and status.kept_accuracy is not None:
        axes.plot(status.kept, status.kept_accuracy, "D", color=INK, clip_on=False, label="Cut-off")
    # The strictest cut-offs have so few verdicts that their band would flatten the rest.
    least = min(*estimate[len(kept) // 10 :], low[-1], status.at_least or 1)
    axes.set(xlim=(0, 1), ylim=(max(least - 0.05, 0), 1.005), ylabel="Accuracy of the kept links")
    lower = state.cut_off_tests and state.cut_off_tests.lower_is_better
    best = f"{'lowest' if lower else 'highest'} {state.settings.cut_off}"
    axes.set_xlabel(f"Share of the links kept, from the {best}", parse_math=False)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    style(axes, grid="y")
    axes.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0)
    return svg(figure, "curve")


def _mark_threshold(state: AuditState, line: Callable[..., object]) -> None:
    at_least = state.settings.at_least
    if at_least is not None or state.status.versus:
        label = "No difference" if at_least is None else "Threshold"
        line(at_least or 0, color=INK, linewidth=1, linestyle="--", label=label)
