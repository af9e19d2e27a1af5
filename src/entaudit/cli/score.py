"""`entaudit score`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from entaudit.cli import score_text
from entaudit.cli.console import JsonFlag, Text, print_result, progress_bar
from entaudit.cli.corpus import with_options
from entaudit.cli.corpus_options import (
    ColumnOption,
    ConceptsOption,
    DocumentsOption,
    EncodingOption,
    FormatOption,
    NilOption,
    check_columns,
    source_from,
)
from entaudit.cli.score_text import ResamplesOption, SeedOption
from entaudit.cli.uncompared import uncompared_mentions
from entaudit.errors import UsageError
from entaudit.wording import plural

if TYPE_CHECKING:
    from entaudit.scoring.results import CorpusScore

_FIGURES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}


def score(
    gold: Annotated[Path, typer.Argument(help="The true mentions: a file or a folder.")],
    predicted: Annotated[Path, typer.Argument(help="A linker's or a tagger's mentions.")],
    against: Annotated[
        Path | None, typer.Option(help="A second system's mentions, for a paired test.")
    ] = None,
    overlap: Annotated[
        bool, typer.Option("--overlap", help="Accept a span that overlaps the gold one.")
    ] = False,
    labels: Annotated[
        list[str] | None,
        typer.Option("--label", metavar="NAME", help="Score only this label. Repeatable."),
    ] = None,
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Give a label another name first. Repeatable."),
    ] = None,
    ignore_labels: Annotated[
        bool, typer.Option("--ignore-labels", help="Accept any label.")
    ] = False,
    all_documents: Annotated[
        bool | None,
        typer.Option(
            "--all-documents/--shared-documents",
            help="Score the documents that a side lacks, or leave them out. By default they are "
            "scored only if that side has no texts.",
        ),
    ] = None,
    unweighted: Annotated[
        bool,
        typer.Option(
            "--unweighted",
            help="Score an audit's gold sample as it is, and do not estimate its corpus's figures.",
        ),
    ] = False,
    documents: DocumentsOption = None,
    format: FormatOption = None,
    column: ColumnOption = None,
    gold_documents: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="--documents for the gold.")
    ] = None,
    gold_format: Annotated[
        str | None, typer.Option(metavar="NAME", help="--format for the gold.")
    ] = None,
    gold_column: Annotated[
        list[str] | None, typer.Option(metavar="ROLE=NAME", help="--column for the gold.")
    ] = None,
    concepts: ConceptsOption = None,
    nil: NilOption = None,
    encoding: EncodingOption = "utf-8",
    confidence: Annotated[
        float | None,
        typer.Option(help="The confidence of the intervals. [default: 0.95, or a gold sample's]"),
    ] = None,
    resamples: ResamplesOption = 10_000,
    seed: SeedOption = 1,
    as_json: JsonFlag = False,
) -> None:
    """Score a corpus against a gold one: precision, recall and F1."""
    from entaudit.scoring.corpora import score_corpora
    from entaudit.scoring.resampling import check_confidence, check_resampling

    check_resampling(resamples, seed)
    if confidence is not None:
        check_confidence(confidence)
    common = (encoding, None, nil, concepts)
    truth = source_from([gold], gold_documents, gold_format, gold_column, *common)
    paths = [predicted, against] if against else [predicted]
    systems = [source_from([path], documents, format, column, *common) for path in paths]
    check_columns(truth)
    check_columns(*systems)
    with progress_bar() as progress:
        result = score_corpora(
            truth,
            systems[0],
            against=systems[1] if against else None,
            overlap=overlap,
            labels=labels or (),
            rename=_new_names(rename or []),
            ignore_labels=ignore_labels,
            all_documents=all_documents,
            unweighted=unweighted,
            progress=progress,
        )
    confidence = confidence or result.confidence
    ends = result.intervals(confidence, resamples, seed)
    intervals: dict[str, dict[str, float | None]] = {}
    for name, (low, high) in ends.items():
        undefined = getattr(result, name) is None
        intervals[name] = {"low": None, "high": None} if undefined else {"low": low, "high": high}
    weighting = result.weighting
    fields = _fields(result) | {
        **intervals["f1"],
        "intervals": intervals,
        "sample": weighting and {"passages": weighting.passages, "version": weighting.version},
        "idle_labels": result.idle_labels,
        "confidence": confidence,
        "spans": "overlapping" if overlap else "exact",
        "against": None,
    }
    lines = [
        score_text.interval_line(title, getattr(result, name), ends[name], confidence)
        for name, title in _FIGURES.items()
    ]
    notes = list(_notes(result, gold, predicted))
    if against and result.against:
        paired = result.paired_test(confidence, resamples, seed)
        fields["against"] = _fields(result.against) | asdict(paired)
        lines.append(score_text.paired_line(against, result.against.f1, paired, confidence))
        notes += _notes(result.against, gold, against)
    print_result(as_json, fields, *_tables(result, overlap), *lines, *dict.fromkeys(notes))


def _new_names(pairs: list[str]) -> dict[str, str]:
    names: dict[str, tuple[str, str]] = {}
    for pair in pairs:
        old, _, new = (part.strip() for part in pair.partition("="))
        if not new or names.setdefault(old.lower(), (old, new))[1] != new:
            raise UsageError(f"--rename {pair}: give each label one new name, as in PERSON=PER.")
    return dict(names.values())


def _fields(result: "CorpusScore") -> dict[str, Any]:
    return result.as_dict() | {
        "mentions": result.mentions.as_dict(),
        "concepts": result.concepts and result.concepts.as_dict(),
        "labels": {label: counts.as_dict() for label, counts in result.labels.items()},
        "labels_compared": result.labels_compared,
        "outcomes": result.outcomes,
        "partial_matches": result.partial_matches,
        "uncompared": result.uncompared,
        "documents": result.documents,
        "only_gold": result.only_gold._asdict(),
        "only_predicted": result.only_predicted._asdict(),
        "gold_facts": result.gold_facts._asdict(),
        "predicted_facts": result.predicted_facts._asdict(),
    }


def _tables(result: "CorpusScore", overlap: bool) -> Text:
    spans = "overlapping" if overlap else "exact"
    if result.weighting:
        yield (
            f"A sample of {result.documents:,} of {plural(result.weighting.passages, 'passage')} "
            f"scored, with {spans} spans. The tables and the intervals are weighted estimates for "
            "all of them, by the audit's method, which does not resample."
        )
    else:
        yield f"{plural(result.documents, 'document')} scored, with {spans} spans."
    if any(result.labels):
        named = [(label or "(none)", counts) for label, counts in result.labels.items()]
        yield score_text.counts_table("Label", named)
    scored = [("Mentions alone", result.mentions)]
    if result.concepts:
        scored = [("End to end", result), *scored, ("Concepts, given the span", result.concepts)]
    yield score_text.counts_table("Scored", scored)
    counted = (f"{name.replace('_', ' ')} {count:,}" for name, count in result.outcomes.items())
    where = " in the sample" if result.weighting else ""
    yield f"Mentions{where}: {', '.join(counted)}."


def _notes(result: "CorpusScore", gold: Path, predicted: Path) -> Text:
    sides = ((gold, result.gold_facts), (predicted, result.predicted_facts))
    for name, other, only, fate in (
        (gold, predicted, result.only_gold, "every mention there is missed"),
        (predicted, gold, result.only_predicted, "every mention there is wrong"),
    ):
        if only.documents:
            ids = f" ({_some(only.examples, only.documents)})" if only.examples else ""
            done = f"Scored, so {fate}; see --shared-documents."
            yield (
                f"{name} has {plural(only.documents, 'document')} that {other} lacks{ids}. "
                f"{done if only.scored else 'Left out; see --all-documents.'}"
            )
    if not result.concepts:
        yield "Not every side has concepts, so mentions alone are scored."
    if result.partial_matches:
        yield (
            f"{predicted}: of the correct links, {result.partial_matches:,} matched only in part. "
            "Such a link shares an id with gold's concept, but one of them lists further ids."
        )
    if result.uncompared:
        yield f"{gold}: {uncompared_mentions(result.uncompared, predicted)}"
    yield from _unnamed_notes(result, gold)
    for name, facts in sides:
        yield from (f"{name}: {note}" for note in map(with_options, facts.notes))
        if result.concepts and facts.unlinked:
            links = ", with the links on them" if name is gold else ""
            unlinked = plural(facts.unlinked, "unlinked mention")
            yield f"{name}: {unlinked}, left out end to end{links}."
        if facts.duplicates:
            yield f"{name}: {plural(facts.duplicates, 'duplicate mention')}, counted once."
        if facts.misaligned:
            yield (
                f"{name}: {plural(facts.misaligned, 'mention')} whose offsets do not point at "
                "their words, scored by the offsets."
            )
    yield from _label_notes(result, gold, predicted)


def _unnamed_notes(result: "CorpusScore", gold: Path) -> Text:
    if not (result.concepts and result.gold_facts.unnamed):
        return
    yield (
        f"{gold}: {plural(result.gold_facts.unnamed, 'mention')} whose right concept nobody named. "
        "No link on them counts as right, which may be unfair to an output that was not audited."
    )
    if result.weighting and result.weighting.version == 0:
        yield (
            "An earlier release exported this sample, and left out which mentions have no concept "
            "at all, and any undecided passages. To match the audit exactly, export it again."
        )


def _label_notes(result: "CorpusScore", gold: Path, predicted: Path) -> Text:
    if result.idle_labels:
        idle = ", ".join(result.idle_labels)
        yield f"No side has these labels, so --label or --rename did nothing for them: {idle}."
    if result.labels_compared == "none":
        yield "Labels were not compared."
        return
    for old, new in result.predicted_facts.respelt_labels.items():
        yield f"{predicted}: the label {old} was read as {new}."
    for name, facts in ((gold, result.gold_facts), (predicted, result.predicted_facts)):
        if facts.own_labels:
            own = _some(facts.own_labels[:10], len(facts.own_labels))
            yield f"Only {name} has the labels {own}. See --label and --rename."
    if result.likely_rename:
        old, new = result.likely_rename
        option = f"--rename {shlex.quote(f'{old}={new}')}"
        yield f"{old} counts as wrong where gold has {new}. If they are one label, add {option}."


def _some(names: tuple[str, ...], count: int) -> str:
    return ", ".join(names) + (", ..." if count > len(names) else "")
