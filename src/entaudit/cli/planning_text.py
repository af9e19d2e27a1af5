"""What `simulate` and `plan` print."""

from typing import TYPE_CHECKING

from entaudit.cli.console import Text
from entaudit.cli.status import sides_text
from entaudit.cli.uncompared import uncompared_links, uncompared_mentions
from entaudit.wording import Cell, Table, decimal, level, signed

if TYPE_CHECKING:
    from entaudit.audit.planning import Forecast, Plan
    from entaudit.audit.simulation import Simulation
    from entaudit.sampling.replay import Performance


def simulation_text(result: "Simulation") -> Text:
    truth = signed(result.truth) if result.measure == "difference" else decimal(result.truth)
    items = "mentions" if result.truths else "links"
    yield f"{result.links:,} {items} with a true {result.measure} of {truth}."
    if result.uncompared and result.truths:
        yield uncompared_mentions(result.uncompared, "the corpus")
    elif result.uncompared:
        yield uncompared_links(result.uncompared)
    yield (
        f"Replays per design: {result.designs[0].replays:,}, stopping at {result.stop} with "
        f"{level(result.confidence)} confidence."
    )
    rows: list[tuple[Cell, ...]] = [
        (
            *(d.design, d.interval, f"{decimal(d.coverage)} ± {decimal(d.coverage_error)}"),
            *(signed(d.bias), decimal(d.margin), round(d.links), round(d.minutes)),
            *_endings(d).values(),
        )
        for d in result.designs
    ]
    header = (
        "Design",
        "Interval",
        "Coverage",
        "Bias",
        "Margin",
        "Passages" if result.truths else "Links",
        "Minutes",
    )
    yield Table((*header, *_endings(result.designs[0])), rows)
    held = "intervals that held the truth" if result.best_kept is None else "promises that held"
    yield f"Coverage is the share of {held}, ± its Monte Carlo error."
    if result.best_kept is not None:
        yield f"The best cut-off keeps {decimal(result.best_kept)} of the links."
    if result.truths and (held_each := result.designs[0].coverages):
        each = [
            (n.capitalize(), decimal(result.truths[n]), decimal(held_each[n])) for n in held_each
        ]
        yield Table(("", "Truth", "Coverage"), each)
    yield _times(result)
    yield from dict.fromkeys(found.caveat for found in result.designs)


def plan_text(result: "Plan") -> Text:
    what = f"{result.links:,} links, at a guessed accuracy"
    if result.passages:
        what = f"{result.passages:,} passages, at a guessed precision and recall"
    yield (f"{what} of {result.accuracy:g} and {level(result.confidence)} confidence.")
    if result.known:
        yield f"Verdicts are known on {result.known:,} of them. The guess is for the others."
    if result.uncompared:
        yield uncompared_links(result.uncompared)
    if result.versus:
        yield from sides_text(result.versus)
        yield f"The difference is guessed to be {signed(result.difference)}."
    if result.margins:
        yield "\nWhat a margin takes:" if result.margins[0].kept is None else "\nThe search:"
        columns = "Margin", "Design", "Links", "9 in 10 take", "Hours", "9 in 10 within"
        yield _forecasts(result.margins, *columns)
    if result.budgets:
        yield "What hours buy:"
        yield _forecasts(result.budgets, "Hours", "Design", "Links", "Margin")
    if result.hint_quality:
        yield f"Hints and scores are taken to have an AUC of about {result.hint_quality:g}."
    yield "These are means over audits replayed on simulated verdicts."
    yield _times(result)
    yield from dict.fromkeys(forecast.caveat for forecast in result.margins)


def _forecasts(forecasts: "list[Forecast]", *columns: str) -> Table:
    rows = [
        {
            "Margin": f"±{f.margin:g}" if columns[0] == "Margin" else f"±{decimal(f.margin)}",
            "Design": f.design,
            "Links": f"{round(f.links):,}",
            "9 in 10 take": " to ".join(f"{round(links):,}" for links in f.links_range),
            "Hours": decimal(f.hours, 1),
            "9 in 10 within": decimal(f.long_hours, 1),
            **_endings(f),
        }
        for f in forecasts
    ]
    # A cut-off has no margin.
    shown = [name for name in columns if name != "Margin" or forecasts[0].kept is None]
    shown += _endings(forecasts[0])
    header = ["Passages" if name == "Links" and forecasts[0].words else name for name in shown]
    return Table(header, ([row[name] for name in shown] for row in rows))


def _endings(found: "Performance | Forecast") -> dict[str, str]:
    if found.words is not None:
        return {"Words": f"{round(found.words):,}"}
    shares = {"Passed": found.passed, "Failed": found.failed}
    if found.kept is not None:
        shares = {"Kept": found.kept}
    return {name: decimal(share) for name, share in shares.items() if share is not None}


def _times(result: "Plan | Simulation") -> str:
    if result.words_per_minute:
        return f"Times allow {result.words_per_minute:g} words a minute, with their links judged."
    cost = result.cost
    return f"Times allow {cost.base:g} s per link and {cost.switch:g} s per switch of cluster."
