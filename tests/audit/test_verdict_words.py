"""A word or a column of a sheet means the same to `import`, `--known` and `simulate --truth`."""

from uuid import uuid4

import pytest

from entaudit.audit.simulation import truth_in
from entaudit.corpus.snapshot.folder import temporary_snapshot
from entaudit.corpus.source import Source
from entaudit.errors import EntauditError, InputError
from entaudit.hints.known import read_known
from tests.helpers import audit_of, read_csv, simulated_links, write_csv

BLANK, REFUSED = "blank", "refused"
MEANINGS = {
    "correct": ["Correct ", "1", "1,00", "WAHR", "y", "accept"],
    "wrong": ["WRONG", "0.0", "false", "incorrect", "rejected"],
    "too_general": ["Too general", "too-general"],
    "unsure": ["unsure", "ignore", "?"],
    BLANK: ["", "NA", "n/a", "#N/A", "NaN", "None", "NULL", "<NA>", "\\N", "-"],
    REFUSED: ["corect", "-1", "0.7", "NIL", "CUI-less", "#REF!", "*"],
}


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    with audit_of(tmp_path_factory.mktemp("words"), simulated_links(30)) as created:
        yield created


def imported(audit, sheet):
    """The entries that the sheet adds for a new annotator, by link."""
    name = str(uuid4())
    audit.import_verdicts(sheet, annotator=name)
    return {link.link_id: entry for link, entry in audit.verdicts(name)}


def known(audit, sheet):
    snapshot = audit._records.snapshot
    found = read_known(snapshot, sheet)
    ids = {link.position: link.link_id for link in snapshot.links(found.verdicts)}
    return {ids[p]: (found.verdicts[p], found.replacements.get(p, "")) for p in ids}


@pytest.mark.parametrize("meaning", MEANINGS)
def test_a_word_means_one_thing(audit, tmp_path, meaning):
    for word in MEANINGS[meaning]:
        rows = [{"link_id": "L0", "verdict": "correct"}, {"link_id": "L1", "verdict": word}]
        sheet = write_csv(tmp_path / "sheet.csv", rows)
        if meaning == REFUSED:
            for read in (imported, known):
                with pytest.raises(InputError, match="line 3: unknown verdict"):
                    read(audit, sheet)
            continue
        entry = imported(audit, sheet).get("L1")
        assert (entry.verdict if entry else BLANK) == meaning, word
        settled = None if meaning in (BLANK, "unsure") else (meaning, "")
        assert known(audit, sheet).get("L1") == settled, word


def test_a_replay_reads_the_same_words(tmp_path):
    rows = [{"mention": "a", "concept": "X:1"}]
    words = [(meaning, word) for meaning, some in MEANINGS.items() for word in some]
    rows[0] |= {f"truth{number}": word for number, (_, word) in enumerate(words)}
    with temporary_snapshot(Source(write_csv(tmp_path / "links.csv", rows))) as snapshot:
        for number, (meaning, word) in enumerate(words):
            if meaning in ("correct", "wrong", "too_general"):
                assert truth_in(snapshot, f"truth{number}").tolist() == [meaning == "correct"], word
            else:
                with pytest.raises(EntauditError, match="needs every link's verdict"):
                    truth_in(snapshot, f"truth{number}")


def test_a_sheet_that_r_saved_reads_as_it_was_filled_in(audit, tmp_path):
    empty = dict.fromkeys(("annotator", "note", "replacement", "reason", "decision"), "NA")
    verdicts = {"L0": "correct", "L1": "wrong", "L2": "NA"}
    rows = [{"link_id": link, "verdict": verdict, **empty} for link, verdict in verdicts.items()]
    sheet = write_csv(tmp_path / "sheet.csv", rows)
    said = {link: entry.content for link, entry in imported(audit, sheet).items()}
    assert said == {"L0": ("correct", "", ""), "L1": ("wrong", "", "")}
    assert known(audit, sheet) == {"L0": ("correct", ""), "L1": ("wrong", "")}


def test_na_may_be_a_persons_initials(audit, tmp_path):
    row = {"link_id": "L5", "verdict": "wrong", "annotator": "NA", "decision": ""}
    audit.import_verdicts(write_csv(tmp_path / "sheet.csv", [row]))
    assert [link.link_id for link, _ in audit.verdicts("NA")] == ["L5"]


@pytest.mark.parametrize("read", [imported, known])
@pytest.mark.parametrize(
    ("header", "cell", "message"),
    [
        ("Decision?", "yes", "'decision\\?' is filled in"),
        ("replacement id", "X:2", "'replacement id' is filled in"),
        ("replacment", "X:2", "only one headed replacement"),
        ("Notes", "see Lee", "only one headed note"),
        ("annotator (name)", "Ben", "only one headed annotator"),
        ("decision", "final", "decision must be yes or empty"),
    ],
)
def test_a_cell_that_would_be_lost_is_refused(audit, tmp_path, read, header, cell, message):
    row = {"link_id": "L1", "verdict": "wrong", header: cell}
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read(audit, write_csv(tmp_path / "sheet.csv", [row]))


def test_a_reworded_column_can_be_named_or_left_unread(audit, tmp_path):
    row = {"link_id": "L7", "verdict": "wrong", "Notes": "see Lee", "_annotator_id": "x"}
    sheet = write_csv(tmp_path / "sheet.csv", [row])
    audit.import_verdicts(sheet, annotator="Ana", columns={"note": "Notes"})
    audit.import_verdicts(sheet, annotator="Ben", columns={"note": ""})
    assert [audit.verdicts(name)[0][1].note for name in ("Ana", "Ben")] == ["see Lee", ""]


def test_a_worklist_with_a_column_of_the_leads_own(tmp_path):
    with audit_of(tmp_path, simulated_links(30)) as audit:
        audit.judge("L0", "wrong", "Ana", replacement="R:1")
        audit.corrections.write_sheet(sheet := tmp_path / "worklist.csv")
        (row,) = read_csv(sheet)
        for extra in ({"replacement?": "R:2"}, {"apply": "no"}):
            write_csv(sheet, [row | {"fix": "errors"} | extra])
            with pytest.raises(InputError, match="line 2: the column"):
                audit.corrections.import_sheet(sheet, "Lee")
