"""Measure the coverage of every interval that is shown, at the stop.

    python -m benchmarks.intervals [--replays 4000] [--keep FOLDER] [WORD ...]

Exits with 1 if any covers less than 0.94. It takes about twenty minutes on two cores. With words,
only the scenarios that have one in their name are run, and the evidence is left as it is. With
--keep, an interrupted run carries on; empty that folder when the code changes.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks import DATA
from benchmarks.coverage import REPLAYS, Bench
from benchmarks.evidence import publish, table
from benchmarks.intervals import LEAST_COVERAGE, coverages
from benchmarks.intervals.scenarios import REAL, SIMULATED

FEWEST_SHOWINGS = 0.05
"""An interval that is shown in a smaller share of the replays is pooled with the others like it."""


def every_scenario():
    """Each scenario's builder, by its question and its name."""
    real = REAL if DATA.is_dir() else {}
    return {
        (question, name): build
        for question, simulated in SIMULATED.items()
        for name, build in (simulated | real.get(question, {})).items()
    }


def measure(key, replays, keep):
    """The coverage of each interval of one scenario."""
    counts = Bench(replays, keep).once(
        ", ".join(key), lambda: coverages(every_scenario()[key](), range(replays))
    )
    found = {name: held / shown for name, (held, shown) in counts.items()}
    rare = [name for name, (_, shown) in counts.items() if shown < FEWEST_SHOWINGS * replays]
    if rare:
        held, shown = map(sum, zip(*(counts[name] for name in rare), strict=True))
        found = {name: found[name] for name in found.keys() - rare} | {"seldom shown": held / shown}
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*")
    parser.add_argument("--replays", type=int, default=REPLAYS)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    keys = [
        key
        for key in every_scenario()
        if not options.words or any(word in " ".join(key) for word in options.words)
    ]
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(partial(measure, replays=options.replays, keep=options.keep), keys))

    rows, missed = [], []
    for (question, name), found in zip(keys, results, strict=True):
        worst = min(sorted(found), key=found.get)
        rows.append((question, name, len(found), found[worst], f"`{worst}`"))
        missed += [
            f"{name}: {interval} covers {coverage:.3f}"
            for interval, coverage in found.items()
            if coverage < LEAST_COVERAGE
        ]
    body = table(("Question", "Scenario", "Intervals", "Least coverage", "Of"), rows)
    if options.words:
        print(body)
    else:
        count, least = sum(row[2] for row in rows), min(row[3] for row in rows)
        summary = (
            f"In all, {count:,} intervals in {len(rows)} scenarios, each over "
            f"{options.replays:,} replays. The least coverage is {least:.3f}."
        )
        replays = "" if options.replays == REPLAYS else f" --replays {options.replays}"
        publish("every interval", body, summary, command=f"python -m benchmarks.intervals{replays}")
    for line in missed:
        print(f"Missed: {line}", file=sys.stderr)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(int(main()))
