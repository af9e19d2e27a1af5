"""The options of an audit of passages, in `new`, `plan` and `simulate`."""

from typing import Annotated

import typer

import entaudit

RecallFlag = Annotated[
    bool,
    typer.Option(
        "--recall", help="Sample passages, for precision, recall and F1. The margin is recall's."
    ),
]
UnitOption = Annotated[
    str | None,
    typer.Option(metavar="[sentence|paragraph|document]", help="The passages. Default: sentence."),
]
LabelsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--labels",
        "--label",
        metavar="NAME",
        help="A label in scope for --recall. Repeatable. Default: all that the corpus uses.",
    ),
]
SpeedOption = Annotated[
    float | None,
    typer.Option(help="How fast passages are read and their links judged. Default: 60."),
]


def reading_from(
    recall: bool, unit: str | None, labels: list[str] | None, words_per_minute: float | None
) -> "entaudit.Reading | bool":
    if not recall:
        return False
    speed = entaudit.Reading.words_per_minute if words_per_minute is None else words_per_minute
    return entaudit.Reading((unit or "sentence").lower(), labels or (), speed)
