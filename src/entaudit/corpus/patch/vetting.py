"""Whether a replacement can be taken for a concept's id, and not for a remark or a slip."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from entaudit.concepts.identifiers import parse, split_composite, vocabulary_of
from entaudit.corpus.markers import is_marker
from entaudit.corpus.model import NIL
from entaudit.corpus.patch.spellings import Spellings
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.errors import InputError

_STRAY_NAMES = 0.1
"""Up to this share of a corpus's concepts may be bare words by accident."""


class Change(Protocol):
    """A row of a patch, or a rule."""

    @property
    def line(self) -> int: ...
    @property
    def concept(self) -> str: ...
    @property
    def replacement(self) -> str: ...
    @property
    def confirmed(self) -> bool: ...


class IdShapes:
    """The shapes of a corpus's ids."""

    def __init__(self, concepts: Iterable[str] = ()) -> None:
        self._shapes = {_shape(part) for concept in concepts for part in split_composite(concept)}

    def odd(self, ids: Iterable[str]) -> list[str]:
        """Those that are neither NIL, nor plainly an id, nor shaped like the corpus's ids."""
        return [id_ for id_ in ids if id_.upper() != NIL and not self._is_id(id_)]

    def _is_id(self, concept_id: str) -> bool:
        """A bare word never is, since nothing tells it from a name or a typing error."""
        vocabulary, runs = shape = _shape(concept_id)
        if is_marker(concept_id) or (len(concept_id.split()) > 1 and not vocabulary):
            return False
        return bool(vocabulary and runs) or (bool(vocabulary or runs) and shape in self._shapes)


def check_replacements(path: Path, changes: Sequence[Change], snapshot: Snapshot) -> None:
    """Refuse a replacement that is not confirmed, in the corpus, or shaped like its ids.

    There is no catalogue here to vouch for an id, so what one could list passes too: a code with
    a digit and no space, and a name if the corpus's ids are names, such as Wikipedia's titles.
    """
    shapes = IdShapes(change.concept for change in changes)
    doubted = [
        change
        for change in changes
        if not change.confirmed and shapes.odd(split_composite(change.replacement))
    ]
    if not doubted:
        return
    # Only now is the corpus read, since it may have millions of concepts.
    concepts = {concept for concept, _ in snapshot.concepts()} | {c.concept for c in changes}
    names = [c for c in concepts if ("", "") in map(_shape, split_composite(c))]
    takes_names = len(names) > _STRAY_NAMES * len(concepts)
    takes_spaces = any(" " in name for name in names)
    shapes = IdShapes(concepts)
    odd = [(c, part) for c in doubted for part in shapes.odd(split_composite(c.replacement))]
    used = Spellings(snapshot).of(part for _, part in odd)
    for change, part in odd:
        is_name = takes_names and (takes_spaces or " " not in part)
        is_title = is_name and part.isalpha() and part.istitle()  # as the film `None` is
        is_code = " " not in part and any(map(str.isdigit, part))
        if (is_marker(part) and not is_title) or not (used[part] or is_name or is_code):
            problem = (
                f"the replacement {change.replacement[:80]!r} is not in the corpus, and not shaped "
                f"like its ids. Give an id or {NIL}. If this is an id, repeat it in the column "
                "confirmed."
            )
            raise InputError(path, problem, change.line)


@lru_cache(2**16)
def _shape(concept_id: str) -> tuple[str, str]:
    """The vocabulary, and the runs of letters and digits in the code if it has a digit."""
    identifier = parse(concept_id)
    runs = re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", identifier.code))
    return vocabulary_of(identifier), runs if "9" in runs else ""
