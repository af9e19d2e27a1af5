"""Merge a file of judged links or passages into the log: all of it or none, and nothing twice."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Generic

from entaudit.annotation.log import Log
from entaudit.annotation.sampled import Sampled, T
from entaudit.annotation.store import Store
from entaudit.annotation.verdicts import ERRORS, Entry, Origin, Verdict, check_seconds, reason_in
from entaudit.corpus.references import reference_in
from entaudit.corpus.verdict_words import flag
from entaudit.errors import EntauditError, InputError
from entaudit.files.writing import digest
from entaudit.wording import MODEL_SUFFIX


@dataclass(frozen=True)
class Imported:
    """What became of a file's rows."""

    added: int
    changed: int
    """Verdicts that replace the same person's earlier verdict on the link."""
    unchanged: int
    """Verdicts that the audit already has."""
    blank: int
    """Rows with no verdict filled in."""
    superseded: int = 0
    """Verdicts that do not stand, since the same person has changed or withdrawn them later."""
    remarks: int = 0
    """The blank rows that have a note or a replacement, which is not imported."""


@dataclass(frozen=True)
class SheetRow:
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "").strip()

    @property
    def link_id(self) -> str:
        reference = reference_in(self["ref"])
        return reference.link_id if reference else self["link_id"]


class JudgedFile(Generic[T]):
    """A subclass reads its rows into `_entries`, and what they judge into `judged`."""

    def __init__(
        self,
        path: Path,
        log: Log,
        sampled: Sampled[T],
        annotator: str | None,
        model: bool,
        options: list[str],
    ) -> None:
        """The same file with other `options` is another import."""
        self._path, self._log, self._sampled = path, log, sampled
        self._annotator, self._model, self._options = annotator, model, options
        self._names: dict[str, str] = {}
        self._digest = digest(path) if path.is_file() else ""
        self._blank = self._remarks = 0
        self._entries: list[tuple[int, Entry]] = []
        self.judged: list[T] = []

    def check_author(self, name: str) -> None:
        """Only the lead may bring other people's verdicts, or decisions."""
        for line, entry in self._entries:
            if entry.decision or entry.annotator.casefold() != name.casefold():
                problem = f"only the lead can load decisions, or verdicts by {entry.annotator!r}"
                raise InputError(self._path, problem, line)

    def merge(self, store: Store) -> Imported:
        """Append what is new. Call it inside a transaction, with a fresh log."""
        # A sheet that has been here before must not undo a later one.
        signed = " ".join(["imported", self._digest, *sorted(self._names), *self._options])
        again = store.knows_file(signed)
        store.note_file(signed)
        if not self._remarks:
            store.note_file(self._digest)  # All that it holds is here, so it may be replaced.
        self._entries = [(line, self._completed(entry)) for line, entry in self._entries]
        new: dict[Entry, Entry] = {}
        before: dict[object, Entry | None] = {}
        after: dict[object, Entry] = {}
        for _, entry in self._entries:
            key = entry.position, entry.annotator, entry.decision
            history = self._log.history(*key)
            before[key] = latest = history[-1] if history else None
            stale = again and entry.origin is Origin.UNDATED_FILE
            if entry not in new and not (history and stale) and not _is_known(entry, history):
                new[entry] = self._dated(entry)
            said = filter(None, (new.get(entry), after.get(key), latest))
            after[key] = max(said, key=lambda entry: entry.time)
        self._log.append(new.values())
        counts: Counter[str] = Counter()
        for _, entry in self._entries:
            key = entry.position, entry.annotator, entry.decision
            if not entry.says_same(after[key]):
                counts["superseded"] += 1
            elif (earlier := before[key]) and earlier.says_same(entry):
                counts["unchanged"] += 1
            else:
                counts["changed" if earlier and earlier.verdict else "added"] += 1
                before[key] = entry
        kinds = ("added", "changed", "unchanged", "superseded")
        return Imported(
            blank=self._blank, remarks=self._remarks, **{kind: counts[kind] for kind in kinds}
        )

    def _completed(self, entry: Entry) -> Entry:
        """A blank cell erases only what a sheet said: its author never saw the rest there."""
        history = self._log.history(entry.position, entry.annotator, entry.decision)
        if entry.origin is not Origin.UNDATED_FILE or not history:
            return entry
        latest, live = history[-1], [e for e in history if e.origin is not Origin.UNDATED_FILE]
        if not entry.note and any(e.note == latest.note for e in live):
            entry = replace(entry, note=latest.note)
        if entry.verdict is Verdict.WRONG and any(e.reason == latest.reason for e in live):
            entry = replace(entry, reason=entry.reason or latest.reason)
        keeps = entry.verdict in ERRORS and any(e.replacement == latest.replacement for e in live)
        return (
            replace(entry, replacement=entry.replacement or latest.replacement) if keeps else entry
        )

    def _dated(self, entry: Entry) -> Entry:
        key = entry.position, entry.annotator, entry.decision
        if entry.seconds is None and (latest := self._log.latest(*key)):
            entry = replace(entry, seconds=latest.seconds)
        if entry.origin is Origin.UNDATED_FILE:
            return replace(entry, time=self._log.next_time(*key))
        return entry

    def _locate(self, ids: list[tuple[int, str]]) -> list[int]:
        """The positions of what these lines name."""
        found, noun = self._sampled.find({own_id for _, own_id in ids}), self._sampled.noun
        for line, own_id in ids:
            with self._at(line):
                if own_id not in found:
                    raise EntauditError(
                        f"this audit's corpus has no {noun} with the {noun}_id {own_id[:100]!r}; "
                        "the file may be from another corpus"
                    )
        return [found[own_id] for _, own_id in ids]

    def _entry(self, row: SheetRow, position: int) -> Entry:
        name = row["annotator"] or self._annotator
        if not name:
            raise EntauditError("the row names no annotator; fill that in, or use `annotator`")
        if self._model:
            name = name.strip().removesuffix(MODEL_SUFFIX) + MODEL_SUFFIX
        name = self._log.name(name)
        # Other tools have a reason in free text, which is a note here.
        reason = reason_in(row["reason"]) or ""
        note = "\n".join(filter(None, (row["note"], "" if reason else row["reason"])))
        entry = Entry(
            position,
            self._names.setdefault(name.casefold(), name),
            Verdict.parse(row["verdict"]),
            _time(row["time"]),
            _seconds(row["seconds"]),
            note.replace("\r\n", "\n"),
            row["replacement"],
            flag(row["decision"], "decision"),
            Origin.FILE if row["time"] else Origin.UNDATED_FILE,
            reason,
        )
        entry.check()
        if entry.decision and entry.by_model:
            raise EntauditError("a decision is the lead's, and a model cannot give one")
        return entry

    def _check_consistent(self) -> None:
        """The order of rows means nothing, so only times can tell which verdict is the later."""
        seen: dict[tuple[int, str, bool], list[tuple[int, Entry]]] = {}
        for line, entry in self._entries:
            others = seen.setdefault((entry.position, entry.annotator, entry.decision), [])
            for other_line, other in others:
                dated = entry.origin is other.origin is Origin.FILE and entry.time != other.time
                if not entry.says_same(other) and not dated:
                    problem = (
                        f"{entry.annotator!r} says something else about this "
                        f"{self._sampled.noun} on line {other_line}; keep one of the two rows"
                    )
                    raise InputError(self._path, problem, line)
            others.append((line, entry))

    @contextmanager
    def _at(self, line: int) -> Iterator[None]:
        try:
            yield
        except EntauditError as error:
            raise InputError(self._path, f"{error}. Nothing was imported.", line) from None


def _is_known(entry: Entry, history: list[Entry]) -> bool:
    if history and history[-1].inherited and history[-1].says_same(entry):
        return True
    if entry.origin is Origin.FILE:
        return any(old.says_same(entry) and old.time == entry.time for old in history)
    # A sheet that comes back a second time must not undo what was changed on the page since.
    from_sheets = [old for old in history if old.origin is Origin.UNDATED_FILE]
    return any(old.says_same(entry) for old in history[-1:] + from_sheets[-1:])


def _time(text: str) -> datetime:
    if not text:
        return datetime.min.replace(tzinfo=UTC)  # dated when it is merged
    try:
        time = datetime.fromisoformat(text.upper())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise EntauditError(
            f"the time {text[:50]!r} is not written like 2026-03-31T14:05:00Z"
        ) from None


def _seconds(text: str) -> float | None:
    if not text:
        return None
    try:
        seconds = float(text.replace(",", "."))
    except ValueError:
        raise EntauditError(f"seconds must be a plain number, not {text[:50]!r}") from None
    check_seconds(seconds)
    return seconds
