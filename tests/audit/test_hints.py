"""Hints, known verdicts and models' verdicts, through the commands and Python."""

import json
import random
import re
from itertools import pairwise

import pytest
from fastapi.testclient import TestClient

from entaudit import Audit, Hints, Overlap, Settings, plan, simulate
from entaudit.audit import hinting
from entaudit.errors import EntauditError, UsageError
from entaudit.report.writing import render
from entaudit.web.access import Access
from entaudit.web.app import create_app
from tests.helpers import (
    audit_of,
    figures,
    finish,
    read_csv,
    simulated_links,
    truth,
    write_csv,
)
from tests.hints.stand_in import stand_in


def scored(count=1500):
    """Each simulated link has a score that is mostly lower for errors, or now and then none."""
    rng = random.Random(1)
    return [
        {**row, "score": f"{rng.gauss(3 * row['correct'], 1):.6f}" if number % 25 else ""}
        for number, row in enumerate(simulated_links(count, accuracy=0.75))
    ]


ROWS = scored()
ACCURACY = sum(row["correct"] for row in ROWS) / len(ROWS)


def report(audit):
    return json.loads(render(audit.state(), ".json"))


@pytest.fixture
def hinted(tmp_path):
    return audit_of(tmp_path, ROWS, hints=Hints("score"))


def test_a_score_saves_verdicts_and_the_report_claims_no_figure_for_that(tmp_path):
    rows = [
        {"mention": f"m{n}", "concept": r["concept"], "score": r["score"]}
        for n, r in enumerate(ROWS)
    ]
    hinted, plain = (
        audit_of(tmp_path, rows, hints=Hints("score")),
        audit_of(tmp_path, rows, name="plain"),
    )
    links, more = len(finish(hinted)), len(finish(plain))
    found = report(hinted)
    assert links < 0.7 * more
    assert found["low"] < ACCURACY < found["high"]
    [hint] = found["hinting"]["hints"]
    assert (hint["name"], hint["blank"]) == ("the column score", pytest.approx(0.04))
    assert hint["auc"] == pytest.approx(0.983, abs=0.04)  # Φ(3 / √2)
    assert set(found["hinting"]) == {"hints", "levels", "pool", "links"}
    assert "unequal probabilities" in found["methods"]
    assert "saved" not in render(hinted.state(), ".md")
    assert found["kinds"]["wrong"]["estimate"] == pytest.approx(1 - found["estimate"])
    assert report(plain)["hinting"] is None


@pytest.mark.parametrize("pool", [200_000, 0])
@pytest.mark.parametrize("hours", [None, 0.5])
def test_a_replay_is_the_live_audit(tmp_path, monkeypatch, cli, pool, hours):
    monkeypatch.setattr(hinting, "LARGEST_POOL", pool)
    corpus = write_csv(tmp_path / "links.csv", scored(4000))
    known = write_csv(
        tmp_path / "known.csv",
        [{"id": r["id"], "correct": r["correct"]} for r in scored(4000)[:200]],
    )
    options = ["--hint", "score", "--known", known, "--seed", 5, "--json"]
    options += ["--hours", hours] if hours else ["--margin", 0.06]
    made = json.loads(cli("new", tmp_path / "audit", corpus, *options).out)
    assert (made["hints"], made["known"]) == (["the column score"], 200)
    simulated = cli("simulate", corpus, "--truth", "correct", "--replays", 1, *options)
    [replay] = json.loads(simulated.out)["designs"]
    with Audit(tmp_path / "audit") as audit:
        judged, status = finish(audit), audit.status()
        assert (replay["estimate"], replay["margin"]) == pytest.approx(
            (status.estimate, status.margin)
        )
        assert replay["links"] == len(judged) == status.judged
        assert ("random pool" in report(audit)["methods"]) == (pool == 0)


def test_hints_are_frozen_and_one_offline_batch_is_enough(hinted, tmp_path):
    live = audit_of(tmp_path, ROWS[::-1], name="live", hints=Hints("score"))
    finish(live)
    (tmp_path / "audit.csv").unlink()
    hinted.write_next(path := tmp_path / "batch.csv", batch=True)
    rows = [
        {**row, "verdict": "correct" if row["concept"][0] == "R" else "wrong"}
        for row in read_csv(path)
    ]
    with Audit(hinted.folder) as reopened:
        reopened.import_verdicts(write_csv(path, rows), annotator="Ana")
        assert figures(reopened)[:3] == figures(live)[:3]


