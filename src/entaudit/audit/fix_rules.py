"""The rules that the lead's fixes amount to."""

from entaudit.audit.fixes import Fixes, Stage
from entaudit.concepts.catalogue import Catalogue
from entaudit.corpus.patch.rule_file import Rule, chains


def rules_of(fixes: Fixes, catalogue: Catalogue) -> list[tuple[Rule, dict[str, object]]]:
    """Each with its remarks. A rule sees no context, so it is in use only if none was needed."""
    fixed = {p: c.replacement for p, c in fixes.current().items() if c.stage is Stage.FIXED}
    found: dict[Rule, dict[str, object]] = {}
    for form in (f for concept in fixes.errors.concepts(fixes.groups()) for f in concept.forms):
        replacements = (fixed[p] for p in form.positions.tolist() if p in fixed)
        given = fixes.identity.grouped(replacements, form.label)
        for new, *more in given:
            doubts = {
                "This form and concept was also judged correct.": bool(form.accepted),
                "Its links were fixed to several concepts.": len(given) > 1,
                "Only some of its links were fixed.": 1 + len(more) < form.links,
            }
            note = next(filter(doubts.__getitem__, doubts), "")
            found[Rule(form.form, form.label, form.concept, new, use=not note)] = {
                "note": note,
                "concept_name": catalogue.name(form.concept, form.label),
                "replacement_name": catalogue.name(new, form.label),
                "fixed": 1 + len(more),
                "links": form.links,
            }
    for rule in {rule for rule, _ in chains(list(found), fixes.identity)}:
        note = "Another rule replaces this replacement."
        found[rule._replace(use=False)] = found.pop(rule) | {"note": note}
    return sorted(found.items(), key=lambda item: (not item[0].use, item[0]))
