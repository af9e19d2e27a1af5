"""Replay audit, fix and re-audit on the populations that have gold concepts.

    python benchmarks/reaudit.py [--replays 1000]

The baseline is a fresh audit of the same new release. Exits with 1 if a target is missed.
"""

import argparse
import os
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from entaudit.corpus.compare import compare
from entaudit.corpus.snapshot import temporary_snapshot
from entaudit.corpus.source import Source
from entaudit.sampling import reaudit
from entaudit.sampling.frame import Frame, run_starts
from entaudit.sampling.reaudit_estimate import Balance, Band, difference
from entaudit.sampling.replay import covers, known, replays
from entaudit.sampling.settings import Settings
from entaudit.sampling.standing import State

DATA = Path(os.environ.get("ENTAUDIT_DATA", Path(__file__).parents[2] / "shared" / "data"))
COVERAGE = 0.94


class Release(NamedTuple):
    """Arrays with an entry per link. Links that are the same in two releases share a `key`."""

    key: np.ndarray
    stratum: np.ndarray
    cluster: np.ndarray
    label: np.ndarray
    concept: np.ndarray
    gold: np.ndarray
    correct: np.ndarray

    def take(self, rows):
        return Release(*(column[rows] for column in self))


def audit(release, seed, salt):
    """The default audit's interval, and the keys of the links that it judged."""
    release = release.take(np.lexsort((release.concept, release.cluster)))
    firsts = run_starts(release.cluster * (release.concept.max() + 1) + release.concept)
    sizes = np.diff(firsts, append=len(release.key))
    frame = Frame(sizes, release.cluster[firsts], release.stratum[firsts], salt)
    run = next(replays(frame, known(release.correct), Settings(seed=seed), 1))
    judged = run.rounds.evidence.draws.position[run.rounds.judged()]
    return Band(run.overall.estimate, run.overall.low, run.overall.high), release.key[judged]


def relinked(old, rows, concept):
    new = old.take(np.arange(len(old.key)))
    new.concept[rows], new.correct[rows] = concept, old.gold[rows] == concept
    new.key[rows] += len(old.key)
    return new


def judged_fixed(old, judged, random):
    errors = np.flatnonzero(np.isin(old.key, judged) & ~old.correct)
    return relinked(old, errors, old.gold[errors])


def fixes_spread(old, judged, random):
    """Each fix goes to all links like it, bar those judged correct, rightly or not."""
    seen, concept = np.isin(old.key, judged), np.full(len(old.key), -1)
    errors = np.flatnonzero(seen & ~old.correct)
    for row in errors:
        alike = np.flatnonzero(old.cluster == old.cluster[row])
        same = (old.concept[alike] == old.concept[row]) & (old.label[alike] == old.label[row])
        concept[alike[same & ~seen[alike]]] = old.gold[row]
    concept[errors] = old.gold[errors]
    return relinked(old, concept >= 0, concept[concept >= 0])


