"""The command that creates an audit."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import entaudit
from entaudit.cli import corpus_options as reading
from entaudit.cli import hint_options as hinting
from entaudit.cli import recall_options as passages
from entaudit.cli import sampling_options as sampling
from entaudit.cli.console import JsonFlag, Text, print_json, print_text, progress_bar, say
from entaudit.cli.corpus import print_summary
from entaudit.cli.status import sides_text
from entaudit.cli.uncompared import uncompared_links
from entaudit.errors import StorageError
from entaudit.files.writing import is_vacant
from entaudit.sampling.choices import Design
from entaudit.wording import Table, percent, plural

if TYPE_CHECKING:
    from entaudit.audit.audit import AnyAudit
    from entaudit.audit.release import ReleaseChanges
    from entaudit.corpus.passages.stored import PassageSummary


def new(
    audit: Annotated[Path, typer.Argument(metavar="AUDIT", help="The folder to create.")],
    corpus: reading.CorpusArgument,
    documents: reading.DocumentsOption = None,
    concepts: reading.ConceptsOption = None,
    lookup: Annotated[
        bool,
        typer.Option(
            "--lookup", help="Fetch missing concepts from public services. Only ids are sent."
        ),
    ] = False,
    nil: reading.NilOption = None,
    vocabularies: Annotated[
        Path | None,
        typer.Option(metavar="TOML", help="For each label, the vocabularies to prefer in search."),
    ] = None,
    format: reading.FormatOption = None,
    column: reading.ColumnOption = None,
    encoding: reading.EncodingOption = "utf-8",
    strata: reading.StrataOption = None,
    versus: sampling.VersusOption = None,
    at_least: sampling.AtLeastOption = None,
    cut_off: sampling.CutOffOption = None,
    links: sampling.LinksOption = None,
    weight: sampling.WeightOption = None,
    recall: passages.RecallFlag = False,
    unit: passages.UnitOption = None,
    labels: passages.LabelsOption = None,
    words_per_minute: passages.SpeedOption = None,
    design: sampling.DesignOption = Design.SPREAD,
    interval: sampling.IntervalOption = None,
    margin: sampling.MarginOption = None,
    confidence: sampling.ConfidenceOption = 0.95,
    per_cluster: sampling.PerClusterOption = None,
    hours: sampling.HoursOption = None,
    seed: sampling.SeedOption = 42,
    hint: hinting.HintOption = None,
    second: hinting.SecondOption = None,
    judge: hinting.JudgeOption = None,
    endpoint: hinting.EndpointOption = None,
    no_hints: hinting.NoHintsFlag = False,
    known: hinting.KnownOption = None,
    guidelines: hinting.GuidelinesOption = None,
    overlap: Annotated[
        float,
        typer.Option(metavar="SHARE", help="Send this share of the links, 1 for all, to several."),
    ] = 0.0,
    overlap_annotators: Annotated[
        int, typer.Option(metavar="N", help="How many annotators judge each of those links.")
    ] = 2,
    after: Annotated[
        Path | None,
        typer.Option(metavar="OLD_AUDIT", help="Build on the audit of the release before."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Create an audit of a corpus, and draw its sample."""
    source = reading.source_from(corpus, documents, format, column, encoding, strata, nil, concepts)
    with _owning_up(audit), progress_bar() as progress:
        created = entaudit.create_audit(
            audit,
            source,
            entaudit.Settings(
                design,
                interval,
                margin,
                confidence,
                per_cluster,
                seed,
                hours,
                at_least=at_least,
                weight=weight,
                cut_off=cut_off,
                links=links,
            ),
            vocabularies=entaudit.read_vocabularies(vocabularies) if vocabularies else None,
            overlap=entaudit.Overlap(overlap, overlap_annotators),
            after=after,
            versus=versus,
            recall=passages.reading_from(recall, unit, labels, words_per_minute),
            hints=hinting.hints_from(hint, second, judge, endpoint, no_hints, known, encoding),
            guidelines=hinting.guidelines_in(guidelines, encoding),
            lookup=lookup,
            progress=progress,
        )
    with _owning_up(audit), created, progress_bar() as progress:
        progress("Counting the links with no name", 0, None)
        (missing, unnamed), status, hinted = created.unnamed, created.status(), created.hinted
        theirs = 0 if recall else created.unnamed_theirs
    scope = _scope(created)
    release, sides = (None, None) if scope else (created.release, status.versus)
    share = unnamed / max(created.corpus.held, 1)
    if as_json:
        facts: dict[str, object] = {"audit": str(audit), "settings": created.settings.to_json()}
        names = {"missing_concepts": missing, "unnamed_links": unnamed, "unnamed_share": share}
        facts["looked_up"] = created.looked_up
        changes = {"release": release and release.to_json(), "versus": sides and asdict(sides)}
        facts |= {"passages": asdict(scope)} if scope else {}
        print_json(created.corpus.to_json() | facts | names | changes | hinted)
        return
    print_summary(created.corpus, of_links=not recall)
    if missing is not None:
        say(f"Concepts with no entry in the catalogue: {missing:,}.")
    print_text(*created.looked_up)
    if sides and theirs and missing is not None:
        say(
            f"Links of {sides.theirs} with no name to show: {theirs:,} of "
            f"{sides.links:,}. A missing name can tell annotators whose a link is, so add "
            f"names first: entaudit concepts add {shlex.quote(str(audit))} FILE"
        )
    if unnamed:
        folder = shlex.quote(str(audit))
        fetch = (
            f"fetch the sampled ones from public services (entaudit concepts lookup {folder}, or "
            "--lookup)"
        )
        say(
            f"Links with no name to show: {unnamed:,} of {created.corpus.held:,} "
            f"({percent(share)}). "
            + (
                "Only those that are sampled are looked up, now and while the audit is served. "
                if lookup
                else "Annotators will see only their ids. "
            )
            + f"To name them, add files of concepts (entaudit concepts add {folder} FILE, or "
            f"--concepts FILE){'' if lookup else f', or {fetch}'}."
        )
    if scope:
        print_text(*_passage_text(scope))
    elif sides:
        print_text(*sides_text(sides))
    elif release:
        print_text(*_release_text(release))
    if hinted["hints"]:
        say(f"Hints, which annotators never see: {'; '.join(hinted['hints'])}.")
    elif hint or second or judge:
        carried = release and release.carried
        cause = "the estimate is carried over" if carried else "none sets enough links apart"
        if not carried and (status.versus or weight or at_least is not None):
            cause += ", or there are too many links to work it out for all"
        say(f"No hint is used, since {cause}.")
    if known:
        correct = hinted["known_correct"]
        say(f"Links with a known verdict: {hinted['known']:,}, of which {correct:,} correct.")
        say(f"Known rows that match no link: {hinted['unmatched']:,}.")
        if hinted["uncompared"]:
            say(uncompared_links(hinted["uncompared"]))
    command = "status" if status.done else "serve"
    print_text(
        status.caveat,
        status.headline if status.done else f"Target: {status.goal}.",
        f"Created {audit}. Next: entaudit {command} {shlex.quote(str(audit))}",
    )


