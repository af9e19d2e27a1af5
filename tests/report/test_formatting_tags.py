"""A report's tables show a form without its formatting tags, and run none as HTML."""

import json

from entaudit.report.writing import render
from tests.helpers import audit_of, finish

FORM = "<i>e. coli</i> at 10<sup>9</sup> <script>"


def test_a_form_is_readable_and_stays_text(tmp_path):
    with audit_of(tmp_path, [{"mention": FORM, "concept": "W:1"}]) as audit:
        finish(audit)
        state = audit.state()
    page = render(state, ".html")
    assert page.count("e. coli at 10^9 &lt;script&gt;") == 2
    assert "sup&gt;" not in page
    assert "sup" not in render(state, ".md").partition("e. coli")[2].partition("\n")[0]
    assert json.loads(render(state, ".json"))["errors"][0]["form"] == FORM
