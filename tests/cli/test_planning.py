import json
import random
import shutil
from pathlib import Path

import pytest

from tests.helpers import simulated_links, write_csv

ROWS = simulated_links()


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("planning") / "links.csv", ROWS)


def result(cli, *arguments):
    run = cli(*arguments, "--json")
    assert run.code == 0, run.err
    return json.loads(run.out)


def test_simulate_reports_each_design(cli, corpus):
    designs = ("--design", "paper", "--design", "spread", "--per-cluster", 3)
    found = result(cli, "simulate", corpus, "--truth", "correct", "--replays", 40, *designs)
    assert found["truth"] == pytest.approx(sum(row["correct"] for row in ROWS) / len(ROWS))
    paper, spread = found["designs"]
    assert (paper["design"], spread["design"]) == ("paper", "spread")
    assert "too rarely" in paper["caveat"]
    assert spread["coverage"] >= 0.85
    share = spread["coverage"]
    assert spread["coverage_error"] == pytest.approx((share * (1 - share) / 40) ** 0.5)
    assert 12.97 < 60 * spread["minutes"] / spread["links"] < 12.97 + 11.59


def test_simulate_takes_other_times(cli, corpus):
    times = ("--seconds-per-link", 60, "--seconds-per-switch", 0)
    (found,) = result(cli, "simulate", corpus, "--truth", "correct", "--replays", 5, *times)[
        "designs"
    ]
    assert found["minutes"] == pytest.approx(found["links"])


@pytest.mark.parametrize(("name", "start"), [("c.png", b"\x89PNG"), ("c.SVG", b"<?xml")])
def test_simulate_prints_a_table_and_draws_a_chart(cli, corpus, tmp_path, name, start):
    options = ("--replays", 5, "--design", "paper", "--chart", tmp_path / name)
    run = cli("simulate", corpus, "--truth", "correct", *options)
    assert "Coverage" in run.out
    assert "too rarely" in run.out
    assert (tmp_path / name).read_bytes().startswith(start)


def test_the_truth_may_be_spelled_as_people_do(cli, tmp_path):
    cells = [" TRUE", "yes", "1.0", "Correct", "0", "No", "Too general", "wrong"]
    rows = [{"mention": f"m{i}", "concept": "X:1", "ok": cell} for i, cell in enumerate(cells)]
    found = result(cli, "simulate", write_csv(tmp_path / "a.csv", rows), "--truth", "ok")
    assert (found["truth"], found["designs"][0]["coverage"]) == (0.5, 1)


@pytest.mark.parametrize(("cell", "shown"), [("unsure", "'unsure'"), ("", "nothing")])
def test_a_missing_truth_names_the_link(cli, tmp_path, cell, shown):
    rows = [*ROWS[:9], {**ROWS[9], "correct": cell}]
    run = cli("simulate", write_csv(tmp_path / "a.csv", rows), "--truth", "correct")
    assert (run.code, run.out) == (1, "")
    assert "link L9" in run.err
    assert shown in run.err


@pytest.mark.parametrize(
    ("arguments", "code", "hint"),
    [
        (("simulate", "--truth", "gold"), 1, "no column 'gold'"),
        (("simulate", "--truth", "correct", "--replays", 0), 2, "--replays"),
        (("simulate", "--truth", "correct", "--per-cluster", 3), 2, "not to spread"),
        (("simulate", "--truth", "correct", "--interval", "betting"), 2, "--design srs"),
        (("simulate", "--truth", "correct", "--chart", "chart.txt"), 2, ".png"),
        (("plan", "--accuracy", 90), 2, "90% is 0.9"),
        (("plan", "--seconds-per-link", 0), 2, "above 0"),
    ],
)
def test_bad_usage_is_explained(cli, corpus, arguments, code, hint):
    run = cli(arguments[0], corpus, *arguments[1:])
    assert (run.code, run.out) == (code, "")
    assert hint in run.err


