"""Comparisons, thresholds, cut-offs and weights, on simulated corpora."""

import json
import random
import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import entaudit
from entaudit import Hints, Settings
from entaudit.concepts.respelling import Respelling
from entaudit.report.writing import render
from tests.helpers import audit_of, finish, read_csv, read_jsonl, simulated_links, truth, write_csv

LINKS = simulated_links()


def rival(rows, relinked=0.15, dropped=0.0, seed=1):
    """Another output, which is worse where it differs."""
    rng, other = random.Random(seed), []
    for row in rows:
        if rng.random() < relinked:
            right = rng.random() < 0.4
            row = row | {"concept": f"{'R' if right else 'W'}b:{row['id']}", "correct": int(right)}
        if rng.random() >= dropped:
            other.append(row)
    return other


def share(rows):
    return np.mean([row["correct"] for row in rows])


def compared(folder, ours, theirs, **options):
    return audit_of(folder, ours, versus=write_csv(folder / "other.csv", theirs), **options)


def scored(rows, seed=0):
    rng = random.Random(seed)
    return [row | {"score": round(rng.gauss(1.5 * row["correct"], 1), 2)} for row in rows]


def reports(audit):
    state = audit.state()
    return json.loads(render(state, ".json")), render(state, ".md"), render(state, ".html")


@pytest.mark.parametrize("dropped", [(0, 0), (0.1, 0.2), (0.2, 0.02)])
def test_judging_all_that_weighs_gives_the_exact_differences(tmp_path, dropped):
    ours, theirs = rival(LINKS[:80], 0, dropped[0], 2), rival(LINKS[:80], 0.3, dropped[1])
    with compared(tmp_path, ours, theirs, settings=Settings(margin=0.001)) as audit:
        finish(audit)
        status = audit.status()
    for label, found in [(None, status), *((stratum.name, stratum) for stratum in status.strata)]:
        a, b = ([row for row in side if label in (None, row["label"])] for side in (ours, theirs))
        assert (found.estimate, found.margin) == pytest.approx((share(a) - share(b), 0))
        gain = found.correct_links
        assert (gain.estimate, gain.margin) == pytest.approx(
            (share(a) * len(a) - share(b) * len(b), 0)
        )
    assert status.difference.estimate == status.estimate


@pytest.mark.parametrize(
    "asked",
    [
        {"versus": True, "margin": 0.03},
        {"versus": True, "at_least": -0.01},
        {"at_least": 0.75},
        {"at_least": 0.85, "hours": 0.5},
        {"weight": "impact", "margin": 0.08},
        {"weight": "impact", "at_least": 0.7},
        {"cut_off": "score", "at_least": 0.9, "links": 100},
    ],
    ids=str,
)
def test_a_live_audit_is_its_replay_and_has_a_report(tmp_path, asked):
    rows = [row | {"impact": 1 + number % 7**2} for number, row in enumerate(scored(LINKS))]
    corpus, asked = write_csv(tmp_path / "links.csv", rows), dict(asked)
    versus = asked.pop("versus", None) and write_csv(tmp_path / "b.csv", rival(rows, dropped=0.05))
    hints = Hints() if "cut_off" in asked else Hints("score")
    replay = entaudit.simulate(corpus, "correct", replays=1, versus=versus, hints=hints, **asked)
    options = {"versus": versus, "hints": hints}
    with entaudit.create_audit(tmp_path / "audit", corpus, Settings(**asked), **options) as audit:
        assert "UNFINISHED" in reports(audit)[2]
        finish(audit)
    with entaudit.Audit(tmp_path / "audit") as audit:
        status, (fields, markdown, html) = audit.status(), reports(audit)
    (found,) = replay.designs
    assert (status.estimate, status.judged) == pytest.approx((found.estimate, found.links))
    assert (status.decision == "pass", status.kept) == (bool(found.passed), found.kept)
    assert fields["hints"] == ["the column score"] * ("cut_off" not in asked)
    assert "UNFINISHED" not in html
    assert ("betting" in fields["methods"]) == ("at_least" in asked and "cut_off" not in asked)
    assert status.write(status.estimate) in markdown


def test_identical_outputs_need_no_verdict_however_they_spell_ids(tmp_path, cli):
    spelt = [
        ("MESH:D003924", "D003924"),
        ("NCBIGene:2064|NCBIGene:7", "7;2064"),
        ("United States", "https://en.wikipedia.org/wiki/United_States"),
        ("http://purl.obolibrary.org/obo/GO_0008150", "GO:0008150"),
    ]
    ours, theirs = (
        [row | {"concept": spelt[n % 4][side]} for n, row in enumerate(LINKS[:40])]
        for side in (0, 1)
    )
    with compared(tmp_path, ours, theirs[::-1]) as audit:
        status = audit.status()
        assert (status.done, status.judged, audit.next_links()) == (True, 0, [])
        assert vars(status.difference) == dict.fromkeys(("estimate", "low", "high", "margin"), 0)
        assert "have the same links" in reports(audit)[1]
    assert cli("status", audit.folder, "--check").code == 0