def test_annotators_never_see_a_hint(hinted, tmp_path):
    token = hinted.invites.add("Ana")
    page = TestClient(create_app(hinted, Access(None)), "http://127.0.0.1")
    page.post("/api/join", json={"token": token})
    opened = page.post("/api/review/open", json={"first": True})
    hinted.write_next(tmp_path / "next.jsonl", batch=True)
    seen = opened.text + page.get("/").text + (tmp_path / "next.jsonl").read_text()
    assert opened.json()["links"]
    assert not any(row["score"] in seen for row in ROWS if row["score"])
    assert "score" not in seen
    # Nor does the order give the levels away.
    positions = [link.position for link in hinted.next_links()]
    assert positions == sorted(positions)


def test_a_hinted_audit_extends_and_is_carried_over(hinted, tmp_path):
    finish(hinted)
    hinted.extend(0.04, "Gene")
    assert {link.label for link in finish(hinted)} == {"Gene"}
    assert hinted.status().strata[0].margin <= 0.04
    after = audit_of(tmp_path, ROWS[20:], name="next", after=hinted.folder, hints=Hints("score"))
    finish(after)
    assert (after.release.carried, after.status().done, after.hinted["hints"]) == (True, True, [])


def test_names_are_a_hint_unless_turned_off(tmp_path, cli):
    names = [{"id": r["concept"], "name": r["mention"] if r["correct"] else "other"} for r in ROWS]
    options = [
        write_csv(tmp_path / "links.csv", ROWS),
        "--concepts",
        write_csv(tmp_path / "names.csv", names),
    ]
    assert (
        "Hints, which annotators never see: the match" in cli("new", tmp_path / "a", *options).out
    )
    for name, more in {"b": ["--no-hints"], "c": ["--design", "twcs"]}.items():
        assert "Hints" not in cli("new", tmp_path / name, *options, *more).out
    with Audit(tmp_path / "a") as named, Audit(tmp_path / "b") as plain:
        assert len(finish(named)) < 0.6 * len(finish(plain))


def test_a_second_linker_is_a_hint(tmp_path):
    other = [{**row, "concept": row["concept"].replace("W", "R")} for row in ROWS]
    audit = audit_of(tmp_path, ROWS, hints=Hints(second=write_csv(tmp_path / "other.csv", other)))
    finish(audit)
    assert report(audit)["hinting"]["hints"] == [
        {"name": "agreement with other.csv", "blank": 0, "auc": 1}
    ]


@pytest.mark.parametrize("design", ["spread", "srs"])
def test_known_errors_count_for_themselves_and_are_not_judged_again(tmp_path, design):
    errors = [row["id"] for row in ROWS if not row["correct"]][::2]
    known = write_csv(tmp_path / "known.csv", [{"link_id": k, "verdict": "wrong"} for k in errors])
    options = {"settings": Settings(design), "overlap": Overlap(1), "hints": Hints(known=known)}
    audit = audit_of(tmp_path, ROWS, **options)
    judged = set()
    while links := audit.next_links():
        for link, name in ((link, name) for link in links for name in ("Ana", "Ben")):
            audit.judge(link.link_id, truth(link), name)
            judged.add(link.link_id)
    status = audit.status()
    assert not judged & set(errors)
    assert (status.known, status.reused, status.judged) == (len(errors), 0, len(judged))
    assert status.low < ACCURACY < status.high
    said = f"on {len(errors)} links"
    if design == "srs":  # which only spares the known links that it draws
        said = f"For {status.counted - len(judged)} of the counted links"
    assert said in report(audit)["methods"]


