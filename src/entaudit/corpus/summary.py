"""What a corpus holds, with every mention accounted for."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self


class Stratum(NamedTuple):
    name: str
    links: int
    clusters: int


class Example(NamedTuple):
    """A mention that is `unlinked`, `misaligned`, `rounded` or a `duplicate`.

    `row` counts a file's mentions from 1, for formats without lines. `found` is the text at a
    misaligned link's offsets.
    """

    kind: str
    file: str
    line: int | None
    row: int
    doc_id: str | None
    mention: str
    found: str | None = None


@dataclass(frozen=True)
class Summary:
    """Every mention is in `links` or `unlinked`; the counts that follow those are among the links.

    `hash` covers each link's place, mention, label and concept, and nothing else. `columns` names
    the extra columns. `ignored` counts annotations that their format says are no mentions, and
    `skipped` names the files in a folder that are in no known format.

    `markers` counts the unlinked by their commonest spellings, and `nil` holds those that the user
    added. `unusual` counts the links of frequent concepts unlike the rest, and `rounded` those with
    an id in scientific notation. `unread` counts the fields of mentions without a concept.
    `own_files` are entaudit's, and were left out. `inherited_texts` came from the release before.
    `repaired` counts the mentions that fit their text only if a file is read in another way.
    `notes` say how it was read, where that is not obvious. A version 1 snapshot has none of these.

    If only a random pool of the links came back from a cluster, `pool` is its size. The links,
    unlinked mentions, labels, markers and the strata's links are then the whole corpus's, and all
    else is the pool's. A pool's snapshot has its own summary, with that one as its `whole`.
    """

    documents: int
    links: int
    unlinked: int
    misaligned: int
    duplicates: int
    without_text: int
    clusters: int
    strata: tuple[Stratum, ...]
    labels: dict[str, int]
    gutbrainie: bool
    hash: str
    files: tuple[str, ...]
    columns: tuple[str, ...]
    examples: tuple[Example, ...]
    ignored: dict[str, int]
    skipped: tuple[str, ...]
    markers: dict[str, int] = field(default_factory=dict)
    nil: tuple[str, ...] = ()
    unusual: dict[str, int] = field(default_factory=dict)
    rounded: int = 0
    unread: dict[str, int] = field(default_factory=dict)
    own_files: tuple[str, ...] = ()
    inherited_texts: int = 0
    repaired: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    pool: int | None = None
    whole: "Summary | None" = None

    @property
    def held(self) -> int:
        """The links that are in the snapshot."""
        return self.pool or self.links

    def unread_advice(self) -> str:
        """Sentences that name the `unread` fields and the ways to read them, or nothing."""
        fields, remedies = [], []
        for entry, count in self.unread.items():
            name, _, remedy = entry.partition("; ")
            fields.append(f"{name} ({count:,})")
            remedies.append(remedy or "`columns` concept=NAME reads ids from one")
        if not fields:
            return ""
        advice = ". ".join(dict.fromkeys(remedies))
        return f"Not read, on unlinked mentions: {', '.join(fields)}. {advice}."

    def to_json(self) -> dict[str, Any]:
        fields = {n: list(v) if isinstance(v, tuple) else v for n, v in asdict(self).items()}
        del fields["whole"]
        if self.whole:
            fields["whole"] = self.whole.to_json()
        return fields | {
            "strata": [stratum._asdict() for stratum in self.strata],
            "examples": [example._asdict() for example in self.examples],
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        fields: Any = {n: tuple(v) if isinstance(v, list) else v for n, v in stored.items()}
        fields["strata"] = tuple(Stratum(**stratum) for stratum in stored["strata"])
        fields["examples"] = tuple(Example(**example) for example in stored["examples"])
        fields["whole"] = stored.get("whole") and cls.from_json(stored["whole"])
        return cls(**fields)
