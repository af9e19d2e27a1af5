"""The `ref` of a sheet's row, which ties the row to its link in one corpus.

It tells a file from another corpus, and keeps an id that a spreadsheet rewrites, as `007`.
"""

import json
import re
from hashlib import sha256
from typing import NamedTuple

from entaudit.corpus.context import context
from entaudit.corpus.model import Link

_WRITTEN = re.compile(r"c([0-9a-f]{8})(?:t([0-9a-f]{8}))?/(.*)", re.DOTALL)


class Reference(NamedTuple):
    link: str
    """A digest of the corpus and of the link's mention, concept and document."""
    context: str
    """A digest of the words around the mention. Empty if the link has no text."""
    link_id: str

    def __str__(self) -> str:
        place = f"t{self.context}" if self.context else ""
        return f"c{self.link}{place}/{self.link_id}"


def reference_to(link: Link, corpus_hash: str) -> Reference:
    return Reference(
        link=_digest(corpus_hash, link.mention, link.concept, link.doc_id),
        context=context_digest(link),
        link_id=link.link_id,
    )


def reference_in(cell: str) -> Reference | None:
    """The reference that a cell holds, or None if entaudit did not write it."""
    written = _WRITTEN.fullmatch(cell)
    return Reference(*written.groups("")) if written else None


def context_digest(link: Link) -> str:
    """The digest of the words in which a link is judged. Empty if it has no text."""
    return _digest(context(link)) if link.text else ""


def _digest(*content: object) -> str:
    return sha256(json.dumps(content).encode()).hexdigest()[:8]
