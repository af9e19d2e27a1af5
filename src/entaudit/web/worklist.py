"""The routes of the lead's worklist."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from entaudit.audit.exporting import pieces
from entaudit.corpus.patch.changes import NIL
from entaudit.web.context import LeadName, TheAudit
from entaudit.web.views import SNIPPET_REACH, Json, download, named_concept

router = APIRouter(prefix="/api/lead")

PAGE = 50


class Confirmation(BaseModel):
    request: str = Field(min_length=8, max_length=100)
    link_id: str
    replacement: str
    link_ids: list[str] | None


class Undoing(BaseModel):
    id: int = Field(ge=0, lt=2**63)


@router.get("/worklist")
def worklist(audit: TheAudit, rank: str = "") -> Json:
    fixed = audit.corrections.replacements().keys()
    errors = [
        {
            "link_id": item.error.link.link_id,
            "mention": item.error.link.mention,
            "verdict": item.error.verdict,
            "concept": named_concept(audit, item.error.link.concept),
            "links": item.links,
            "impact": item.impact,
            "fixed": len(fixed & audit.corrections.alike(item.error)),
        }
        for item in audit.corrections.worklist(rank or None)
    ]
    return {"errors": errors, "columns": audit.corrections.numeric_columns()}


@router.get("/error")
def error(audit: TheAudit, link_id: str, offset: Annotated[int, Query(ge=0)] = 0) -> Json:
    """An error with a page of the links like it, the judged ones first."""
    corrections = audit.corrections
    found, new = corrections.error(link_id), corrections.replacements()
    order = list(dict.fromkeys([*found.found, *found.accepted, *corrections.alike(found)]))
    # The first page holds every judged error, since a fix that omits one leaves it as it is.
    links = audit.shelf.links(order[offset : max(offset + PAGE, len(found.found))])
    with audit.current():
        rulings = [audit.log.rulings.get(link.position) for link in links]
        notes = [[e.note for e in audit.log.entries(link.position) if e.note] for link in links]
    members = set(order)
    fixes = [fix for fix in corrections.fixes() if fix.error in members]
    proposed = next((fix.replacement for fix in fixes[::-1] if fix.links), found.replacement)
    return {
        "link_id": link_id,
        "mention": found.link.mention,
        "label": found.link.label,
        "verdict": found.verdict,
        "concept": named_concept(audit, found.link.concept),
        "replacement": proposed and named_concept(audit, proposed),
        "accepted": len(found.accepted),
        "total": len(order),
        "fixable": len(order) - len(found.accepted),
        "links": [
            {
                "link_id": link.link_id,
                "mention": link.mention,
                "pieces": pieces(link, SNIPPET_REACH),
                "verdict": ruling and ruling.verdict,
                "is_error": link.position in found.found,
                "notes": said,
                "fixed_to": _short(new.get(link.position)),
            }
            for link, ruling, said in zip(links, rulings, notes, strict=True)
        ],
        "fixes": [
            {**vars(fix), "replacement": named_concept(audit, fix.replacement)} for fix in fixes
        ],
    }


@router.post("/fix")
def confirm(given: Confirmation, audit: TheAudit, lead: LeadName) -> Json:
    return {"id": audit.corrections.confirm(author=lead, **given.model_dump())}


@router.post("/unfix")
def undo(given: Undoing, audit: TheAudit) -> Json:
    audit.corrections.undo(given.id)
    return {}


@router.get("/patch")
def patch(audit: TheAudit) -> Response:
    return download(f"{audit.name}-patch.csv", audit.write_patch)


def _short(concept: str | None) -> str | None:
    if concept == NIL:
        return "no concept"
    return concept and concept.rpartition("/")[2]
