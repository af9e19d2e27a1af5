"""Audits of simulated corpora, as each released format stored them, must show the same for ever."""

import json
import multiprocessing
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest

from entaudit import ner
from entaudit.annotation import migrations
from entaudit.audit.audit import Audit
from entaudit.corpus.patch.apply import apply_patch
from entaudit.report.writing import render
from entaudit.sampling import settings
from entaudit.sampling.settings import Settings
from entaudit.sampling.tuning import TUNING, Tuning
from tests.helpers import (
    audit_of,
    figures,
    finish,
    read_csv,
    read_jsonl,
    simulated_links,
    write_csv,
)

STORED = Path(__file__).with_name("stored")
NAMES = [
    *(f"finished-{seed}" for seed in range(4)),
    *("twcs", "paper", "srs", "rcs", "hours", "unfinished", "undecided", "extended", "team"),
    *("unjudged", "carried", "carried-unfinished", "afresh"),
]
VERSIONS = [*((1, name) for name in NAMES), (2, "hinted"), (2, "known"), (2, "carried")]
QUESTIONS = ("versus", "gate", "weighted", "cut-off")
VERSIONS += [(3, name) for name in QUESTIONS]
VERSIONS += [
    ("0.2.0", name)
    for name in (
        *("finished-0", "finished-1", "extended", "team", "hours", "small", "hinted", "known"),
        *QUESTIONS,
        *(f"{name}-unfinished" for name in QUESTIONS),
        *("versus-hinted", "gate-known", "weighted-known", "cut-off-known"),
        *("carried", "carried-unfinished", "carried-hinted", "chained", "versus-audit"),
    )
]
RECALL = ("recall", "recall-unnamed", "recall-paragraphs", "recall-hours", "recall-unfinished")
SENTENCES = {"headline", "finding", "basis", "goal", "forgiving", "time", "title", "caveat"}
OUTWARD = {"low": -1, "high": 1, "margin": 1, "remaining": 1, "minutes_left": 1}
"""The way in which each of these may move where bounds were corrected."""
RETUNED = Tuning(*(value + 3 if isinstance(value, int) else value * 0.7 for value in TUNING))


@pytest.fixture(scope="session")
def archives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frozen")
    for version in "123":
        shutil.unpack_archive(STORED / f"version-{version}.tar.xz", folder / version)
    shutil.unpack_archive(STORED / "release-0.2.0.tar.xz", folder / "0.2.0")
    return folder


@pytest.fixture
def frozen(archives):
    return archives / "1"


@pytest.fixture
def thaw(frozen, tmp_path):
    return lambda name: shutil.copytree(frozen / name, tmp_path / name)


@pytest.fixture
def retuned(monkeypatch):
    """As if an upgrade had changed every constant."""

    def retune():
        monkeypatch.setitem(Settings.__init__.__kwdefaults__, "tuning", RETUNED)
        monkeypatch.setattr(settings, "TUNING", RETUNED)

    return retune


def shown(frozen):
    return json.loads((frozen / "shown.json").read_text())


def says_widened(audit):
    return "too narrow" in (audit.status().caveat or "")


def assert_holds(now, then, path="", widened=False):
    """Every figure in `then` is in `now`, which may have gained fields and reworded sentences.

    If the audit says that its bounds were `widened`, they may be wider but never narrower.
    """
    if isinstance(then, dict):
        for key, value in then.items():
            if widened and key in OUTWARD and value is not None:
                assert OUTWARD[key] * (now[key] - value) > -1e-11, f"{path}.{key}"
            elif key not in SENTENCES:
                assert_holds(now[key], value, f"{path}.{key}", widened)
    elif isinstance(then, list):
        assert len(now) == len(then), path
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{path}[{index}]", widened)
    else:
        assert now == (pytest.approx(then, abs=1e-11) if isinstance(then, float) else then), path


