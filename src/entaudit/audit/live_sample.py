"""The sampling engine, run on an audit's stored draws, rounds and verdicts."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from entaudit.annotation.log import Log
from entaudit.annotation.sampled import Sampled
from entaudit.annotation.store import Store
from entaudit.annotation.verdicts import Verdict
from entaudit.errors import UsageError
from entaudit.sampling.cost import Cost
from entaudit.sampling.draws import CORRECT, PENDING, TOO_GENERAL, UNDECIDED, WRONG, Draws
from entaudit.sampling.frame import Floats, Frame, Ints, Numbers
from entaudit.sampling.questions import Question
from entaudit.sampling.questions.weighted import Weighted
from entaudit.sampling.rounds import Rounds, Upgrade
from entaudit.sampling.standing import Standing, foreseen, standing_of
from entaudit.sampling.survey import Outcomes, Survey
from entaudit.sampling.targets import Margin
from entaudit.sampling.unit_census import UnitCensus

OUTCOMES = {
    Verdict.CORRECT: CORRECT,
    Verdict.WRONG: WRONG,
    Verdict.TOO_GENERAL: TOO_GENERAL,
    Verdict.UNSURE: UNDECIDED,
}
_STAMP = """SELECT (SELECT group_concat(block) FROM draws), (SELECT count(*) FROM rounds),
    (SELECT json_group_array(json_array(margin, stratum)) FROM extensions)"""


class LiveSample:
    """It catches up with whatever this or another process has stored, and stores what it draws."""

    def __init__(
        self,
        store: Store,
        log: Log,
        sampled: Sampled[Any],
        question: Question,
        frame: Callable[[], Frame],
        outcomes: Outcomes | None = None,
        cost: Cost | None = None,
    ) -> None:
        """`outcomes` is for what has more to it than a verdict, and `cost` for what is no link."""
        self._outcomes_at, self._cost = outcomes or self._verdicts_at, cost
        self._store, self._log, self._sampled = store, log, sampled
        self._question, self._frame = question, frame
        self._census: UnitCensus | None = None
        if isinstance(question, Weighted) and not question.is_accuracy:
            self._census = UnitCensus(question, frame)
        self._stamp: object = None
        self._seen = 0
        self._standing: Standing | None = None

    def standing(self) -> Standing:
        with self._store.lock:
            self._refresh()
            while self._standing is None:
                survey = self._copy()
                standing = standing_of(survey.follow(self._outcomes_at))
                if survey.upgrade is None and standing.uncorrected:
                    self._note_upgrade(standing.rounds)
                elif self._save(survey):
                    self._standing = self._with_census(standing)
                else:
                    self._refresh()
            return self._standing

    def reserve(self, *extensions: Margin) -> None:
        """Store further targets, and the draws that all targets could need."""
        with self._store.transaction():
            self._refresh()
            survey = self._copy(extensions=[*self._survey.extensions, *extensions])
            survey.reserve()
            self._save(survey)
            self._store.execute_many(
                "INSERT INTO extensions VALUES (NULL, ?, ?, ?)",
                [(target.margin, target.stratum, self._log.length) for target in extensions],
            )
            self._stamp = None

    def pairs(self) -> dict[int, tuple[int, ...]]:
        """For each drawn link that has a rival on its span, the two in the order to show them."""
        self.standing()
        return self._pairs

    def withdraw(self) -> Margin:
        """Take back the last extension, unless a verdict has been given for it."""
        with self._store.transaction():
            self._refresh()
            if not self._survey.extensions:
                raise UsageError("This audit has not been extended.")
            *earlier, last = self._survey.extensions
            needed = foreseen(self._copy(extensions=earlier).follow(self._outcomes_at))
            query = "SELECT id, log_length FROM extensions ORDER BY id DESC LIMIT 1"
            ((number, log_length),) = self._store.execute(query)
            since = {p for p in self._log.judged if self._log.last_row[p] > log_length}
            if given := len(since - set(needed.tolist())):
                raise UsageError(
                    f"The target of ±{last.margin:g} stands, since links have been judged for it "
                    f"({given:,}). Stopping on what they show would bias the figure."
                )
            self._store.execute("DELETE FROM extensions WHERE id = ?", number)
            self._store.execute("DELETE FROM draws WHERE extensions > ?", len(earlier))
            self._stamp = None
        return last

    def _note_upgrade(self, rounds: Rounds) -> None:
        """Store how far an audit of an earlier release has come, unless another process has."""
        with self._store.transaction():
            if not self._store.fact("upgrade"):
                self._store.set_facts(
                    upgrade=Upgrade(len(rounds.evidence.history), rounds.targets_met)
                )
        self._stamp = None
        self._refresh()

    def _refresh(self) -> None:
        self._log.refresh()
        if (stamp := self._store.execute(_STAMP)) != self._stamp:
            self._load()
            self._stamp = stamp
        for position in set(self._log.touched[self._seen :]):
            ruling = self._log.rulings.get(position)
            self._record(position, OUTCOMES[ruling.verdict] if ruling else PENDING)
        self._seen = len(self._log.touched)

    def _load(self) -> None:
        draws: dict[int, Draws] = {}
        for part, block in self._store.execute("SELECT part, json FROM draws ORDER BY block"):
            rows = Draws.from_json(json.loads(block))
            draws[part] = draws[part] + rows if part in draws else rows
        extensions = self._store.execute("SELECT margin, stratum FROM extensions ORDER BY id")
        plans = self._store.execute("SELECT basis, turns FROM rounds")
        self._survey = Survey(
            self._question,
            self._frame,
            self._question.settings.seed,
            draws,
            [Margin(*row) for row in extensions],
            {basis: json.loads(turns) for basis, turns in plans},
            cost=self._cost,
            logged=self._seconds_at,
            upgrade=Upgrade(*upgrade) if (upgrade := self._store.fact("upgrade")) else None,
        )
        self._drawn = {
            p for d in draws.values() for p in d.position.tolist() if not self._question.overlaps
        }
        self._pairs = draws[0].pairs() if draws and self._question.measure == "difference" else {}
        self._outcomes: dict[int, int] = {}
        self._tallied: dict[int, int] = {}
        """The outcomes that a census can count."""
        self._tallies = [Counter[int]() for _ in self._question.totals.links]
        self._seen, self._standing = 0, None

    def _record(self, position: int, outcome: int) -> None:
        self._outcomes[position] = outcome
        earlier = self._tallied.pop(position, PENDING)
        # An undecided link spoils a census unless the lead will be asked about it.
        if outcome != PENDING and (outcome != UNDECIDED or position in self._drawn):
            self._tallied[position] = outcome
        for counted, change in ((earlier, -1), (self._tallied.get(position, PENDING), 1)):
            if position >= 0 and counted != PENDING:
                self._tallies[self._sampled.stratum(position)][counted] += change
        self._standing = self._without_judged(position, outcome)

    def _without_judged(self, position: int, outcome: int) -> Standing | None:
        """The standing after a verdict that was foreseen and completes no round, or else None.

        Most verdicts are such, and a large audit's rounds take too long to go through after each.
        """
        standing = self._standing
        if standing is None or self._question.settings.hours or outcome in (PENDING, UNDECIDED):
            return None
        awaiting = standing.awaiting[standing.awaiting != position]
        ahead = standing.ahead[standing.ahead != position]
        foreseen = len(awaiting) + len(ahead) < len(standing.awaiting) + len(standing.ahead)
        if not (foreseen and len(awaiting)):
            return None
        remaining = standing.remaining - 1
        shorter = replace(standing, awaiting=awaiting, ahead=ahead, remaining=remaining)
        return self._with_census(shorter)

    def _with_census(self, standing: Standing) -> Standing:
        whole = self._census.evidence(self._tallied, self._tallies) if self._census else None
        return standing.with_census(self._tallies, whole)

    def _verdicts_at(self, positions: Ints) -> Numbers:
        return np.array([self._outcomes.get(p, PENDING) for p in positions.tolist()], dtype=np.int8)

    def _seconds_at(self, positions: Ints) -> Floats:
        return np.array([self._log.seconds(p) for p in positions.tolist()], dtype=float)

    def _copy(self, extensions: list[Margin] | None = None) -> Survey:
        """A survey to work on, so that ours is always what is stored."""
        own = self._survey
        return replace(
            own,
            frame=cache(self._frame),
            draws=dict(own.draws),
            plans=dict(own.plans or {}),
            extensions=own.extensions if extensions is None else extensions,
        )

    def _save(self, survey: Survey) -> bool:
        """Store its new draws and rounds. False if another process has stored some first."""
        own, known = self._survey, self._survey.plans or {}
        plans = [(k, json.dumps(v)) for k, v in (survey.plans or {}).items() if k not in known]
        blocks = {
            part: draws[len(own.draws.get(part, ())) :]
            for part, draws in survey.draws.items()
            if draws is not own.draws.get(part)
        }
        if not plans and not blocks:
            return True
        with self._store.transaction():
            if self._store.execute(_STAMP) != self._stamp:
                return False
            self._store.execute_many("INSERT INTO rounds VALUES (?, ?)", plans)
            # All parts at once, since each look-up scans the snapshot.
            self._sampled.copy_in(p for rows in blocks.values() for p in rows.position.tolist())
            for part, rows in blocks.items():
                row = part, len(survey.extensions), json.dumps(rows.to_json())
                self._store.execute("INSERT INTO draws VALUES (NULL, ?, ?, ?)", *row)
            stamp = self._store.execute(_STAMP)
        if blocks:
            return False  # They are read back, since the census depends on what is drawn.
        own.plans, self._stamp = survey.plans, stamp
        return True
