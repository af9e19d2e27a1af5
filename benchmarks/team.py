"""Time verdicts from 20 annotators at once on loopback, with none and with 10,000 stored.

    python benchmarks/team.py

The corpus is simulated. The baseline is a request for a static file from the same 20 clients.
Exits with 1 on any error, or if a 95th percentile reaches 100 ms.
"""

import json
import random
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from served import p95, serving

import entaudit
from entaudit.corpus.sheets import write_rows

ANNOTATORS, VERDICTS_EACH, STORED, LINKS = 20, 30, 10_000, 100_000
PAUSES = {"a verdict a second each": 1.0, "no pause at all": 0.0}


def make_audit(folder):
    rng = random.Random(0)
    rows = (
        {
            "mention": f"form {int(LINKS ** rng.random())}",
            "concept": f"X:{rng.randrange(2)}",
            "text": f"Text {number}. " + "Some words of context. " * 60,
        }
        for number in range(LINKS)
    )
    write_rows(folder / "links.jsonl", ("mention", "concept", "text"), rows)
    return entaudit.create_audit(
        folder / "audit", folder / "links.jsonl", entaudit.Settings(margin=0.006)
    )


def verdict(link_id):
    return "correct" if random.Random(link_id).random() < 0.7 else "wrong"


def annotate(port, name, pause, static):
    connection, rng, waits = HTTPConnection("127.0.0.1", port), random.Random(name), []

    def call(method, path, body=None):
        headers = {"X-Annotator": name, "Content-Type": "application/json"}
        connection.request(method, path, body and json.dumps(body), headers)
        reply = connection.getresponse()
        content = reply.read()
        if reply.status != 200:
            sys.exit(f"{path}: {reply.status} {content}")
        return content

    view = call("POST", "/api/review/open", {"index": None})
    for _ in range(VERDICTS_EACH):
        time.sleep(pause * rng.uniform(0, 2))
        link = json.loads(view)["link"]
        given = {"link_id": link["link_id"], "verdict": verdict(link["link_id"]), "seconds": 12}
        start = time.perf_counter()
        if static:
            call("GET", "/static/icon.svg")
        else:
            view = call("POST", "/api/review/verdict", {"request": str(uuid.uuid4()), **given})
        waits.append(1000 * (time.perf_counter() - start))
    return waits


def measure(port, pause, static=False):
    with ThreadPoolExecutor(ANNOTATORS) as pool:
        runs = pool.map(lambda i: annotate(port, f"A{i}", pause, static), range(ANNOTATORS))
        return [wait for run in runs for wait in run]


def main():
    worst = 0
    with tempfile.TemporaryDirectory() as scratch, make_audit(Path(scratch)) as audit:
        for stored in (0, STORED):
            rows = (
                {"link_id": k.link_id, "verdict": verdict(k.link_id)}
                for k in audit.next_links(batch=True)[:stored]
            )
            write_rows(sheet := Path(scratch) / "sheet.csv", ("link_id", "verdict"), rows)
            audit.import_verdicts(sheet, annotator="offline")
            with serving(audit.folder) as port:
                for pace, pause in PAUSES.items():
                    before = len(audit.verdicts())
                    waits, baseline = measure(port, pause), measure(port, pause, static=True)
                    if len(audit.verdicts()) != before + len(waits):
                        sys.exit("verdicts were lost")
                    worst = max(worst, p95(waits))
                    print(
                        f"{before:>6,} stored, {pace:<24} median {median(waits):5.1f} ms, "
                        f"95th percentile {p95(waits):5.1f} ms, "
                        f"{p95(waits) / p95(baseline):.1f}x baseline",
                        flush=True,
                    )
    sys.exit(worst >= 100)


if __name__ == "__main__":
    main()
