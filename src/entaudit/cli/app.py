"""The `entaudit` command: its subcommands, and how errors become exit statuses."""

import io
import re
import signal
import sys
from typing import Annotated

import typer
from typer.core import TyperGroup

from entaudit.cli import (
    concepts,
    corpus,
    exchange,
    fixing,
    ner,
    new,
    patch,
    planning,
    rulings,
    score,
    serving,
    status,
)
from entaudit.cli.console import note, say
from entaudit.cli.strict import StrictTyper
from entaudit.errors import EntauditError, UsageError

app = StrictTyper(
    name="entaudit",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


for command in (
    *(serving.demo, corpus.inspect, planning.plan, new.new, serving.serve, serving.invite),
    *(status.status, exchange.next_, exchange.import_, exchange.export, status.extend),
    *(rulings.ruling, exchange.report, fixing.worklist, fixing.confirm, fixing.fix, patch.apply),
    *(exchange.keep, corpus.convert, planning.simulate, score.score),
):
    app.command(command.__name__.rstrip("_"))(command)
app.add_typer(concepts.app, name="concepts")
app.add_typer(ner.app, name="ner")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"entaudit {version('entaudit')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Measure how accurate entity links are, for the least expert time."""


def in_options(message: str) -> str:
    """Turn the settings that a library error names, as in `per_cluster`, into options."""
    commands = [typer.main.get_command(app)]
    for command in commands:  # which grows as each group is met
        if isinstance(command, TyperGroup):
            commands += command.commands.values()
    flags = {option for command in commands for given in command.params for option in given.opts}

    def option(match: re.Match[str]) -> str:
        flag = "--" + match[1].replace("_", "-").replace("columns", "column")
        return flag if flag in flags else match[0]

    return re.sub(r"`(\w+)`", option, message)


def main() -> None:
    # Being terminated is like Ctrl-C: half-written files are cleared away.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except EntauditError as error:
        note(f"error: {in_options(str(error))}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        note(f"error: {place}{error.strerror or error}")
        sys.exit(1)
