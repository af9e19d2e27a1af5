"""With each question, each option of `new`, `plan` and `simulate` has an effect or is refused.

The corpora are simulated.
"""

import json
import random
import shutil
from functools import cache

import pytest
import typer

import entaudit
from entaudit.cli.app import app
from entaudit.files.table_writer import write_rows
from tests.helpers import simulated_links, slow_after, write_csv
from tests.hints.stand_in import stand_in

QUESTIONS = {
    "accuracy": "",
    "comparison": "--versus other.csv",
    "recall": "--recall",
    "srs": "--design srs",
    "budget": "--hours 0.5",
    "gate": "--at-least 0.8",
    "cut-off": "--cut-off score --at-least 0.85 --links 60",
    "weighted": "--weight impact",
}
OPTIONS = {
    "--versus": "other.csv",
    "--at-least": "0.6",
    "--cut-off": "score",
    "--links": "90",
    "--weight": "impact",
    "--recall": "",
    "--unit": "document",
    "--labels": "Gene",
    "--words-per-minute": "200",
    "--design": "twcs",
    "--interval": "korn-graubard",
    "--margin": "0.2",
    "--confidence": "0.6",
    "--per-cluster": "2",
    "--hours": "0.2",
    "--seed": "7",
    "--strata": "site",
    "--hint": "score",
    "--second": "gold.csv",
    "--judge": "model --endpoint URL",
    "--endpoint": "URL",
    "--no-hints": "",
    "--known": "known.csv",
    "--guidelines": "rules.txt",
    "--seconds-per-link": "50",
    "--seconds-per-switch": "50",
    "--replays": "3",
    "--truth": "correct",
    "--gold": "gold.csv",
    "--accuracy": "0.6",
    "--difference": "0.1",
    "--hint-quality": "0.99",
    "--overlap": "0.5",
    "--overlap-annotators": "3",
    "--vocabularies": "vocabularies.toml",
}
# These say what to read and what to write, whatever the question, and have tests of their own.
OF_FILES = {
    *("--documents", "--concepts", "--lookup", "--nil", "--format", "--column", "--encoding"),
    *("--after", "--chart", "--force", "--json"),
}
# These ask for what the question does anyway. So does --no-hints in a forecast of links.
ALREADY_SO = {
    "--interval": {"comparison", "recall", "srs", "budget", "cut-off", "weighted"},
    "--no-hints": {"srs", "cut-off"},
}
_ECHOED = {"design", "interval", "caveat"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng, rows = tmp_path_factory.mktemp("corpora"), random.Random(1), simulated_links(500)
    texts = []
    for number, row in enumerate(rows):
        row["score"] = round(row["correct"] + rng.gauss(0, 0.3), 2)
        row |= {"impact": rng.randint(1, 9), "site": f"site {rng.randrange(3)}"}
        row["concept_name"] = row["mention"] if rng.random() < 0.8 else f"other {number}"
        text = f"{row.pop('text')} It was rare. Then form {rng.randint(1, 9)} was gone."
        texts.append({"doc_id": row["doc_id"], "text": text})
    write_rows(folder / "links.documents.jsonl", ["doc_id", "text"], texts)
    write_csv(folder / "links.csv", rows)

    def relinked(row):
        right = rng.random() < 0.7
        concept = f"{'R' if right else 'X'}:{row['mention'].split()[1]}"
        score = round(right + rng.gauss(0, 0.3), 2)
        return row | {"concept": concept, "correct": int(right), "score": score}

    write_csv(folder / "other.csv", list(map(relinked, rows[:400])))
    write_csv(folder / "gold.csv", [r | {"concept": "R" + r["concept"][1:]} for r in rows])
    write_csv(folder / "known.csv", [{"id": r["id"], "correct": r["correct"]} for r in rows[::2]])
    (folder / "rules.txt").write_text("Be strict.")
    (folder / "vocabularies.toml").write_text('Gene = ["R"]')
    return folder


def options_of(command):
    params = typer.main.get_command(app).commands[command].params
    return [param.opts[0] for param in params if param.opts[0].startswith("-")]


def behaviour(command, printed):
    """What came of a command, without the settings that it merely repeats."""
    if command != "new":
        rows = printed.get("designs") or printed["margins"] + printed["budgets"]
        return [{name: row[name] for name in row.keys() - _ECHOED} for row in rows]
    with entaudit.Audit("audit") as audit:
        audit.write_next("audit/next.jsonl", batch=True)
        sheet = (audit.folder / "next.jsonl").read_bytes()
        # The sample shows no interval and no pace yet. `simulate` tries those.
        stored = audit.settings.interval, audit.overlap, getattr(audit, "reading", None)
        order = audit._records.store.fact("vocabularies")
        return sheet, audit.status().to_json(), audit.hinted, stored, order


@pytest.mark.parametrize("command", ["new", "plan", "simulate"])
def test_every_option_is_tried(command):
    assert set(options_of(command)) <= OPTIONS.keys() | OF_FILES


CASES = [(command, name) for name in QUESTIONS for command in ("simulate", "plan", "new")]


@pytest.mark.parametrize("case", slow_after(1, CASES), ids=" ".join)
def test_an_option_has_an_effect_or_is_refused(cli, folder, monkeypatch, tmp_path, case):
    command, question = case
    monkeypatch.chdir(folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    usual = QUESTIONS[question].split()
    if command != "new":
        usual += ["--replays", "2"]
    if command == "plan" and "--design" not in usual:
        usual += ["--design", "spread"]
    if command == "simulate":
        usual += ["--gold", "gold.csv"] if question == "recall" else ["--truth", "correct"]

    @cache
    def outcome(option=None, value=""):
        words = list(usual)
        if option in words and value:
            del words[words.index(option) : words.index(option) + 2]
        shutil.rmtree("audit", ignore_errors=True)
        folder = ["audit"] if command == "new" else []
        words += [option, *value.split()] if option else []
        result = cli(command, *folder, "links.csv", *words, "--json")
        assert result.code in (0, 2), (option, result.err)
        return behaviour(command, json.loads(result.out)) if result.code == 0 else None

    assert outcome() is not None
    with stand_in(lambda request: "wrong" if "W:" in request.prompt else "correct") as judge:
        tried = {
            option: OPTIONS[option].replace("URL", judge.url)
            for option in options_of(command)
            if option not in OF_FILES and question not in ALREADY_SO.get(option, ())
            if (command, option) != ("plan", "--no-hints") or question == "recall"
            if f"{option} {OPTIONS[option]}".strip() not in " ".join(usual)
        }
        assert [option for option in tried if outcome(option, tried[option]) == outcome()] == []
