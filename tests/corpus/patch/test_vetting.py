"""`apply` takes no remark for a concept, and no row that someone has switched off."""

import pytest

from entaudit.corpus.patch.apply import apply_patch
from entaudit.corpus.patch.rule_file import Rule, write_rules
from entaudit.errors import InputError, UsageError
from tests.helpers import read_csv, write_csv

RULE = {"form": "ms", "label": "Disease", "concept": "X:1", "replacement": "X:9"}
PATCH = {"link_id": "1", "concept": "X:1", "replacement": "X:9"}
BOTH = pytest.mark.parametrize("row", [RULE, PATCH], ids=["rules", "patch"])


@pytest.fixture
def applied(tmp_path):
    """Apply one row to a corpus of two links, and return the first link's concept."""

    def run(row, concepts=("X:1", "X:2"), **options):
        links = [
            {"id": number, "mention": mention, "label": "Disease", "concept": concept}
            for number, mention, concept in zip((1, 2), ("ms", "cold"), concepts, strict=True)
        ]
        corpus, out = write_csv(tmp_path / "links.csv", links), tmp_path / "out.csv"
        apply_patch(write_csv(tmp_path / "fixes.csv", [row]), corpus, out, **options)
        return read_csv(out)[0]["concept"] if out.exists() else None

    return run


@BOTH
@pytest.mark.parametrize("remark", ["#N/A", "#DIV/0!", "ask Lee", "todo", "X:9|?", "AUTO:a%20b"])
def test_a_remark_is_no_replacement(applied, tmp_path, row, remark):
    with pytest.raises(InputError, match=r"fixes.csv, line 2: the replacement .* not shaped like"):
        applied(row | {"replacement": remark})
    assert not (tmp_path / "out.csv").exists()


@BOTH
def test_a_missing_value_is_no_replacement_even_if_the_corpus_has_it(applied, row):
    with pytest.raises(InputError, match="'#N/A'"):
        applied(row | {"replacement": "#N/A"}, ("X:1", "#N/A"))


@BOTH
def test_an_odd_id_passes_once_it_is_confirmed(applied, row):
    assert applied(row | {"replacement": "Sclerosis", "confirmed": "Sclerosis"}) == "Sclerosis"


@BOTH
def test_what_an_earlier_release_wrote_passes_unless_a_spreadsheet_broke_it(applied, row):
    with pytest.raises(InputError, match="'#N/A'"):
        applied(row | {"replacement": "#N/A", "format_version": 1})
    assert applied(row | {"replacement": "Sclerosis", "format_version": 1}) == "Sclerosis"


def test_a_written_rule_passes_until_its_replacement_is_edited(applied, tmp_path):
    write_rules(tmp_path / "written.csv", [(Rule("ms", "Disease", "X:1", "Sclerosis"), {})])
    (written,) = read_csv(tmp_path / "written.csv")
    with pytest.raises(InputError, match="'ask Lee'"):
        applied(written | {"replacement": "ask Lee"})
    assert applied(written) == "Sclerosis"


def test_a_corpus_of_titles_takes_another_title(applied):
    rule, titles = RULE | {"concept": "Mississippi"}, ("Mississippi", "Common_cold")
    with pytest.raises(InputError, match="'ask Lee'"):
        applied(rule | {"replacement": "ask Lee"}, titles)
    assert applied(rule | {"replacement": "Multiple_sclerosis"}, titles) == "Multiple_sclerosis"


@pytest.mark.parametrize("no", ["no", "FALSCH", "0.0"])
def test_a_rule_that_is_not_in_use_may_hold_a_remark(applied, no):
    assert applied(RULE | {"replacement": "ask Lee", "use": no}) == "X:1"


@BOTH
@pytest.mark.parametrize(
    ("header", "cell"),
    [("use?", "no"), ("Use (y/n)", "N"), ("in use", "0"), ("apply", "FALSE"), ("skip", "yes")],
)
def test_a_row_that_is_switched_off_in_an_unread_column_is_refused(applied, row, header, cell):
    with pytest.raises(InputError, match="line 2: the column") as refusal:
        applied(row | {header: cell})
    assert header.lower() in str(refusal.value)


@pytest.mark.parametrize(
    "row",
    [
        RULE | {"verwenden": "no"},
        RULE | {"use": "yes", "use?": "no"},
        PATCH | {"use": "no"},
        {"form": "ms", "label:": "Gene", "concept": "X:1", "replacement": "X:9"},
    ],
)
def test_other_columns_that_would_have_held_a_row_back(applied, row):
    with pytest.raises(InputError, match="line 2: the column"):
        applied(row)


@pytest.mark.parametrize(
    "row",
    [RULE | {"use": "yes", "urgent": "no"}, RULE | {"user": "Lee"}, PATCH | {"correct": "no"}],
)
def test_columns_of_remarks_are_passed_over(applied, row):
    assert applied(row) == "X:9"


def test_rules_cannot_be_applied_in_part(applied):
    with pytest.raises(UsageError, match="`partial`"):
        applied(RULE, partial=True)


def test_a_dry_run_checks_the_output_and_writes_nothing(applied, tmp_path):
    assert applied(RULE, dry_run=True) is None
    with pytest.raises((InputError, UsageError), match=r"links\.csv"):
        apply_patch(tmp_path / "fixes.csv", *[tmp_path / "links.csv"] * 2, dry_run=True)