@pytest.mark.parametrize(
    ("same", "ours", "theirs", "shown"),
    [
        ([("NCBIGene:1", "1"), ("NCBITaxon:2", "2")], "NCBITaxon:7", "8", ("7", "8")),
        (
            [("D000001", "MESH:D000001")],
            "D000002",
            "MESH:D000003;MESH:C000004",
            ("D000002", "C000004|D000003"),
        ),
        (
            [("http://x.org/wiki/A_%28b%29%C3%A9", "A (b)é")],
            "http://x.org/wiki/C",
            "Š, (d)",
            ("http://x.org/wiki/C", "http://x.org/wiki/%C5%A0,_%28d%29"),
        ),
    ],
)
def test_both_sides_are_shown_in_one_spelling(same, ours, theirs, shown):
    respelt = Respelling.learnt(same)
    assert (respelt(ours, theirs=False), respelt(theirs, theirs=True)) == shown


def test_known_verdicts_can_settle_a_gate(tmp_path):
    known = [{"link_id": row["id"], "verdict": "wrong"} for row in LINKS[:30]]
    hints = Hints(known=write_csv(tmp_path / "known.csv", known))
    with audit_of(tmp_path, LINKS[:200], settings=Settings(at_least=0.9), hints=hints) as audit:
        status = audit.status()
        assert (status.decision, status.high, audit.next_links()) == ("fail", 0.85, [])
        assert "Fail" in reports(audit)[1]


def test_a_few_changes_are_judged_and_no_other_link(tmp_path):
    theirs = [row | {"concept": "Wb:1"} if n % 50 == 0 else row for n, row in enumerate(LINKS)]
    with compared(tmp_path, LINKS, theirs) as audit:
        judged = finish(audit)
        assert {link.link_id.removeprefix("versus:") for link in judged} <= {
            row["id"] for row in LINKS[::50]
        }
        assert "audit.csv is more accurate than other.csv" in audit.status().headline
        assert audit.state().wins.ours == sum(truth(link) == "correct" for link in judged)


def test_a_threshold_beyond_what_the_changes_could_do_needs_no_verdict(tmp_path):
    theirs = rival(LINKS, 0.005)
    with compared(tmp_path, LINKS, theirs, settings=Settings(at_least=-0.02)) as audit:
        assert (audit.status().decision, audit.next_links()) == ("pass", [])


def test_outputs_of_different_formats_meet_and_share_their_texts(tmp_path):
    (tmp_path / "b.txt").write_text(
        "7|t|BRCA1 and TP53\n7|a|Also ERBB2.\n7\t0\t5\tBRCA1\tGene\t672\n"
        "7\t10\t14\tTP53\tGene\t7158\n7\t20\t25\tERBB2\tGene\t2064\n\n"
    )
    ours = [
        {"doc_id": 7, "start": 0, "end": 5, "mention": "brca1", "concept": "NCBIGene:672"},
        {"doc_id": 7, "start": 10, "end": 14, "mention": "TP53", "concept": "NCBIGene:7157"},
    ]
    with audit_of(tmp_path, ours, versus=tmp_path / "b.txt") as audit:
        sides = audit.versus
        assert (sides.shared, sides.relinked, sides.only_ours, sides.only_theirs) == (1, 1, 0, 1)
        assert {link.text for link in audit.next_links()} == {"BRCA1 and TP53\nAlso ERBB2."}
        audit.write_next(tmp_path / "sheet.csv", batch=True, annotator="Ana")
    rows = read_csv(tmp_path / "sheet.csv")
    assert {row["concept"] for row in rows} == {f"NCBIGene:{n}" for n in (672, 7157, 7158, 2064)}
    assert {row["label"] for row in rows} == {""}


def test_a_blind_sheet_comes_back_to_the_right_sides(tmp_path):
    with compared(tmp_path, LINKS, rival(LINKS, dropped=0.05)) as audit:
        audit.write_next(tmp_path / "lead.jsonl", batch=True, blind=False)
        audit.write_next(tmp_path / "ana.csv", batch=True, annotator="Ana")
        lead, rows = read_jsonl(tmp_path / "lead.jsonl"), read_csv(tmp_path / "ana.csv")
        assert "versus" not in (tmp_path / "ana.csv").read_text(encoding="utf-8")
        assert not {row["link_id"] for row in rows} & {row["link_id"] for row in lead}
        firsts = [
            a["link_id"].startswith("versus:")
            for a, b in pairwise(lead)
            if a["doc_id"] == b["doc_id"]
        ]
        assert 0.35 < np.mean(firsts) < 0.65
        filled = [
            row | {"verdict": "correct" if row["concept"][0] == "R" else "wrong"} for row in rows
        ]
        audit.import_verdicts(write_csv(tmp_path / "ana.csv", filled))
        assert audit.status().done
        assert all(entry.verdict == truth(link) for link, entry in audit.verdicts())
        assert {link.link_id for link, _ in audit.verdicts()} == {row["link_id"] for row in lead}


