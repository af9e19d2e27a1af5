"""The commands that move links, verdicts and reports in and out of an audit."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import entaudit
from entaudit.cli.console import ForceFlag, JsonFlag, print_result, progress_bar
from entaudit.cli.corpus_options import EncodingOption, columns_from
from entaudit.cli.status import AuditArgument, opened_audit
from entaudit.errors import UsageError
from entaudit.wording import plural

OutputOption = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="FILE", help="A .json, .jsonl, .csv or .xlsx file."),
]


def next_(
    audit: AuditArgument,
    output: OutputOption,
    batch: Annotated[
        bool,
        typer.Option("--batch", help="Write well beyond the open round, for work offline."),
    ] = False,
    annotator: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Fill in this name, and omit what this person judged."),
    ] = None,
    true_ids: Annotated[
        bool,
        typer.Option("--true-ids", help="In a comparison, show whose each link is. Not to judge."),
    ] = False,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write the links or passages that now await a verdict, with their context."""
    from entaudit.audit.recall.label_studio import configuration_path

    with opened_audit(audit) as opened:
        if not true_ids:
            links = opened.write_next(output, batch=batch, annotator=annotator, force=force)
        elif isinstance(opened, entaudit.Audit) and opened.versus:
            links = opened.write_next(
                output, batch=batch, annotator=annotator, force=force, blind=False
            )
        else:
            raise UsageError("Only a comparison hides the links' ids. Leave out `true_ids`.")
        now = opened.status()
    kind = "to decide" if now.state == "undecided" and not (batch or annotator) else "to judge"
    text = [f"{now.noun.capitalize()}s {kind} written to {output}: {links:,}. {now.headline}"]
    if links and opened.overlap.share and not annotator:
        text += [
            f"Some {now.noun}s need several annotators. --annotator omits those one has judged."
        ]
    if isinstance(opened, entaudit.RecallAudit):
        text += ['Correct the spans of each, and set its "done" to true.'] * bool(links)
        if links and (configuration := configuration_path(output)):
            text.append(f"Or import it into Label Studio, with {configuration} as the interface.")
        if links and batch:
            text.append(
                "That is usually enough, but not always. If the audit is not done after the "
                "import, run next again."
            )
    elif links and true_ids:
        text.append("Its ids tell the sides apart, so do not hand it to annotators.")
    fields = {f"{now.noun}s": links, "done": now.done, "state": now.state, "output": str(output)}
    print_result(as_json, fields, *text)


def import_(
    audit: AuditArgument,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An export or a filled-in sheet.")],
    annotator: Annotated[
        str | None, typer.Option(metavar="NAME", help="The author of the rows that name none.")
    ] = None,
    model: Annotated[
        bool, typer.Option("--model", help="The annotator is a model. Figures will say so.")
    ] = False,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=NAME",
            help="The file's own name for a column, as in verdict=answer. Repeatable.",
        ),
    ] = None,
    done: Annotated[
        bool,
        typer.Option("--done", help="Take every passage as read, even if it is not marked done."),
    ] = False,
    confirm_deletions: Annotated[
        bool,
        typer.Option("--confirm-deletions", help="Take passages whose mentions were all deleted."),
    ] = False,
    encoding: EncodingOption = "utf-8",
    as_json: JsonFlag = False,
) -> None:
    """Read verdicts from a file: all of them or, if anything is amiss, none."""
    columns = columns_from(column)
    options: dict[str, Any] = {"annotator": annotator, "encoding": encoding, "model": model}
    with opened_audit(audit) as opened:
        if isinstance(opened, entaudit.RecallAudit):
            read = opened.import_verdicts(
                file, columns=columns, done=done, confirm_deletions=confirm_deletions, **options
            )
            unread, remark = "Passages not marked done", "edits or a note"
            advice = ' Set "done" to true, or give --done if all were read.'
        elif done or confirm_deletions:
            option = "--done" if done else "--confirm-deletions"
            raise UsageError(f"{option} is for an audit of passages, which --recall creates.")
        else:
            read = opened.import_verdicts(file, columns=columns, **options)
            unread, remark, advice = "Rows without a verdict", "a note or replacement", ""
        now = opened.status()
    blank = f" {unread}: {read.blank:,}." if read.blank else ""
    if read.remarks:
        blank += f" Of those, {read.remarks:,} have {remark}, which was not imported."
    blank += advice * bool(read.blank)
    counts = f"{read.added:,} new, {read.changed:,} changed, {read.unchanged:,} already here"
    if read.superseded:
        counts += f", {read.superseded:,} changed or withdrawn since"
    text = f"Verdicts: {counts}.{blank} {now.headline}"
    print_result(as_json, asdict(read) | {"done": now.done}, text)


def export(
    audit: AuditArgument,
    output: OutputOption,
    annotator: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write only this person's verdicts.")
    ] = None,
    gold: Annotated[
        bool,
        typer.Option("--gold", help="Write judged passages as a gold sample: .jsonl or .conll."),
    ] = False,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write all verdicts, in a form that `import` reads."""
    if gold:
        if annotator:
            raise UsageError("A gold sample is what all annotators came to; omit --annotator.")
        _export_gold(audit, output, force, as_json)
        return
    with entaudit.Audit(audit) as opened:
        verdicts = opened.export_verdicts(output, annotator=annotator, force=force)
    text = f"Verdicts written to {output}: {verdicts:,}."
    print_result(as_json, {"verdicts": verdicts, "output": str(output)}, text)


def _export_gold(audit: Path, output: Path, force: bool, as_json: bool) -> None:
    with opened_audit(audit) as opened:
        if not isinstance(opened, entaudit.RecallAudit):
            raise UsageError("--gold is for an audit of passages, which --recall creates.")
        sample = opened.export_gold(output, force=force)
    notes = {
        "Left out until the lead decides: {}.": (sample.undecided, "passage"),
        "Nobody named the right concept of {}. Those are marked `unnamed`, and no link on them "
        "counts as right.": (sample.unnamed, "mention"),
        "Left out, since tags cannot nest, overlap or have gaps: {}.": (sample.dropped, "mention"),
    }
    print_result(
        as_json,
        asdict(sample),
        f"Wrote {plural(sample.passages, 'passage')} to {sample.gold}, and the corpus's own "
        f"mentions in them to {sample.predicted}.",
        "They are sampled unevenly, so a score on these tags is not the corpus's. For that, export "
        "a .jsonl file."
        if output.suffix.lower() == ".conll"
        else "They are sampled unevenly. `score` weights them, and so estimates the corpus's "
        "figures.",
        *(note.format(plural(*count)) for note, count in notes.items() if count[0]),
    )


def keep(
    audit: AuditArgument,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A .csv, .jsonl, .xlsx or .parquet file."
        ),
    ],
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write the links that a cut-off keeps, as a corpus."""
    with entaudit.Audit(audit) as opened, progress_bar() as progress:
        written = list(map(str, opened.write_kept(output, force=force, progress=progress)))
        now = opened.status()
    fields = {
        "cut_off": now.cut_off,
        "lower_is_better": now.lower_is_better,
        "links": now.kept_links,
        "written": written,
    }
    print_result(as_json, fields, now.finding, now.caveat, f"Wrote {' and '.join(written)}.")


def report(
    audit: AuditArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .html, .md or .json file.")
    ],
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write the report."""
    with entaudit.Audit(audit) as opened:
        entaudit.write_report(opened, output, force=force)
        now = opened.status()
    text = f"Wrote {output}. {now.headline}"
    print_result(as_json, {"done": now.done, "output": str(output)}, text)
