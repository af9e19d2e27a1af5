"""The options that say what is already known, shared by `new`, `plan` and `simulate`."""

from pathlib import Path
from typing import Annotated

import typer

import entaudit
from entaudit.cli.console import note
from entaudit.cli.corpus_options import source_from
from entaudit.files.streams import open_text

HintOption = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="A column that may predict verdicts. Repeatable."),
]
SecondOption = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="CORPUS", help="Another linker's output, whose agreement is a hint. Repeatable."
    ),
]
JudgeOption = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL", help="A language model, whose verdicts are a hint. It is sent the texts."
    ),
]
EndpointOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="The model's OpenAI-compatible server. A key comes from ENTAUDIT_API_KEY.",
    ),
]
NoHintsFlag = Annotated[
    bool, typer.Option("--no-hints", help="Do not use the concepts' names as a hint.")
]
KnownOption = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE", help="Verdicts or gold links that you have, however chosen. Repeatable."
    ),
]
GuidelinesOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A text file of the rules that verdicts follow.")
]


def hints_from(
    hint: list[str] | None,
    second: list[Path] | None,
    judge: str | None,
    endpoint: str | None,
    no_hints: bool,
    known: list[Path] | None,
    encoding: str,
) -> "entaudit.Hints":
    model = None if judge is None or endpoint is None else entaudit.Judge(judge, endpoint)
    others = [source_from([path], encoding=encoding) for path in second or ()]
    return entaudit.Hints(hint or (), others, model, not no_hints, known or (), note)


def guidelines_in(path: Path | None, encoding: str) -> str:
    if path is None:
        return ""
    with open_text(path, encoding) as file:
        return file.read().strip()
