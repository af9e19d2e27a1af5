"""The commands that put an audit before annotators."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import entaudit
from entaudit import ner
from entaudit.cli.console import JsonFlag, print_result, print_text, progress_bar, say
from entaudit.cli.status import AuditArgument, status_text
from entaudit.wording import Table

HostOption = Annotated[
    str, typer.Option(help="The address to listen on. Beyond loopback, everyone needs an invite.")
]
PortOption = Annotated[
    int | None,
    typer.Option(min=0, max=65535, help="Default: 8000, or the first free port after it."),
]
UrlOption = Annotated[
    str | None,
    typer.Option(help="The address that people use, such as a TLS proxy's. It turns invites on."),
]


def open_folder(folder: Path) -> "entaudit.Audit | ner.Annotation":
    """An audit, or the sentences of `ner annotate`."""
    from entaudit.annotation.ledger import is_for_tagging

    return ner.Annotation(folder) if is_for_tagging(folder) else entaudit.Audit(folder)


def serve(
    audit: AuditArgument,
    host: HostOption = "127.0.0.1",
    port: PortOption = None,
    url: UrlOption = None,
    browser: Annotated[bool, typer.Option(help="Open the review page in a browser.")] = False,
) -> None:
    """Serve the review page and the lead's pages."""
    with open_folder(audit) as opened:
        page = "/" if browser else None
        entaudit.serve(opened, host, port, url=url, open_page=page, announce=say)


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="AUDIT",
            help="Default: demo-audit, with -versus, -recall and -finished as asked.",
        ),
    ] = None,
    finished: Annotated[
        bool, typer.Option("--finished", help="Show an audit that simulated verdicts completed.")
    ] = False,
    versus: Annotated[
        bool, typer.Option("--versus", help="Compare the corpus with an older release.")
    ] = False,
    recall: Annotated[
        bool, typer.Option("--recall", help="Read passages, for precision, recall and F1.")
    ] = False,
    port: PortOption = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    serve: Annotated[bool, typer.Option(help="Serve the audit after creating it.")] = True,
) -> None:
    """Audit a bundled, synthetic corpus in the browser."""
    folder = folder or Path(
        "demo-audit" + "-versus" * versus + "-recall" * recall + "-finished" * finished
    )
    with progress_bar() as progress:
        progress("Preparing the demo", 0, None)
        audit = entaudit.create_demo(folder, finished=finished, versus=versus, recall=recall)
    with audit:
        say(f"{folder} audits {audit.corpus.links:,} links of a synthetic corpus.")
        if finished:
            say("Its verdicts and times are simulated.")
            print_text(*status_text(audit.status(), folder))
        else:
            command = f"entaudit demo {'--versus ' * versus}{'--recall ' * recall}--finished"
            say(f"To see an audit that is already judged: {command}")
        if serve:
            page = "/dashboard" if finished else "/"
            entaudit.serve(audit, port=port, open_page=page if browser else None, announce=say)
        else:
            say(f"Next: entaudit serve {shlex.quote(str(folder))}")


def invite(
    audit: AuditArgument,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Without a name, list the invites.")
    ] = None,
    lead: Annotated[bool, typer.Option("--lead", help="Allow the lead's pages too.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="End this person's access.")] = False,
    url: Annotated[
        str | None, typer.Option(help="The server's address, to make the link complete.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Make or revoke a person's invite link, for serving beyond loopback."""
    from entaudit.web.access import invite_link, origin_of

    origin = origin_of(url) if url else ""
    with open_folder(audit) as opened:
        link = None
        if name is not None and revoke:
            opened.invites.revoke(name)
        elif name is not None:
            link = invite_link(origin, opened.invites.add(name, lead))
        people = opened.invites.people()
    advice = (
        f"Send {name} this link{'' if url else ', after the address of the server'}.\n"
        f"It is shown only once, and replaces any earlier link of theirs.\n{link}"
    )
    roles = [(person.name, "lead" if person.lead else "annotator") for person in people]
    fields = {"link": link, "invites": [vars(person) for person in people]}
    print_result(as_json, fields, advice if link else Table(("Invited", "Role"), roles))