def test_senseless_hints_are_refused_and_leave_nothing(tmp_path, cli):
    with pytest.raises(UsageError, match="hints need the `design` spread"):
        audit_of(tmp_path, ROWS, hints=Hints("score"), settings=Settings("twcs"))
    with pytest.raises(EntauditError, match="score"):
        audit_of(tmp_path, ROWS, hints=Hints("scroe"))
    with pytest.raises(UsageError, match="cannot be a hint"):
        simulate(tmp_path / "audit.csv", "correct", hints=Hints("Correct"))
    assert cli("new", tmp_path / "audit", tmp_path / "audit.csv", "--judge", "m").code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["audit.csv"]


def test_a_plan_is_shorter_the_better_the_guessed_hint(tmp_path):
    options = {"margins": [0.05], "hours": [], "designs": ["spread"], "replays": 60}
    corpus = write_csv(tmp_path / "links.csv", ROWS)
    none, fair, good = (
        plan(corpus, 0.75, hint_quality=quality, **options).margins[0].hours
        for quality in (None, 0.8, 0.97)
    )
    assert good < 0.8 * fair < 0.8 * none


def test_a_models_verdicts_are_called_so_and_never_tie_with_a_persons(tmp_path, cli):
    audit = audit_of(tmp_path, [{"id": n, "mention": f"m{n}", "concept": "R"} for n in range(4)])
    sheet = write_csv(
        tmp_path / "llm.csv", [{"link_id": n, "verdict": "correct"} for n in range(4)]
    )
    assert cli("import", audit.folder, sheet, "--model", "--annotator", "Ana").code == 0
    audit.judge("0", "wrong", "Ana")
    status, found = audit.status(), report(audit)
    assert (status.estimate, status.undecided, status.model_labelled) == (0.75, 0, 3)
    assert (status.minutes_spent, found["agreement"]) == (pytest.approx(12.97 / 60), None)
    assert "1 annotator and the model Ana judged 4 links" in found["methods"]
    for text in (cli("status", audit.folder).out, found["methods"], render(audit.state(), ".html")):
        assert "model-labelled: on 3 of its 4 links" in text

    audit.export_verdicts(export := tmp_path / "export.csv")
    rows = read_csv(tmp_path / "audit.csv")
    twin, after = (
        audit_of(tmp_path, rows, name="twin"),
        audit_of(tmp_path, rows, name="next", after=audit.folder),
    )
    twin.import_verdicts(export)
    assert twin.status().model_labelled == after.status().model_labelled == 3
    assert audit_of(tmp_path, rows, name="known", hints=Hints(known=export)).status().known == 1


def test_guidelines_are_shown_reported_and_carried_over(tmp_path, cli):
    (rules := tmp_path / "rules.txt").write_text("<b>Genes</b> and proteins are one.")
    corpus = write_csv(tmp_path / "links.csv", ROWS[:50])
    cli("new", tmp_path / "a", corpus, "--guidelines", rules)
    cli("new", tmp_path / "b", corpus, "--after", tmp_path / "a")
    with Audit(tmp_path / "b") as audit:
        page = TestClient(create_app(audit, Access(None)), "http://127.0.0.1")
        page.post("/api/join", json={"token": audit.invites.add("Ana")})
        for text in (page.get("/").text, render(audit.state(), ".html")):
            assert "&lt;b&gt;Genes&lt;/b&gt; and proteins are one." in text


