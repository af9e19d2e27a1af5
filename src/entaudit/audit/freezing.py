"""Freeze a corpus, and any output that it is compared with, for an audit or for replays."""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from entaudit.annotation.store import DATABASE, OTHER_SNAPSHOT, SNAPSHOT
from entaudit.audit.comparison import Comparison, compare_outputs
from entaudit.audit.frame import frame_of
from entaudit.audit.hinting import least_pool
from entaudit.concepts.catalogue import Catalogue
from entaudit.concepts.coverage import knower
from entaudit.corpus.model import UNSTATED, Record
from entaudit.corpus.pool import USUAL_POOL, PoolRequest, TooLargeError, on_cluster, with_pool
from entaudit.corpus.snapshot import schema
from entaudit.corpus.snapshot.folder import Snapshot, build_snapshot
from entaudit.corpus.snapshot.sameness import identity_of
from entaudit.corpus.source import PathLike, Source, source_of
from entaudit.corpus.sql import literal, one
from entaudit.corpus.summary import Summary
from entaudit.errors import EntauditError
from entaudit.files.data_frames import TableLike
from entaudit.hints.spec import Hints
from entaudit.progress import Progress
from entaudit.sampling.questions.hinted import takes_hints
from entaudit.sampling.settings import Settings
from entaudit.spark.sources import is_on_spark, named_source
from entaudit.wording import plural


def other_output(versus: Source | TableLike | None) -> Source | Path | None:
    """A path stays one, since it may name an audit, or a file to read as the corpus is."""
    if versus is None or isinstance(versus, str | os.PathLike):
        return None if versus is None else Path(versus)
    return source_of(versus, "versus")


def audit_folder(versus: Source | PathLike | None) -> Path | None:
    if versus is None or isinstance(versus, Source) or not Path(versus, DATABASE).is_file():
        return None
    return Path(versus)


def pooled(
    source: Source, chosen: Sequence[Settings], hints: Hints, **options: object | None
) -> Source:
    """Let a pool stand for a corpus on a cluster, if it serves these settings.

    Any of the `options` needs every link. So may a setting, and then a large corpus is refused.
    """
    if not (table := on_cluster(source)) or not chosen:
        return source
    needs = [f"`{name}`" for name, given in options.items() if given is not None]
    needs += ["`known`"] * bool(hints.known_files) + ["`weight`"] * bool(chosen[0].weight)
    needs += [
        f"`design` {s.design} with `interval` {s.interval}" for s in chosen if not takes_hints(s)
    ]
    if not needs:
        size = max(USUAL_POOL, *map(least_pool, chosen))
        return with_pool(source, PoolRequest(size, chosen[0].seed))

    def read() -> Iterator[Record]:
        try:
            yield from table.read()
        except TooLargeError as error:
            raise TooLargeError(error.name, error.most, needs[0]) from None

    return replace(source, paths=[replace(table, read=read)])


def freeze(
    source: Source,
    versus: Source | PathLike | None,
    folder: Path,
    catalogue: Catalogue,
    progress: Progress,
    texts: Snapshot | None = None,
) -> tuple[Snapshot, Comparison | None]:
    """`texts` supplies those that the corpus lacks. Two outputs supply each other's."""

    def read(source: Source, name: str, texts: Snapshot | None) -> Snapshot:
        return build_snapshot(
            source, folder / name, progress, known=knower(catalogue), earlier=texts
        )

    ours = read(source, SNAPSHOT, texts)
    if not ours.summary.links:
        raise _nothing_to_audit(source, ours.summary.whole or ours.summary)
    if versus is None:
        _refuse_bare_offsets(source, ours)
        return ours, None
    if earlier := audit_folder(versus):
        theirs = Snapshot(shutil.copytree(earlier / SNAPSHOT, folder / OTHER_SNAPSHOT), False)
        name: object = earlier.resolve()
    else:
        other = _other_source(versus, source)
        theirs, name = read(other, OTHER_SNAPSHOT, ours), other.paths[0]
        if ours.summary.without_text and theirs.summary.without_text < theirs.summary.links:
            shutil.rmtree(ours.folder)
            ours = read(source, SNAPSHOT, theirs)
    _refuse_bare_offsets(source, ours)
    progress("Comparing the outputs", 0, None)
    names = _names(source.paths[0], name)
    identity = identity_of([ours, theirs], catalogue)
    return ours, compare_outputs(ours, frame_of(ours), theirs, names, identity, bool(earlier))


def _other_source(versus: Source | PathLike, source: Source) -> Source:
    """A file of the corpus's own kind is read as the corpus is."""
    if isinstance(versus, Source):
        return versus
    if is_on_spark(name := str(versus)):
        return named_source([name], (), Source([], columns=source.columns, nil=source.nil))
    other = Source([versus], encoding=source.encoding, nil=source.nil)
    alike = Path(versus).suffix.lower() == Path(str(source.paths[0])).suffix.lower()
    return replace(other, format=source.format, columns=source.columns) if alike else other


def _names(ours: object, theirs: object) -> tuple[str, str]:
    """As little of their paths as tells them apart."""
    paths = [Path(str(path)).absolute() for path in (ours, theirs)]
    for depth in range(1, 4):
        one, other = ("/".join(path.parts[-depth:]) for path in paths)
        if one != other:
            return one, other
    return paths[0].name, f"the other {paths[1].name}"


def _nothing_to_audit(source: Source, summary: Summary) -> EntauditError:
    unlinked = f"its {summary.unlinked:,} mentions have no concept"
    cause = unlinked if summary.unlinked else "it holds no mentions"
    if summary.ignored:
        cause += f" (left out: {', '.join(f'{n:,} {why}' for why, n in summary.ignored.items())})"
    if summary.unlinked:
        cause += ". To measure a tagger, give `recall`"
    problem = f"{', '.join(map(str, source.paths))}: nothing to audit; {cause}."
    return EntauditError(" ".join(filter(None, [problem, summary.unread_advice(), *summary.notes])))


def _refuse_bare_offsets(source: Source, snapshot: Snapshot) -> None:
    """Nobody can judge a link that has neither its words nor a text."""
    if not snapshot.summary.without_text:
        return
    query = f"""SELECT count(concept) FROM {schema.mentions(snapshot.folder)}
        WHERE mention = {literal(UNSTATED)} AND aligned IS NULL"""
    with snapshot.database() as db:
        count = one(db, query)
    if count:
        raise EntauditError(
            f"{', '.join(map(str, source.paths))}: there are offsets but no words for "
            f"{plural(count, 'link')}. Give the texts with `documents`."
        )
