"""Personal invitations to an audit that is served beyond loopback."""

import secrets
from dataclasses import dataclass
from hashlib import sha256

from entaudit.audit.store import Store, timestamp
from entaudit.audit.verdicts import clean_name
from entaudit.errors import EntauditError


@dataclass(frozen=True)
class Person:
    name: str
    lead: bool


class Invites:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, name: str, lead: bool = False) -> str:
        """Invite a person, in place of their earlier invite. The token is returned only here."""
        name, token = clean_name(name), secrets.token_urlsafe(32)
        with self._store.transaction():
            self._revoke(name)
            self._store.execute(
                "INSERT INTO invites VALUES (?, ?, ?, ?, NULL)",
                _digest(token),
                name,
                lead,
                timestamp(),
            )
        return token

    def revoke(self, name: str) -> None:
        with self._store.transaction():
            if not self._revoke(clean_name(name)):
                raise EntauditError(f"Nobody named {name!r} has an invite.")

    def holder(self, token: str) -> Person | None:
        query = "SELECT name, lead FROM invites WHERE digest = ? AND revoked IS NULL"
        rows = self._store.execute(query, _digest(token))
        return Person(rows[0][0], bool(rows[0][1])) if rows else None

    def people(self) -> list[Person]:
        query = "SELECT name, lead FROM invites WHERE revoked IS NULL ORDER BY created"
        return [Person(name, bool(lead)) for name, lead in self._store.execute(query)]

    def _revoke(self, name: str) -> bool:
        same = [p.name for p in self.people() if p.name.casefold() == name.casefold()]
        self._store.execute_many(
            "UPDATE invites SET revoked = ? WHERE name = ? AND revoked IS NULL",
            [(timestamp(), spelling) for spelling in same],
        )
        return bool(same)


def _digest(token: str) -> str:
    # A token has 256 random bits, so a fast hash is enough.
    return sha256(token.encode()).hexdigest()
