"""The errors found, as a report lists them."""

from collections import Counter
from dataclasses import dataclass

from entaudit.annotation.verdicts import Verdict
from entaudit.audit.corrections import Corrections
from entaudit.audit.fixes import Stage
from entaudit.concepts.catalogue import Catalogue


@dataclass(frozen=True)
class ErrorRow:
    """The errors in one cluster that have one label and concept."""

    form: str
    label: str
    concept: str
    concept_name: str
    wrong: int
    too_general: int
    correct: int
    replacement: str | None
    """What the patch gives these errors. Several are joined by commas."""
    replacement_name: str
    stage: str | None
    concept_key: str
    """The same for every spelling of the concept."""
    concept_forms: int
    concept_links: int
    """All that the concept has in the corpus, judged or not."""


def error_rows(corrections: Corrections, catalogue: Catalogue) -> list[ErrorRow]:
    """By form, those with the most errors first."""
    rows, current, in_form = [], corrections.current(), Counter[str]()
    concepts = corrections.errors.concepts([g for g in corrections.groups() if g.found])
    for whole, group in ((c, group) for c in concepts for group in c.groups):
        link, kinds = group.link, Counter(group.found.values())
        own = [c for p in group.found if (c := current.get(p)) and c.stage is not Stage.DOUBTFUL]
        named = sorted(correction.replacement for correction in own if correction.patched)
        patched = [same[0] for same in corrections.identity.grouped(named, link.label)]
        rows.append(
            ErrorRow(
                form=link.form,
                label=link.label,
                concept=link.concept,
                concept_name=catalogue.name(link.concept, link.label),
                wrong=kinds[Verdict.WRONG],
                too_general=kinds[Verdict.TOO_GENERAL],
                correct=len(group.accepted),
                replacement=", ".join(patched) or None,
                replacement_name=", ".join(catalogue.name(c, link.label) or c for c in patched),
                stage=", ".join(sorted({c.stage for c in own})) or None,
                concept_key=corrections.errors.concept_key(link),
                concept_forms=len(whole.forms),
                concept_links=whole.links,
            )
        )
        in_form[link.form] += len(group.found)
    return sorted(rows, key=lambda row: (-in_form[row.form], row.form, row.label, row.concept))
