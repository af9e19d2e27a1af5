"""The stored draws and the log of verdicts, brought together to say where the audit stands."""

import json
from collections import defaultdict
from dataclasses import replace

import numpy as np

from entaudit.audit.census import Census
from entaudit.audit.log import Log
from entaudit.audit.samplers import CarriedSampler, Columns, FreshSampler
from entaudit.audit.shelf import Shelf
from entaudit.audit.store import Store
from entaudit.audit.verdicts import Ruling, Verdict
from entaudit.errors import EntauditError
from entaudit.sampling.frame import Totals
from entaudit.sampling.reaudit import CarriedStanding
from entaudit.sampling.settings import Extension
from entaudit.sampling.standing import (
    CORRECT,
    INCORRECT,
    PENDING,
    UNDECIDED,
    Estimate,
    Standing,
    State,
)


def store_draws(store: Store, shelf: Shelf, rows: Columns) -> None:
    """Keep a block of draws, with their links."""
    block = {name: column.tolist() for name, column in rows.items()}
    with store.transaction():
        shelf.stock(block["position"])
        store.execute("INSERT INTO draws (json) VALUES (?)", json.dumps(block))


class Course:
    """Call it under the store's lock, after `refresh`."""

    def __init__(
        self,
        store: Store,
        log: Log,
        shelf: Shelf,
        sampler: FreshSampler | CarriedSampler,
        totals: Totals,
    ) -> None:
        self._census = Census(totals.links)
        self._store, self._log, self._shelf = store, log, shelf
        self.sampler = sampler
        self.extensions: list[Extension] = []
        self._loaded: tuple[int, int] | None = None
        self._seen = 0
        self._standing: Standing | CarriedStanding | None = None

    def refresh(self) -> None:
        """Catch up with whatever this or another process has stored."""
        self._log.refresh()
        query = "SELECT (SELECT count(*) FROM draws), (SELECT count(*) FROM extensions)"
        if (stored := self._store.execute(query)[0]) != self._loaded:
            self._load()
            self._loaded = stored
        for position in set(self._log.touched[self._seen :]):
            ruling, seconds = self._log.rulings.get(position), self._log.seconds(position)
            if position >= 0:
                self._census.record(position, self._shelf.stratum(position), ruling)
            rows = self._rows.get(position, [])
            self._outcomes[rows] = outcome = _outcome(ruling, Verdict.CORRECT)
            self._seconds[rows] = np.nan if seconds is None else seconds
            self._standing = self._ticked_off(position, outcome)
        self._seen = len(self._log.touched)

    def standing(self) -> Standing | CarriedStanding:
        while self._standing is None:
            standing = self.sampler.follow(
                self._draws, self.extensions, self._outcomes, self._seconds
            )
            if standing.state is State.SHORT:
                self._draw_further(None)
            else:
                self._standing = self._census.sharpen(standing)
        return self._standing

    def extend(self, extension: Extension) -> None:
        self._draw_further(extension)

    def batch(self) -> list[int]:
        """The links without a ruling that the worst case needs, in draw order."""
        drawn = self.sampler.batch(self._draws, self.extensions).tolist()
        wanted = dict.fromkeys([*drawn, *self.standing().awaiting.tolist()])
        return [position for position in wanted if position not in self._log.rulings]

    def share(self, verdict: Verdict) -> Estimate | None:
        """The share of all links that deserve this verdict. A carried estimate cannot tell."""
        standing = self.standing()
        if exact := self._census.share(verdict):
            return exact
        if not (isinstance(self.sampler, FreshSampler) and isinstance(standing, Standing)):
            return None
        rulings = map(self._log.rulings.get, self._draws["position"].tolist())
        indicator = np.array([_outcome(ruling, verdict) for ruling in rulings], dtype=np.int8)
        return self.sampler.share(self._draws, standing, indicator)

    def _ticked_off(self, position: int, outcome: int) -> Standing | CarriedStanding | None:
        """The standing after a verdict that was foreseen and completes no round, or else None.

        Most verdicts are such, and a large audit's rounds take too long to derive after each.
        """
        standing = self._standing
        if standing is None or self.sampler.settings.hours or outcome not in (CORRECT, INCORRECT):
            return None
        awaiting = standing.awaiting[standing.awaiting != position]
        ahead = standing.ahead[standing.ahead != position]
        foreseen = len(awaiting) + len(ahead) < len(standing.awaiting) + len(standing.ahead)
        if not (foreseen and len(awaiting)):
            return None
        remaining = standing.remaining - 1
        shorter = replace(standing, awaiting=awaiting, ahead=ahead, remaining=remaining)
        return self._census.sharpen(shorter)

    def _draw_further(self, extension: Extension | None) -> None:
        loaded = self._loaded
        with self._store.transaction():
            self.refresh()
            if extension is None and self._loaded != loaded:
                return  # Another process has just drawn.
            added = [extension] if extension else []
            rows = self.sampler.draw(self._draws, [*self.extensions, *added])
            if not added and not len(rows["position"]):
                raise EntauditError(f"{self._store.folder}: the design has no more links to draw.")
            store_draws(self._store, self._shelf, rows)
            self._store.execute_many(
                "INSERT INTO extensions (margin, stratum) VALUES (?, ?)",
                [(target.margin, target.stratum) for target in added],
            )
        self.refresh()

    def _load(self) -> None:
        query = "SELECT margin, stratum FROM extensions ORDER BY id"
        self.extensions = [Extension(*row) for row in self._store.execute(query)]
        query = "SELECT json FROM draws ORDER BY block"
        blocks = [json.loads(block) for (block,) in self._store.execute(query)]
        self._draws: Columns = {
            name: np.array([value for block in blocks for value in block[name]], dtype=np.int64)
            for name in blocks[0]
        }
        self._rows: dict[int, list[int]] = defaultdict(list)
        for row, position in enumerate(self._draws["position"].tolist()):
            self._rows[position].append(row)
        self._outcomes = np.full(len(self._draws["position"]), PENDING, dtype=np.int8)
        self._seconds = np.full(len(self._outcomes), np.nan)
        self._seen, self._standing = 0, None


def _outcome(ruling: Ruling | None, success: Verdict) -> int:
    if ruling is None:
        return PENDING
    if ruling.verdict is Verdict.UNSURE:
        return UNDECIDED
    return CORRECT if ruling.verdict is success else INCORRECT
