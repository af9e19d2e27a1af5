"""Verdicts, and how several people's verdicts on one link become one ruling."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from hashlib import blake2b
from typing import Any

from entaudit.corpus.model import Span
from entaudit.corpus.verdict_words import read_verdict, spelling, unknown_verdict
from entaudit.errors import EntauditError, UsageError
from entaudit.wording import MODEL_SUFFIX

MAX_NAME = 100
MAX_NOTE = 10_000
MAX_CONCEPT = 2_000
MAX_SECONDS = 86_400


class Verdict(StrEnum):
    CORRECT = "correct"
    TOO_GENERAL = "too_general"
    WRONG = "wrong"
    UNSURE = "unsure"

    @classmethod
    def parse(cls, text: str) -> "Verdict":
        if (verdict := read_verdict(text)) is None:
            raise unknown_verdict(text)
        return cls(verdict)


ERRORS = (Verdict.WRONG, Verdict.TOO_GENERAL)


REASONS = ("wrong_concept", "wrong_span", "wrong_label", "not_a_mention")
"""What may be given with the verdict `wrong`."""


def reason_in(text: str) -> str | None:
    """One of `REASONS`, which may be written without its "wrong", or None."""
    word = spelling(text)
    return next((reason for reason in REASONS if reason in (word, f"wrong_{word}")), None)


class Origin(StrEnum):
    LIVE = "live"
    FILE = "file"
    UNDATED_FILE = "undated_file"
    EARLIER_AUDIT = "earlier_audit"
    KNOWN = "known"


@dataclass(frozen=True)
class JudgedMention:
    """A mention that a person finds in a passage. Its spans count from the passage's start."""

    spans: tuple[Span, ...]
    label: str = ""
    given: int | None = None
    """Which of the passage's own mentions it is, perhaps mended. None if it was missed."""
    verdict: Verdict = Verdict.CORRECT
    replacement: str = ""
    """The right concept of a missed mention or a wrong link, if the person named it."""
    mention: str = ""
    concept: str | None = None
    """Its words and the corpus's concept, which the audit fills in."""

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "JudgedMention":
        own = {name: fields[name] for name in cls.__dataclass_fields__ if name in fields}
        spans = tuple((start, end) for start, end in fields["spans"])
        return cls(**{**own, "spans": spans, "verdict": Verdict(fields["verdict"])})


Version = tuple[JudgedMention, ...]
"""All the mentions that one person finds in a passage."""


@dataclass(frozen=True, slots=True)
class Entry:
    """One row of the log: what one person said about one link or passage."""

    position: int
    annotator: str
    verdict: Verdict | None
    """None withdraws the person's earlier verdict."""
    time: datetime
    seconds: float | None = None
    """All of this person's time on the link so far."""
    note: str = ""
    replacement: str = ""
    decision: bool = False
    """The lead's ruling, which overrides the votes and is not one of them."""
    origin: Origin = Origin.LIVE
    reason: str = ""
    """Why it is wrong, if the person said."""
    mentions: Version | None = None
    """Of a passage. Its verdict follows from them."""

    @property
    def content(self) -> tuple[Verdict | None, str, str]:
        return self.verdict, self.note, self.replacement

    def says_same(self, other: "Entry") -> bool:
        said, theirs = ((e.content, e.reason, e.mentions) for e in (self, other))
        return said == theirs

    @property
    def inherited(self) -> bool:
        """Whether it came with the audit, and was not given for it."""
        return self.origin in (Origin.EARLIER_AUDIT, Origin.KNOWN)

    @property
    def by_model(self) -> bool:
        return self.annotator.endswith(MODEL_SUFFIX)

    def check(self) -> None:
        if len(self.note) > MAX_NOTE:
            raise EntauditError(f"the note is longer than {MAX_NOTE:,} characters")
        if len(self.replacement) > MAX_CONCEPT:
            raise EntauditError(f"the replacement is longer than {MAX_CONCEPT:,} characters")
        if self.replacement and self.verdict not in ERRORS:
            raise EntauditError("a replacement goes only with the verdict wrong or too_general")
        if self.reason and self.reason not in REASONS:
            raise EntauditError(f"unknown reason {self.reason[:50]!r}; use {', '.join(REASONS)}")
        if self.reason and self.verdict is not Verdict.WRONG:
            raise EntauditError("a reason goes only with the verdict wrong")
        if self.decision and self.mentions and self.verdict is Verdict.UNSURE:
            raise EntauditError("a decision leaves no mention unsure")


