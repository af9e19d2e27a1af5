"""Write the report as HTML, Markdown or JSON."""

import json
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from entaudit.audit.audit import AnyAudit
from entaudit.audit.recall.state import RecallState
from entaudit.audit.state import AuditState
from entaudit.corpus.source import PathLike
from entaudit.errors import UsageError
from entaudit.files.pages import html_report, markdown
from entaudit.report import recall
from entaudit.report.blocks import Block, Chart
from entaudit.report.methods import methods
from entaudit.report.questions import title
from entaudit.report.sections import sections
from entaudit.report.warnings import warnings

FORMAT_VERSION = 1

AnyState = AuditState | RecallState


def _content(state: AnyState) -> tuple[str, dict[str, list[Block]]]:
    """The title and the sections."""
    if isinstance(state, RecallState):
        return recall.TITLE, recall.sections(state)
    return title(state), sections(state)


def _figures(state: AnyState) -> str:
    """The figures that stand under the answer."""
    status = state.status
    forgiving = state.status.forgiving if isinstance(state, AuditState) else None
    return " ".join(filter(None, (status.figure_line, status.basis, forgiving)))


def write_report(audit: AnyAudit, path: PathLike, *, force: bool = False) -> None:
    """The extension picks the format: `.html`, `.md` or `.json`."""
    text = render(audit.state(), Path(path).suffix.lower())
    with audit.output(path, force) as draft:
        draft.write_text(text, encoding="utf-8")


def render(state: AnyState, extension: str) -> str:
    formats = {".html": _html, ".htm": _html, ".md": _markdown, ".json": _json}
    if extension not in formats:
        raise UsageError(f"A report's name ends in .html, .md or .json, not {extension!r}.")
    return formats[extension](state)


def _html(state: AnyState) -> str:
    from entaudit.report import charts  # Matplotlib is slow to load.

    heading, parts = _content(state)
    return html_report(
        __package__,
        state=state,
        heading=heading,
        figures=_figures(state),
        warnings=warnings(state),
        sections=parts,
        draw=lambda name: getattr(charts, name)(state),
        **_byline(),
    )


def _byline() -> dict[str, str]:
    return {"date": datetime.now(UTC).date().isoformat(), "version": version("entaudit")}


def _json(state: AnyState) -> str:
    """The fields of `status --json` at the top, and the rest beside them."""
    if isinstance(state, RecallState):
        fields = asdict(state) | {"methods": recall.methods(state)}
    else:
        fields = _link_fields(state)
    del fields["status"]
    report = {
        "format_version": FORMAT_VERSION,
        **state.status.to_json(),
        **_byline(),
        **fields,
        "settings": state.settings.to_json(),
        "warnings": warnings(state),
    }
    return json.dumps(report, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _link_fields(state: AuditState) -> dict[str, Any]:
    fields, corpus = asdict(replace(state, release=None)), state.corpus.to_json()
    counts = ("hash", "documents", "links", "unlinked", "misaligned", "clusters")
    fields["costs"]["slowdown"] = state.costs.timing.cost.slowdown
    return fields | {
        "corpus": {name: corpus[name] for name in counts},
        "release": state.release and state.release.to_json(),
        "methods": methods(state),
    }


def _markdown(state: AnyState) -> str:
    (heading, content), status = _content(state), state.status
    parts = [f"# {heading}: {markdown(state.name)}"]
    parts += (f"> **{markdown(warning)}**" for warning in warnings(state))
    parts += [
        f"**{markdown(status.answer)}**",
        markdown(f"{_figures(state)} {status.progress}"),
        f"Next: {markdown(status.next_step)}",
    ]
    if status.next_command:
        parts.append("    " + " ".join(status.next_command.split()))
    parts.append("{date}, entaudit {version}.".format(**_byline()))
    for name, blocks in content.items():
        shown = (block.fallback if isinstance(block, Chart) else block for block in blocks)
        parts += [f"## {markdown(name)}", *(markdown(block) for block in shown if block)]
    return "\n\n".join(parts) + "\n"
