"""Write one output's ids as another does, so that no spelling tells whose a link is."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

from entaudit.concepts.identifiers import parse, split_composite, split_uri

_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")


class _Spelt(NamedTuple):
    code: str
    stem: str
    """What is written before the code."""


@dataclass(frozen=True)
class Respelling:
    stems: dict[str, str] = field(default_factory=dict)
    """For each of their stems, with the shape of its codes, ours."""
    dropped: Sequence[str] = ()
    """Our stems for which they have but one, as a bare number is for genes and species."""
    space: str | None = None
    """How we write a space in a title, if they write it otherwise."""
    escaped: str | None = None
    """The characters that we percent-encode, if they do otherwise. `é` stands for all but ASCII."""

    @classmethod
    def learnt(cls, same: Iterable[tuple[str, str]]) -> Self:
        """From our spelling and theirs of concepts on which both agree."""
        seen, spaces = set[tuple[str, str]](), Counter[str | None]()
        escaped, differently = set[str](), False
        for ours, theirs in same:
            our_parts, their_parts = _parts(ours), _parts(theirs)
            if [part.code for part in our_parts] != [part.code for part in their_parts]:
                continue  # an alternative id shows nothing of how either side spells
            seen.update((_kind(b), a.stem) for a, b in zip(our_parts, their_parts, strict=True))
            if " " in our_parts[0].code:
                spaces[None if (" " in ours) == (" " in theirs) else "_ "[" " in ours]] += 1
            escaped.update(map(_class_of, unquote("".join(_ESCAPE.findall(ours)))))
            differently |= _ESCAPE.findall(ours) != _ESCAPE.findall(theirs)
        kinds = Counter(kind for kind, _ in seen)
        return cls(
            {kind: stem if kinds[kind] == 1 else "" for kind, stem in seen},
            sorted(stem for kind, stem in seen if kinds[kind] > 1),
            max(spaces, key=spaces.__getitem__, default=None),
            "".join(sorted(escaped)) if differently else None,
        )

    def __call__(self, concept: str, theirs: bool) -> str:
        """In the spelling that both sides are shown in."""
        spelt = map(self._of_theirs if theirs else self._of_ours, split_composite(concept))
        return "|".join(sorted(spelt))

    def _of_ours(self, written: str) -> str:
        return part.code if (part := _spelt(written)).stem in self.dropped else written

    def _of_theirs(self, written: str) -> str:
        part = _spelt(written)
        stem, space = self.stems.get(_kind(part), part.stem), self.space or "_ "[" " in written]
        if stem == part.stem and self.space is self.escaped is None:
            return written
        code, escaped = part.code.replace(" ", space), self.escaped or ""
        return stem + "".join(quote(c, safe="") if _class_of(c) in escaped else c for c in code)


def _class_of(character: str) -> str:
    return character if character.isascii() else "é"


def _kind(part: _Spelt) -> str:
    return f"{part.stem}{' number' if part.code.isdecimal() else ''}"


def _parts(concept: str) -> list[_Spelt]:
    return sorted(set(map(_spelt, split_composite(concept))))


def _spelt(concept_id: str) -> _Spelt:
    identifier = parse(concept_id)
    code, stem = identifier.code, identifier.stem
    if code.startswith("//"):
        stem, name = split_uri(concept_id.strip())
        code = unquote(name)
    return _Spelt(code.replace("_", " "), stem)  # wikis write a space as an underscore
