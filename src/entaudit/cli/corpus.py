"""Commands that read a corpus without auditing it."""

import re
from pathlib import Path
from typing import Annotated

import typer

from entaudit.cli.console import ForceFlag, JsonFlag, print_json, print_table, progress_bar, say
from entaudit.cli.corpus_options import (
    ColumnOption,
    ConceptsOption,
    CorpusArgument,
    DocumentsOption,
    EncodingOption,
    FormatOption,
    NilOption,
    StrataOption,
    check_columns,
    source_from,
)
from entaudit.corpus.summary import Example, Summary
from entaudit.wording import plural

_ROUNDED = (
    "an id is in scientific notation, as a spreadsheet leaves it, and may have lost digits. "
    "Export it again as text"
)


def inspect(
    corpus: CorpusArgument,
    documents: DocumentsOption = None,
    concepts: ConceptsOption = None,
    nil: NilOption = None,
    format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
    strata: StrataOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Describe a corpus: its links, clusters and strata, and what looks wrong."""
    from entaudit.corpus.snapshot.folder import inspect_corpus

    source = source_from(corpus, documents, format, column, encoding, strata, nil, concepts)
    check_columns(source)
    with progress_bar() as progress:
        summary = inspect_corpus(source, progress)
    if as_json:
        print_json(summary.to_json())
    else:
        print_summary(summary)


def convert(
    corpus: CorpusArgument,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The link table: .csv, .tsv, .jsonl, .json, .xlsx or .parquet. "
            "The texts go beside it, in NAME.documents.jsonl.",
        ),
    ],
    documents: DocumentsOption = None,
    concepts: ConceptsOption = None,
    nil: NilOption = None,
    format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write any corpus as a link table with its documents."""
    from entaudit.corpus.convert import convert_corpus

    source = source_from(corpus, documents, format, column, encoding, None, nil, concepts)
    check_columns(source)
    with progress_bar() as progress:
        summary, written = convert_corpus(source, output, progress, force=force)
    if as_json:
        print_json(summary.to_json() | {"written": list(map(str, written))})
    else:
        print_summary(summary)
        say(f"Wrote {' and '.join(map(str, written))}.")


def print_summary(summary: Summary, of_links: bool = True) -> None:
    """Print the counts and the strata, and account for all that is not a plain link."""
    where = f", from {plural(summary.documents, 'document')}" if summary.documents else ""
    if summary.pool:
        say(
            f"{plural(summary.links, 'link')}, of which a random pool came back. The strata's "
            "links and the unlinked mentions are the corpus's, and all other counts the pool's."
        )
    clusters = f" in {plural(summary.clusters, 'cluster')}" * of_links
    say(f"{plural(summary.held, 'link')}{clusters}{where}.")
    unlinked = "so left out of an audit" if of_links else "and judged with their passages"
    if summary.strata and of_links:
        rows = [(s.name, f"{s.links:,}", f"{s.clusters:,}") for s in summary.strata]
        print_table(("Stratum", "Links", "Clusters"), rows)
    for kind, count, noun, outcome in (
        ("unlinked", summary.unlinked, "unlinked mention", f"no concept, {unlinked}"),
        ("misaligned", summary.misaligned, "misaligned link", "kept, but shown without context"),
        ("duplicate", summary.duplicates, "duplicate link", "kept, and counted each time"),
        ("rounded", summary.rounded, "link", _ROUNDED),
    ):
        if count:
            say(f"{plural(count, noun)}: {outcome}.")
        if kind == "unlinked" and any(summary.markers):
            rest = count - sum(summary.markers.values())
            say(
                f"  Written as {_counted(summary.markers)}{f', others ({rest:,})' if rest else ''}."
            )
        for example in summary.examples:
            if example.kind == kind:
                say(f"  {_describe(example)}")
    if summary.unread:
        say(with_options(summary.unread_advice()))
    for note in summary.notes:
        say(with_options(note))
    if summary.unusual:
        say(
            f"Frequent concepts unlike the rest: {_counted(summary.unusual)}. "
            "If one means that there is no concept, give it with --nil."
        )
    if summary.inherited_texts:
        say(f"{plural(summary.inherited_texts, 'text')} taken from the other release or output.")
    if summary.without_text:
        say(f"{plural(summary.without_text, 'link')} without a text. --documents supplies texts.")
    for way, count in summary.repaired.items():
        say(f"{plural(count, 'mention')} fitted to the text with {way}.")
    for reason, count in summary.ignored.items():
        what, *remedy = with_options(reason).split("; ", 1)
        say(f"Left out: {'; '.join([f'{what} ({count:,})', *remedy])}.")
    for reason, names in (
        ("as in no known format", summary.skipped),
        ("as entaudit's own", summary.own_files),
    ):
        if names:
            say(f"Skipped, {reason}: {', '.join(names[:10])}{', ...' if names[10:] else ''}")


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(
        f"{repr(value[:80]) if value else 'nothing'} ({count:,})" for value, count in counts.items()
    )


def with_options(message: str) -> str:
    """A reader's message, with the settings that it names spelt as options."""
    return re.sub(r"`(\w+)`", r"--\1", message.replace("`columns`", "`column`"))


def _describe(example: Example) -> str:
    place = f"line {example.line}" if example.line else f"row {example.row}"
    text = f"{example.file}, {place}: {example.mention!r}"
    if example.doc_id:
        text += f" in document {example.doc_id}"
    if example.found is not None:
        text += f", where the text has {example.found!r}" if example.found else ", beyond the text"
    return text