@contextmanager
def _owning_up(audit: Path) -> Iterator[None]:
    """Say so if the disk fails only once the audit is in place, since `new` cannot be rerun."""
    try:
        yield
    except StorageError as error:
        if is_vacant(audit):
            raise
        raise StorageError(
            f"{error} The audit itself was created whole, so go on with: entaudit status "
            f"{shlex.quote(str(audit))}"
        ) from None


def _scope(audit: "AnyAudit") -> "PassageSummary | None":
    return audit.passages if isinstance(audit, entaudit.RecallAudit) else None


def _passage_text(scope: "PassageSummary") -> Text:
    yield (
        f"Passages to sample from: {plural(scope.passages, scope.unit)}, with "
        f"{plural(scope.words, 'word')} and {plural(scope.mentions, 'mention')}."
    )
    if scope.labels:
        others = f" Mentions with others, and so left out: {scope.out_of_scope:,}."
        yield f"Labels in scope: {', '.join(scope.labels)}.{others * bool(scope.out_of_scope)}"
    if not scope.links:
        yield "No mention has a concept, so spans and labels alone are judged."


def _release_text(release: "ReleaseChanges") -> Text:
    kinds = ("unchanged", "relinked", "added", "removed")
    rows = [(kind.capitalize(), getattr(release, kind)) for kind in kinds]
    yield Table((f"Since {release.after}", "Links"), rows)
    for mention, doc_id, old, new in release.examples:
        where = f" in {doc_id}" if doc_id else ""
        yield f"  {mention!r}{where}: {old or '(added)'} -> {new or '(removed)'}"
    if release.finished is False:
        yield f"{release.after} is unfinished, so its figure is provisional."
    if release.carried:
        yield "The earlier estimate is carried over, and the changed links are sampled."
    else:
        yield "The earlier estimate is of no help here, so the whole release is sampled afresh."
