"""`entaudit concepts`: add to an audit's catalogue, and search it."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import entaudit
from entaudit.cli.console import JsonFlag, print_result, progress_bar
from entaudit.cli.status import AuditArgument
from entaudit.cli.strict import StrictTyper
from entaudit.wording import plural

app = StrictTyper(
    help="Add to an audit's catalogue of concepts, and search it.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def add(
    audit: AuditArgument,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Concept files, or folders of them.")
    ],
    encoding: Annotated[
        str, typer.Option(metavar="NAME", help="The encoding of CSV and TSV files.")
    ] = "utf-8",
    as_json: JsonFlag = False,
) -> None:
    """Add names and definitions. The sample and the figures stay as they are."""
    with entaudit.Audit(audit) as opened, progress_bar() as progress:
        added = entaudit.add_concepts(opened, files, encoding=encoding, progress=progress)
        progress("Counting the links with no name", 0, None)
        (missing, unnamed), size = opened.unnamed, len(opened.catalogue)
    counts = {"missing_concepts": missing, "unnamed_links": unnamed}
    print_result(
        as_json,
        {**added._asdict(), "concepts": size, **counts},
        f"Added {plural(added.added, 'concept')}, and added to {added.changed:,}."
        if any(added)
        else "The catalogue holds all of this already.",
        f"It has {plural(size, 'concept')}. Links with no entry: {unnamed:,} of "
        f"{opened.corpus.held:,}.",
    )


@app.command()
def search(
    audit: AuditArgument,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The start of a name or an id.")],
    limit: Annotated[int, typer.Option(min=1, max=10**6, help="The most concepts to show.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Find concepts by name, synonym or id, best first."""
    with entaudit.Audit(audit) as opened:
        found, size = opened.catalogue.search(text, limit=limit), len(opened.catalogue)
    width = max((len(concept.id) for concept in found), default=0)
    lines = [
        f"{c.id:{width}}  {' '.join(c.name.split())}{' (obsolete)' * c.obsolete}" for c in found
    ]
    empty = f"The catalogue is empty. Fill it: entaudit concepts add {shlex.quote(str(audit))} FILE"
    print_result(
        as_json,
        {"concepts": [{"id": concept.id, "name": concept.name} for concept in found]},
        *(lines or ["No concept matches." if size else empty]),
    )


@app.command()
def lookup(
    audit: AuditArgument,
    again: Annotated[
        bool, typer.Option("--again", help="Also ask for those that were not found before.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Fetch the sampled concepts that lack an entry from public services. Only ids are sent."""
    with entaudit.Audit(audit) as opened, progress_bar() as progress:
        result = entaudit.look_up(opened, progress, again=again)
    totals = {"found": result.found, "not_found": result.not_found, "failed": result.failed}
    retry = "Run this again to retry those that failed." if result.failed else None
    print_result(as_json, totals | asdict(result), *result.lines(), retry)
    if result.failed:
        raise typer.Exit(1)