def worse_links_added(old, judged, random):
    """The judged errors are fixed, and a tenth more links come, half as often correct."""
    count = len(old.key)
    added = old.take(random.integers(count, size=count // 10))
    right = random.random(count // 10) < old.correct.mean() / 2
    concept = np.where(right, added.gold, old.concept.max() + 1)
    added = added._replace(key=2 * count + np.arange(count // 10), concept=concept, correct=right)
    return Release(*map(np.concatenate, zip(judged_fixed(old, judged, random), added, strict=True)))


SCENARIOS = {
    "judged links fixed": judged_fixed,
    "fixes spread": fixes_spread,
    "10% worse links": worse_links_added,
}


def carried(balance, pools, random, settings):
    """Follow the lanes as a live re-audit does. Each pool is its links' keys and outcomes."""
    lanes, count = [], reaudit.reserve(settings.margin, settings.confidence)
    for lane, (keys, correct) in enumerate(pools):
        wanted = len(keys) if lane == reaudit.FRESH else count
        rows = reaudit.draw_more(random, len(keys), np.arange(0), wanted)
        lanes.append(reaudit.Lane(keys[rows], np.zeros_like(rows), correct[rows].astype(np.int8)))
    standing = reaudit.follow_carried(balance, (), lanes, [settings.margin], settings.confidence)
    assert standing.state is State.DONE
    return standing.overall, standing.change, standing.used


def replay(old, scenario, seed):
    """Whether the accuracy and the change are covered, and the new verdicts against fresh ones."""
    random, settings = np.random.default_rng(seed), Settings()
    before, judged = audit(old, seed, salt=1)
    new = scenario(old, judged, random)
    entered, gone = new.take(~np.isin(new.key, old.key)), old.take(~np.isin(old.key, new.key))
    settled = np.isin(gone.key, judged)
    left, left_correct = gone.take(~settled), int(gone.correct[settled].sum())
    balance = Balance(
        before, len(old.key), len(new.key), len(entered.key), len(left.key), left_correct
    )
    fresh, fresh_keys = audit(new, seed, salt=2)
    now, change, used = fresh, difference(fresh, before), fresh_keys
    if reaudit.is_worthwhile(balance, settings.margin, settings.confidence):
        pools = [(links.key, links.correct) for links in (entered, left, new)]
        now, change, used = carried(balance, pools, random, settings)
    truth = new.correct.mean()
    covered = covers(now, truth), covers(change, truth - old.correct.mean())
    return *covered, len(np.setdiff1d(used, judged)), len(fresh_keys)


def load(snapshot):
    links = snapshot.links(range(snapshot.summary.links))
    correct = np.array(snapshot.column("correct")) == "1"
    # A correct link's own concept is its gold one, however the gold column spells it.
    gold = np.where(correct, [link.concept for link in links], snapshot.column("gold_concept"))
    spelling = dict(
        zip(np.array(snapshot.column("gold_concept"))[correct], gold[correct], strict=True)
    )
    codes = defaultdict(lambda: len(codes))
    columns = zip(
        *(
            (k.stratum, k.cluster, codes[k.label], codes[k.concept], codes[spelling.get(g, g)])
            for k, g in zip(links, gold, strict=True)
        ),
        strict=True,
    )
    return Release(np.arange(len(links)), *map(np.array, columns), correct)


def other_linker(folder):
    with (
        temporary_snapshot(Source(folder / "aida_baseline.csv")) as first,
        temporary_snapshot(Source(folder / "aida_rel.csv")) as second,
    ):
        old, new = load(first), load(second)
        followed = compare(first, second, range(first.summary.links)).followed
    key = new.key + len(old.key)
    key[list(followed.values())] = list(followed)
    return old, lambda *_: new._replace(key=key)


def measure(name, scenario_name, old, scenario, count):
    runs = np.array([replay(old, scenario, seed) for seed in range(count)])
    coverage, change, verdicts, fresh = runs.mean(axis=0)
    print(
        f"| {name} | {scenario_name} | {coverage:.3f} | {change:.3f} | {verdicts:.0f} "
        f"| {fresh:.0f} | {verdicts / fresh:.2f} |",
        flush=True,
    )
    return coverage, verdicts, fresh


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replays", type=int, default=1000)
    count, folder = parser.parse_args().replays, DATA / "populations"
    if not folder.is_dir():
        return print("Skipped: the populations are absent. Set ENTAUDIT_DATA.")
    print("| Population | Scenario | Coverage | Of the change | New verdicts | Fresh | Ratio |")
    print("|---|---|--:|--:|--:|--:|--:|")
    results = defaultdict(list)
    for path in sorted(folder.glob("*.csv")):
        with temporary_snapshot(Source(path)) as snapshot:
            old = load(snapshot) if "gold_concept" in snapshot.summary.columns else None
        for name, scenario in SCENARIOS.items() if old else ():
            results[name].append(measure(path.stem, name, old, scenario, count))
    name = "another linker"
    results[name].append(measure("aida_baseline to aida_rel", name, *other_linker(folder), count))

    missed = False
    for name, rows in results.items():
        coverage, verdicts, fresh = np.array(rows).T
        ratio = (verdicts / fresh).mean()
        print(f"{name}: lowest coverage {coverage.min():.3f}, mean ratio {ratio:.2f}")
        missed |= coverage.min() < COVERAGE or ratio > (0.5 if name in SCENARIOS else 1)
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
