"""Measure coverage and cost at the stop, of every design and interval.

    python -m benchmarks.coverage [--replays 4000] [--keep FOLDER] [TABLE ...]

Exits with 1 if a target is missed. All tables take about half an hour on one core. With
--keep, an interrupted run carries on; empty that folder when the code changes.
"""

import argparse
import json
import sys
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np
from scipy.stats import gmean

from benchmarks import populations
from benchmarks.evidence import PAGE, publish, table
from benchmarks.in_memory import accuracy_replays
from benchmarks.srs_exact import srs_exact
from entaudit.sampling.betting import for_margin
from entaudit.sampling.frame import run_means
from entaudit.sampling.oracles import guessed
from entaudit.sampling.replay import performance
from entaudit.sampling.settings import Settings
from entaudit.sampling.sizing import reserve
from entaudit.sampling.targets import Margin

REPLAYS = 4000
MOST_TIME = {0.05: 0.94, 0.02: 0.84}
"""For each margin, the most that the default may take of the baseline's time, to two decimals."""
PAPER_COVERAGE = {
    "bc5cdr_disease_taggerone": 0.32,
    "dbpedia": 0.84,
    "nell": 0.75,
    "tmvar3_gene_hunflair2": 0.62,
    "tmvar3_gene_pubtator": 0.30,
}
"""What a separate implementation of the paper covered, on the populations with one stratum."""
ACCURACIES = (0.5, 0.75, 0.88, 0.9, 0.95, 0.99, 0.999)
SIMULATED = (*(("zipf", pattern) for pattern in populations.PATTERNS), ("even", "independent"))

real = cache(lambda: list(populations.real()))


class Bench:
    def __init__(self, count, keep):
        self.count, self.keep, self.missed, self.found = count, keep, [], {}

    def once(self, name, measure):
        path = self.keep and self.keep / f"{name} {self.count}.json"
        if path and path.exists():
            return json.loads(path.read_text())
        if name not in self.found:
            print(name, file=sys.stderr, flush=True)
            self.found[name] = measure()
        if path:
            self.keep.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(self.found[name]))
        return self.found[name]

    def replayed(self, name, frame, correct, settings, count=None):
        def measure():
            runs = accuracy_replays(frame, correct, settings, count or self.count)
            return asdict(performance(runs, settings, float(correct.mean())))

        return self.once(f"{name} {settings.design} {settings.interval} {settings.margin}", measure)

    def baseline(self, name, frame, correct, margin):
        clusters = frame.clusters.repeat(frame.sizes)
        coverage, _, minutes = self.once(
            f"{name} baseline {margin}", lambda: srs_exact(correct, clusters, margin, self.count)
        )
        return coverage, minutes

    def check(self, target, met):
        if not met:
            self.missed.append(target)

    def check_default(self, name, found, margin, least):
        self.check(f"{name} covers {least} at ±{margin}", found["coverage"] >= least)
        self.check(f"{name} has little bias at ±{margin}", abs(found["bias"]) < margin / 4)

    def publish(self, section, *blocks):
        replays = "" if self.count == REPLAYS else f" --replays {self.count}"
        command = f"python -m {sys.modules['__main__'].__spec__.name} {section.split()[0]}{replays}"
        publish(section, *blocks, command=command)


def default(bench):
    for margin, most in MOST_TIME.items():
        rows = []
        for name, *known_corpus in real():
            found = bench.replayed(name, *known_corpus, Settings(margin=margin))
            coverage, minutes = bench.baseline(name, *known_corpus, margin)
            bench.check_default(name, found, margin, 0.945)
            counts = round(found["links"]), f"{found['rounds']:.1f}", round(found["minutes"])
            figures = known_corpus[1].mean(), found["coverage"], f"{found['bias']:+.4f}", *counts
            rows.append((name, *figures, coverage, round(minutes), found["minutes"] / minutes))
        ours, theirs = (np.mean([row[column] for row in rows]) for column in (2, 7))
        ratio = gmean([row[9] for row in rows])
        bench.check(f"mean coverage is 0.95 at ±{margin}", ours >= 0.95)
        bench.check(f"time is {most} of the baseline's at ±{margin}", round(ratio, 2) <= most)
        header = "Population", "Accuracy", "Coverage", "Bias", "Links", "Rounds", "Minutes"
        rows.append(("**Mean**", "", ours, "", "", "", "", theirs, "", ratio))
        header += "SRS exact: coverage", "minutes", "Time ratio"
        bench.publish(f"default {margin}", table(header, rows))


