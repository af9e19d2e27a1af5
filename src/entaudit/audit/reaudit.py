"""Set up a re-audit: compare the releases, reuse verdicts and fixes, and choose the question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

import numpy as np

from entaudit.annotation.verdicts import Entry, Origin
from entaudit.audit.audit import Audit
from entaudit.audit.comparison import Comparison
from entaudit.audit.fixes import CarriedFix
from entaudit.audit.frame import frame_of
from entaudit.audit.live_sample import OUTCOMES
from entaudit.audit.records import Records
from entaudit.audit.release import ReleaseChanges
from entaudit.audit.status import accuracy_since
from entaudit.concepts.catalogue import Catalogue
from entaudit.corpus.model import Link
from entaudit.corpus.snapshot.compare import compare
from entaudit.corpus.snapshot.folder import Snapshot
from entaudit.corpus.snapshot.sameness import identity_of
from entaudit.errors import UsageError
from entaudit.sampling.carry_over import Changes, carry_over
from entaudit.sampling.draws import CORRECT, UNDECIDED
from entaudit.sampling.earlier import Stored, as_census, stored_sample
from entaudit.sampling.questions.cut_off import CutOff
from entaudit.sampling.questions.release import LEFT, Release
from entaudit.sampling.settings import Settings
from entaudit.sampling.standing import Standing

OLD_PREFIX = "old:"
"""Begins the id of a link as it was in the earlier release."""


@dataclass(frozen=True, eq=False)
class ReauditPlan:
    changes: ReleaseChanges
    reused: list[Entry]
    fixes: list[CarriedFix]
    question: Release | None
    """None if the release is sampled afresh."""
    old_links: list[Link]
    correct: dict[int, bool]
    """The earlier ruling on each unchanged link that has one, by its new position."""
    earlier_sample: Stored | None
    """The rounds that the earlier estimate rests on, if there is one to build on."""
    tries: int
    """The searches for a cut-off among these very links that end with the earlier audit."""


def plan_reaudit(
    old: Audit,
    snapshot: Snapshot,
    settings: Settings,
    versus: Comparison | None,
    catalogue: Catalogue,
) -> ReauditPlan:
    if old.corpus.pool:
        raise UsageError(
            f"{old.folder} holds only a pool of its corpus, and a re-audit compares every link. "
            "Leave out `after`, and give a `seed` of its own to the new audit."
        )
    if settings.confidence != old.settings.confidence:
        raise UsageError(
            f"{old.folder} has a confidence of {old.settings.confidence:g}, and a re-audit "
            f"builds on its interval. Give `confidence` {old.settings.confidence:g}."
        )
    records = old._records
    with records.current():
        standing, status = records.live.standing(), old.status()
        outcomes = {p: OUTCOMES[ruling.verdict] for p, ruling in records.log.rulings.items()}
        settled = {p: found for p, found in outcomes.items() if p >= 0 and found != UNDECIDED}
        entries = {position: records.log.entries(position) for position in settled}
        fixes = old.corrections.to_carry()
    fixed = (position for fix in fixes for position in fix.links)
    identity = identity_of([records.snapshot, snapshot], catalogue)
    comparison = compare(records.snapshot, snapshot, {*settled, *fixed}, identity)
    moved = dict(comparison.followed)
    if versus and versus.sides.earlier:
        # The links that left are the other output's.
        moved |= {was: -1 - was for was in settled.keys() - moved.keys()}
    reused = [
        replace(
            entry,
            position=now,
            seconds=None,
            origin=entry.origin if entry.inherited else Origin.EARLIER_AUDIT,
        )
        for was, now in sorted(moved.items())
        for entry in entries.get(was, ())
    ]
    # The new samples must be independent of all before them, even if no link has changed.
    lineage = f"{old.release.salt if old.release else old.corpus.hash} {snapshot.summary.hash}"
    salt = int(sha256(lineage.encode()).hexdigest()[:15], 16)
    before = None
    if not status.is_suspect and old.settings.at_least is None:
        before = standing.overall if records.question.is_accuracy else accuracy_since(records)
    question = None
    plain = records.question.is_accuracy and not versus and _method(settings) == _method(Settings())
    numbers = {stratum.name: h for h, stratum in enumerate(snapshot.summary.strata)}
    renumbered = np.array([numbers.get(stratum.name, -1) for stratum in old.corpus.strata])
    if before and plain:
        changes = Changes(comparison.entered, comparison.left, renumbered, comparison.strata)
        question = carry_over(standing, settled, changes, frame_of(snapshot), settings, salt)
    summary = ReleaseChanges(
        after=old.name,
        unchanged=comparison.unchanged,
        relinked=comparison.relinked,
        added=len(comparison.entered.position) - comparison.relinked,
        removed=len(comparison.left.position) - comparison.relinked,
        examples=comparison.examples,
        before=before and before[:3],
        salt=salt,
        finished=status.done,
        carried=question is not None,
    )
    left = question.fields["first"][LEFT][0] if question else []
    old_links = list(map(_as_old, records.snapshot.links(-1 - position for position in left)))
    carried = [kept for fix in fixes if (kept := fix.moved(comparison.followed)).links]
    followed = comparison.followed.items()
    correct = {now: settled[was] == CORRECT for was, now in followed if was in settled}
    earlier_sample, tries = None, 0
    if before:
        reused_at = {was: now for was, now in moved.items() if was in settled}
        earlier_sample = _sample_of(records, standing, outcomes, reused_at, renumbered.tolist())
    if isinstance(records.question, CutOff) and old.corpus.hash == snapshot.summary.hash:
        tries = records.question.attempt
    return ReauditPlan(
        changes=summary,
        reused=reused,
        fixes=carried,
        question=question,
        old_links=old_links,
        correct=correct,
        earlier_sample=earlier_sample,
        tries=tries,
    )


def _sample_of(
    records: Records,
    standing: Standing,
    outcomes: Mapping[int, int],
    moved: Mapping[int, int],
    renumbered: Sequence[int],
) -> Stored:
    """What the old audit's figures rest on, as the re-audit stores it."""
    question, evidence = records.question.corrected() or records.question, standing.evidence
    if standing.tally:
        evidence = as_census(frame_of(records.snapshot), records.settings.confidence, outcomes)
        question = evidence.question
    return stored_sample(
        question,
        evidence,
        outcomes=outcomes,
        moved=moved,
        renumbered=renumbered,
        before=(records.store.fact("release") or {}).get("before"),
        earlier=records.store.fact("earlier_sample"),
    )


def _method(settings: Settings) -> tuple[object, ...]:
    return settings.design, settings.interval, settings.hours, settings.at_least, settings.weight


def _as_old(link: Link) -> Link:
    position, cluster, link_id = -1 - link.position, -1 - link.cluster, OLD_PREFIX + link.link_id
    return replace(link, position=position, cluster=cluster, stratum=-1, link_id=link_id)