def test_a_chart_never_replaces_an_input(cli, tmp_path):
    path = write_csv(tmp_path / "links.svg", ROWS[:5])
    assert cli("simulate", path, "--truth", "correct", "--chart", path).code == 2
    assert path.read_text().startswith("id,")


def test_a_chart_replaces_another_file_only_by_force(cli, corpus, tmp_path):
    (chart := tmp_path / "chart.svg").write_text("drawn by hand")
    command = ("simulate", corpus, "--truth", "correct", "--replays", 2, "--chart", chart)
    refused = cli(*command)
    assert (refused.code, refused.out, chart.read_text()) == (1, "", "drawn by hand")
    assert "--force" in refused.err
    assert cli(*command, "--force").code == 0
    assert "<svg" in chart.read_text()


def test_convert_replaces_another_file_only_by_force(cli, corpus, tmp_path):
    (out := tmp_path / "out.csv").write_text("edited")
    assert "--force" in cli("convert", corpus, "-o", out).err
    assert out.read_text() == "edited"
    assert cli("convert", corpus, "-o", out, "--force").code == 0


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="only Linux lists mapped files")
@pytest.mark.parametrize("command", [("plan",), ("simulate", "--truth", "correct")])
def test_no_file_is_deleted_while_it_is_mapped(cli, corpus, monkeypatch, command):
    """Windows would refuse."""
    remove, mapped = shutil.rmtree, []

    def removing(folder, *arguments, **options):
        mapped.append(str(folder) in Path("/proc/self/maps").read_text())
        remove(folder, *arguments, **options)

    monkeypatch.setattr(shutil, "rmtree", removing)
    result(cli, command[0], corpus, *command[1:], "--replays", 1, "--design", "srs")
    assert set(mapped) == {False}


def test_plan_needs_no_verdicts_and_its_two_tables_agree(cli, tmp_path):
    rows = [{"mention": f"m{number}", "concept": "X:1"} for number in range(5000)]
    path = write_csv(tmp_path / "a.csv", rows)
    options = ("--accuracy", 0.5, "--design", "srs", "--replays", 20)
    (margin,) = result(cli, "plan", path, *options, "--margin", 0.05, "--hours", 1)["margins"]
    # Clopper-Pearson needs 402 links at a half, or 372 out of 5,000.
    assert margin["links"] == pytest.approx(372, abs=10)
    assert margin["hours"] == pytest.approx(margin["links"] * 24.56 / 3600, rel=0.01)
    (budget,) = result(cli, "plan", path, *options, "--hours", margin["hours"])["budgets"]
    assert budget["margin"] == pytest.approx(0.05, abs=0.001)


def test_plan_compares_several_designs_and_margins_by_default(cli, corpus):
    out = cli("plan", corpus, "--replays", 2).out
    assert all(word in out for word in ("spread", "srs", "twcs", "±0.02", "±0.1", "hours buy"))


def test_plan_forecasts_a_yes_or_no_hint_as_such(cli, tmp_path):
    """The simulated flag says no to 90% of the errors and to 4% of the other links."""
    rng = random.Random(0)
    rows = [
        row | {"agrees": "yes" if rng.random() < (0.96 if row["correct"] else 0.1) else "no"}
        for row in simulated_links(4000, accuracy=0.75)
    ]
    path = write_csv(tmp_path / "a.csv", rows)
    options = ("--hint", "agrees", "--design", "spread", "--margin", 0.04)
    replayed = result(cli, "simulate", path, "--truth", "correct", "--replays", 40, *options)
    guesses = ("--accuracy", 0.75, "--hint-quality", 0.93, "--replays", 40)
    (real,), (planned,) = (
        replayed["designs"],
        result(cli, "plan", path, *guesses, *options)["margins"],
    )
    assert planned["links"] == pytest.approx(real["links"], rel=0.15)
    assert planned["links_range"][0] < real["links"] < planned["links_range"][1]
    assert planned["long_hours"] > real["minutes"] / 60