def simulated(bench):
    for margin in MOST_TIME:
        rows, results = [], []
        for shape, pattern in SIMULATED:
            for accuracy in ACCURACIES:
                name = f"{shape} {pattern} {accuracy}"
                corpus = populations.simulated(shape, pattern, accuracy)
                results.append(bench.replayed(name, *corpus, Settings(margin=margin)))
                bench.check_default(name, results[-1], margin, 0.94)
            latest = (found["coverage"] for found in results[-len(ACCURACIES) :])
            rows.append((shape, populations.PATTERNS[pattern], *latest))
        mean = np.mean([found["coverage"] for found in results])
        bench.check(f"mean simulated coverage is 0.95 at ±{margin}", mean >= 0.95)
        bias = max(abs(found["bias"]) for found in results)
        bench.publish(
            f"simulated {margin}",
            table(("Forms", "Errors", *map(str, ACCURACIES)), rows),
            f"The mean coverage is {mean:.3f}, and the largest bias {bias:.4f}.",
        )


def designs(bench):
    names, rows = ("srs", "rcs", "wcs", "twcs", "stwcs", "paper"), []
    for name, *known_corpus in real():
        found = [bench.replayed(name, *known_corpus, Settings(design)) for design in names]
        *sound, paper = (each["coverage"] for each in found)
        bench.check(f"every design but the paper's covers 0.93 on {name}", min(sound) >= 0.93)
        expected = PAPER_COVERAGE.get(name, paper)
        bench.check(f"paper is reproduced on {name}", abs(paper - expected) <= 0.05)
        rows.append((name, *(f"{each['coverage']:.3f} ({each['minutes']:,.0f})" for each in found)))
    bench.publish("designs", table(("Population", *(f"`{name}`" for name in names)), rows))


