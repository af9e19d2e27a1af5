"""Corpora whose every verdict is known: real ones from ENTAUDIT_DATA, and simulated ones."""

import csv
import sys
from contextlib import contextmanager

import numpy as np

from benchmarks import DATA
from entaudit.audit.frame import frame_of
from entaudit.audit.simulation import truth_in
from entaudit.corpus.snapshot.folder import temporary_snapshot
from entaudit.corpus.source import Source
from entaudit.files.writing import scratch
from entaudit.sampling.frame import Frame

PATTERNS = {
    "independent": "any link, independently",
    "whole forms": "whole forms, at random",
    "commonest forms": "the most frequent forms, wholly",
    "in common forms": "half the links of the most frequent forms",
    "in rare forms": "some links of the rarest forms",
    "deceptive": "whole frequent forms, but scattered links of the others",
}
"""Where the errors lie. The last is built against `spread`'s variance estimator."""


@contextmanager
def snapshot_of(path):
    """A population as its linker wrote it.

    In `aida_*` the column `label` is the gold entity's type, which partly gives the verdict away.
    It is left out, or the strata would save time that no user can save.
    """
    with scratch() as folder:
        if path.name.startswith("aida_"):
            path = _without_column("label", path, folder / path.name)
        with temporary_snapshot(Source(path)) as snapshot:
            yield snapshot


def _without_column(column, path, copy):
    with path.open(encoding="utf-8", newline="") as old:
        rows = csv.DictReader(old)
        with copy.open("w", encoding="utf-8", newline="") as new:
            kept = [name for name in rows.fieldnames if name != column]
            writer = csv.DictWriter(new, kept, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
    return copy


def real(names=()):
    """Each population's name, frame and verdicts, read as `entaudit simulate` reads them."""
    paths = sorted((DATA / "populations").glob("*.csv"))
    if not paths:
        print("Skipped the real populations: set ENTAUDIT_DATA to their folder.", file=sys.stderr)
    for path in paths:
        if names and path.stem not in names:
            continue
        with snapshot_of(path) as snapshot:
            sizes, clusters, strata = map(np.array, snapshot.groups())
            frame = Frame(sizes, clusters, strata, frame_of(snapshot).salt)
            correct = truth_in(snapshot, "correct")
        yield path.stem, frame, correct


def simulated(shape, pattern, accuracy):
    """About 10,000 links in three strata. Forms have `zipf` or `even` frequencies."""
    random = np.random.default_rng([list(PATTERNS).index(pattern), round(accuracy * 1000)])
    sizes = np.full(400, 25)
    if shape == "zipf":
        sizes = random.permutation(np.maximum(900 / np.arange(1, 3501) ** 0.95, 1).astype(int))
    forms = np.arange(len(sizes))
    strata = np.searchsorted([0.6, 0.9], forms / len(forms), side="right")
    frame = Frame(sizes, forms, strata, salt=int(random.integers(2**63)))

    by_form, by_link = random.random(len(sizes)).repeat(sizes), random.random(frame.links)
    # 0 for the first link of the commonest form, and nearly 1 for the last of the rarest.
    rarity = np.argsort(np.argsort(-sizes.repeat(sizes) - by_form)) / frame.links
    errors = 1 - accuracy
    proneness = {
        "independent": by_link,
        "whole forms": by_form,
        "commonest forms": rarity,
        "in common forms": by_link + (rarity > 2 * errors),
        "in rare forms": by_link + (rarity < 1 - max(2 * errors, 0.3)),
        "deceptive": np.where(rarity < 0.3, by_form, by_link),
    }[pattern]
    correct = np.ones(frame.links, dtype=np.int8)
    correct[np.argsort(proneness)[: round(errors * frame.links)]] = 0
    return frame, correct
