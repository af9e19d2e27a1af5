"""The options and the wording that `score` and `ner score` share."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from entaudit.wording import Table, decimal, level, signed, signed_range

if TYPE_CHECKING:
    from entaudit.scoring.counts import Counts
    from entaudit.scoring.resampling import PairedTest

ConfidenceOption = Annotated[float, typer.Option(help="The confidence of the intervals.")]
ResamplesOption = Annotated[int, typer.Option(help="Resamples for the intervals and the test.")]
SeedOption = Annotated[int, typer.Option(help="The seed of the resampling.")]

_WHY_UNDEFINED = {
    "Precision": "no predicted mention counts",
    "Recall": "no gold mention counts",
    "F1": "no mention of either side counts",
}


def counts_table(heading: str, named: Iterable[tuple[str, Counts]]) -> Table:
    rows = [
        (
            name,
            decimal(counts.precision, 4),
            decimal(counts.recall, 4),
            decimal(counts.f1, 4),
            round(counts.gold),
            round(counts.predicted),
        )
        for name, counts in named
    ]
    return Table([heading, "Precision", "Recall", "F1", "Gold", "Predicted"], rows)


def interval_line(
    name: str, value: float | None, ends: tuple[float, float], confidence: float
) -> str:
    if value is None:
        return f"{name} is undefined, since {_WHY_UNDEFINED[name]}."
    low, high = (decimal(end, 4) for end in ends)
    return f"{name} {decimal(value, 4)} ({level(confidence)} interval {low} to {high})"


def paired_line(against: Path, f1: float | None, paired: PairedTest, confidence: float) -> str:
    return (
        f"Against {against} (F1 {decimal(f1, 4)}): {signed(paired.difference, 4)} "
        f"({level(confidence)} interval {signed_range(paired.low, paired.high, 4)}), "
        f"p = {paired.p_value:.2g}"
    )
