"""What every route needs: the audit, and the person who is asking."""

from typing import Annotated

from fastapi import Depends, Request

from entaudit.audit.audit import Audit
from entaudit.audit.invites import Person


async def _audit(request: Request) -> Audit:
    audit: Audit = request.app.state.audit
    return audit


async def _person(request: Request) -> Person:
    person: Person = request.state.person
    return person


async def _lead_name(request: Request) -> str:
    return (await _person(request)).name or "lead"


TheAudit = Annotated[Audit, Depends(_audit)]
Asker = Annotated[Person, Depends(_person)]
LeadName = Annotated[str, Depends(_lead_name)]
