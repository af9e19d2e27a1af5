import pytest

from entaudit.errors import EntauditError
from tests.helpers import audit_of, figures, finish, read_csv


@pytest.fixture
def audit(tmp_path):
    """Five links of `MS` to one concept, three of `CD`, and two that differ from `MS` in a way."""
    rows = [
        *(
            {"id": f"ms{i}", "mention": "MS", "label": "Disease", "concept": "X:1"}
            for i in range(5)
        ),
        *(
            {"id": f"cd{i}", "mention": "CD", "label": "Disease", "concept": "X:2"}
            for i in range(3)
        ),
        {"id": "label", "mention": "MS", "label": "Method", "concept": "X:1"},
        {"id": "concept", "mention": "MS", "label": "Disease", "concept": "X:9"},
    ]
    return audit_of(tmp_path, [{**row, "uses": 4 if row["mention"] == "CD" else 1} for row in rows])


def patch(audit):
    audit.write_patch(path := audit.folder.parent / "patch.csv")
    return {row["link_id"]: row["replacement"] for row in read_csv(path)}


def test_a_replacement_reaches_only_the_judged_link_until_the_lead_confirms(audit):
    audit.judge("ms0", "wrong", "Ana", replacement="X:3")
    audit.judge("cd0", "wrong", "Ana")
    assert patch(audit) == {"ms0": "X:3"}
    fix = audit.corrections.confirm("ms0", "X:3", "Lee")
    assert patch(audit) == {f"ms{i}": "X:3" for i in range(5)}
    audit.corrections.undo(fix)
    assert patch(audit) == {"ms0": "X:3"}


def test_the_lead_fixes_some_or_none(audit):
    audit.judge("ms0", "wrong", "Ana", replacement="X:3")
    audit.corrections.confirm("ms0", "", "Lee", [])
    assert patch(audit) == {}
    audit.corrections.confirm("ms0", "X:4", "Lee", ["ms0", "ms1"])
    audit.corrections.confirm("ms0", "NIL", "Lee", ["ms2"])
    assert patch(audit) == {"ms0": "X:4", "ms1": "X:4", "ms2": "NIL"}


def test_fixing_all_spares_links_judged_correct(audit):
    audit.judge("ms0", "wrong", "Ana")
    audit.judge("ms1", "correct", "Ana")
    assert len(audit.corrections.error("ms0").accepted) == 1
    audit.corrections.confirm("ms0", "X:3", "Lee")
    assert patch(audit).keys() == {"ms0", "ms2", "ms3", "ms4"}


def test_a_disputed_replacement_is_not_written(audit):
    audit.judge("ms0", "wrong", "Ana", replacement="X:3")
    audit.judge("ms0", "wrong", "Ben", replacement="X:4")
    for name, verdict, new in (
        ("Ana", "wrong", "X:5"),
        ("Ben", "wrong", ""),
        ("Cy", "correct", ""),
    ):
        audit.judge("cd0", verdict, name, replacement=new)
    assert patch(audit) == {}


@pytest.mark.parametrize(
    ("error", "replacement", "links", "cause"),
    [
        ("ms1", "X:3", None, "not judged wrong"),
        ("ms0", "X:3", ["label"], "one form, label and concept"),
        ("ms0", "X:1", None, "already"),
        ("ms0", " ", None, "needs a replacement"),
    ],
)
def test_a_senseless_fix_is_refused(audit, error, replacement, links, cause):
    audit.judge("ms0", "wrong", "Ana")
    with pytest.raises(EntauditError, match=cause):
        audit.corrections.confirm(error, replacement, "Lee", links)
    assert audit.corrections.fixes() == []


def test_the_worklist_ranks_by_links_or_by_a_column(audit):
    audit.judge("ms0", "wrong", "Ana")
    audit.judge("cd0", "too_general", "Ana")

    def ranked(column):
        return [
            (i.error.link.mention, i.links, i.impact) for i in audit.corrections.worklist(column)
        ]

    assert ranked(None) == [("MS", 5, None), ("CD", 3, None)]
    assert ranked("uses") == [("CD", 3, 12), ("MS", 5, 5)]
    assert audit.corrections.numeric_columns() == ["uses"]


def test_corrections_do_not_move_the_figure(audit):
    finish(audit, lambda link: "wrong" if link.mention == "CD" else "correct")
    before = figures(audit)
    audit.corrections.confirm("cd0", "X:3", "Lee")
    assert len(patch(audit)) == 3
    assert figures(audit) == before
    assert before[0] == pytest.approx(0.7)
