"""The `entaudit` command: its subcommands, and how errors become exit statuses."""

import sys

import typer

from entaudit.cli.console import note
from entaudit.errors import EntauditError, UsageError

app = typer.Typer(
    name="entaudit",
    help="Measure how accurate entity links are, for the least expert time.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def root() -> None:
    pass


def main() -> None:
    try:
        app()
    except EntauditError as error:
        note(f"error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        note(f"error: {place}{error.strerror or error}")
        sys.exit(1)
