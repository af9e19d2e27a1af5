"""The links that were drawn or judged, copied with their texts into the audit's database."""

import json
from collections.abc import Collection, Iterable
from dataclasses import asdict
from hashlib import sha256

from entaudit.audit.store import Store
from entaudit.corpus.model import Link
from entaudit.corpus.snapshot import Snapshot
from entaudit.errors import EntauditError

_AMONG = "IN (SELECT value FROM json_each(?))"


class Shelf:
    def __init__(self, store: Store, snapshot: Snapshot) -> None:
        self._store = store
        self._snapshot = snapshot
        self._places: dict[int, tuple[int, int]] = {}

    def add(self, links: Iterable[Link]) -> None:
        texts, rows = {}, []
        for link in links:
            fields = asdict(link)
            text = fields.pop("text")
            digest = None if text is None else sha256(text.encode()).hexdigest()
            if digest:
                texts[digest] = text
            rows.append(
                (
                    link.position,
                    link.link_id,
                    link.stratum,
                    link.cluster,
                    digest,
                    json.dumps(fields),
                )
            )
        with self._store.transaction():
            self._store.execute_many("INSERT OR IGNORE INTO texts VALUES (?, ?)", texts.items())
            self._store.execute_many("INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?, ?, ?)", rows)

    def stock(self, positions: Iterable[int]) -> None:
        """Copy from the snapshot those of these links that are not here yet."""
        wanted = set(positions)
        query = f"SELECT position FROM links WHERE position {_AMONG}"
        here = {position for (position,) in self._store.execute(query, json.dumps(list(wanted)))}
        if wanted - here:
            self.add(self._snapshot.links(sorted(wanted - here)))

    def links(self, positions: Iterable[int]) -> list[Link]:
        """Links of the corpus in the order asked for, from here if possible."""
        order = [int(position) for position in positions]
        rows = self._store.execute(
            "SELECT position, json, texts.text FROM links "
            f"LEFT JOIN texts ON digest = links.text WHERE position {_AMONG}",
            json.dumps(order),
        )
        found = {position: _link(fields, text) for position, fields, text in rows}
        if missing := sorted(set(order) - found.keys()):
            found.update((link.position, link) for link in self._snapshot.links(missing))
        return [found[position] for position in order]

    def find(self, link_ids: Collection[str]) -> dict[str, int]:
        """The positions of the links with these ids. Unknown ids are left out."""
        query = f"SELECT link_id, position FROM links WHERE link_id {_AMONG}"
        found: dict[str, int] = dict(self._store.execute(query, json.dumps(list(link_ids))))
        if missing := sorted(set(link_ids) - found.keys()):
            found.update(self._snapshot.find(missing))
        return found

    def stocked(self, link_id: str) -> int:
        """The position of a link that is here. Annotators reach no other part of the corpus."""
        rows = self._store.execute("SELECT position FROM links WHERE link_id = ?", link_id)
        if not rows:
            raise EntauditError(f"Link {link_id[:100]!r} is not in this audit's sample.")
        return int(rows[0][0])

    def position(self, link_id: str) -> int:
        found = self.find([link_id])
        if not found:
            raise EntauditError(f"This audit's corpus has no link {link_id[:100]!r}.")
        return found[link_id]

    def stratum(self, position: int) -> int:
        return self._place(position)[0]

    def cluster(self, position: int) -> int:
        return self._place(position)[1]

    def _place(self, position: int) -> tuple[int, int]:
        if position not in self._places:
            rows = self._store.execute("SELECT position, stratum, cluster FROM links")
            self._places = {row[0]: row[1:] for row in rows}
        return self._places[position]


def _link(stored: str, text: str | None) -> Link:
    return Link.from_json({**json.loads(stored), "text": text})
