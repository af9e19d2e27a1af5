"""Rulings, reasons, the lenient accuracy, and the verdicts that other tools write."""

import json
import zlib

import openpyxl
import pytest
import typer
from typer.testing import CliRunner

from entaudit import EntauditError, Hints, Settings, write_report
from entaudit.cli.rulings import ruling
from tests.helpers import audit_of, finish, read_csv, simulated_links, truth, write_csv


def report_of(audit, suffix):
    write_report(audit, path := audit.folder.with_name(f"report{suffix}"), force=True)
    return path.read_text(encoding="utf-8")


def test_rulings_are_dated_withdrawn_reported_and_carried(audit, tmp_path):
    first, second, third = (link.link_id for link in audit.next_links()[:3])
    for link_id in (first, second, second, third):
        audit.judge(link_id, "correct", "Ana")
    audit.judge(third, None, "Ana")
    assert audit.rulings.add("A mistake", "Lee") == audit.rulings.add(" A mistake ", "Lee") == 1
    audit.judge(first, "wrong", "Ben")
    (app := typer.Typer()).command()(ruling)
    for words in (["Plurals <b>count</b>", "--author", "Kim"], ["--withdraw", "1"]):
        out = CliRunner().invoke(app, [str(audit.folder), *words, "--json"]).stdout
    listed = json.loads(out)["rulings"]
    assert listed == json.loads(report_of(audit, ".json"))["rulings"]
    assert [(r["author"], r["verdicts_before"], r["withdrawn_by"]) for r in listed] == [
        ("Lee", 2, "lead"),
        ("Kim", 3, None),
    ]
    assert "2. Plurals &lt;b&gt;count" in report_of(audit, ".html")
    with pytest.raises(EntauditError, match="no ruling 3"):
        audit.rulings.withdraw(3, "Lee")
    with audit_of(tmp_path, simulated_links(), name="next", after=audit.folder) as later:
        (carried,) = later.overview().rulings
    assert (carried.author, carried.time, carried.verdicts_before) == ("Kim", listed[1]["time"], 0)


def test_a_workbook_has_the_rules_and_takes_reasons(tmp_path):
    rows = [{"id": i, "mention": m, "concept": "C"} for i, m in enumerate(["=1+1", "a_x0041_\x0b"])]
    audit = audit_of(tmp_path, rows, guidelines="=Be strict\nAlways")
    audit.rulings.add("Plurals count", "Lee")
    audit.write_next(path := tmp_path / "sheet.xlsx", annotator="Ana")
    book = openpyxl.load_workbook(path)
    rules = [cell for (cell,) in book["guidelines"].rows if cell.value]
    assert [cell.value for cell in rules] == ["=Be strict", "Always", "Ruling 1: Plurals count"]
    sheet = book["rows"]
    column = {cell.value: cell.column for cell in sheet[1]}
    mention = sheet.cell(2, column["mention"])
    assert (mention.value, mention.data_type, rules[0].data_type) == ("=1+1", "s", "s")
    assert sheet.cell(3, column["mention"]).value.startswith("a_x005F_x0041_")
    assert len(sheet.data_validations.dataValidation) == 2
    for row, reason in ((2, "Wrong span"), (3, "it is a gene")):
        sheet.cell(row, column["verdict"], "wrong")
        sheet.cell(row, column["reason"], reason)
    book.save(path)
    audit.import_verdicts(path)
    said = {(entry.reason, entry.note) for _, entry in audit.verdicts()}
    assert said == {("wrong_span", ""), ("", "it is a gene")}
    audit.judge("0", None, "Ana")
    audit.write_next(path := tmp_path / "sheet.csv")
    assert read_csv(path)[0]["guidelines"].endswith("Always\n\nRuling 1: Plurals count")


