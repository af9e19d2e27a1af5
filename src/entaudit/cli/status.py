"""The commands that show and move an audit's target."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from entaudit.cli.console import JsonFlag, note, print_json, print_table, say
from entaudit.report.wording import decimal, duration, level

if TYPE_CHECKING:
    from entaudit.audit.audit import Audit
    from entaudit.audit.status import Status

AuditArgument = Annotated[Path, typer.Argument(metavar="AUDIT", help="The audit's folder.")]

WATCH_SECONDS = 1.0


def open_audit(folder: Path) -> "Audit":
    from entaudit.audit.audit import Audit

    return Audit(folder)


def status(
    audit: AuditArgument,
    watch: Annotated[
        bool, typer.Option("--watch", help="Follow the audit, and notify the desktop at the end.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show the accuracy so far, and what is left to do."""
    with open_audit(audit) as opened:
        now = _watch(opened, as_json) if watch else opened.status()
    if as_json:
        print_json(now.to_json())
    else:
        print_status(now)


def extend(
    audit: AuditArgument,
    margin: Annotated[float, typer.Option(help="The new, smaller margin.")],
    stratum: Annotated[
        str | None, typer.Option(metavar="NAME", help="Tighten this stratum's interval alone.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Tighten the target, overall or for one stratum."""
    with open_audit(audit) as opened:
        opened.extend(margin, stratum)
        now = opened.status()
    if as_json:
        print_json(now.to_json())
    else:
        say(f"The target{f' for {stratum}' if stratum else ''} is now ±{margin:g}. {now.headline}")


def print_status(now: "Status") -> None:
    say(now.headline)
    say(_figure(now))
    if now.change and now.change.estimate is not None:
        say(f"Change since the last release {now.change.estimate:+.3f}, {now.change.interval}.")
    if now.caveat:
        say(now.caveat)
    if now.undecided:
        say(f"Undecided links, which count both ways until the lead decides: {now.undecided:,}.")
    rows = [
        (s.name, f"{s.links:,}", f"{s.judged:,}", decimal(s.estimate), s.interval)
        for s in now.strata
    ]
    print_table(
        ("Stratum", "Links", "Judged", "Accuracy", f"{level(now.confidence)} interval"), rows
    )
    left = f", and about {duration(now.minutes_left)} left" if now.remaining else ""
    say(f"{duration(now.minutes_spent)} spent{left}.")


def _figure(now: "Status") -> str:
    judged = f"{now.judged:,} of {now.links:,} links judged"
    if now.estimate is None:
        return f"No estimate until the first round is complete; {judged}."
    if now.margin is None:
        return f"Accuracy {now.estimate:.3f}, with no interval yet; {judged}."
    interval = f"{level(now.confidence)} interval {now.interval} (±{now.margin:.3f})"
    return f"Accuracy {now.estimate:.3f}, {interval}; {judged}."


def _watch(audit: "Audit", as_json: bool) -> "Status":
    from entaudit.cli.desktop import notify

    show, shown = note if as_json else say, ""
    if audit.settings.caveat:
        show(audit.settings.caveat)
    while not (now := audit.status()).done:
        if shown != (shown := f"{_figure(now)} {now.headline}"):
            show(f"{time.strftime('%H:%M:%S')}  {shown}")
        time.sleep(WATCH_SECONDS)
    notify("The audit is done", "No more verdicts are needed.")
    return now
