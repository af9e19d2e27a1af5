"""The routes that an annotator's page calls."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from entaudit.annotation.judging import Amendment, Json, Place
from entaudit.annotation.queued import QueuedSession
from entaudit.annotation.verdicts import Verdict
from entaudit.audit.sessions.review import ReviewSession
from entaudit.errors import EntauditError, InputError
from entaudit.files.table_writer import EXTENSIONS
from entaudit.files.writing import scratch
from entaudit.web.access import UPLOAD_PATH
from entaudit.web.context import CurrentUser, TheAudit, download

router = APIRouter()
queue_router = APIRouter()
"""What the page for tagging sentences calls too."""


async def _review(request: Request) -> ReviewSession:
    review: ReviewSession = request.app.state.review
    return review


TheReview = Annotated[ReviewSession, Depends(_review)]
TheQueue = Annotated[QueuedSession, Depends(_review)]


@queue_router.post("/api/review/open")
def open_links(place: Place, review: TheQueue, person: CurrentUser) -> Json:
    return review.open(person, place)


@queue_router.get("/api/review/progress")
def progress(review: TheQueue) -> Json:
    return review.progress()


@queue_router.get("/api/review/rulings")
def rulings(review: TheQueue) -> Json:
    """The lead's rulings. Pages ask often, also while nobody is at them, so it takes no work."""
    return {"rulings": review.rulings()}


@router.post("/api/review/verdict")
def judge(change: Amendment, review: TheReview, person: CurrentUser) -> Json:
    """Answers only after the commit."""
    review.save(person, change)
    return {}


@router.get("/api/concepts")
def concepts(
    review: TheReview, link_id: str, verdict: Verdict, query: Annotated[str, Query(max_length=200)]
) -> Json:
    return review.candidates(link_id, verdict, query)


@router.get("/api/review/alternatives")
def alternatives(review: TheReview, link_id: str) -> Json:
    return review.alternatives(link_id)


@router.get(UPLOAD_PATH)
def export(audit: TheAudit, person: CurrentUser) -> Response:
    """Only the lead gets other people's verdicts: overlap must stay blind."""
    annotator = None if person.lead else person.name
    name = f"{audit.name}-verdicts.json"
    return download(name, lambda path: audit.export_verdicts(path, annotator=annotator, blind=True))


@router.post(UPLOAD_PATH)
async def load(request: Request, audit: TheAudit, person: CurrentUser, name: str) -> Json:
    suffix = Path(name).suffix.lower()
    if suffix not in EXTENSIONS:
        raise EntauditError(f"{name}: verdicts come as {', '.join(EXTENSIONS)}.")
    with scratch() as folder:
        path = folder / f"upload{suffix}"
        await run_in_threadpool(path.write_bytes, await request.body())
        try:
            imported = await run_in_threadpool(
                audit.import_verdicts, path, annotator=person.name, sender=person
            )
        except InputError as error:
            raise InputError(name, error.problem, error.line) from None
    return asdict(imported)