def test_reasons_travel_and_are_counted_by_link(audit, tmp_path):
    a, b, c = (link.link_id for link in audit.next_links()[:3])
    audit.judge(a, "wrong", "Ana", reason="span")
    audit.judge(a, "wrong", "Lee", reason="not a mention", decision=True)
    audit.judge(b, "wrong", "Ana", reason="wrong_label")
    audit.judge(c, "wrong", "Ana")
    for verdict, reason in (("correct", "span"), ("wrong", "spam")):
        with pytest.raises(EntauditError, match="reason"):
            audit.judge(c, verdict, "Ana", reason=reason)
    sheet = write_csv(tmp_path / "s.csv", [{"link_id": b, "verdict": "wrong", "note": "n"}])
    audit.import_verdicts(sheet, annotator="Ana")
    audit.export_verdicts(path := tmp_path / "export.csv")
    with audit_of(tmp_path, simulated_links(), name="other") as other:
        other.import_verdicts(path)
        counts = {name: count for name, count in other.state().reasons.items() if count}
        assert counts == {"not_a_mention": 1, "wrong_label": 1, "none": 1}
        assert "| Not a mention | 1 |" in report_of(other, ".md")


@pytest.mark.parametrize(
    "options",
    [
        {"settings": Settings(interval="korn-graubard")},
        {"settings": Settings(interval="korn-graubard"), "hints": Hints("correct")},
        {"settings": Settings(weight="impact", margin=0.1)},
    ],
    ids=["plain", "hinted", "weighted"],
)
def test_the_lenient_figure_is_the_strict_one_of_forgiving_verdicts(tmp_path, options):
    """With one round, both audits rest on the same links.

    The lenient figure has no margin to spend its tails on, so its interval is Korn and Graubard's.
    """
    rows = [row | {"impact": row["end"]} for row in simulated_links(600, 0.6)]
    figures = []
    for name in ("too_general", "correct"):
        with audit_of(tmp_path, rows, name=name, **options) as audit:
            links = audit.next_links()
            for link in links:
                general = truth(link) == "wrong" and zlib.crc32(link.link_id.encode()) % 2
                audit.judge(link.link_id, name if general else truth(link), "Ana")
            audit.judge(links[0].link_id, "unsure", "Ana")
            figures.append(audit.status())
    general, forgiven = figures
    assert general.estimate < general.lenient.estimate == forgiven.estimate
    assert (general.lenient.low, general.lenient.high) == (forgiven.low, forgiven.high)
    assert forgiven.interval in general.forgiving


def test_the_lenient_figure_is_carried_over_and_exact_in_a_census(audit, tmp_path):
    finish(audit, lambda link: truth(link).replace("wrong", "too_general"))
    rows = simulated_links()
    with audit_of(tmp_path, rows[:-5], name="next", after=audit.folder) as later:
        finish(later)
        status = later.status()
    assert status.carried
    assert status.high < 0.95 < status.lenient.low
    with audit_of(tmp_path, rows[:4], name="small") as small:
        for number, verdict in enumerate(("correct", "too_general", "wrong", "correct")):
            small.judge(f"L{number}", verdict, "Ana")
        assert 'Forgiving "too general": 0.750, 95% interval 0.750 to' in report_of(small, ".md")


def test_other_tools_columns_and_words_are_imported(audit, cli, tmp_path):
    words = ["accept", "reject", "ignore", 1, 0, True, False, "Yes", " no", "1.0"]
    ids = [link.link_id for link in audit.next_links()[: len(words)]]
    rows = [
        {"task": link_id, "verdict": None, "answer": word, "_annotator_id": "ana", "time": 5}
        for link_id, word in zip(ids, words, strict=True)
    ]
    (path := tmp_path / "prodigy.jsonl").write_text("\n".join(map(json.dumps, rows)))
    roles = ["link_id=task", "verdict=Answer", "annotator=_annotator_id", "time="]
    columns = [f"--column={role}" for role in roles]
    assert "none of link_id" in cli("import", audit.folder, path, "--column=x=task").err
    assert "no column 'why'" in cli("import", audit.folder, path, *columns, "--column=note=why").err
    assert cli("import", audit.folder, path, *columns).code == 0
    said = {link.link_id: entry.verdict[0] for link, entry in audit.verdicts()}
    assert "".join(said[link_id] for link_id in ids) == "cwucwcwcwc"
