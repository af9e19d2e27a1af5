"""The commands that show and move an audit's target."""

import shlex
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import entaudit
from entaudit.cli.console import JsonFlag, Text, note, print_result, progress_bar, say
from entaudit.errors import UsageError
from entaudit.wording import Table, about, decimal, duration, level, signed, signed_range, whole

if TYPE_CHECKING:
    from entaudit.audit.audit import AnyAudit
    from entaudit.audit.base_status import BaseStatus
    from entaudit.audit.comparison import Sides

AuditArgument = Annotated[Path, typer.Argument(metavar="AUDIT", help="The audit's folder.")]

WATCH_SECONDS = 1.0


def opened_audit(folder: Path) -> "AnyAudit":
    return entaudit.Audit(folder)


def status(
    audit: AuditArgument,
    watch: Annotated[
        bool, typer.Option("--watch", help="Follow the audit, and notify the desktop at the end.")
    ] = False,
    check: Annotated[
        bool,
        typer.Option("--check", help="Exit with 0 on a pass or a met target, 3 on a fail, else 4."),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show the figures so far, and what is left to do."""
    from entaudit.report.warnings import caveats

    with opened_audit(audit) as opened:
        if watch:
            _watch(opened, as_json)
        overview = opened.state() if isinstance(opened, entaudit.RecallAudit) else opened.overview()
    now = overview.status
    print_result(as_json, now.to_json(), *status_text(now, audit, caveats(overview)))
    if check:
        raise typer.Exit(now.exit_status)


def extend(
    audit: AuditArgument,
    margin: Annotated[float | None, typer.Option(help="The new, smaller margin.")] = None,
    stratum: Annotated[
        str | None, typer.Option(metavar="NAME", help="Tighten this stratum's interval alone.")
    ] = None,
    withdraw: Annotated[
        bool,
        typer.Option("--withdraw", help="Take back the last extension, before its first verdict."),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Tighten the target, overall or for one stratum."""
    if withdraw == (margin is not None) or (withdraw and stratum):
        raise UsageError("Give either --margin, with or without --stratum, or --withdraw.")
    with entaudit.Audit(audit) as opened, progress_bar() as progress:
        progress("Drawing further", 0, None)
        if margin is None:
            opened.withdraw_extension()
        else:
            opened.extend(margin, stratum)
        now = opened.status()
    undo = f"entaudit extend {shlex.quote(str(audit))} --withdraw"
    print_result(
        as_json,
        now.to_json(),
        f"The target is now {now.goal}. {now.headline}",
        f"Expected time: {duration(now.minutes_left)}." if now.remaining else None,
        None if withdraw else f"Until a {now.noun} is judged for it, this takes it back: {undo}",
    )


def status_text(
    now: "entaudit.Status | entaudit.RecallStatus",
    folder: Path | None = None,
    warnings: Sequence[str] = (),
) -> Text:
    """The answer and the next step, and then the figures."""
    from entaudit.audit.next_steps import AUDIT

    yield now.answer
    yield from warnings
    yield now.progress
    yield f"Next: {now.next_step}"
    if command := now.next_command:
        yield "    " + command.replace(AUDIT, shlex.quote(str(folder or AUDIT)), 1)
    yield ""
    yield f"{now.figure_line} {now.basis}"
    yield from _recall_text(now) if isinstance(now, entaudit.RecallStatus) else _link_text(now)
    left = f" Left: {about(now.minutes_left)}." if now.remaining else ""
    yield f"Time spent: {now.time}.{left}"


def _recall_text(now: "entaudit.RecallStatus") -> Text:
    yield from _outlook(now)
    if now.estimate is not None:
        yield now.score_table(terse=True)
        yield now.loss_table()
    yield f"Reading speed: {now.speed}."


def _outlook(now: "BaseStatus") -> Text:
    if now.undecided:
        both = "which count both ways until the lead decides"
        yield f"Undecided {now.noun}s, {both}: {now.undecided:,}."
    if not now.done:
        yield f"Target: {now.goal}."


def _link_text(now: "entaudit.Status") -> Text:
    yield now.forgiving
    if (gain := now.correct_links) and gain.estimate is not None and now.versus:
        names = f"{now.versus.ours} less those of {now.versus.theirs}"
        yield f"Correct links of {names}: {whole(gain.estimate)} ({gain.bounds(whole)})."
    if now.earlier:
        yield f"Accuracy before {decimal(now.earlier.estimate)} ({now.earlier.interval})."
    if now.accuracy:
        yield f"Accuracy now {decimal(now.accuracy.estimate)} ({now.accuracy.interval})."
    if (change := now.change) and change.estimate is not None and not now.versus:
        bounds = signed_range(change.low, change.high)
        alone = ", estimated from the changed links alone" if now.carried else ""
        yield f"Change since the last release {signed(change.estimate)} ({bounds}){alone}."
    yield from _outlook(now)
    interval = f"{level(now.confidence)} interval"
    rows = [
        (s.name, s.links, s.judged, s.counted, now.write(s.estimate), s.bounds(now.write))
        for s in now.strata
    ]
    yield Table(("Stratum", "Links", "Judged", "Counted", now.measure.capitalize(), interval), rows)


def sides_text(sides: "Sides") -> Text:
    yield Table(("Spans", ""), sides.rows)
    yield sides.caveat


def _watch(audit: "AnyAudit", as_json: bool) -> None:
    from entaudit.cli.desktop import notify

    show, shown = note if as_json else say, ""
    if audit.settings.caveat:
        show(audit.settings.caveat)
    while not (now := audit.status()).done:
        if shown != (shown := f"{now.figure_line} {now.basis} {now.progress}"):
            show(f"{time.strftime('%H:%M:%S')}  {shown}")
        time.sleep(WATCH_SECONDS)
    notify("The audit is done", "No more verdicts are needed.")
