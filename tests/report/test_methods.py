"""The methods paragraph says only what happened in this audit."""

import pytest

from entaudit import Hints
from entaudit.report.methods import methods
from tests.helpers import audit_of, finish, truth, write_csv
from tests.report.states import LINKS, STATES, WORSE, asked, compared, known, relinked


def said(audit):
    return methods(audit.state())


@pytest.mark.parametrize(
    ("annotators", "leads", "people"),
    [
        (["Ana"], ["ana"], "1 annotator (who was also the lead) judged"),
        (["Ana", "Ben"], ["Ana"], "2 annotators (1 of whom was also the lead) judged"),
        (["Ana"], ["Lee"], "1 annotator and the lead judged"),
        (["Ana"], ["Lee", "Kim"], "1 annotator and 2 leads judged"),
        (["Ana"], ["Ana", "Kim"], "1 annotator (who was also a lead) and 1 lead judged"),
        ([], ["Lee"], "The lead judged"),
    ],
)
def test_each_person_is_counted_once(tmp_path, annotators, leads, people):
    with asked(tmp_path, LINKS[:4]) as audit:
        for number, name in enumerate(annotators):
            audit.judge(f"L{number}", "unsure", name)
        for number, name in enumerate(leads):
            audit.judge(f"L{number}", "correct", name, decision=True)
        assert people in said(audit)


def test_shared_links_include_those_with_an_unsure_verdict(tmp_path):
    with asked(tmp_path, LINKS[:29], overlap=1) as audit:
        for number in range(29):
            audit.judge(f"L{number}", "correct", "Ana")
            audit.judge(f"L{number}", "unsure" if number < 2 else "correct", "Ben")
        assert "More than one annotator judged 29 links. On the 27 with" in said(audit)


def test_a_known_verdict_is_no_second_annotator(tmp_path):
    with asked(tmp_path, LINKS[:40], hints=known(tmp_path, 10)) as audit:
        audit.judge("L0", "wrong", "Ana")
        assert "agreement" not in said(audit)
        assert not audit.state().gaps


def test_only_the_reused_verdicts_that_count_are_reported(tmp_path):
    with asked(tmp_path) as old:
        settled = {link.link_id for link in finish(old)}
    rows = relinked(LINKS, 0.08, 0.1)
    with audit_of(tmp_path, rows, name="next", after=old.folder) as audit:
        finish(audit)
        status, text = audit.status(), said(audit)
    counted = status.counted - status.judged
    assert 0 < counted < len(settled) / 10
    assert f"For {counted} of the counted links, the verdict of an earlier audit" in text
    assert f"{status.reused} unchanged" not in text


def test_only_the_known_verdicts_that_were_drawn_are_reported(tmp_path):
    with asked(tmp_path, hints=known(tmp_path, 300), at_least=0.7) as audit:
        finish(audit)
        status = audit.status()
        assert f"For {status.counted - status.judged} of the counted links" in said(audit)


def test_blindness_is_claimed_only_for_the_review_page(tmp_path):
    with compared(tmp_path, LINKS, WORSE) as audit:
        first, *others = audit.next_links()
        rows = [{"link_id": link.link_id, "verdict": truth(link)} for link in others]
        audit.import_verdicts(write_csv(tmp_path / "sheet.csv", rows), annotator="Ana")
        assert "did not name the output" not in said(audit)
        assert "blind" not in said(audit)
        audit.judge(first.link_id, truth(first), "Ana", request="sent-by-a-page")
        assert "The review page, on which 1 of them" in said(audit)


@pytest.mark.parametrize(
    ("name", "untrue"),
    [
        ("not begun", ["We estimated", "0 annotators", "judged 0"]),
        ("cut-off not begun", ["were then tested", "were tested", "needed no test"]),
        ("all known", ["0 annotators", "interval"]),
        ("fail by known", ["We drew", "estimated accuracy", "betting"]),
        ("re-audit unchanged", ["samples of the changed links", "pooled", "rounds"]),
        ("still open", ["further from the threshold"]),
        ("done", ["lead", "reused", "known", "agreement", "model"]),
    ],
)
def test_nothing_is_claimed_that_did_not_happen(tmp_path, name, untrue):
    with STATES[name](tmp_path) as audit:
        text = said(audit)
    assert [words for words in untrue if words in text] == []


def test_hints_steer_no_round_before_there_is_one(tmp_path):
    with asked(tmp_path, hints=Hints("score")) as audit:
        assert "varied most" not in said(audit)
        finish(audit)
        assert "varied most" in said(audit)
