"""A corpus that stays where it is, and sends back its counts and a random pool of its links."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from entaudit.corpus import strata
from entaudit.corpus.source import InMemorySource, Source
from entaudit.corpus.summary import Summary
from entaudit.errors import EntauditError, UsageError
from entaudit.files import floats
from entaudit.progress import Progress

USUAL_POOL = 20_000


class TooLargeError(UsageError):
    """Every row of a corpus is needed, and only a pool of them may come back."""

    def __init__(self, name: str, most: int, need: str = "this") -> None:
        super().__init__(
            f"{name} has over {most:,} rows, so only a random pool of it leaves the cluster, and "
            f"{need} needs every row. A pool serves to inspect, plan and audit one corpus's "
            "accuracy by the default design, also with hints, a threshold or a cut-off."
        )
        self.name, self.most = name, most


class WholeCounts(NamedTuple):
    """The links by label and by the value that decides their stratum; the unlinked by marker."""

    labels: Counter[str]
    values: Counter[str]
    unlinked: int
    markers: dict[str, int]


class PoolRequest(NamedTuple):
    size: int = USUAL_POOL
    seed: int = 42


@dataclass(frozen=True)
class PoolDrawing:
    """`basis` names the column of strata. `known` tells concepts from markers."""

    source: Source
    basis: str | None
    known: Callable[[str], bool] | None
    scratch: Path
    progress: Progress


@dataclass(frozen=True)
class ClusterSource(InMemorySource):
    """A table that is read whole only if it is small. With a `request`, a pool stands for it."""

    draw: Callable[[PoolRequest, PoolDrawing], tuple[Source, WholeCounts]]
    table: object
    request: PoolRequest | None = None


def on_cluster(source: object) -> ClusterSource | None:
    first = next(iter(source.paths), None) if isinstance(source, Source) else None
    return first if isinstance(first, ClusterSource) else None


def with_pool(source: Source, request: PoolRequest) -> Source:
    """Let a pool stand for the corpus, if that lies on a cluster."""
    table = on_cluster(source)
    return replace(source, paths=[replace(table, request=request)]) if table else source


def drawn(drawing: PoolDrawing) -> tuple[Source, WholeCounts | None]:
    table = on_cluster(drawing.source)
    return table.draw(table.request, drawing) if table and table.request else (drawing.source, None)


def with_whole(
    pool: Summary, whole: WholeCounts, labels: Mapping[str, int], sizes: Mapping[str, int]
) -> Summary:
    """Give a pool's summary that of its corpus, which has so many links by label and stratum."""
    links = sum(labels.values())
    return replace(
        pool,
        whole=replace(
            pool,
            links=links,
            unlinked=whole.unlinked,
            markers=whole.markers,
            labels={label: n for label, n in strata.merged(labels).items() if label},
            strata=tuple(s._replace(links=sizes[s.name]) for s in pool.strata),
            pool=pool.links if pool.links < links else None,
        ),
    )


def spelt_as(counts: Mapping[str, int], pool: Mapping[str, int]) -> Counter[str]:
    """The corpus's counts, without the `.0` that the pool's reader dropped from every value."""
    spelt = Counter[str]()
    for value, links in counts.items():
        short = floats.as_whole(value)
        spelt[short if value not in pool and short in pool else value] += links
    if stray := [value for value, links in pool.items() if links > spelt[value]]:
        raise EntauditError(
            f"the links with the label or stratum {stray[0]!r} cannot be counted on the cluster, "
            "where it is written in another way. Tidy that column first."
        )
    return spelt
