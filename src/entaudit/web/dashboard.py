"""The routes of the lead's dashboard."""

from dataclasses import asdict

from fastapi import APIRouter
from pydantic import BaseModel, Field

from entaudit.annotation.judging import Json
from entaudit.audit.audit import AnyAudit
from entaudit.audit.recall.audit import RecallAudit
from entaudit.audit.recall.state import RecallState
from entaudit.report.annotators import gap_table
from entaudit.report.recall import agreement_table, missed_table
from entaudit.report.warnings import caveats
from entaudit.web.context import LeadName, TheAudit

router = APIRouter(prefix="/api/lead")

MOST_POINTS, MOST_FORMS = 300, 6


class NewRuling(BaseModel):
    request: str = Field(min_length=8, max_length=100)
    text: str


class RulingNumber(BaseModel):
    number: int


@router.post("/ruling")
def add_ruling(ruling: NewRuling, audit: TheAudit, lead: LeadName) -> Json:
    return {"number": audit.rulings.add(ruling.text, lead, request=ruling.request)}


@router.post("/ruling/withdraw")
def withdraw_ruling(ruling: RulingNumber, audit: TheAudit, lead: LeadName) -> Json:
    audit.rulings.withdraw(ruling.number, lead)
    return {}


@router.get("/dashboard")
def dashboard(audit: TheAudit) -> Json:
    return _dashboard(audit)


def _dashboard(audit: AnyAudit) -> Json:
    now = audit.state() if isinstance(audit, RecallAudit) else audit.overview()
    shown = {
        "status": now.status.to_json(),
        "warnings": caveats(now),
        "history": [asdict(point) for point in now.thinned(MOST_POINTS)],
        "annotators": [asdict(pace) for pace in now.annotators],
        "disputes": now.disputes,
        "rulings": list(map(asdict, now.rulings)),
    }
    if isinstance(now, RecallState):
        return shown | {
            "agreement": (table := agreement_table(now)) and vars(table),
            "loss": vars(now.status.loss_table()),
            "missed": vars(missed_table(now, MOST_FORMS)),
        }
    return shown | {
        "agreement": now.agreement and asdict(now.agreement),
        "gaps": vars(gap_table(now)),
        "curve": [asdict(point) for point in now.curve],
    }
