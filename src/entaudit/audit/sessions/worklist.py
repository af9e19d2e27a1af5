"""The errors found and their corrections, as the lead's worklist shows them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from entaudit.annotation.judging import Json
from entaudit.audit.audit import Audit
from entaudit.audit.error_groups import ErrorGroup, LinkedForm
from entaudit.audit.fixes import Correction, Stage
from entaudit.audit.sessions.views import SNIPPET_REACH
from entaudit.corpus.context import pieces
from entaudit.errors import EntauditError

PAGE, MOST_AT_ONCE = 50, 1000
LISTED = 200
EXAMPLES, EXAMPLE_REACH = 2, 45
"""A concept's forms start with a few short lines each, so that several are in sight."""


def listing(audit: Audit, rank: str, by_concept: bool = False, most: int = LISTED) -> Json:
    corrections, view = audit.corrections, _View(audit)
    if by_concept:
        concepts = corrections.concepts(rank or None)
        total, listed = len(concepts), [(c.error, c.forms, c.impact) for c in concepts[:most]]
    else:
        items = corrections.worklist(rank or None)
        total = len(items)
        listed = [(i.error, [corrections.errors.form(i.error)], i.impact) for i in items[:most]]
    errors = [
        view.heading(error)
        | {
            "forms": len(forms),
            "links": sum(form.links for form in forms),
            "impact": impact,
            "stages": Counter(own.stage for own in view.corrections(forms).values()),
        }
        for error, forms, impact in listed
    ]
    return {
        "errors": errors,
        "total": total,
        "pool": audit.corpus.pool,
        "columns": corrections.errors.numeric_columns(corrections.groups()),
        "stages": Counter(correction.stage for correction in view.current.values()),
    }


def detail(audit: Audit, link_id: str, offset: int) -> Json:
    """An error with a page of the links like it, the judged ones first."""
    group, view = audit.corrections.group(link_id), _View(audit)
    form = audit.corrections.errors.form(group)
    order, current = form.in_order(), view.corrections([form])
    # The first page holds every judged error, since a fix that omits one leaves it as it is.
    # It holds the fixed links too, within reason, so that the ticks show them all.
    fixed = (n for n, p in enumerate(order, 1) if p in current and current[p].stage is Stage.FIXED)
    end = max(offset + PAGE, len(group.found), min(max(fixed, default=0), MOST_AT_ONCE))
    return {
        **view.heading(group),
        **view.choices([group], current),
        "link_id": link_id,
        "accepted": len(group.accepted),
        "total": len(order),
        "fixable": len(order) - len(group.accepted),
        "fixed": Counter(c.replacement for c in current.values() if c.stage is Stage.FIXED),
        "links": view.links(order[offset:end]),
    }


def concept(audit: Audit, link_id: str, offset: int) -> Json:
    """An error's concept with a page of its forms. The first holds all that have an error."""
    whole, view = audit.corrections.concept(link_id), _View(audit)
    parts = audit.catalogue.describe(whole.error.link.concept, whole.error.link.label)
    forms = whole.forms[offset : max(offset + PAGE, sum(bool(f.found) for f in whole.forms))]
    shown = [form.in_order()[: max(EXAMPLES, len(form.found))] for form in forms]
    links = iter(view.links((p for some in shown for p in some), EXAMPLE_REACH))
    return {
        **view.heading(whole.error),
        **view.choices(whole.groups, view.corrections(whole.forms)),
        "link_id": link_id,
        "listed_as": whole.error.link.link_id,
        "definition": " | ".join(part.definitions[0] for part in parts if part.definitions),
        "total": len(whole.forms),
        "all_links": whole.links,
        "forms": [
            {
                "first": int(form.positions[0]),
                "form": form.form,
                "label": form.label,
                "total": form.links,
                "verdicts": Counter(form.found.values()) + Counter(correct=len(form.accepted)),
                "stages": Counter(own.stage for own in view.corrections([form]).values()),
                "links": [next(links) for _ in some],
            }
            for form, some in zip(forms, shown, strict=True)
        ],
    }


def form_links(audit: Audit, link_id: str, first: int, offset: int) -> Json:
    """A page of the links of one of a concept's forms, which is known by its first position."""
    for form in audit.corrections.concept(link_id).forms:
        if form.positions[0] == first:
            return {"links": _View(audit).links(form.in_order()[offset : offset + PAGE])}
    raise EntauditError("This concept has no such form.")


class _View:
    """The corrections as they are at one moment."""

    def __init__(self, audit: Audit) -> None:
        self._audit, self.current = audit, audit.corrections.current()
        self._corrected = np.array([*sorted(self.current), audit.corpus.links])
        self._name = lru_cache(None)(audit.catalogue.name)

    def named(self, concept: str, label: str) -> Json:
        return {"id": concept, "name": self._name(concept, label)}

    def corrections(self, forms: Iterable[LinkedForm]) -> dict[int, Correction]:
        positions = np.concatenate([form.positions for form in forms])
        own = positions[self._corrected[self._corrected.searchsorted(positions)] == positions]
        return {position: self.current[position] for position in own.tolist()}

    def heading(self, error: ErrorGroup) -> Json:
        link = error.link
        return {
            "link_id": link.link_id,
            "mention": link.mention,
            "label": link.label,
            "verdict": error.verdict,
            "concept": self.named(link.concept, link.label),
        }

    def links(self, positions: Iterable[int], reach: int = SNIPPET_REACH) -> list[Json]:
        links, records = self._audit.corrections.errors.shown(positions), self._audit._records
        with records.current():
            rulings = [records.log.rulings.get(link.position) for link in links]
            notes = [[e.note for e in records.log.entries(k.position) if e.note] for k in links]
        return [
            {
                "link_id": link.link_id,
                "review_id": ruling and records.sampled.blind(link).link_id,
                "mention": link.mention,
                "pieces": pieces(link, reach),
                "verdict": ruling and ruling.verdict,
                "notes": said,
                "stage": (own := self.current.get(link.position)) and own.stage,
                "to": own and self.named(own.replacement, link.label),
            }
            for link, ruling, said in zip(links, rulings, notes, strict=True)
        ]

    def choices(self, groups: Sequence[ErrorGroup], own: Mapping[int, Correction]) -> Json:
        """The lead's choices that bear on some links, and the replacement to offer for those."""
        label, choices = groups[0].link.label, defaultdict(list)
        errors = {p for group in groups for p in (*group.found, *group.accepted, *group.origins)}
        for fix in self._audit.corrections.fixes():
            choices[fix.choice].append(fix)
        here = {correction.fix: correction.stage for correction in own.values()}
        shown = [c for c in choices.values() if any(f.error in errors or f.id in here for f in c)]
        outcomes = Counter((c.fix, c.stage) for c in self.current.values())
        fixed = {c.fix for c in own.values() if c.stage is Stage.FIXED}
        standing = [fix.replacement for choice in shown for fix in choice if fix.id in fixed]
        proposed = {c.replacement for c in own.values() if c.stage is Stage.PROPOSED}
        offered = standing[-1] if standing else proposed.pop() if len(proposed) == 1 else None
        return {
            "replacement": offered and self.named(offered, label),
            "fixes": [
                {
                    "id": choice[0].id,
                    "author": choice[0].author,
                    "replacement": self.named(choice[0].replacement, label),
                    "forms": sum(outcomes[fix.id, Stage.FIXED] > 0 for fix in choice),
                    **{stage: sum(outcomes[f.id, stage] for f in choice) for stage in Stage},
                }
                for choice in shown
            ],
        }
