"""Freeze audits of simulated corpora with a released entaudit, and note what they show.

Run it once for each release, from the root of that release's checkout:
`python -m tests.audit.stored.freeze NAME.tar.xz [AUDIT…]`.
"""

import csv
import json
import random
import sys
import tarfile
import tempfile
from dataclasses import asdict
from pathlib import Path

import entaudit
from entaudit import Hints, Overlap, Reading, Settings, ner
from entaudit.ner.curve.demo import synthetic_sentences
from tests.ner.test_annotating import LABELS, annotate, client_of
from tests.passages import Expert, simulated_output


def simulated(count=900):
    rng = random.Random(7)
    for number in range(count):
        form = int(count ** rng.random())
        mention = f"form {form}"
        concept = f"{'R' if rng.random() < 0.83 else 'W'}:{form}"
        yield {
            "id": f"L{number}",
            "doc_id": f"D{number}",
            "start": 4,
            "end": 4 + len(mention),
            "text": f"The {mention} was seen in case {number}.",
            "mention": mention,
            "label": ("Gene", "Disease", "Drug")[form % 3],
            "concept": "NA" if number % 45 == 0 else concept,
        }


def write(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def judge(audit, links, annotator="Ana", unsure=0):
    for link in links:
        verdict = "correct" if link.concept[0] == "R" else "wrong"
        if verdict == "wrong" and link.position % 3 == 0:
            verdict = "too_general"
        if unsure and link.position % unsure == 0:
            verdict = "unsure"
        named = f"R:{link.form[5:]}" if verdict == "wrong" and link.position % 2 else ""
        seconds = 4 + link.position % 23
        note = "seen" if link.position % 17 == 0 else ""
        audit.judge(link.link_id, verdict, annotator, seconds=seconds, note=note, replacement=named)


def go_on(audit, rounds=1000, **options):
    while rounds and audit.status().state == "sampling":
        judge(audit, audit.next_links(), **options)
        rounds -= 1


def make_passage_audits(root):
    """Return what each audit of passages shows."""
    ours, gold = simulated_output(root, documents=150)
    audits = {
        "recall": (Settings(margin=0.08), Reading(), True),
        "recall-unnamed": (Settings(margin=0.1, seed=1), Reading(), False),
        "recall-paragraphs": (Settings(margin=0.07), Reading(unit="paragraph"), True),
        "recall-hours": (Settings(hours=0.2), Reading(), True),
    }
    for name, (settings, reading, named) in audits.items():
        with entaudit.create_audit(root / name, ours, settings, recall=reading) as audit:
            Expert(audit, gold).finish(named=named, seconds=9)
    with entaudit.create_audit(root / "recall-unfinished", ours, recall=True) as audit:
        expert = Expert(audit, gold)
        for passage in audit.next_passages(batch=True)[:45]:
            audit.judge(passage.passage_id, expert.version(passage), "Ana")
    shown = {}
    for name in [*audits, "recall-unfinished"]:
        with entaudit.Audit(root / name) as audit:
            shown[name] = {
                "status": audit.status().to_json(),
                "next": [passage.passage_id for passage in audit.next_passages()],
                "verdicts": len(audit.verdicts()),
            }
    with entaudit.Audit(root / "recall") as audit:
        audit.export_verdicts(root / "recall-export.jsonl")
    with entaudit.Audit(root / "recall-unnamed") as audit:
        audit.export_gold(root / "recall-gold.jsonl")
    return shown


def make_sentences(root):
    """Return the tally and the exported files of a folder of sentences."""
    ner.write_sentences(root / "pool.txt", synthetic_sentences(300, seed=7))
    with ner.open_annotation(root / "sentences", root / "pool.txt", labels=LABELS) as annotation:
        annotate(client_of(annotation), 30)
        with tempfile.TemporaryDirectory() as folder:
            files = {path.name: path.read_text() for path in annotation.export(Path(folder, "x"))}
        return {"tally": asdict(annotation.tally()), "files": files}


def make(root):
    rows = list(simulated())
    corpus = write(root / "links.csv", rows)
    names = [{"id": f"R:{n}", "name": f"form {n}"} for n in range(1, 40)]
    concepts = write(root / "concepts.csv", names)

    alone = Overlap()

    def new(name, corpus=corpus, *, overlap=alone, after=None, hints=None, versus=None, **settings):
        options = {"concepts": concepts, "overlap": overlap, "after": after and root / after}
        options |= {"hints": hints or Hints(names=False), "versus": versus}
        return entaudit.create_audit(root / name, corpus, Settings(**settings), **options)

    for seed in range(4):
        with new(f"finished-{seed}", seed=seed, margin=0.04) as audit:
            go_on(audit)
            if seed % 2:
                judge(audit, audit.next_links(batch=True)[:40])
    for design, interval in [("twcs", None), ("paper", None), ("srs", "betting"), ("rcs", None)]:
        with new(design, design=design, interval=interval, margin=0.08) as audit:
            go_on(audit)
    with new("hours", hours=0.5) as audit:
        go_on(audit)
    with new("unfinished", margin=0.03) as audit:
        go_on(audit, 2)
        judge(audit, audit.next_links(batch=True)[1:45])
    with new("undecided") as audit:
        go_on(audit, unsure=6)
    with new("extended", margin=0.07) as audit:
        go_on(audit)
        audit.extend(0.06, "Gene")
        go_on(audit)
        audit.extend(0.045)
        go_on(audit)
        audit.extend(0.04, "Drug")
        go_on(audit, 1)
    with new("team", overlap=Overlap(0.3)) as audit:
        while audit.status().state == "sampling":
            judge(audit, audit.next_links(annotator="Ana"), "Ana")
            judge(audit, audit.next_links(annotator="Ben")[:12], "Ben", unsure=11)
        for link, entry in audit.verdicts("Ben"):
            if entry.verdict == "unsure" and link.position % 2:
                audit.judge(link.link_id, "correct", "Lee", decision=True)
        go_on(audit, annotator="Cy")
        tokens = {name: audit.invites.add(name, name == "Lee") for name in ("Lee", "Ana", "Ben")}
        audit.invites.revoke("Ben")
        errors = [item.error.link for item in audit.corrections.worklist()]
        audit.corrections.confirm(errors[0].link_id, "R:900", "Lee")
        audit.corrections.confirm(errors[1].link_id, "NIL", "Lee", [errors[1].link_id])
        audit.corrections.confirm(errors[2].link_id, "", "Lee", [])
        audit.corrections.undo(audit.corrections.confirm(errors[3].link_id, "R:901", "Lee"))
        audit.export_verdicts(root / "team-export.csv")
        audit.write_patch(root / "team-patch.csv")
    with new("unjudged") as audit:
        audit.write_next(root / "unjudged-sheet.csv", annotator="Ana")

    rng = random.Random(8)
    scores = [row | {"score": round(rng.gauss(row["concept"][0] == "R", 0.6), 3)} for row in rows]
    scored = write(root / "scored.csv", scores)
    with new("hinted", scored, hints=Hints("score")) as audit:
        go_on(audit)
        audit.extend(0.06, "Gene")
        go_on(audit, 1)
    with new("known", scored, hints=Hints("score", known=root / "team-export.csv")) as audit:
        go_on(audit)

    weighed = [row | {"impact": number % 7**2} for number, row in enumerate(scores)]
    other = [row | {"concept": "W:0"} if n % 8 == 0 else row for n, row in enumerate(weighed[20:])]
    ours, theirs = write(root / "weighed.csv", weighed), write(root / "other.csv", other)
    questions = {
        "versus": {"versus": theirs},
        "gate": {"at_least": 0.75, "hints": Hints("score")},
        "weighted": {"weight": "impact", "margin": 0.08},
        "cut-off": {"cut_off": "score", "at_least": 0.9, "links": 150},
    }
    for name, asked in questions.items():
        with new(name, ours, **asked) as audit:
            audit.rulings.add("A form counts in any case.", "Lee")
            go_on(audit)
        with new(f"{name}-unfinished", ours, seed=1, **asked) as audit:
            go_on(audit, 1)
    export = root / "team-export.csv"
    for name in ("gate", "weighted", "cut-off"):
        asked = questions[name] | {"hints": Hints(known=export, names=False)}
        with new(f"{name}-known", ours, **asked) as audit:
            go_on(audit)
    with new("versus-hinted", ours, versus=theirs, hints=Hints("score"), margin=0.01) as audit:
        go_on(audit)
    with new("small", write(root / "small.csv", rows[:200]), margin=0.02) as audit:
        go_on(audit)
    with entaudit.create_demo(root / "passages", finished=True, recall=True) as audit:
        passages = audit.status().to_json()

    for row in rows[::9]:
        row["concept"] = ("W" if row["concept"][0] == "R" else "R") + ":" + row["mention"][5:]
    release = write(root / "links-2.csv", rows[:-30])
    with new("carried", release, after="finished-0") as audit:
        go_on(audit)
        audit.extend(0.035)
        go_on(audit)
    with new("carried-unfinished", release, after="finished-1", margin=0.04) as audit:
        go_on(audit, 2)
        judge(audit, audit.next_links()[:3])
    with new("afresh", release, after="twcs", design="srs") as audit:
        go_on(audit)
    with new("carried-hinted", release, after="known") as audit:
        go_on(audit)
    for row in rows[4::60]:
        row["concept"] = "R:" + row["mention"][5:]
    third = write(root / "links-3.csv", rows[:-20])
    with new("chained", third, after="carried") as audit:
        go_on(audit)
    with new("versus-audit", third, versus=root / "carried", margin=0.01) as audit:
        go_on(audit)

    shown = {}
    for folder in sorted(
        path for path in root.iterdir() if path.is_dir() and path.name != "passages"
    ):
        with entaudit.Audit(folder) as audit:
            entaudit.write_report(audit, root / "report.json", force=True)
            audit.write_patch(root / "patch.jsonl", force=True)
            shown[folder.name] = {
                "status": audit.status().to_json(),
                "report": json.loads((root / "report.json").read_text()),
                "next": [link.link_id for link in audit.next_links()],
                "verdicts": len(audit.verdicts()),
                "patch": list(map(json.loads, (root / "patch.jsonl").read_text().splitlines())),
            }
    (root / "report.json").unlink()
    (root / "patch.jsonl").unlink()
    everything = {
        "audits": shown,
        "tokens": tokens,
        "passages": passages,
        "recall": make_passage_audits(root),
        "sentences": make_sentences(root),
    }
    (root / "shown.json").write_text(json.dumps(everything))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="frozen-") as folder:
        make(Path(folder))
        with tarfile.open(sys.argv[1], "w:xz") as archive:
            for path in sorted(Path(folder).iterdir()):
                if path.is_file() or path.name in (sys.argv[2:] or [path.name]):
                    archive.add(path, path.name)
