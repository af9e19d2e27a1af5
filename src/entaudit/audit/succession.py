"""Set up a re-audit: compare the releases, reuse verdicts, and draw from the changed links."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

import numpy as np

from entaudit.audit.audit import Audit
from entaudit.audit.release import Release
from entaudit.audit.samplers import Columns
from entaudit.audit.status import band_of
from entaudit.audit.verdicts import Entry, Origin, Verdict
from entaudit.corpus.compare import Comparison, Side, compare
from entaudit.corpus.model import Link
from entaudit.corpus.snapshot import Snapshot
from entaudit.errors import UsageError
from entaudit.sampling import reaudit
from entaudit.sampling.frame import Ints
from entaudit.sampling.reaudit_estimate import Balance, Band
from entaudit.sampling.settings import Settings
from entaudit.sampling.standing import Estimate

OLD_PREFIX = "old:"
"""Begins the id of a link as it was in the earlier release."""


@dataclass(frozen=True, eq=False)
class Succession:
    release: Release
    reused: list[Entry]
    draws: Columns | None = None
    """Of the changed links, if the estimate is carried over."""
    old_links: tuple[Link, ...] = ()


def succeed(old: Audit, snapshot: Snapshot, settings: Settings) -> Succession:
    if settings.confidence != old.settings.confidence:
        raise UsageError(
            f"{old.folder} has a confidence of {old.settings.confidence:g}, and a re-audit "
            f"builds on its interval. Give --confidence {old.settings.confidence:g}."
        )
    with old.current():
        standing = old.course.standing()
        rulings = {p: ruling.verdict for p, ruling in old.log.rulings.items() if p >= 0}
        settled = {p: v is Verdict.CORRECT for p, v in rulings.items() if v is not Verdict.UNSURE}
        entries = {position: old.log.entries(position) for position in settled}
    comparison = compare(old.snapshot, snapshot, settled)
    reused = [
        replace(entry, position=now, seconds=None, origin=Origin.EARLIER_AUDIT)
        for was, now in sorted(comparison.followed.items())
        for entry in entries[was]
    ]
    # The new samples must be independent of all before them, even if no link has changed.
    lineage = f"{old.release.salt if old.release else old.corpus.hash} {snapshot.summary.hash}"
    release = Release(
        after=old.name,
        unchanged=comparison.unchanged,
        relinked=comparison.relinked,
        added=len(comparison.entered.position) - comparison.relinked,
        removed=len(comparison.left.position) - comparison.relinked,
        examples=comparison.examples,
        before=None if old.settings.caveat else band_of(standing.overall),
        salt=int(sha256(lineage.encode()).hexdigest()[:15], 16),
    )
    chosen = (settings.design, settings.interval, settings.hours)
    if release.before is None or chosen != (Settings().design, Settings().interval, None):
        return Succession(release, reused)

    links = old.corpus.links, snapshot.summary.links
    whole = _balance(release.before, *links, comparison.entered.position, comparison.left, settled)
    if not reaudit.is_worthwhile(whole, settings.margin, settings.confidence):
        return Succession(release, reused)
    renumbered = _renumbered(old, snapshot)
    strata = _strata(old, standing.strata, snapshot, comparison, renumbered, settled)
    release = replace(release, balance=whole, strata=strata)
    unknown = ~np.isin(comparison.left.position, list(settled))
    left = Side(comparison.left.position[unknown], renumbered[comparison.left.stratum[unknown]])
    entered, left = _drawn(comparison.entered, left, settings, release.salt)
    draws = {
        "lane": np.repeat([reaudit.ENTERED, reaudit.LEFT], [len(entered[0]), len(left[0])]),
        "position": np.concatenate((entered.position, -1 - left.position)),
        "stratum": np.concatenate((entered.stratum, left.stratum)),
    }
    old_links = tuple(map(_as_old, old.snapshot.links(left.position.tolist())))
    return Succession(release, reused, draws, old_links)


def _balance(
    before: Band, was: int, now: int, entered: Ints, left: Side, settled: Mapping[int, bool]
) -> Balance:
    judged = left.position[np.isin(left.position, list(settled))].tolist()
    correct = sum(settled[position] for position in judged)
    return Balance(before, was, now, len(entered), len(left.position) - len(judged), correct)


def _renumbered(old: Audit, snapshot: Snapshot) -> Ints:
    """For each old stratum, the number of the new one with its name, or -1."""
    numbers = {stratum.name: h for h, stratum in enumerate(snapshot.summary.strata)}
    return np.array([numbers.get(stratum.name, -1) for stratum in old.corpus.strata])


def _strata(
    old: Audit,
    estimates: Sequence[Estimate | None],
    snapshot: Snapshot,
    comparison: Comparison,
    renumbered: Ints,
    settled: Mapping[int, bool],
) -> list[Balance | None]:
    """A stratum carries over only if no unchanged link has moved into it or out of it."""
    moved = [(int(renumbered[was]), now) for was, now in comparison.strata]
    disturbed = {h for pair in moved if pair[0] != pair[1] for h in pair}
    earlier = {
        int(h): (band_of(estimate) or Band(0.5, 0.0, 1.0), stratum.links)
        for h, estimate, stratum in zip(renumbered, estimates, old.corpus.strata, strict=True)
    }
    balances: list[Balance | None] = []
    for h, stratum in enumerate(snapshot.summary.strata):
        before, was = earlier.get(h, (Band(0.0, 0.0, 0.0), 0))
        entered = comparison.entered.position[comparison.entered.stratum == h]
        left = Side(
            *(column[renumbered[comparison.left.stratum] == h] for column in comparison.left)
        )
        balance = _balance(before, was, stratum.links, entered, left, settled)
        balances.append(None if h in disturbed else balance)
    return balances


def _drawn(entered: Side, left: Side, settings: Settings, salt: int) -> list[Side]:
    count, drawn = reaudit.reserve(settings.margin, settings.confidence), []
    for lane, side in ((reaudit.ENTERED, entered), (reaudit.LEFT, left)):
        random = np.random.default_rng([settings.seed, salt, lane])
        rows = reaudit.draw_more(random, len(side.position), np.arange(0), count)
        drawn.append(Side(side.position[rows], side.stratum[rows]))
    return drawn


def _as_old(link: Link) -> Link:
    position, cluster, link_id = -1 - link.position, -1 - link.cluster, OLD_PREFIX + link.link_id
    return replace(link, position=position, cluster=cluster, stratum=-1, link_id=link_id)
