"""How corpora say that a mention has no concept: one pattern, for Python and for SQL."""

import re
from collections.abc import Iterable

from entaudit.corpus.model import NO_CONCEPT

# Where case is kept, another case is a name: Na is sodium, and Nil a river.
_WORDS = (
    *map(re.escape, NO_CONCEPT),
    r"NA|na|NaN|nan|NAN|\\N|\[\]|[*_?]",
    r"(?i:null|none|undefined|n/a|<(?:na|nil|none|null|unk)>|__HIVE_DEFAULT_PARTITION__)",
    r"#(?:N/A|NA|NAME\?|REF!|VALUE!|NULL!|NUM!|DIV/0!)",
    r"NIL[0-9]+|NIL_[A-Za-z0-9_]+|--OOKBE--",
    r"(?i:unknown[0-9]*|cui-?less|no_code|<no_mapping>|NoTermFound)",
)
_PREFIX = r"(?:[A-Za-z][A-Za-z0-9_. -]*: ?)?"
_UNKNOWN_URI = r"[^|]*(?:/notInWiki/|aksw\.org/unknown_entity/)[^|]*|[^|]*:NULL"
# OntoGPT makes this id from the percent-encoded words of a mention that it cannot ground.
_UNGROUNDED = r"AUTO:[^|]*"


def _part(nil: Iterable[str]) -> str:
    """What lies between the bars of a composite."""
    word = f"{_PREFIX}(?:{'|'.join((*_WORDS, *map(re.escape, nil)))})"
    return f" *(?:{word}(?:[+;,] ?{word})*|{_UNKNOWN_URI}|{_UNGROUNDED}) *"


_PART = re.compile(_part(()))


def pattern(nil: Iterable[str] = ()) -> str:
    """For DuckDB: a marker, one of the spellings `nil`, or a composite of nothing else."""
    part = _part(nil)
    return rf"{part}(?:\|{part})*"


def is_marker(concept: str) -> bool:
    """Whether a concept is blank or fits `pattern()`."""
    return not concept.strip() or all(map(_PART.fullmatch, concept.split("|")))


def composite(concepts: Iterable[str]) -> str:
    """Join a mention's ids. A marker stays only if there is nothing else, to be counted."""
    distinct = list(dict.fromkeys(concepts))
    return "|".join([concept for concept in distinct if not is_marker(concept)] or distinct[:1])
