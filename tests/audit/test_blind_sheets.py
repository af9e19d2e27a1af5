"""In a comparison, no sheet for judging says whose a link is, and each can be imported."""

import pytest

from entaudit.audit.creation import create_audit
from entaudit.files.table_reader import read_rows
from entaudit.files.table_writer import EXTENSIONS, write_rows
from tests.helpers import simulated_links, write_csv


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    """Each of our concepts has an even number, and each of theirs an odd one."""
    folder, rows = tmp_path_factory.mktemp("blind"), simulated_links(40)
    ours, theirs = (
        write_csv(
            folder / f"{side}.csv",
            [row | {"concept": f"X:{2 * n + side}"} for n, row in enumerate(rows)],
        )
        for side in (0, 1)
    )
    with create_audit(folder / "audit", ours, versus=theirs) as created:
        yield created


def cells_in(sheet):
    return [row.cells for row in read_rows(sheet, ["link_id"])]


def is_ours(concept):
    return int(concept.removeprefix("X:")) % 2 == 0


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_sheet_is_blind_and_comes_back_to_the_right_links(cli, audit, tmp_path, extension):
    sheet = tmp_path / f"sheet{extension}"
    assert cli("next", audit.folder, "--batch", "-o", sheet).code == 0
    rows = cells_in(sheet)
    for column in rows[0]:
        ours, theirs = (
            {row[column][:1] for row in rows if is_ours(row["concept"]) == side}
            for side in (True, False)
        )
        assert ours & theirs, f"{column} tells the sides apart"
    assert not any("versus" in cell for row in rows for cell in row.values())

    two = [next(row for row in rows if is_ours(row["concept"]) == side) for side in (True, False)]
    filled = [two[0] | {"verdict": "correct"}, two[1] | {"verdict": "wrong"}]
    write_rows(sheet, list(rows[0]), filled)
    audit.import_verdicts(sheet, annotator=extension)
    said = {e.verdict: link.link_id.startswith("versus:") for link, e in audit.verdicts(extension)}
    assert said == {"correct": False, "wrong": True}


def test_true_ids_must_be_asked_for(cli, audit, unjudged_folder, tmp_path):
    sheet = tmp_path / "sheet.csv"
    assert "do not hand it" in cli("next", audit.folder, "--batch", "--true-ids", "-o", sheet).out
    for row in cells_in(sheet):
        assert row["link_id"].startswith("versus:") != is_ours(row["concept"])
    assert cli("next", unjudged_folder, "--true-ids", "-o", tmp_path / "plain.csv").code == 2
