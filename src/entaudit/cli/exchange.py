"""The commands that move links, verdicts and corrections in and out of an audit."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from entaudit.cli.console import JsonFlag, print_json, say
from entaudit.cli.corpus_options import EncodingOption
from entaudit.cli.status import AuditArgument, open_audit

OutputOption = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="FILE", help="A .json, .jsonl, .csv or .xlsx file."),
]


def next_(
    audit: AuditArgument,
    output: OutputOption,
    batch: Annotated[
        bool,
        typer.Option("--batch", help="Write all that the worst case needs, for work offline."),
    ] = False,
    annotator: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Fill in this name, and omit what this person judged."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write the links that now await a verdict, with their context."""
    with open_audit(audit) as opened:
        links, now = opened.write_next(output, batch=batch, annotator=annotator), opened.status()
    if as_json:
        print_json({"links": links, "done": now.done, "state": now.state, "output": str(output)})
    else:
        kind = "to decide" if now.state == "undecided" else "to judge"
        say(f"Links {kind} written to {output}: {links:,}. {now.headline}")
        if links and opened.overlap.share and not annotator:
            say("Some links need several annotators. --annotator omits those a person has judged.")


def import_(
    audit: AuditArgument,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An export or a filled-in sheet.")],
    annotator: Annotated[
        str | None, typer.Option(metavar="NAME", help="The author of the rows that name none.")
    ] = None,
    encoding: EncodingOption = "utf-8",
    as_json: JsonFlag = False,
) -> None:
    """Read verdicts from a file: all of them or, if anything is amiss, none."""
    with open_audit(audit) as opened:
        read = opened.import_verdicts(file, annotator=annotator, encoding=encoding)
        now = opened.status()
    if as_json:
        print_json(asdict(read) | {"done": now.done})
        return
    blank = f" Rows without a verdict: {read.blank:,}." if read.blank else ""
    counts = f"{read.added:,} new, {read.changed:,} changed, {read.unchanged:,} already here"
    say(f"Verdicts: {counts}.{blank} {now.headline}")


def export(
    audit: AuditArgument,
    output: OutputOption,
    annotator: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write only this person's verdicts.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write all verdicts, in a form that `import` reads."""
    with open_audit(audit) as opened:
        verdicts = opened.export_verdicts(output, annotator=annotator)
    if as_json:
        print_json({"verdicts": verdicts, "output": str(output)})
    else:
        say(f"Verdicts written to {output}: {verdicts:,}.")


def fix(audit: AuditArgument, output: OutputOption, as_json: JsonFlag = False) -> None:
    """Write the confirmed corrections as a patch for `apply`."""
    with open_audit(audit) as opened:
        corrections = opened.write_patch(output)
    if as_json:
        print_json({"corrections": corrections, "output": str(output)})
    else:
        say(f"Corrections written to {output}: {corrections:,}.")


def report(
    audit: AuditArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .html, .md or .json file.")
    ],
    as_json: JsonFlag = False,
) -> None:
    """Write the report."""
    from entaudit.report.writing import write_report

    with open_audit(audit) as opened:
        write_report(opened, output)
        now = opened.status()
    if as_json:
        print_json({"done": now.done, "output": str(output)})
    else:
        say(f"Wrote {output}. {now.headline}")
