"""The report's account of the errors found."""

from collections import defaultdict
from collections.abc import Sequence

from entaudit.audit.error_rows import ErrorRow
from entaudit.audit.state import AuditState
from entaudit.report.blocks import Block, Listing, named


def errors(state: AuditState) -> list[Block]:
    where = "the pool" if state.corpus.pool else "the corpus"
    if not (found := state.errors):
        return ["None."]
    header = ("Form", "Label", "Concept", "Correction", "Wrong", "Too general", "Correct")
    rows = [
        (
            *(e.form, e.label, named(e.concept, e.concept_name)),
            f"{named(e.replacement_name or e.replacement, '')} ({e.stage})"
            if e.replacement
            else e.stage or "",
            *(str(count or "") for count in (e.wrong, e.too_general, e.correct)),
        )
        for e in found
    ]
    kept = [i for i in range(len(header)) if i >= 4 or any(row[i] for row in rows)]
    shown = [tuple(row[i] for i in kept) for row in (header, *rows)]
    return [
        Listing(shown[0], shown[1:], text_columns=len(kept) - 3),
        "The counts are of all judged links with that form and concept, counted or not. Correcting "
        "them does not change this audit's figure.",
        f"By concept, with all the forms and links that each has in {where}, judged or not:",
        _by_concept(found),
    ]


def _by_concept(found: Sequence[ErrorRow]) -> Listing:
    concepts = defaultdict(list)
    for e in found:
        concepts[e.concept_key, e.concept_name].append(e)
    rows = [
        (
            named(own[0].concept, own[0].concept_name),
            ", ".join(dict.fromkeys(e.form for e in own)),
            *(
                sum(e.wrong + e.too_general for e in own),
                own[0].concept_forms,
                own[0].concept_links,
            ),
        )
        for own in concepts.values()
    ]
    rows.sort(key=lambda row: (-row[2], -row[4]))
    return Listing(("Concept", "Forms with errors", "Errors", "All forms", "All links"), rows, 2)
