"""One module per format. A new module here is found without being listed anywhere.

Each is a `Format`, and a `Rewriter` too if patches can be applied to it. All are loaded to
recognise a file, so they import heavy libraries late. Modules that begin with `_` are their parts.
"""

import importlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar, cast, runtime_checkable

from entaudit.corpus.model import Edit, Record
from entaudit.corpus.sql import Connection
from entaudit.errors import InputError
from entaudit.plugins import module_names

T = TypeVar("T")
PeerFiles = Sequence[tuple[Path, str]]
"""Each file's path, and its name from the folder that was given."""


class Peers:
    """A corpus's files of one format, for what must be decided alike in all of them."""

    def __init__(self) -> None:
        self.files: list[tuple[Path, str]] = []
        self._decided: dict[str, Any] = {}

    def once(self, question: str, decide: Callable[[PeerFiles], T]) -> T:
        """The answer to a question about all the files, which is decided when first asked."""
        if question not in self._decided:
            self._decided[question] = decide(self.files)
        return cast(T, self._decided[question])


@dataclass(frozen=True)
class ReadOptions:
    """How to read one file. `name` is its path from the folder that was given, if one was."""

    name: str
    encoding: str = "utf-8"
    columns: Mapping[str, str] = field(default_factory=dict)
    texts_only: bool = False
    has_documents: bool = False
    shards: Sequence[Path] = ()
    """The files of a data set, whose path is then a folder."""
    peers: Peers = field(default_factory=Peers, compare=False)


class Scan(NamedTuple):
    """SQL for a snapshot's `fields` and for `extras` by name, over a `table` with `file_index`."""

    table: str
    fields: dict[str, str]
    extras: dict[str, str]
    rows: int
    row_group_bytes: int


Content = Iterable[Record] | Callable[[Connection], Scan]
"""A file's records or, if DuckDB can read them without Python's help, the way to do that."""


class Copy(NamedTuple):
    """A file to write to `out` with its `edits`, which may be none.

    `replacements` are those in all the corpus's files, and `db` lasts through all their copies.
    """

    path: Path
    out: Path
    options: ReadOptions
    edits: Sequence[Edit]
    replacements: Collection[str]
    db: Connection


AFTER_TABLES = 82
JSON_START = re.compile(r'\s*\[?\s*\{\s*"')
"""How a JSON object, or a list of them, begins."""


class Format(Protocol):
    """The lowest `PRIORITY` is asked first: below 30 for an extension or a signature, below 70 for
    words that only this format has, and from 70 for a shape that others could have too.

    From `AFTER_TABLES` on, a file is a link table instead if it has the columns of one.

    A format may also have a `MENTION`, which says what one looks like if a corpus has none,
    and `COLUMNS`, the roles in `columns` that it heeds if those are not a link table's.
    """

    PRIORITY: int

    @property
    def NAMES(self) -> Sequence[str]: ...  # noqa: N802 - a module's constant

    def recognise(self, path: Path, head: str) -> bool:
        """Go by the name and the first characters."""

    def read(self, path: Path, options: ReadOptions) -> Content: ...


@runtime_checkable
class Rewriter(Protocol):
    def rewrite(self, copy: Copy) -> None:
        """Change nothing but the edited concepts."""


@runtime_checkable
class Sharded(Protocol):
    def is_shard(self, path: Path) -> bool:
        """Whether a file is read as one data set with the others of its kind in a folder."""


@cache
def formats() -> dict[str, Format]:
    """Every format under each of its names, in order of priority."""
    names = module_names(__name__)
    modules = [cast(Format, importlib.import_module(f"{__name__}.{name}")) for name in names]
    modules.sort(key=lambda module: module.PRIORITY)
    return {name: module for module in modules for name in module.NAMES}


def offset(value: object) -> int:
    """A whole number, which a spreadsheet or pandas may have written as `12.0`."""
    if isinstance(value, str) and value.isdecimal() and len(value) <= 15:
        return int(value)
    whole, _, fraction = str(value).strip().partition(".")
    digits = whole.removeprefix("-")
    if not digits.isdecimal() or len(digits) > 15 or fraction not in ("", "0", "00"):
        raise ValueError(f"the offset {str(value)[:40]!r} is not a whole number")
    return int(whole)


@contextmanager
def expecting(what: str, path: object, line: int | None) -> Iterator[None]:
    """Report a record that parses, but lacks the shape of `what`."""
    try:
        yield
    except KeyError as error:
        raise InputError(path, f"this {what} lacks {error}.", line) from None
    except ValueError as error:
        raise InputError(path, f"this {what} is damaged: {error}.", line) from None
    except (TypeError, AttributeError, IndexError):
        raise InputError(path, f"this is not laid out as a {what} should be.", line) from None
