"""How several people's versions of one passage become one ruling, and what they say is there."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from entaudit.annotation.verdicts import ERRORS, Entry, JudgedMention, Ruling, Verdict, Version
from entaudit.corpus.model import NIL, Span

UNNAMED = "entaudit-unnamed:concept"
"""Stands for a concept that exists, and is none of the corpus's. It is never written out."""
EVERY_LINK = "*"
"""Among the rejected links, it says that no concept fits."""


class GoldMention(NamedTuple):
    spans: tuple[Span, ...]
    label: str
    concept: str | None
    mention: str
    rejected: tuple[str, ...] = ()
    """The concepts of the links on it that were ruled wrong, or `EVERY_LINK`."""


def rule_on_passage(entries: Sequence[Entry], needed: int, concepts: bool) -> Ruling | None:
    """As `rule`, but any difference between annotators is for the lead."""
    decisions = [entry for entry in entries if entry.decision][-1:]
    if not decisions and len(entries) < needed:
        return None
    people = [entry for entry in entries if not entry.by_model]
    heard = decisions or people or entries
    versions = tuple(entry.mentions or () for entry in heard)
    found = {findings(version, concepts) for version in versions}
    verdicts = {entry.verdict for entry in heard}
    if len(found) > 1 or Verdict.UNSURE in verdicts:
        return Ruling(Verdict.UNSURE, disputed=True, by_model=not people, versions=versions)
    verdict = Verdict.CORRECT if verdicts == {Verdict.CORRECT} else Verdict.WRONG
    return Ruling(verdict, False, bool(decisions), not people, versions, found.pop())


def findings(version: Version, concepts: bool) -> frozenset[object]:
    """All in it that bears on a figure. Naming the right concept is optional, and does not."""
    unnamed = [m if m.replacement == NIL else replace(m, replacement="") for m in version]
    return frozenset((m.spans, m.label.lower(), m.concept) for m in gold_of(unnamed, concepts))


def gold_of(version: Sequence[JudgedMention], concepts: bool) -> list[GoldMention]:
    """The mentions that it says are there. Without `concepts`, none has one."""
    wrong: dict[object, set[str]] = defaultdict(set)
    for m in version:
        if m.concept and m.verdict in ERRORS:
            wrong[m.spans, m.label.lower()].add(m.concept)
    found: dict[object, GoldMention] = {}
    for m in version:
        gold = GoldMention(m.spans, m.label, m.concept if concepts else None, m.mention)
        is_accepted = m.given is not None and m.verdict not in ERRORS
        if concepts and not is_accepted and m.replacement == NIL:
            gold = gold._replace(concept=None, rejected=(EVERY_LINK,))
        elif concepts and not is_accepted:
            rejected = tuple(sorted(wrong[m.spans, m.label.lower()]))
            gold = gold._replace(concept=m.replacement or UNNAMED, rejected=rejected)
        key = m.spans, m.label.lower(), gold.concept
        found.setdefault(key, gold)
        if is_accepted:
            found[key] = found[key]._replace(rejected=())
    # A wrong link beside the right one, on the same words, shows no second mention.
    named = {(m.spans, m.label.lower()) for m in found.values() if m.concept != UNNAMED}
    return [
        m for m in found.values() if m.concept != UNNAMED or (m.spans, m.label.lower()) not in named
    ]


def readings(version: Version, given: Version, concepts: bool) -> list[list[GoldMention]]:
    """Its gold if every doubt falls in the corpus's favour, and if none does."""
    sure = [mention for mention in version if mention.verdict is not Verdict.UNSURE]
    if len(sure) == len(version):
        return [gold_of(version, concepts)]
    hopeful, fearful = list(sure), list(sure)
    for mention in version:
        if mention.verdict is Verdict.UNSURE:
            own = None if mention.given is None else given[mention.given]
            hopeful += [own] if own else []
            if concepts or not own or (own.spans, own.label) != (mention.spans, mention.label):
                fearful.append(replace(mention, verdict=Verdict.WRONG))
    return [gold_of(hopeful, concepts), gold_of(fearful, concepts)]