def intervals(bench):
    kinds, rows = ("korn-graubard", "wilson", "hpd", "wald"), []
    for settings in (*(Settings(interval=kind) for kind in kinds), Settings("srs", "betting")):
        found = [bench.replayed(*each, settings, bench.count // 4) for each in real()]
        coverages = [each["coverage"] for each in found]
        ratio = gmean([each["minutes"] for each in found])
        ratio /= gmean([bench.baseline(*each, 0.05)[1] for each in real()])
        names = f"`{settings.design}`", f"`{settings.interval}`"
        rows.append((*names, min(coverages), np.mean(coverages), ratio))
    header = "Design", "Interval", "Least coverage", "Mean", "Time ratio"
    bench.publish("intervals", table(header, rows))


def strata_coverage(frame, correct, count):
    """The least coverage of any stratum's interval, when the audit stops."""
    truths = np.add.reduceat(correct, frame.stratum_edges[:-1], dtype=int) / frame.totals.links
    held = [[] for _ in truths]
    for run in accuracy_replays(frame, correct, Settings(), count):
        for stratum, truth in enumerate(truths):
            if answer := run.evidence.answer(stratum):
                held[stratum].append(answer.covers(truth))
    return min(map(np.mean, held))


def extended_coverage(frame, correct, count):
    """The overall coverage and the stratum's, after extending the least accurate one to ±0.05."""
    truths = np.add.reduceat(correct, frame.stratum_edges[:-1], dtype=int) / frame.totals.links
    stratum, held = int(truths.argmin()), []
    extended = {"extensions": [Margin(0.05, stratum)]}
    for run in accuracy_replays(frame, correct, Settings(seed=0), count, **extended):
        part = run.evidence.answer(stratum)
        held.append([run.overall.covers(correct.mean()), part.covers(truths[stratum])])
    return np.mean(held, axis=0).tolist()


def strata(bench):
    rows = []
    for name, *corpus in real():
        if len(corpus[0].totals.links) > 1:
            least = bench.once(f"{name} strata", lambda c=corpus: strata_coverage(*c, bench.count))
            after = bench.once(
                f"{name} extended", lambda c=corpus: extended_coverage(*c, bench.count // 4)
            )
            bench.check(f"the strata of {name} cover 0.93", min(least, *after) >= 0.93)
            rows.append((name, len(corpus[0].totals.links), least, *after))
    header = "Population", "Strata", "Least coverage", "After extending: overall", "that stratum"
    bench.publish("strata", table(header, rows))


def always_covered(frame, correct, design, count):
    """How often no gambler ever rejects the truth, at any turn of a worst-case audit."""
    truth, population, held = correct.mean(), frame.links if design == "srs" else None, 0
    settings = Settings(design, "betting")
    turns = reserve(settings, frame.totals.whole, 0.05)
    bets = 0.95, 0.05, population, settings.tuning.most_staked
    for seed in range(count):
        sample = settings.sampler.sequence(frame, seed, turns)
        values = run_means(correct[sample.position].astype(float), sample.turn)
        above, below = (for_margin(side, *bets) for side in (values, 1 - values))
        wealth = np.cumsum([above.gains(truth), below.gains(1 - truth)], axis=1)
        held += bool(wealth.max() < np.log(2 / 0.05))
    return held / count


def betting(bench):
    rows = []
    for design in ("srs", "twcs"):
        found = [
            bench.once(
                f"{name} {design} always",
                lambda c=corpus, d=design: always_covered(*c, d, bench.count),
            )
            for name, *corpus in real()
        ]
        bench.check(f"the confidence sequence of {design} covers 0.95", min(found) >= 0.95)
        rows.append((f"`{design}`", min(found), np.mean(found)))
    bench.publish("betting", table(("Design", "Least coverage", "Mean"), rows))


def forecasts(bench):
    rows = []
    for settings in (Settings(), Settings(margin=0.02), Settings("srs"), Settings("twcs")):
        ratios = []
        for name, frame, correct in real():
            runs = accuracy_replays(frame, guessed(frame, correct.mean()), settings, 200)
            forecast = np.mean([run.minutes for run in runs])
            ratios.append(forecast / bench.replayed(name, frame, correct, settings)["minutes"])
        spread = (f"{ratio:.2f}" for ratio in (min(ratios), gmean(ratios), max(ratios)))
        rows.append((f"`{settings.design}`", f"±{settings.margin}", *spread))
    bench.publish("forecasts", table(("Design", "Margin", "Least", "Mean", "Most"), rows))


def chart(bench):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 4.6), layout="constrained")
    held, cost = figure.subplots(1, 2, sharey=True)
    rows = sorted(real(), key=lambda population: population[2].mean())
    minutes = {m: np.array([bench.baseline(*row, m)[1] for row in rows]) for m in MOST_TIME}
    for settings, marker, colour in (
        (Settings(), "o", "#23647d"),
        (Settings(margin=0.02), "D", "#7fb6c9"),
        (Settings("paper"), "x", "#b5442e"),
    ):
        found = [bench.replayed(*row, settings) for row in rows]
        style = {"marker": marker, "color": colour, "linestyle": "", "clip_on": False}
        label = f"{settings.design}, ±{settings.margin}"
        held.plot([each["coverage"] for each in found], range(len(rows)), label=label, **style)
        ratios = [each["minutes"] for each in found] / minutes[settings.margin]
        cost.plot(ratios, range(len(rows)), **style)
    held.set_yticks(range(len(rows)), [f"{name} ({c.mean():.2f})" for name, _, c in rows])
    held.set(xlabel="Coverage of the 95% interval at the stop", xlim=(0.25, 1))
    cost.set(xlabel="Minutes, relative to SRS exact", xlim=(0.4, None))
    for axes, line in ((held, 0.95), (cost, 1)):
        axes.axvline(line, color="#20262b", linewidth=1, linestyle="--", zorder=1)
        axes.grid(axis="y", color="#dedcd5")
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(left=False, labelsize=9)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(PAGE.parent / "img" / "coverage.png", dpi=110)


def main(*every):
    tables = {function.__name__: function for function in every}
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; by default, all")
    parser.add_argument("--replays", type=int, default=REPLAYS)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    if unknown := set(options.tables) - set(tables):
        parser.error(f"no such table: {', '.join(unknown)}")
    bench = Bench(options.replays, options.keep)
    for name in options.tables or tables:
        if name == "simulated" or real():
            tables[name](bench)
    for target in bench.missed:
        print(f"Missed: {target}", file=sys.stderr)
    return bool(bench.missed)


if __name__ == "__main__":
    sys.exit(int(main(default, simulated, strata, designs, intervals, betting, forecasts, chart)))
