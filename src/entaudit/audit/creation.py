"""Create an audit. It is built beside its place and moved there whole."""

import os
import secrets
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np

from entaudit.audit.audit import Audit
from entaudit.audit.course import store_draws
from entaudit.audit.frame import frame_of
from entaudit.audit.log import Log
from entaudit.audit.shelf import Shelf
from entaudit.audit.store import CATALOGUE, SNAPSHOT, Store
from entaudit.audit.succession import Succession, succeed
from entaudit.audit.verdicts import Overlap
from entaudit.corpus.concepts.build import build_catalogue
from entaudit.corpus.concepts.vocabularies import GUTBRAINIE
from entaudit.corpus.snapshot import Snapshot, build_snapshot
from entaudit.corpus.source import PathLike, Source
from entaudit.errors import EntauditError
from entaudit.files import is_vacant, staged
from entaudit.progress import Progress, silent
from entaudit.sampling.draws import draw
from entaudit.sampling.settings import Settings

_DEFAULTS, _NO_OVERLAP = Settings(), Overlap()


def create_audit(
    folder: PathLike,
    corpus: Source | PathLike | Sequence[PathLike],
    settings: Settings = _DEFAULTS,
    *,
    concepts: Sequence[PathLike] | PathLike = (),
    vocabularies: Mapping[str, Sequence[str]] | None = None,
    overlap: Overlap = _NO_OVERLAP,
    after: PathLike | None = None,
    progress: Progress = silent,
) -> Audit:
    """Freeze a corpus in a new folder and draw its sample. `after` is the last release's audit."""
    folder = Path(folder)
    if not is_vacant(folder):
        raise EntauditError(f"{folder} exists already, and is left as it is. Choose another name.")
    source = corpus if isinstance(corpus, Source) else Source(_paths(corpus))
    if after is not None:
        Audit(after).close()  # A mistyped name should fail before the long work.

    with staged(folder.resolve()) as draft:
        draft.mkdir()
        snapshot = build_snapshot(source, draft / SNAPSHOT, progress)
        if not snapshot.summary.links:
            unlinked = f"its {snapshot.summary.unlinked:,} mentions have no concept"
            cause = unlinked if snapshot.summary.unlinked else "it holds no mentions"
            raise EntauditError(f"{', '.join(map(str, source.paths))}: nothing to audit; {cause}.")
        catalogue = build_catalogue(_paths(concepts), draft / CATALOGUE, source.encoding, progress)
        missing = None
        if concepts:
            missing = catalogue.count_missing(concept for concept, _ in snapshot.concepts())
        succession = None
        if after is not None:
            progress("Comparing the releases", 0, None)
            with Audit(after) as old:
                succession = succeed(old, snapshot, settings)
        if vocabularies is None:
            vocabularies = GUTBRAINIE if snapshot.summary.gutbrainie else {}

        progress("Drawing the sample", 0, None)
        with closing(Store.create(draft)) as store, store.transaction():
            store.set_facts(
                identity=secrets.token_hex(8),
                created=datetime.now(UTC).isoformat(timespec="seconds"),
                version=version("entaudit"),
                settings=asdict(settings),
                overlap=asdict(overlap),
                vocabularies=dict(vocabularies),
                missing_concepts=missing,
                release=succession and asdict(succession.release),
            )
            _draw(store, snapshot, settings, overlap, succession)
    return Audit(folder)


def _draw(
    store: Store,
    snapshot: Snapshot,
    settings: Settings,
    overlap: Overlap,
    succession: Succession | None,
) -> None:
    frame, shelf = frame_of(snapshot), Shelf(store, snapshot)
    store.set_facts(totals=asdict(frame.totals))
    carried = succession and succession.release.sampler(settings, frame.totals)
    if succession and carried and succession.draws:
        shelf.add(succession.old_links)
        changed, fresh = succession.draws, carried.draw(succession.draws, ())
        store_draws(store, shelf, {k: np.concatenate((changed[k], fresh[k])) for k in changed})
    else:
        store_draws(store, shelf, vars(draw(frame, settings)))
    if succession:
        shelf.stock(entry.position for entry in succession.reused)
        Log(store, overlap, settings.seed).append(succession.reused)


def _paths(given: PathLike | Sequence[PathLike]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))