def test_a_re_audit_can_aim_at_the_change_and_reuses_the_old_verdicts(tmp_path):
    with audit_of(tmp_path, LINKS, name="old") as old:
        wrong = {link.link_id for link in finish(old) if truth(link) == "wrong"}
        before = old.status().estimate
    fixed = [row | {"concept": "R:0"} if row["id"] in wrong else row for row in LINKS]
    with audit_of(tmp_path, fixed, versus=old.folder, settings=Settings(margin=0.001)) as audit:
        assert {link.link_id for link in finish(audit)} <= wrong
        status = audit.status()
        assert status.change.low <= len(wrong) / len(LINKS) <= status.change.high + 1e-12
        assert status.change.margin <= 0.001
        assert status.accuracy.estimate == pytest.approx(before + status.change.estimate)


@pytest.mark.parametrize(("at_least", "decision", "code"), [(0.6, "pass", 0), (0.97, "fail", 3)])
def test_a_gate_gives_ci_its_exit_status(tmp_path, cli, at_least, decision, code):
    with audit_of(tmp_path, LINKS, settings=Settings(at_least=at_least)) as audit:
        assert cli("status", audit.folder, "--check").code == 4
        assert len(finish(audit)) < 100
    checked = cli("status", audit.folder, "--check", "--json")
    status = json.loads(checked.out)
    assert (checked.code, status["decision"]) == (code, decision)
    assert status["low"] <= share(LINKS) <= status["high"]
    assert status["low"] >= at_least if decision == "pass" else status["high"] < at_least
    assert "nothing left to decide" in cli("extend", audit.folder, "--margin", 0.01).err


def test_the_manual_s_ci_job_asks_for_a_sheet_and_then_passes(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "questions.md").read_text(encoding="utf-8")
    job = re.search(r"```sh\n(set -e.*?)```", page, re.DOTALL)[1]
    job = f'entaudit() {{ "{sys.executable}" -m entaudit "$@"; }}; rm -rf gate; {job}'
    rows = [{k: v for k, v in row.items() if k != "text"} for row in LINKS[:300]]
    write_csv(tmp_path / "new.csv", rows), write_csv(tmp_path / "old.csv", rival(rows, 0.3))
    texts = (json.dumps({"doc_id": row["doc_id"], "text": row["text"]}) for row in LINKS[:300])
    (tmp_path / "texts.jsonl").write_text("\n".join(texts))
    assert subprocess.run(["sh", "-c", job], cwd=tmp_path, check=False).returncode == 4
    book = openpyxl.load_workbook(tmp_path / "to-judge.xlsx")
    header, *lines = book.worksheets[0].rows
    concept, verdict = ([cell.value for cell in header].index(n) for n in ("concept", "verdict"))
    for line in lines:
        line[verdict].value = "correct" if line[concept].value[0] == "R" else "wrong"
    (tmp_path / "verdicts").mkdir()
    book.save(tmp_path / "verdicts" / "expert.xlsx")
    assert subprocess.run(["sh", "-c", job], cwd=tmp_path, check=False).returncode == 0


def test_an_open_gate_says_so_and_can_be_carried_on(tmp_path, cli):
    rows = LINKS[:200]
    with audit_of(tmp_path, rows, settings=Settings(margin=0.1, at_least=share(rows))) as audit:
        finish(audit)
        checked = cli("status", audit.folder, "--check")
        assert (checked.code, "Still open" in checked.out) == (4, True)
        audit.extend(0.001)
        finish(audit)
        assert audit.status().decision == "pass"


def test_a_gate_asks_the_lead_about_unsure_links_and_follows_a_change_of_mind(tmp_path):
    with audit_of(tmp_path, LINKS, settings=Settings(at_least=0.8)) as audit:
        first = audit.next_links()
        for number, link in enumerate(first):
            audit.judge(link.link_id, "unsure" if number % 5 == 0 else "correct", "Ana")
        assert (audit.status().state, audit.status().decision) == ("undecided", None)
        for link in audit.next_links():
            audit.judge(link.link_id, "correct", "Lee", decision=True)
        assert audit.status().decision == "pass"
        for link in first:
            audit.judge(link.link_id, "wrong", "Lee", decision=True)
        assert audit.status().decision == "fail"


