"""Measure audits of recall: the words that they take, and whether their intervals hold.

    python -m benchmarks.recall [--replays 4000] [--keep FOLDER] [TABLE ...]

Exits with 1 if a target is missed. All tables take about seven minutes on one core.
"""

import sys
from dataclasses import asdict
from itertools import product

import numpy as np
from scipy.stats import beta, gmean

from benchmarks import DATA, coverage
from benchmarks.evidence import table
from entaudit import Hints, Reading, Settings, plan
from entaudit.audit.recall.asking import ask
from entaudit.audit.recall.replaying import passages_of, replayed, true_counts
from entaudit.progress import silent
from entaudit.sampling import oracles
from entaudit.sampling.draws import CORRECT
from entaudit.sampling.replay import replays
from entaudit.scoring.counts import Counts
from entaudit.scoring.gold import gold_in_passages

OUTPUTS = {
    "tmvar3_gene_pubtator": "tmvar3_gene_gold",
    "tmvar3_gene_hunflair2": "tmvar3_gene_gold",
    "bc5cdr_disease_taggerone": "bc5cdr_disease_gold",
}
REFERENCE_WORDS = (10_572, 11_194, 7_423)
"""What a separate implementation of the baseline read, on its own sentences."""
LINKERS = DATA / "linkers"
HEADER = "Precision", "Recall", "Coverage: precision", "recall", "F1", "Bias", "Passages", "Words"


def row(bench, name, passages, counts):
    def measure():
        (found,) = replayed(passages, counts, [Settings()], bench.count, Reading(), Hints(), silent)
        return asdict(found)

    found, truth = bench.once(name, measure), Counts(*counts.sum(axis=0).tolist())
    bench.check(f"{name} covers 0.94", min(found["coverages"].values()) >= 0.94)
    sizes = f"{found['bias']:+.4f}", round(found["links"]), round(found["words"])
    return name, truth.precision, truth.recall, *found["coverages"].values(), *sizes


def simple_random_words(counts, words, count):
    """The ratio estimator on sentences drawn at random, with a Korn-Graubard interval of ±0.05."""
    truth = counts[:, 0].sum() / counts[:, 2].sum()
    random, read, drawn = np.random.default_rng(0), [], np.arange(1, len(counts) + 1)
    for _ in range(count):
        order = random.permutation(len(counts))
        right, gold = counts[order, 0], counts[order, 2]
        a, b, aa, ab, bb = (x.cumsum() for x in (right, gold, right**2, right * gold, gold**2))
        checked = (drawn >= 30) & (drawn % 5 == 0) & (drawn < 1500) & (a > 0) & (a < b)
        a, b, aa, ab, bb, n = (x[checked] for x in (a, b, aa, ab, bb, drawn))
        recall = a / b
        variance = (aa - 2 * recall * ab + recall**2 * bb) / b**2 * (1 - n / len(counts))
        size = recall * (1 - recall) / variance
        hits, misses = recall * size, (1 - recall) * size
        low, high = beta.ppf(0.025, hits, misses + 1), beta.ppf(0.975, hits + 1, misses)
        stop = np.argmax(high - low <= 0.1)
        read.append((low[stop] <= truth <= high[stop], words[order[: n[stop]]].sum()))
    return np.mean(read, axis=0).tolist()


def outputs(bench):
    rows = []
    for name, gold in OUTPUTS.items():
        with passages_of(LINKERS / f"{name}.txt", Reading(), silent) as passages:
            counts = true_counts(
                passages, gold_in_passages(passages, LINKERS / f"{gold}.txt"), silent
            )
            found, words = row(bench, name, passages, counts), passages.features().words
        held, baseline = simple_random_words(counts, words, bench.count // 4)
        rows.append((*found, held, round(baseline), found[-1] / baseline))
    ratio = gmean([each[-1] for each in rows])
    reference = gmean([each[-4] for each in rows]) / gmean(REFERENCE_WORDS)
    bench.check("the words are 0.9 of the reference's", reference <= 0.9)
    bench.publish(
        "outputs",
        table(("±0.05", *HEADER, "SRS: coverage", "words", "Ratio"), rows),
        f"The geometric mean of the ratios is {ratio:.3f}. A separate implementation of the "
        f"baseline read {', '.join(f'{n:,}' for n in REFERENCE_WORDS)} words, at a coverage of "
        f"0.95 to 0.96; against that it is {reference:.3f}.",
    )


def hidden(bench):
    """Simulated misses, of which the forms that are marked elsewhere say nothing."""
    random, rows = np.random.default_rng(0), []
    with passages_of(LINKERS / "tmvar3_gene_pubtator.txt", Reading(), silent) as passages:
        features = passages.features()
        bare, lot = features.mentions == 0, random.random(len(passages))
        document = random.random(features.document.max() + 1)[features.document]
        misses = {
            "Rare": lot < 0.02,
            "Rare, so that recall is near 0.9": lot < 0.065,
            "In 5% of the documents": (document < 0.05) * random.poisson(2.2, len(lot)),
            "Only in sentences with no link": bare & (lot < 0.2),
            "Only there, in 6% of the documents": bare
            * (document < 0.06)
            * random.poisson(3, len(lot)),
        }
        for name, missed in misses.items():
            right = random.binomial(features.mentions, 0.95)
            counts = np.column_stack((right, features.mentions, right + missed))
            rows.append(row(bench, name, passages, counts))
    bench.publish("hidden misses", table(("Simulated misses, ±0.05", *HEADER), rows))


def real_lengths(output, gold, reading, count):
    """The true recall, and the passages that each of so many replayed audits reads."""
    with passages_of(output, reading, silent) as passages:
        counts = true_counts(passages, gold_in_passages(passages, gold), silent)
        asked = ask(Settings(), passages, passages.features(), Hints())
    judge = oracles.known(np.column_stack((np.full(len(counts), CORRECT), counts)))
    lengths = [run.links for run in replays(*asked, judge, range(count))]
    return Counts(*counts.sum(axis=0).tolist()).recall, np.array(lengths)


def plans(bench):
    """What `plan` forecasts without the gold, beside the audits that are replayed on it."""
    rows = []
    for (name, gold), unit in product(OUTPUTS.items(), ("sentence", "paragraph")):
        output, reading = LINKERS / f"{name}.txt", Reading(unit)
        recall, lengths = real_lengths(output, LINKERS / f"{gold}.txt", reading, bench.count // 10)
        for guess in (0.9, round(recall, 1)):
            (found,) = plan(output, guess, margins=[0.05], hours=[], recall=reading).margins
            low, high = found.links_range
            held = float(np.mean((low <= lengths) & (lengths <= high)))
            ratio = found.links / lengths.mean()
            if guess != 0.9:
                bench.check(
                    f"{name} by {unit} is forecast within a quarter", abs(ratio - 1) <= 0.25
                )
                bench.check(f"{name} by {unit} lies in the range 9 times in 10", held >= 0.9)
            sizes = round(lengths.mean()), round(found.links), f"{low:.0f} to {high:.0f}"
            rows.append((f"{name}, by {unit}", recall, f"{guess:g}", *sizes, ratio, held))
    header = "Recall", "Guess", "Passages", "Forecast", "Its range", "Ratio", "In the range"
    bench.publish("plans for recall", table(("±0.05", *header), rows))


if __name__ == "__main__":
    sys.exit(int(coverage.main(outputs, hidden, plans)))