def clean_name(name: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not name:
        raise EntauditError("the annotator's name is empty")
    if len(name) > MAX_NAME:
        raise EntauditError(f"the annotator's name is longer than {MAX_NAME} characters")
    return name


def check_seconds(seconds: float | None) -> None:
    if seconds is not None and not (math.isfinite(seconds) and 0 <= seconds <= MAX_SECONDS):
        raise EntauditError(f"seconds must lie between 0 and {MAX_SECONDS:,}, not {seconds}")


@dataclass(frozen=True)
class Overlap:
    """The share of the links that go to several annotators, and to how many."""

    share: float = 0.0
    annotators: int = 2

    def __post_init__(self) -> None:
        if not 0 <= self.share <= 1:
            raise UsageError(f"`overlap` is a share between 0 and 1, not {self.share}.")
        if self.annotators < 2:
            raise UsageError("`overlap_annotators` must be at least 2.")

    @property
    def verdicts_per_link(self) -> float:
        return 1 + self.share * (self.annotators - 1)

    def votes_needed(self, position: int, seed: int) -> int:
        if not self.share:
            return 1
        lot = int.from_bytes(blake2b(f"{seed}:{position}".encode(), digest_size=6).digest())
        return self.annotators if lot / 2**48 < self.share else 1


@dataclass(frozen=True, slots=True)
class Ruling:
    """What a link's verdicts come to. `unsure` stands for every undecided link."""

    verdict: Verdict
    disputed: bool = False
    """Whether the lead should look at it."""
    decided: bool = False
    """Whether it is the lead's own."""
    by_model: bool = False
    """Whether no person has had a say in it."""
    versions: tuple[Version, ...] = ()
    """Of a passage, those that count."""
    findings: frozenset[object] = frozenset()
    """What they agree is there."""

    def agrees_with(self, other: "Ruling") -> bool:
        return (self.verdict, self.findings) == (other.verdict, other.findings)


Rule = Callable[[Sequence[Entry], int], Ruling | None]


def rule(entries: Sequence[Entry], needed: int) -> Ruling | None:
    """Rule on a link from its current entries, oldest first. None while votes are missing."""
    decisions = [entry.verdict for entry in entries if entry.decision and entry.verdict]
    if decisions:
        unsure = decisions[-1] is Verdict.UNSURE
        return Ruling(decisions[-1], disputed=unsure, decided=not unsure)
    if len(entries) < needed and not any(entry.origin is Origin.KNOWN for entry in entries):
        return None
    # Where a person has spoken, a model has no vote.
    people = [entry for entry in entries if not entry.by_model]
    ruling = _majority(people or entries, min(needed, len(people or entries)))
    return ruling if people else replace(ruling, by_model=True)


def _majority(entries: Sequence[Entry], needed: int) -> Ruling:
    votes = Counter(entry.verdict for entry in entries)
    wrong, general = votes[Verdict.WRONG], votes[Verdict.TOO_GENERAL]
    accepted, rejected = votes[Verdict.CORRECT], wrong + general
    if accepted == rejected or 2 * max(accepted, rejected) <= needed:
        return Ruling(Verdict.UNSURE, disputed=True)
    if accepted > rejected:
        return Ruling(Verdict.CORRECT)
    # A tie between the two kinds of error is for the lead, but the link is incorrect either way.
    return Ruling(Verdict.TOO_GENERAL if general > wrong else Verdict.WRONG, general == wrong)
