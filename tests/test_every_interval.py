"""Every interval that is shown is replayed by `benchmarks.intervals`, and holds there."""

import json
import re

import pytest
from fastapi.testclient import TestClient
from scipy.stats import binom

import entaudit
from benchmarks.intervals import LEAST_COVERAGE, coverages
from benchmarks.intervals.links import ROUNDS
from benchmarks.intervals.scenarios import SIMULATED
from entaudit.web.access import Access
from entaudit.web.app import create_app
from tests.passages import Expert, simulated_output

SCENARIOS = {name: build for named in SIMULATED.values() for name, build in named.items()}
LINK_AUDITS = [
    "errors mostly too general",
    "known and a hint, 400 links",
    "at least 0.9, known, 300 links",
    "by weight, known, 200 links",
    "few changes, other counts",
    "with an earlier audit",
    "after a hinted audit, 400 links",
    "a cut-off, 250 links",
]
"""One for each question."""
SAME_AS = {"": "overall", "difference": "overall", "release.before": "earlier"}
OF_THE_WORK = {"gaps[]": "200 shared links", "costs.at_equal_size": "a random order"}
"""The intervals that are not about the corpus, and their own scenarios."""


def intervals_in(value, path=""):
    """The bounds in some JSON, by their paths. An item of a list goes by its name or number."""
    if isinstance(value, list):
        for number, item in enumerate(value):
            yield from intervals_in(item, f"{path}[{_key(item, number, path)}]")
    elif isinstance(value, dict):
        for key, inner in value.items():
            if re.search(r"(^|_)(low|lower)$", key) and inner is not None:
                name = f"{path}.{key}".removesuffix("low").strip("._").removeprefix("status")
                name = name.lstrip(".")
                yield SAME_AS.get(name, name), (inner, value[key.replace("low", "high")])
            yield from intervals_in(inner, f"{path}.{key}")


def _key(item, number, path):
    if not isinstance(item, dict) or path.endswith("gaps"):
        return ""
    if "score" in item:
        return f"{item['score']:g}"
    return item.get("name", item.get("kind", number))


def everything_shown(audit, folder):
    """The intervals in the status, the report and the dashboard's data."""
    entaudit.write_report(audit, folder / "report.json")
    headers = {"Authorization": "Bearer t", "X-Annotator": "Lee"}
    client = TestClient(create_app(audit, Access("t")), "http://127.0.0.1", headers=headers)
    documents = (
        audit.status().to_json(),
        json.loads((folder / "report.json").read_text(encoding="utf-8")),
        client.get("/api/lead/dashboard").raise_for_status().json(),
    )
    return [interval for document in documents for interval in intervals_in(document)]


@pytest.mark.parametrize("name", LINK_AUDITS)
def test_the_benchmark_replays_just_what_an_audit_of_links_shows(name, tmp_path):
    audit, replayed = SCENARIOS[name]().create(tmp_path / "audit")
    with audit:
        for link, entry in audit.verdicts()[-5:]:
            audit.judge(link.link_id, entry.verdict, "A second opinion")
        shown = everything_shown(audit, tmp_path)
    assert "gaps[]" in dict(shown)
    for path, bounds in shown:
        later_round = (found := re.fullmatch(r"history\[(\d+)]", path)) and int(found[1]) >= ROUNDS
        if path not in OF_THE_WORK and not later_round:
            assert path in replayed, f"{path} must enter benchmarks/intervals"
            assert bounds == pytest.approx(replayed[path][:2]), path


def kinds_of(paths):
    """The paths without the names of their labels, which differ from corpus to corpus."""
    return {re.sub(r"labels(\[.*?]|\.\w+)", "labels[]", path) for path in paths}


def test_the_benchmark_replays_each_kind_of_interval_of_an_audit_of_passages(tmp_path):
    ours, gold = simulated_output(tmp_path, documents=40)
    settings = entaudit.Settings(margin=0.12)
    with entaudit.create_audit(tmp_path / "audit", ours, settings, recall=True) as audit:
        Expert(audit, gold).finish()
        shown = dict(everything_shown(audit, tmp_path))
    replayed = SCENARIOS["recall, simulated: long passages"]().replay(0)
    assert shown.pop("overall") == shown["recall"]
    shown = [re.sub(r"history\[\d+]", "history[0]", path) for path in shown]
    assert kinds_of(shown) - kinds_of(replayed) == set()


@pytest.mark.parametrize("command", ["score", "ner score"])
def test_the_benchmark_replays_each_interval_of_a_score(command, cli, tmp_path):
    ours, gold = simulated_output(tmp_path, documents=10)
    printed = cli(*command.split(), gold, ours, "--against", gold, "--json")
    shown = dict(intervals_in(json.loads(printed.out)))
    replayed = SCENARIOS["score, simulated: 12 documents"]().replay(0)
    same_as = {"overall": "intervals.f1", "against": "against.difference"}
    assert {"overall", "against"} <= shown.keys()
    assert {same_as.get(path, path) for path in shown} <= replayed.keys()


@pytest.mark.parametrize(("path", "name"), OF_THE_WORK.items())
def test_the_intervals_of_the_work_have_scenarios_of_their_own(path, name):
    assert path in SCENARIOS[name]().replay(0)


def test_an_interval_under_any_name_would_be_noticed():
    shown = {"status": {"new": [{"name": "A", "share_low": 0.1, "share_high": 0.2}]}}
    assert dict(intervals_in(shown)) == {"new[A].share": (0.1, 0.2)}


QUICK = {
    **dict.fromkeys(LINK_AUDITS, 200),
    "most of 500 links, one wrong": 100,
    "noise, accuracy 0.88": 200,
    "35 mended and 1 broken": 100,
    "12 links added": 200,
    "a cut-off, five scores": 150,
    "recall, simulated: long passages": 200,
    "score, simulated: 12 documents": 200,
    "20 shared links": 2000,
}


@pytest.mark.parametrize(("name", "replays"), QUICK.items())
def test_every_interval_holds_in_a_few_seeded_replays(name, replays):
    """It fails if so few hold that a coverage of 0.94 would give that once in a hundred runs."""
    counts = coverages(SCENARIOS[name](), range(replays))
    chances = {path: binom.cdf(*count, LEAST_COVERAGE) for path, count in counts.items()}
    assert {path: counts[path] for path, chance in chances.items() if chance < 0.01} == {}