@pytest.mark.parametrize("retune", [False, True])
@pytest.mark.parametrize(("version", "name"), VERSIONS)
def test_a_stored_audit_shows_what_it_showed(archives, tmp_path, retuned, version, name, retune):
    frozen = archives / str(version)
    then, folder = shown(frozen)["audits"][name], shutil.copytree(frozen / name, tmp_path / name)
    if retune:
        retuned()
    for _ in ("migrated", "reopened"):
        with Audit(folder) as audit:
            widened = says_widened(audit)
            assert_holds(audit.status().to_json(), then["status"], widened=widened)
            report = json.loads(render(audit.state(), ".json"))
            for section in ("history", "sample", "annotators", "agreement", "release", "corpus"):
                assert_holds(report[section], then["report"][section], section, widened)
            if not then["status"]["undecided"] and then["report"]["kinds"]["wrong"]:
                assert_holds(report["kinds"], then["report"]["kinds"], widened=widened)
            assert [link.link_id for link in audit.next_links()] == then["next"]
            assert len(audit.verdicts()) == then["verdicts"]
            audit.write_patch(tmp_path / "patch.jsonl")
            assert_holds(read_jsonl(tmp_path / "patch.jsonl"), then["patch"])


def test_a_stored_audit_of_passages_shows_what_it_showed(archives, retuned):
    retuned()
    with Audit(archives / "3" / "passages") as audit:
        then = shown(archives / "3")["passages"]
        assert_holds(audit.status().to_json(), then, widened=says_widened(audit))


@pytest.mark.parametrize("name", RECALL)
def test_an_audit_of_passages_from_0_2_0_shows_what_it_showed(archives, tmp_path, retuned, name):
    retuned()
    then = shown(archives / "0.2.0")["recall"][name]
    with Audit(shutil.copytree(archives / "0.2.0" / name, tmp_path / name)) as audit:
        assert_holds(audit.status().to_json(), then["status"], widened=says_widened(audit))
        assert [passage.passage_id for passage in audit.next_passages()] == then["next"]
        assert len(audit.verdicts()) == then["verdicts"]


def test_a_folder_of_sentences_from_0_2_0_exports_what_it_exported(archives, tmp_path):
    then = shown(archives / "0.2.0")["sentences"]
    folder = shutil.copytree(archives / "0.2.0" / "sentences", tmp_path / "sentences")
    with ner.open_annotation(folder) as annotation:
        assert asdict(annotation.tally()) == then["tally"]
        files = annotation.export(tmp_path / "exported")
    assert {path.name: path.read_text() for path in files} == then["files"]


@pytest.mark.parametrize("name", NAMES)
def test_a_version_1_audit_can_be_finished_and_extended(thaw, name):
    with Audit(thaw(name)) as audit:
        audit.extend(0.05, "Disease")
        for annotator in ("Ana", "Ben") * 20:
            for link in audit.next_links():
                verdict = "correct" if link.concept[0] == "R" else "wrong"
                audit.judge(link.link_id, verdict, annotator, decision=annotator == "Ben")
        status = audit.status()
        assert status.done
        assert status.exhausted or status.strata[0].margin <= 0.05
        assert status.links in (900, 870)  # with the 20 links to the concept NA


@pytest.mark.parametrize("name", ["first", "second"])
def test_the_first_frozen_audits_open_whole_and_carry_on(tmp_path, name):
    shutil.unpack_archive(STORED / "version-1.zip", tmp_path)
    then = json.loads((STORED / "version-1.json").read_text())[name]
    with Audit(tmp_path / name) as audit:
        status = audit.status()
        assert status.done
        figure = dict(zip(("estimate", "low", "high"), then["figures"], strict=True))
        assert_holds(status.to_json(), figure, widened=says_widened(audit))
        assert len(audit.verdicts()) == then["verdicts"]
        assert len(audit.corrections.corrected()) == then["corrections"]
        assert audit.catalogue.describe("R:1")[0].name == "the first form"
        audit.extend(0.04)
        finish(audit)
        assert audit.status().margin <= 0.04


def test_version_1_invites_exports_sheets_and_patches_still_work(frozen, thaw, tmp_path):
    tokens = shown(frozen)["tokens"]
    with Audit(thaw("team")) as team, Audit(thaw("unjudged")) as other:
        holders = {name: team.invites.holder(token) for name, token in tokens.items()}
        assert (holders["Lee"].lead, holders["Ana"].lead, holders["Ben"]) == (True, False, None)
        assert other.import_verdicts(frozen / "unjudged-sheet.csv").blank == 30
        assert other.import_verdicts(frozen / "team-export.csv").added == len(team.verdicts())
    patch = {row["link_id"]: row["replacement"] for row in read_csv(frozen / "team-patch.csv")}
    apply_patch(frozen / "team-patch.csv", frozen / "links.csv", tmp_path / "out.csv")
    expected = [patch.get(row["id"], row["concept"]) for row in read_csv(frozen / "links.csv")]
    assert [row["concept"] for row in read_csv(tmp_path / "out.csv")] == expected


