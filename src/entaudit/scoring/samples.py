"""A gold sample: the passages that an audit exported, with how they were drawn.

Each record has its `weight`, and under `sample` its level and the whole design, so that the file
can be reordered or split. Version 0, which entaudit 0.2.0 wrote, has the weight alone.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from entaudit.corpus.discover import discover
from entaudit.corpus.formats import expecting
from entaudit.corpus.formats import spans as spans_format
from entaudit.corpus.source import Source
from entaudit.errors import EntauditError, InputError
from entaudit.files.jsonstream import open_json
from entaudit.sampling.ratios import PassageDesign, supposed_burst
from entaudit.sampling.tuning import TUNING
from entaudit.wording import plural

VERSION = 1
_FIELDS = frozenset(("doc_id", "text", "spans", "document", "offset", "weight"))
_WHAT = "passage of a gold sample"


class MentionPlace(NamedTuple):
    """Where a mention is."""

    doc_id: str
    start: int
    end: int
    label: str


class Rejection(NamedTuple):
    """A gold mention, with the links on it that were ruled wrong although it would accept them."""

    place: MentionPlace
    concept: str
    rejected: Sequence[str]


@dataclass(frozen=True)
class Draw:
    """How an audit drew its sample."""

    design: PassageDesign
    counted: Sequence[int]
    """For each level, the passages of the completed rounds."""
    concepts: bool
    """Whether concepts were judged."""
    confidence: float

    def to_json(self, level: int | None) -> dict[str, Any]:
        """A record's `sample`. A passage beyond the completed rounds has no level."""
        return {
            "version": VERSION,
            "level": level,
            "level_sizes": self.design.passages.astype(int).tolist(),
            "counted": list(self.counted),
            "most_mentions": self.design.most_mentions.astype(int).tolist(),
            "burst": self.design.burst,
            "burst_prior": self.design.burst_prior,
            "success_bursts_below": self.design.success_bursts_below,
            "concepts": self.concepts,
            "confidence": self.confidence,
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Draw":
        design = PassageDesign(
            passages=np.array(fields["level_sizes"], dtype=float),
            most_mentions=np.array(fields["most_mentions"], dtype=float),
            burst=float(fields["burst"]),
            burst_prior=float(fields["burst_prior"]),
            success_bursts_below=float(fields["success_bursts_below"]),
        )
        counted = [int(count) for count in fields["counted"]]
        if not len(counted) == len(design.passages) == len(design.most_mentions):
            raise ValueError("its lists of levels differ in length")
        if not all(0 <= n <= size for n, size in zip(counted, design.passages, strict=True)):
            raise ValueError("it counts more passages than there are")
        return cls(design, counted, fields["concepts"] is True, float(fields["confidence"]))


@dataclass(frozen=True)
class ExportedSample:
    version: int
    draw: Draw
    levels: dict[str, int]
    """The level of each counted passage, by its `doc_id`."""
    unnamed: Sequence[MentionPlace]
    """The mentions that have a concept, which nobody named. Version 0 lists all with none."""
    rejections: Sequence[Rejection] = ()

    def check_whole(self, name: str) -> None:
        """Refuse a sample that cannot stand for its corpus."""
        otherwise = "To score only the passages that it has, give `unweighted`."
        if not all(self.draw.counted):
            raise EntauditError(
                f"{name} is a gold sample of an audit that had completed no round, so it gives no "
                f"figure for the corpus. Export it again later. {otherwise}"
            )
        present = Counter(self.levels.values())
        if lacking := sum(abs(n - present[k]) for k, n in enumerate(self.draw.counted)):
            raise EntauditError(
                f"{name} is a gold sample that lacks {lacking:,} of its "
                f"{plural(sum(self.draw.counted), 'passage')}, such as those that are undecided. "
                "A figure for the corpus needs them all, so have the lead decide them, and export "
                f"it again. {otherwise}"
            )


def read_sample(source: Source) -> ExportedSample | None:
    """The sample that a corpus is, or None if no audit exported it."""
    parts = discover(source)
    if any(part.format is not spans_format for part in parts):
        return None
    files = [file for part in parts for file in part.files]
    if not any(_begins_a_sample(file, source.encoding) for file in files):
        return None
    weights: dict[str, float] = {}
    levels: dict[str, int] = {}
    sizes: dict[str, int] = {}
    unnamed: list[MentionPlace] = []
    rejections: list[Rejection] = []
    design, draw, concepts = None, None, False
    for path in files:
        for line, record in _records(path, source.encoding):
            with expecting(_WHAT, path, line):
                doc_id, fields = record["doc_id"], record.get("sample")
                if not weights and fields is not None:
                    _check_version(fields, path, line)
                    design, draw = fields | {"level": None}, Draw.from_json(fields)
                if (fields and fields | {"level": None}) != design:
                    problem = "this passage is of another export than the first. Score each apart."
                    raise InputError(path, problem, line)
                weights[doc_id], sizes[doc_id] = float(record["weight"]), len(record["spans"])
                if not (weights[doc_id] == 0 or 1 <= weights[doc_id] < np.inf):
                    raise ValueError("its weight is neither 0 nor at least 1")
                if draw and fields["level"] is not None:
                    levels[doc_id] = int(fields["level"])
                for span in record["spans"]:
                    concepts = concepts or bool(span.get("concept"))
                    if not span.get("concept") and (span.get("unnamed") or draw is None):
                        unnamed.append(_place(doc_id, record["text"], span))
                    if "rejected" in span:
                        rejections.append(_rejection(doc_id, record["text"], span))
    if draw:
        return ExportedSample(VERSION, draw, levels, unnamed, rejections)
    return _from_weights(weights, sizes, concepts, unnamed)


def _from_weights(
    weights: dict[str, float],
    sizes: dict[str, int],
    concepts: bool,
    unnamed: Sequence[MentionPlace],
) -> ExportedSample:
    """A sample of version 0. Its passages of equal weight make a level."""
    counted = Counter(weight for weight in weights.values() if weight) or Counter({1.0: 0})
    number = {weight: level for level, weight in enumerate(counted)}
    mentions = sum(weights[doc_id] * size for doc_id, size in sizes.items())
    squares = sum(weights[doc_id] * size**2 for doc_id, size in sizes.items())
    design = PassageDesign(
        passages=np.array([round(weight * count, 6) for weight, count in counted.items()]),
        most_mentions=np.full(len(counted), np.inf),
        burst=supposed_burst(mentions, squares),
        burst_prior=TUNING.burst_prior,
        success_bursts_below=TUNING.success_bursts_below,
    )
    levels = {doc_id: number[weight] for doc_id, weight in weights.items() if weight}
    return ExportedSample(0, Draw(design, list(counted.values()), concepts, 0.95), levels, unnamed)


def _records(path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    with open_json(path, encoding) as stream:
        for _ in stream.top_level():
            yield stream.line, stream.value()


def _begins_a_sample(path: Path, encoding: str) -> bool:
    for _, record in _records(path, encoding):
        if not isinstance(record, dict):
            return False
        design = record.get("sample")
        return record.keys() >= _FIELDS or (isinstance(design, dict) and "level_sizes" in design)
    return False


def _check_version(fields: dict[str, Any], path: Path, line: int) -> None:
    if int(fields["version"]) > VERSION:
        raise InputError(path, "a newer entaudit exported this gold sample. Upgrade it.", line)


def _rejection(doc_id: str, text: str, span: dict[str, Any]) -> Rejection:
    rejected = span["rejected"]
    if not (isinstance(rejected, list) and all(isinstance(each, str) for each in rejected)):
        raise ValueError("its field rejected is no list of concepts")
    return Rejection(_place(doc_id, text, span), str(span.get("concept") or ""), rejected)


def _place(doc_id: str, text: str, span: dict[str, Any]) -> MentionPlace:
    """The span's extent, without white space at its edges, as a corpus's mentions are matched."""
    pieces = span.get("span") or [span]
    start = min(int(piece["start"]) for piece in pieces)
    end = max(int(piece["end"]) for piece in pieces)
    words = text[start:end]
    start += len(words) - len(words.lstrip())
    return MentionPlace(doc_id, start, start + len(words.strip()), span.get("label") or "")