def test_every_weighted_link_judged_gives_the_weighted_mean(tmp_path):
    cells = ["0", "2,5", "1.000,0", "7"]
    rows = [row | {"impact": cells[n % 4]} for n, row in enumerate(LINKS[:40])]
    with audit_of(tmp_path, rows, settings=Settings(margin=0.001, weight="Impact")) as audit:
        judged = finish(audit)
        assert "0" not in {link.extra["impact"] for link in judged}
        expected = np.average([row["correct"] for row in rows], weights=[0, 2.5, 1000, 7] * 10)
        assert audit.status().estimate == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("written", [str, lambda score: str(score).replace(".", ",")])
def test_the_kept_links_are_those_from_the_cut_off_upward(tmp_path, cli, written):
    rows = scored(LINKS)
    saved = [row | {"score": written(row["score"]) * (n % 9 > 0)} for n, row in enumerate(rows)]
    settings = Settings(at_least=0.9, cut_off="score", links=200)
    with audit_of(tmp_path, saved, settings=settings) as audit:
        assert "no links to keep" in cli("keep", audit.folder, "-o", tmp_path / "kept.csv").err
        assert len(finish(audit)) <= 200
        status = audit.status()
    assert cli("keep", audit.folder, "-o", tmp_path / "kept.csv").code == 0
    kept = [row for n, row in enumerate(rows) if n % 9 and row["score"] >= status.cut_off]
    assert [row["id"] for row in read_csv(tmp_path / "kept.csv")] == [row["id"] for row in kept]
    assert (status.kept, status.kept_links) == (len(kept) / len(rows), len(kept))
    assert share(kept) >= 0.9
    assert entaudit.inspect_corpus(entaudit.Source(tmp_path / "kept.csv")).links == len(kept)


@pytest.mark.parametrize(("accuracy", "kept", "code"), [(1, 1, 0), (0.3, 0, 3)])
def test_a_search_ends_early_if_all_or_nothing_can_be_kept(tmp_path, cli, accuracy, kept, code):
    rows = [row | {"score": n % 97} for n, row in enumerate(simulated_links(accuracy=accuracy))]
    with audit_of(tmp_path, rows, settings=Settings(at_least=0.9, cut_off="score")) as audit:
        assert len(finish(audit)) < 300
        assert audit.status().kept == kept
        assert ("No cut-off" in reports(audit)[2]) == (not kept)
    assert cli("status", audit.folder, "--check").code == code


def test_a_cut_off_s_promise_holds_in_replays(tmp_path):
    corpus = write_csv(tmp_path / "links.csv", scored(LINKS))
    result = entaudit.simulate(corpus, "correct", cut_off="score", at_least=0.93, replays=100)
    ranked = sorted(scored(LINKS), key=lambda row: -row["score"])
    best = max(
        n
        for n in range(1, len(ranked))
        if ranked[n]["score"] < ranked[n - 1]["score"] and share(ranked[:n]) >= 0.93
    )
    assert result.best_kept == best / len(ranked)
    assert result.designs[0].coverage >= 0.93
    assert 0.6 < result.designs[0].kept / result.best_kept < 1


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ("--versus b.csv --difference 0.05", "links"),
        ("--versus b.csv --difference 0.05 --at-least 0", "passed"),
        ("--at-least 0.7", "passed"),
        ("--cut-off score --at-least 0.9 --links 100", "kept"),
        ("--weight correct --margin 0.1 --hours 0.2", "links"),
    ],
)
def test_each_question_can_be_planned(tmp_path, cli, monkeypatch, options, field):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "a.csv", scored(LINKS)), write_csv(tmp_path / "b.csv", rival(LINKS))
    command = "plan", "a.csv", "--replays", 5, *options.split()
    (forecast,) = json.loads(cli(*command, "--json").out)["margins"]
    assert forecast[field] > 0.3
    assert f"{round(forecast['links']):,}" in cli(*command).out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cut-off score", "--cut-off needs --at-least"),
        ("--at-least 90", "90% is 0.9"),
        ("--at-least -0.01", "only for a difference"),
        ("--at-least 0.9 --design twcs", "a method of its own"),
        ("--versus b.csv --weight score", "--versus does not go with --weight"),
        ("--versus b.csv --cut-off score --at-least 0.9", "does not go with --cut-off"),
        ("--cut-off score --at-least 0.9 --hint start", "takes no hints"),
        ("--cut-off confidence --at-least 0.9", "It has: correct, score"),
        ("--links 400", "--links goes with --cut-off"),
        ("--weight score", "A weight is a number"),
        ("--versus far.csv", "no span in common"),
    ],
)
def test_what_makes_no_sense_is_refused(tmp_path, cli, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "a.csv", scored(LINKS[:50])), write_csv(tmp_path / "b.csv", LINKS[:50])
    write_csv(tmp_path / "far.csv", LINKS[50:99])
    refused = cli("new", "audit", "a.csv", *options.split())
    assert message in refused.err
    assert not (tmp_path / "audit").exists()
