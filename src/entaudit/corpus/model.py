"""What a corpus is made of: what readers find, and the links that an audit draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple, Self

from entaudit.corpus.context import pieces
from entaudit.display import as_html, framed

NO_CONCEPT = ("-", "-1", "NIL", "nil", "--NME--", "CUI-less", "MESH:-1")
"""The markers that no catalogue can make a concept of. `markers` knows the others."""

NIL = "NIL"
"""How a patch says that a mention has no concept."""

UNSTATED = "(words not given)"
"""The mention where a file has only offsets. The document's text supplies the words, if given."""

Span = tuple[int, int]
"""Characters into a text, with the end exclusive."""


@dataclass(frozen=True)
class Link:
    """One mention with its concept, at its place in a snapshot.

    `label` is empty if the corpus has none. `spans` index `text`: several for a discontiguous
    mention, none if unknown. `aligned` is false only if there is a text and the spans do not point
    at the mention in it; `text` is then withheld. The corpus's own offsets are the spans less
    `location_start`.
    """

    position: int
    link_id: str
    mention: str
    form: str
    concept: str
    label: str = ""
    stratum: int = 0
    cluster: int = 0
    doc_id: str | None = None
    spans: tuple[Span, ...] = ()
    aligned: bool = True
    location: str | None = None
    location_start: int = 0
    text: str | None = None
    extra: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        """Without the text, which may be a whole document."""
        return f"Link({self.link_id!r}, {self.mention!r} → {self.concept!r})"

    def _repr_html_(self) -> str:
        shown = (
            f"<mark>{escape(t)}</mark>" if marked else escape(t) for t, marked in pieces(self, 150)
        )
        return as_html(f"{self.mention} → {self.concept}") + framed("".join(shown))

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """Undo `dataclasses.asdict` and a trip through JSON."""
        return cls(**{**fields, "spans": tuple((start, end) for start, end in fields["spans"])})


class Mention(NamedTuple):
    """A mention as a reader finds it, linked or not.

    `aligned` is None if the reader has not seen the text. `location_start` is None if the spans
    count from the start of an abstract whose place in the text is not yet known.
    """

    line: int | None
    mention: str
    concept: str
    label: str = ""
    doc_id: str = ""
    spans: tuple[Span, ...] = ()
    aligned: bool | None = None
    location: str = ""
    extra: Mapping[str, str] = {}
    location_start: int | None = 0
    id: str = ""
    text: str = ""


class Document(NamedTuple):
    """A whole text. A title and an abstract are joined by one line break.

    `sentences` and `paragraphs` are those that the file marks, which need not cover the text.
    """

    line: int | None
    doc_id: str
    text: str
    abstract_start: int | None = None
    sentences: Sequence[Span] = ()
    paragraphs: Sequence[Span] = ()

    @classmethod
    def of_parts(cls, line: int | None, doc_id: str, title: str, abstract: str) -> Self:
        return cls(line, doc_id, f"{title}\n{abstract}" if abstract else title, len(title) + 1)


class Named(NamedTuple):
    """What a file says of one of a mention's concepts. The name or the vocabulary may be empty."""

    concept: str
    name: str
    mention: str
    label: str = ""
    vocabulary: str = ""


class SameAs(NamedTuple):
    """A file's statement that `other` is an alternative id of one of its mentions' concepts."""

    concept: str
    other: str


class Ignored(NamedTuple):
    """An annotation that its format says is no mention. It is counted under its reason."""

    reason: str


class Unread(NamedTuple):
    """A field of a mention without a concept, which may be where the file keeps its ids.

    If naming the field cannot help, the remedy follows its name after a semicolon.
    """

    name: str


class Repaired(NamedTuple):
    """A mention that is in its place only if the file is read in this `way`."""

    way: str


class Note(NamedTuple):
    """Whole sentences on how a file was read. The user is told each note once."""

    text: str


Record = Mention | Document | Named | SameAs | Ignored | Unread | Repaired | Note


class Edit(NamedTuple):
    """A new concept, or `NIL`, for one of a file's mentions. `row` counts those from 0."""

    row: int
    line: int
    replacement: str
