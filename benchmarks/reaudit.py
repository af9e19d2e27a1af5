"""Replay audit, fix and re-audit on the populations that have gold concepts.

    python -m benchmarks.reaudit [--replays 1000]

The baseline is a fresh audit of the same new release. Exits with 1 if a target is missed.
"""

import argparse
import sys
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from benchmarks import DATA
from benchmarks.evidence import publish, table
from benchmarks.populations import snapshot_of
from entaudit.corpus.snapshot.compare import compare
from entaudit.sampling.carry_over import Changes, carry_over, change_since
from entaudit.sampling.frame import Frame, run_starts
from entaudit.sampling.oracles import known
from entaudit.sampling.questions.accuracy import Accuracy
from entaudit.sampling.replay import replays
from entaudit.sampling.settings import Settings
from entaudit.sampling.standing import standing_of
from entaudit.sampling.targets import Margin

COVERAGE = 0.94
EXTENDED = "a stratum extended"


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


def framed(release, salt):
    """The release in the order of its positions, and its frame."""
    release = release.take(np.lexsort((release.concept, release.cluster)))
    firsts = run_starts(release.cluster * (release.concept.max() + 1) + release.concept)
    sizes = np.diff(firsts, append=len(release.key))
    return release, Frame(sizes, release.cluster[firsts], release.stratum[firsts], salt)


def audit(question, frame, correct, extensions=()):
    seeds = [question.settings.seed]
    run = next(replays(question, frame, known(correct), seeds, extensions=extensions))
    return standing_of(run.rounds)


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


def replay(old, scenario, seed, extended=None):
    """Whether the accuracy and the change are covered, and the new verdicts against fresh ones.

    If a stratum is `extended` to ±0.05, its accuracy takes the place of the change.
    """
    settings, (old, frame) = Settings(seed=seed), framed(old, salt=1)
    before = audit(Accuracy(settings, frame.totals), frame, old.correct)
    judged = old.key[before.used]
    new, frame = framed(scenario(old, judged, np.random.default_rng(seed)), salt=2)
    entered, left = (
        np.flatnonzero(~np.isin(new.key, old.key)),
        np.flatnonzero(~np.isin(old.key, new.key)),
    )
    same_strata = np.arange(old.stratum.max() + 1)
    changes = Changes((entered, new.stratum[entered]), (left, old.stratum[left]), same_strata, ())
    settled = dict(zip(before.used.tolist(), old.correct[before.used].tolist(), strict=True))
    extensions = [] if extended is None else [Margin(0.05, extended)]
    now = fresh = audit(Accuracy(settings, frame.totals), frame, new.correct, extensions)
    # A link that left has the position -1 - p, and so is found from the end.
    both = Release(*(np.concatenate((a, b[::-1])) for a, b in zip(new, old, strict=True)))
    if question := carry_over(before, settled, changes, frame, settings, salt=3):
        now = audit(question, frame, both.correct, extensions)
    truth = new.correct.mean()
    if extended is None:
        second = change_since(before.overall, now).covers(truth - old.correct.mean())
    else:
        second = now.strata[extended].covers(new.correct[new.stratum == extended].mean())
    verdicts = len(np.setdiff1d(both.key[now.used], judged))
    return now.overall.covers(truth), second, verdicts, len(fresh.used)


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
        snapshot_of(folder / "aida_baseline.csv") as first,
        snapshot_of(folder / "aida_rel.csv") as second,
    ):
        old, new = load(first), load(second)
        followed = compare(first, second, range(first.summary.links)).followed
    key = new.key + len(old.key)
    key[list(followed.values())] = list(followed)
    return old, lambda *_: new._replace(key=key)


def measure(name, old, scenario, count, extended=None):
    print(name, file=sys.stderr, flush=True)
    return name, *np.mean([replay(old, scenario, seed, extended) for seed in range(count)], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replays", type=int, default=1000)
    count, folder = parser.parse_args().replays, DATA / "populations"
    if not folder.is_dir():
        return print("Skipped: the populations are absent. Set ENTAUDIT_DATA.")
    results = {name: [] for name in (*SCENARIOS, "another linker", EXTENDED)}
    for path in sorted(folder.glob("*.csv")):
        with snapshot_of(path) as snapshot:
            old = load(snapshot) if "gold_concept" in snapshot.summary.columns else None
        for name, scenario in SCENARIOS.items() if old else ():
            results[name].append(measure(path.stem, old, scenario, count))
        if old and old.stratum.max():
            largest = int(np.bincount(old.stratum).argmax())
            results[EXTENDED].append(measure(path.stem, old, fixes_spread, count, largest))
    results["another linker"] = [measure("aida_baseline to aida_rel", *other_linker(folder), count)]

    missed, rows = False, defaultdict(list)
    for scenario, found in results.items():
        ratio = np.mean([new / fresh for *_, new, fresh in found])
        missed |= min(coverage for _, coverage, *_ in found) < COVERAGE
        missed |= ratio > (0.5 if scenario in SCENARIOS else 1)
        shown = rows["reaudit extended" if scenario == EXTENDED else "reaudit"]
        for name, coverage, second, new, fresh in found:
            missed |= scenario == EXTENDED and second < COVERAGE
            counts = round(new), round(fresh), f"{new / fresh:.2f}"
            shown.append((name, scenario, coverage, second, *counts))
        if len(found) > 1:
            shown.append(("**Mean**", scenario, "", "", "", "", f"**{ratio:.2f}**"))
    for section, second in (("reaudit", "Of the change"), ("reaudit extended", "Of that stratum")):
        header = "Population", "Scenario", "Coverage", second, "New verdicts", "Fresh", "Ratio"
        publish(section, table(header, rows[section]))
    return sys.exit(int(missed))


if __name__ == "__main__":
    main()
