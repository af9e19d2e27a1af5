"""The command that writes a corrected copy of a corpus."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from entaudit.cli.console import ForceFlag, JsonFlag, print_json, progress_bar, say
from entaudit.cli.corpus_options import (
    ColumnOption,
    EncodingOption,
    FormatOption,
    NilOption,
    source_from,
)
from entaudit.errors import UsageError
from entaudit.spark.sources import apply_by_name, is_on_spark
from entaudit.wording import plural

if TYPE_CHECKING:
    from entaudit.corpus.patch.rule_matching import RuleUse


def apply(
    patch: Annotated[
        Path, typer.Argument(metavar="PATCH", help="A patch or rules, as `entaudit fix` writes.")
    ],
    corpus: Annotated[
        list[str],
        typer.Argument(
            metavar="CORPUS...",
            help="Link tables, GutBrainIE or PubTator files, or folders; or spark:TABLE, or "
            "spark:PATH. They are never changed.",
        ),
    ],
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="The copy, in the corpus's own format: a file for one file, or else a folder. "
            "On Spark, a new spark:TABLE or spark:PATH.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and write nothing.")
    ] = False,
    format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
    nil: NilOption = None,
    concepts: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="A vocabulary, whose alternative ids then count as their concept. Repeatable.",
        ),
    ] = None,
    partial: Annotated[
        bool,
        typer.Option(
            "--partial", help="Leave out any row whose link is absent, as being for another file."
        ),
    ] = False,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a corrected copy of a corpus, with everything else unchanged."""
    from entaudit.corpus.patch.apply import apply_patch

    if output is None and not dry_run:
        raise UsageError("Name the copy with `output`, or give `dry_run` to write nothing.")
    options = source_from((), None, format, column, encoding, None, nil, concepts)
    with progress_bar() as progress:
        if any(map(is_on_spark, (*corpus, output))):
            if force:
                raise UsageError("nothing on Spark is ever replaced. Leave out `force`.")
            progress("Correcting the table on Spark", 0, None)
            out = None if dry_run else output
            applied = apply_by_name(patch, corpus, out, options, partial)
        else:
            applied = apply_patch(
                patch,
                corpus,
                output,
                format=format,
                columns=options.columns,
                encoding=encoding,
                nil=options.nil,
                concepts=options.concepts,
                partial=partial,
                dry_run=dry_run,
                force=force,
                progress=progress,
            )
    if as_json:
        absent = (("already", 0), ("rules", None))
        counts = dict(field for field in asdict(applied).items() if field not in absent)
        print_json(counts | {"written": None if dry_run else str(output)})
        return
    unlinked = f" ({applied.unlinked:,} now unlinked)" if applied.unlinked else ""
    _say_rules(applied.rules or ())
    done = "Wrote nothing. Links to change" if dry_run else f"Wrote {output}. Links changed"
    say(f"{done}: {applied.changed:,}{unlinked}.")
    if applied.already:
        say(f"Links that had their replacement already: {applied.already:,}.")
    if applied.elsewhere:
        where = corpus[0] if len(corpus) == 1 else "these files"
        say(
            f"Rows of the patch left out, as their links are not in {where}: "
            f"{applied.elsewhere:,}. Apply the patch to the audit's other files too."
        )


def _say_rules(rules: Sequence["RuleUse"]) -> None:
    kinds = {
        "Rules that match links": [rule for rule in rules if rule.changed],
        "Rules that touch nothing": [rule for rule in rules if rule.use and not rule.changed],
        "Rules not in use": [rule for rule in rules if not rule.use],
    }
    for kind, some in kinds.items():
        if some:
            say(f"{kind}: {len(some):,}.")
        for rule in some:
            first = f", first in {rule.examples[0]}" if rule.examples else ""
            facts = [
                rule.changed and f"{plural(rule.changed, 'link')}{first}",
                rule.already and f"{rule.already:,} had the replacement",
                rule.withheld and f"would change {plural(rule.withheld, 'link')}",
            ]
            label = f" ({rule.label})" if rule.label else ""
            what = f"  Line {rule.line}, {rule.form!r}{label} {rule.concept} -> {rule.replacement}"
            say(f"{what}: {'; '.join(fact for fact in facts if fact) or 'no link'}")