def test_a_new_audit_keeps_its_constants_and_its_rounds(audit, tmp_path, retuned, monkeypatch):
    finish(audit)
    audit.extend(0.03)
    before = audit.status(), audit.next_links()
    retuned()
    other = audit_of(tmp_path, simulated_links(), name="other", settings=Settings())
    finish(other)
    assert figures(other) != figures(audit)
    # Even a new way of sizing rounds leaves the stored ones alone.
    monkeypatch.setattr("entaudit.sampling.sizing.next_round", lambda _, used, *__: used + 1)
    with Audit(audit.folder) as reopened:
        assert (reopened.status(), reopened.next_links()) == before


def contents(folder):
    with closing(sqlite3.connect(folder / "audit.sqlite")) as db:
        return db.execute("PRAGMA user_version").fetchone(), list(db.iterdump())


def open_and_die(folder, statements):
    def die_midway(db):
        count = iter(range(statements))
        db.execute("PRAGMA cache_size = 1")  # so that changes reach the disk before the commit
        db.set_trace_callback(lambda _: next(count, None) is None and os.kill(os.getpid(), 9))
        migrations.store_the_method(db)

    from entaudit.annotation import store

    store.MIGRATIONS = (die_midway,)
    Audit(folder)


@pytest.mark.parametrize("statements", [3, 9, 20])
def test_a_kill_during_migration_loses_nothing(frozen, thaw, statements):
    folder = thaw("team")
    before = contents(folder)
    process = multiprocessing.get_context("spawn").Process(
        target=open_and_die, args=(folder, statements)
    )
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert contents(folder) == before
    with Audit(folder) as audit:
        then = shown(frozen)["audits"]["team"]["status"]
        assert_holds(audit.status().to_json(), then, widened=says_widened(audit))


def test_a_migrated_audit_has_the_tables_of_a_new_one_and_is_private(audit, thaw):
    def tables(opened):
        names = opened._records.store.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
        return {
            name: opened._records.store.execute(f"PRAGMA table_info({name})") for (name,) in names
        }

    (folder := thaw("team")).chmod(0o755)
    with Audit(folder) as migrated:
        assert tables(migrated) == tables(audit)
    assert folder.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    ("second", "expected"),
    [([0, 0], {}), ([0, 1], {10: "X:1", 11: "X:2", 12: "X:1"})],
    ids=["fix none", "another concept"],
)
def test_version_1_fixes_become_one_correction_each(thaw, second, expected):
    folder = thaw("unjudged")
    with closing(sqlite3.connect(folder / "audit.sqlite")) as db, db:
        db.execute("INSERT INTO fixes VALUES (1, NULL, 10, 'X:1', 'Lee', '2026-01-01', NULL)")
        db.execute("INSERT INTO fixes VALUES (2, NULL, 10, 'X:2', 'Lee', '2026-01-02', NULL)")
        rows = [(1, 10, 1), (1, 11, 1), (1, 12, 1), (2, 10, second[0]), (2, 11, second[1])]
        db.executemany("INSERT INTO fixed_links VALUES (?, ?, ?)", rows)
    with Audit(folder) as audit:
        assert {link.position: new for link, new in audit.corrections.corrected()} == expected


def test_a_stored_weighted_audit_keeps_its_estimate_once_all_is_judged(archives, tmp_path):
    frozen = archives / "0.2.0"
    verdicts = [
        {"link_id": row["id"], "verdict": "correct" if row["concept"][0] == "R" else "wrong"}
        for row in read_csv(frozen / "weighed.csv")
        if row["concept"] != "NA"
    ]
    with Audit(shutil.copytree(frozen / "weighted", tmp_path / "weighted")) as audit:
        audit.import_verdicts(write_csv(tmp_path / "all.csv", verdicts), annotator="Ana")
        status = audit.status()
    assert status.judged == status.links
    then = shown(frozen)["audits"]["weighted"]["status"]
    assert status.estimate == pytest.approx(then["estimate"])


@pytest.mark.parametrize("name", ["hinted", "versus-unfinished", "weighted-unfinished"])
def test_an_unfinished_audit_goes_on_to_meet_its_target_by_the_corrected_bounds(
    archives, tmp_path, name
):
    with Audit(shutil.copytree(archives / "0.2.0" / name, tmp_path / name)) as audit:
        assert not audit.status().done
        finish(audit)
        status = audit.status()
        assert status.margin <= status.target
        assert not says_widened(audit)
