"""Run the shipped grids on CoNLL-2003 and BC5CDR, and print our table beside the published one.

Usage: python benchmarks/ner_table.py FOLDER. Finished runs in FOLDER are kept. The exit status
is 1 if a score misses its target.
"""

import csv
import os
import sys
from dataclasses import asdict, replace
from pathlib import Path

from entaudit.cli.console import progress_bar
from entaudit.ner import cross, points, read_grid, run_grid
from entaudit.ner.curve import tables
from entaudit.ner.curve.runner import usable_cores

DATA = Path(os.environ.get("ENTAUDIT_DATA", Path(__file__).parents[2] / "shared" / "data")) / "ner"
TITLES = {"conll2003": "CoNLL-2003", "bc5cdr": "BC5CDR"}

# Test F1 in Table 2 of Lin et al. 2020, arXiv:2004.07493.
PLAIN_FRACTIONS = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
TRIGGER_FRACTIONS = [0.03, 0.05, 0.07, 0.1, 0.13, 0.15, 0.17, 0.2]
PUBLISHED = {
    ("conll2003", "blstm-crf"): [69.04, 76.83, 81.30, 83.23, 84.18, 84.27, 85.24, 86.08],
    ("conll2003", "tmn"): [75.33, 80.20, 82.02, 83.53, 84.22, 85.03, 85.36, 86.01],
    ("conll2003", "tmn+self"): [77.68, 81.57, 82.43, 83.53, 84.33, 85.38, 85.52, 86.50],
    ("bc5cdr", "blstm-crf"): [51.39, 64.32, 69.92, 71.87, 72.71, 73.71, 75.84, 76.12],
    ("bc5cdr", "tmn"): [61.44, 66.11, 67.22, 70.71, 71.87, 71.89, 73.05, 73.97],
    ("bc5cdr", "tmn+self"): [62.06, 67.38, 67.90, 71.22, 72.10, 72.26, 73.97, 74.52],
}


def published(corpus, model):
    fractions = PLAIN_FRACTIONS if model == "blstm-crf" else TRIGGER_FRACTIONS
    return dict(zip(fractions, PUBLISHED[corpus, model], strict=True))


def run(corpus, name, folder, **overrides):
    files = {part: DATA / corpus / f"{part}.txt" for part in ("train", "dev", "test")}
    grid = read_grid(
        name,
        **files,
        triggers=DATA / corpus / "trigger_20.txt",
        vectors=DATA / "glove.6B.50d.subset.txt.gz",
        title=TITLES[corpus],
    )
    with progress_bar() as progress:
        return run_grid(
            replace(grid, **overrides), folder, workers=usable_cores(), progress=progress
        )


def run_all(corpus, folder):
    curves = {
        "glove": run(corpus, "paper", folder / corpus),
        "encoder": run(corpus, "paper-encoder", folder / f"{corpus}-encoder"),
    }
    if corpus == "conll2003":
        # With no trigger file, the 5% comes from the whole training file and not its first fifth.
        plain = {"triggers": None, "runs": cross(["blstm-crf"], [0.05], [1, 2, 3])}
        curves["encoder-anywhere"] = run(
            corpus, "paper-encoder", folder / f"{corpus}-encoder-anywhere", **plain
        )
    return curves


def show(table):
    print()
    for row in (table.header, ["---"] + ["---:"] * (len(table.header) - 1), *table.rows):
        print("| " + " | ".join(row) + " |")


def beside_published(corpus, curve):
    ours = tables.scores(curve)
    fractions = sorted({result.fraction for result in curve.runs})
    header, rows = ["Sentences"], [row[:1] for row in ours.rows]
    for model in ("blstm-crf", "tmn", "tmn+self"):
        header += [model, "published"]
        for row, scores, fraction in zip(rows, ours.rows, fractions, strict=True):
            theirs = published(corpus, model).get(fraction)
            row += [
                scores[ours.header.index(model)],
                f"*{theirs:.2f}*" if theirs else tables.MISSING,
            ]
    return tables.Table(header, rows)


def print_tables(corpus, curves):
    glove = curves["glove"]
    print(f"\n## {glove.title}\n", *tables.answers(glove), sep="\n")
    show(beside_published(corpus, glove))
    show(tables.payoff(glove, "tmn", "blstm-crf"))
    show(tables.controls(glove))
    for name, curve in curves.items():
        print(f"\n{name}:")
        show(tables.scores(curve))


def meets_targets(corpus, curves):
    targets = [
        ("glove", model, fraction, published(corpus, model)[fraction] - slack)
        for model, fractions, slack in [("blstm-crf", [0.05, 0.2], 0), ("tmn", [0.03, 0.2], 2)]
        for fraction in fractions
    ]
    if corpus == "conll2003":
        targets += [(name, "blstm-crf", 0.05, 85) for name in ("encoder", "encoder-anywhere")]
    met = []
    for name, model, fraction, target in targets:
        f1 = next(100 * p.f1 for p in points(curves[name], model) if p.fraction == fraction)
        met.append(f1 >= target)
        verdict = "met" if met[-1] else "MISSED"
        print(f"{name}, {model} at {fraction:.0%}: {f1:.2f}, target {target:.2f}: {verdict}")
    return all(met)


def main(folder):
    if not DATA.is_dir():
        print("Skipped: the real corpora are absent; set ENTAUDIT_DATA to their folder.")
        return 0
    met, rows = True, []
    for corpus in TITLES:
        curves = run_all(corpus, folder)
        print_tables(corpus, curves)
        met &= meets_targets(corpus, curves)
        for name, curve in curves.items():
            for result in curve.runs:
                row = {"corpus": corpus, "grid": name} | asdict(result)
                rows.append({k: round(v, 4) if isinstance(v, float) else v for k, v in row.items()})
    with (folder / "ner-results.csv").open("w", newline="") as out:
        writer = csv.DictWriter(out, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
