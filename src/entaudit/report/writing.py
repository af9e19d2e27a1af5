"""Write the report as HTML, Markdown or JSON."""

import json
import re
from pathlib import Path

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from entaudit.audit.audit import Audit
from entaudit.corpus.source import PathLike
from entaudit.errors import UsageError
from entaudit.files import staged
from entaudit.report.content import Content, gather
from entaudit.report.methods import methods
from entaudit.report.sections import Block, Chart, Table, headline, sections, warnings


def write_report(audit: Audit, path: PathLike) -> None:
    """The extension picks the format: `.html`, `.md` or `.json`."""
    text = render(audit, Path(path).suffix.lower())
    with staged(audit.output(path)) as draft:
        draft.write_text(text, encoding="utf-8")


def render(audit: Audit, extension: str) -> str:
    formats = {".html": _html, ".htm": _html, ".md": _markdown, ".json": _json}
    if extension not in formats:
        raise UsageError(f"A report's name ends in .html, .md or .json, not {extension!r}.")
    return formats[extension](gather(audit))


def _json(content: Content) -> str:
    report = {**content.to_json(), "warnings": warnings(content), "methods": methods(content)}
    return json.dumps(report, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _html(content: Content) -> str:
    from entaudit.report import charts  # Matplotlib is slow to load.

    drawings = {"forest": charts.forest, "convergence": charts.convergence}
    templates = Environment(loader=PackageLoader("entaudit.report"), autoescape=True)
    return templates.get_template("report.html").render(
        content=content,
        headline=headline(content),
        warnings=warnings(content),
        sections=sections(content),
        draw=lambda name: Markup(drawings[name](content)),
    )


def _markdown(content: Content) -> str:
    figure, detail = headline(content)
    parts = [f"# Link accuracy: {_escaped(content.name)}"]
    parts += (f"> **{_escaped(warning)}**" for warning in warnings(content))
    parts += [f"**{figure}.** {detail}", f"{content.date}, entaudit {content.version}."]
    for title, blocks in sections(content).items():
        parts += [f"## {title}", *filter(None, map(_markdown_block, blocks))]
    return "\n\n".join(parts) + "\n"


def _markdown_block(block: Block | None) -> str:
    match block:
        case Chart():
            return _markdown_block(block.fallback)
        case Table():
            rule = ["---" if i < block.text_columns else "--:" for i in range(len(block.header))]
            header, *rows = (map(_escaped, row) for row in (block.header, *block.rows))
            return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))
    return _escaped(block or "")


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|#~&$]", r"\\\g<0>", " ".join(text.split()))