def test_a_judge_is_asked_once_and_its_key_is_not_stored(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("ENTAUDIT_API_KEY", "sk-secret")
    rows = [{"mention": f"m{n}" + "x" * (n % 4 == 0), "concept": f"C:{n}"} for n in range(200)]
    corpus = write_csv(tmp_path / "links.csv", rows)

    def reply(request):
        return "wrong" if re.search(r"m\d+x", request.prompt) else "correct"

    with stand_in(reply) as server:
        judge = "--judge", "toy", "--endpoint", server.url
        first = cli("new", tmp_path / "first", corpus, *judge)
        assert "Making 200 requests to toy" in first.err
        assert "Making 0 requests" in cli("new", tmp_path / "second", corpus, *judge).err
    assert len(server.requests) == 200
    assert server.requests[0].headers["Authorization"] == "Bearer sk-secret"
    with Audit(tmp_path / "second") as audit:
        finish(audit, lambda link: "wrong" if link.mention.endswith("x") else "correct")
        assert audit.status().low < 0.75 < audit.status().high
        assert "the model toy" in render(audit.state(), ".md")
    assert not any(b"sk-secret" in p.read_bytes() for p in tmp_path.rglob("*") if p.is_file())


def verdict_file(path, rows):
    words = ("wrong", "correct")
    return write_csv(path, [{"id": row["id"], "verdict": words[row["correct"]]} for row in rows])


ERRORS = [row for row in ROWS if not row["correct"]]


@pytest.mark.parametrize("more", [{"status": "wrong"}, {"error_type": "acronym"}, {}])
def test_a_list_of_errors_is_not_taken_for_gold(tmp_path, more):
    rows = [{key: row[key] for key in ("id", "mention", "concept")} | more for row in ERRORS]
    if "status" in more:
        rows[0]["concept"] = "R:other"
    with pytest.raises(EntauditError, match="column verdict"):
        audit_of(tmp_path, ROWS, hints=Hints(known=write_csv(tmp_path / "errors.csv", rows)))


def test_the_interval_keeps_within_what_the_known_errors_leave_possible(tmp_path):
    audit = audit_of(tmp_path, ROWS, hints=Hints(known=verdict_file(tmp_path / "k.csv", ERRORS)))
    finish(audit)
    status = audit.status()
    assert status.low < status.estimate == status.high == pytest.approx(ACCURACY)


@pytest.mark.parametrize("hours", [None, 1])
def test_with_every_link_known_a_disagreement_moves_the_figure_by_that_link(tmp_path, hours):
    hints = Hints(known=verdict_file(tmp_path / "known.csv", ROWS))
    audit = audit_of(tmp_path, ROWS, settings=Settings(hours=hours), hints=hints)
    assert (audit.status().done, audit.status().estimate) == (True, pytest.approx(ACCURACY))
    assert "no sample was drawn" in report(audit)["methods"]
    audit.judge(ERRORS[0]["id"], "correct", "Ana")
    status = audit.status()
    assert (status.done, status.undecided) == (True, 1)
    assert (status.low, status.high) == pytest.approx((ACCURACY, ACCURACY + 1 / len(ROWS)))
    options = {"replays": 1, "hints": hints, "hours": hours}
    spread, srs = simulate(tmp_path / "audit.csv", "correct", ["spread", "srs"], **options).designs
    assert (spread.links, srs.links, spread.estimate) == (0, 0, pytest.approx(ACCURACY))


def test_several_known_files_add_up_but_where_they_differ(cli, tmp_path):
    first = verdict_file(tmp_path / "first.csv", ERRORS[:10])
    second = verdict_file(tmp_path / "second.csv", [row | {"correct": 1} for row in ERRORS[8:15]])
    corpus = write_csv(tmp_path / "links.csv", ROWS)
    made = cli("new", tmp_path / "audit", corpus, "--known", first, "--known", second)
    assert "known verdict: 13, of which 5 correct" in made.out


def test_known_verdicts_may_repeat_the_earlier_audit_but_not_contradict_it(tmp_path, hinted):
    judged = {link.link_id for link in finish(hinted)}
    rows = [row for row in ROWS if row["id"] in judged]
    same = Hints(known=verdict_file(tmp_path / "known.csv", rows))
    after = audit_of(tmp_path, ROWS, name="same", after=hinted.folder, hints=same)
    assert (after.hinted["known"], after.status().reused) == (0, len(rows))
    rows[0] = rows[0] | {"correct": 1 - rows[0]["correct"]}
    other = Hints(known=verdict_file(tmp_path / "known.csv", rows))
    with pytest.raises(UsageError, match="on 1 unchanged link"):
        audit_of(tmp_path, ROWS, name="other", after=hinted.folder, hints=other)


def test_the_order_of_a_batch_does_not_give_the_hint_away(tmp_path):
    rng = random.Random(2)
    rows = [{"mention": f"m{n}", "concept": "C:1", "sure": rng.random() < 0.5} for n in range(2000)]
    sure = {row["mention"]: row["sure"] for row in rows}
    batch = audit_of(tmp_path, rows, hints=Hints("sure")).next_links(batch=True)
    turns = [sure[one.mention] != sure[other.mention] for one, other in pairwise(batch)]
    assert 0.4 < sum(turns) / len(turns) < 0.6
