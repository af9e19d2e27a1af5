"""Measure comparisons, thresholds, cut-offs and weights, through `simulate`.

    python -m benchmarks.questions [--replays 4000] [--keep FOLDER] [TABLE ...]

Exits with 1 if a target is missed. All tables take about half an hour on one core.
"""

import sys
from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy.stats import gmean, norm

import entaudit
from benchmarks import DATA, coverage
from benchmarks.evidence import table
from entaudit.audit.replaying import asker_of
from entaudit.audit.simulation import truth_in
from entaudit.files.writing import scratch
from entaudit.progress import silent
from entaudit.sampling.oracles import known
from entaudit.sampling.questions.cut_off import by_score
from entaudit.sampling.replay import replays

PAIRS = ("spaccc_syncabel", "quaero_emea_syncabel", "wiki8_blink_llm")
SCORES = {
    "spaccc_syncabel": "beam_score",
    "quaero_emea_syncabel": "beam_score",
    "aidab_aida2011": "score",
    "aidab_tagme": "score",
}


def links(name):
    return pd.read_csv(DATA / "hinted" / f"{name}.csv", dtype=str, keep_default_na=False)


def pair(name):
    """Where the second linker gave no concept it counts as wrong, as in the data's own figures."""
    ours = links(name)
    theirs = ours.assign(concept=ours.b_concept.replace("", "no answer"), correct=ours.b_correct)
    return ours, theirs


def evened(ours, theirs):
    """Simulated: the outputs swap links on spans that one wins, until they are equally good."""
    lead = ours.correct.astype(int) - theirs.correct.astype(int)
    wins = np.random.default_rng(0).permutation(np.flatnonzero(lead == np.sign(lead.sum())))
    swapped, both = wins[: abs(lead.sum()) // 2], ["concept", "correct"]
    one, other = ours.copy(), theirs.copy()
    one.loc[swapped, both], other.loc[swapped, both] = (
        theirs.loc[swapped, both],
        ours.loc[swapped, both],
    )
    return one, other


def with_accuracy(frame, accuracy):
    """Simulated verdicts at just this accuracy. Half of the errors spoil whole groups."""
    random, errors = np.random.default_rng(0), round((1 - accuracy) * len(frame))
    group = frame.groupby(["mention", "concept"]).ngroup().to_numpy()
    first = np.argsort(random.random(group.max() + 1)[group], kind="stable")
    wrong = np.concatenate((first[: errors // 2], random.permutation(first[errors // 2 :])))
    return frame.assign(correct=np.isin(np.arange(len(frame)), wrong[:errors], invert=True) * 1)


def simulated(bench, name, ours, theirs=None, **options):
    def measure():
        with scratch() as folder:
            ours.to_csv(folder / "ours.csv", index=False)
            if theirs is not None:
                theirs.to_csv(options.setdefault("versus", folder / "theirs.csv"), index=False)
            result = entaudit.simulate(
                folder / "ours.csv", "correct", replays=bench.count, **options
            )
        return asdict(result.designs[0]) | {"truth": result.truth, "best": result.best_kept}

    return bench.once(name, measure)


def two_audits(ours, theirs, margin=0.02):
    rates = [side.correct.astype(int).mean() for side in (ours, theirs)]
    each = norm.ppf(0.975) ** 2 * sum(p * (1 - p) for p in rates) / margin**2
    return 2 * each / (1 + each / len(ours))


def comparisons(bench):
    cases = {name: pair(name) for name in PAIRS}
    for one, other in (("pubtator", "hunflair2"), ("pubtator", "bern2"), ("hunflair2", "bern2")):
        cases[f"tmVar: {one}, {other}"] = links(f"tmvar3_all_{one}"), links(f"tmvar3_all_{other}")
    cases["Equally good (simulated)"] = evened(*pair(PAIRS[0]))
    cases["Identical"] = links(PAIRS[0]), links(PAIRS[0])
    rows = []
    for name, sides in cases.items():
        found = simulated(bench, f"versus {name}", *sides, margin=0.02)
        bench.check(f"{name} covers 0.94", found["coverage"] >= 0.94)
        figures = f"{found['truth']:+.3f}", found["coverage"], f"{found['bias']:+.4f}"
        apart = two_audits(*sides)
        rows.append((name, *figures, round(found["links"]), round(apart), found["links"] / apart))
    ratio = gmean([row[-1] for row in rows[: len(PAIRS)]])
    bench.check("a comparison takes an eighth of two audits", ratio <= 1 / 8)
    bench.check("identical outputs need no verdict", rows[-1][4] == 0)
    header = "±0.02", "Difference", "Coverage", "Bias", "Links", "Two audits", "Ratio"
    mean = f"On the first three, the geometric mean of the ratios is {ratio:.3f}."
    bench.publish("comparisons", table(header, rows), mean)


def beside(bench):
    """The intervals that a comparison prints beside its answer."""
    cases = {
        "quaero_emea_syncabel": (pair("quaero_emea_syncabel"), None),
        "The same, at least 0": (pair("quaero_emea_syncabel"), 0.0),
        "spaccc_syncabel, with a tenth of the other's links dropped": (
            (pair(PAIRS[0])[0], pair(PAIRS[0])[1].sample(frac=0.9, random_state=0)),
            None,
        ),
        "tmVar: pubtator, hunflair2, at least 0.1": (
            (links("tmvar3_all_pubtator"), links("tmvar3_all_hunflair2")),
            0.1,
        ),
    }
    rows = []
    for name, (sides, at_least) in cases.items():
        held = bench.once(name, lambda s=sides, x=at_least: held_beside(*s, x, bench.count // 4))
        bench.check(f"{name}: what is printed beside the answer covers 0.94", min(held) >= 0.94)
        rows.append((name, *held))
    header = "Coverage", "Correct links", "Strata: least, difference", "correct links"
    bench.publish("beside a comparison", table(header, rows))


def held_beside(ours, theirs, at_least, count):
    with scratch() as folder:
        ours.to_csv(folder / "a.csv", index=False), theirs.to_csv(folder / "b.csv", index=False)
        with asker_of(folder / "a.csv", folder / "b.csv", entaudit.Hints(), "", silent) as asker:
            question, frame, *_ = asker.ask(entaudit.Settings(at_least=at_least), 0)
            a, b = (
                truth_in(s, "correct") for s in (asker.hinter.snapshot, asker.comparison.theirs)
            )
            strata = [asker.comparison.theirs.groups(), asker.hinter.snapshot.groups()]
            names = [
                [s.name for s in x.summary.strata]
                for x in (asker.comparison.theirs, asker.hinter.snapshot)
            ]
    of_b, of_a = (
        np.array(n)[groups[2]].repeat(groups[0]) for n, groups in zip(names, strata, strict=True)
    )
    sides = [(a[of_a == name], b[of_b == name]) for name in names[1]]
    held = []
    for run in replays(question, frame, known(np.append(a, b[::-1])), range(count)):
        evidence = run.evidence
        held.append([question.correct_links(evidence, None).covers(int(a.sum()) - int(b.sum()))])
        held[-1] += [
            evidence.answer(h).covers(x.mean() - y.mean()) for h, (x, y) in enumerate(sides)
        ]
        held[-1] += [
            question.correct_links(evidence, h).covers(int(x.sum()) - int(y.sum()))
            for h, (x, y) in enumerate(sides)
        ]
    overall, *each = np.mean(held, axis=0).tolist()
    return overall, min(each[: len(sides)]), min(each[len(sides) :])


def thresholds(bench):
    corpus, rows, results = links(PAIRS[0]), [], {}
    cases = {
        p: (with_accuracy(corpus, p), None, 0.9) for p in (0.99, 0.95, 0.901, 0.899, 0.85, 0.8)
    }
    ours, theirs = pair(PAIRS[0])
    cases["difference"] = ours, theirs, -0.01
    cases["just below"] = *evened(ours, theirs), 0.001
    for name, (*sides, at_least) in cases.items():
        results[name] = found = simulated(bench, f"threshold {name}", *sides, at_least=at_least)
        bench.check(f"the interval holds at {name}", found["coverage"] >= 0.95)
        asked = "Accuracy" if sides[1] is None else "Difference"
        figures = found["passed"], found["failed"], found["coverage"], round(found["links"])
        rows.append((asked, at_least, f"{found['truth']:.4f}", *figures))
    bench.check(
        "just below passes 5%", max(results[k]["passed"] for k in (0.899, "just below")) <= 0.05
    )
    bench.check("just above fails 5%", results[0.901]["failed"] <= 0.05)
    bench.check("0.99 takes 65 links", results[0.99]["links"] <= 65)
    bench.check("0.8 takes 100 links", results[0.8]["links"] <= 100)
    header = "Asked", "At least", "Truth", "Passed", "Failed", "Coverage", "Links"
    bench.publish("thresholds", table(header, rows))


def cut_offs(bench):
    cases = {name: (links(name), column) for name, column in SCORES.items()}
    cases["hipe_bela"] = links("hipe_bela"), "margin"
    corpus = links(PAIRS[0])
    corpus["score"] = rank = np.random.default_rng(1).random(len(corpus))
    cases["A useless score, accuracy 0.895 (simulated)"] = with_accuracy(corpus, 0.895), "score"
    falling = np.random.default_rng(2).random(len(corpus)) < np.where(rank > 0.4, 0.99, 0.3)
    cases["A cliff from 0.99 to 0.3 (simulated)"] = corpus.assign(correct=falling * 1), "score"
    rows = []
    for name, (frame, column) in cases.items():
        found = simulated(bench, f"cut-off {name}", frame, cut_off=column, at_least=0.9, links=400)
        bench.check(f"the promise holds 0.95 on {name}", found["coverage"] >= 0.95)
        figures = found["coverage"], round(found["links"]), found["kept"], found["best"]
        rows.append((name, *figures, found["kept"] / found["best"] if found["best"] else "–"))
    share = np.mean([row[-1] for row in rows[: len(SCORES)]])
    bench.check("a cut-off keeps 0.8 of the best", share >= 0.8)
    header = "At least 0.9", "Promise held", "Links", "Kept", "The best keeps", "Ratio"
    mean = f"On the first four, the mean ratio is {share:.3f}."
    bench.publish("cut_offs", table(header, rows), mean)


def promises(bench):
    """Where a cut-off's promise is hardest to keep, and where a search could be unfair."""
    corpus = links(PAIRS[0])
    corpus["score"] = rank = np.random.default_rng(1).random(len(corpus))
    just_below, bad_top = along(corpus, 0.8998), along(corpus, np.where(rank > 0.9, 0.65, 0.97))
    bad_ends = along(corpus, np.where(abs(rank - 0.5) > 0.45, 0.65, 0.97))
    tagme = links("aidab_tagme")
    cases = {
        f"{name}, three quarters of the correct links known": (
            links(name),
            SCORES[name],
            0.95,
            "known",
        )
        for name in ("spaccc_syncabel", "aidab_tagme")
    }
    cases |= {
        "aidab_tagme, scores negated": (
            tagme.assign(score=-pd.to_numeric(tagme.score)),
            "score",
            0.9,
        ),
        "0.8998 at every score (simulated)": (just_below, "score", 0.9),
        "The same, tried again if none is found": (just_below, "score", 0.9, "again"),
        "The top tenth 0.65, the rest 0.97 (simulated)": (bad_top, "score", 0.9),
        "Both ends 0.65, the rest 0.97 (simulated)": (bad_ends, "score", 0.9),
    }
    rows = []
    for name, case in cases.items():
        held, kept, unfair = bench.once(name, lambda case=case: searched(bench.count, *case))
        bench.check(f"the promise holds 0.94 on {name}", held >= 0.94)
        bench.check(f"{name}: all is kept if its interval lies above the promise", unfair == 0)
        rows.append((name, case[2], held, kept))
    bench.publish("promises", table(("Cut-off", "At least", "Promise held", "Kept"), rows))


def along(frame, accuracy):
    """Simulated verdicts that keep to each link's `accuracy` all the way down the scores."""
    order, correct = np.argsort(-frame.score.to_numpy()), np.empty(len(frame), int)
    expected = np.broadcast_to(accuracy, len(frame))[order].cumsum()
    correct[order] = np.diff(np.floor(expected), prepend=0)
    return frame.assign(correct=correct)


def searched(count, corpus, column, at_least, way=None):
    """How often the promise held, the share kept, and how often keeping all was wrongly denied."""
    with scratch() as folder:
        corpus.to_csv(folder / "links.csv", index=False)
        with asker_of(folder / "links.csv", None, entaudit.Hints(), "", silent) as asker:
            frame, scores = asker.hinter.frame, asker.scores(column)
            correct = truth_in(asker.hinter.snapshot, "correct")
    settings, given = entaudit.Settings(cut_off=column, at_least=at_least), np.arange(0)
    if way == "known":
        right = np.flatnonzero(correct)
        commonest = np.argsort(-frame.sizes.repeat(frame.sizes)[right], kind="stable")
        given = right[commonest][: len(right) * 3 // 4]

    def search(given, attempt):
        others = np.setdiff1d(np.arange(frame.links), given)
        return by_score(settings, frame, scores, others, np.sort(given), attempt=attempt)

    rows = []
    for seed, run in enumerate(replays(search(given, 1), frame, known(correct), range(count))):
        point = run.evidence.question.chosen(run.evidence)
        if way == "again" and point is None:
            (run,) = replays(search(run.evidence.counted(), 2), frame, known(correct), [seed])
            point = run.evidence.question.chosen(run.evidence)
        kept = np.zeros(frame.links, bool)
        if point:
            kept = scores <= point.score if point.lower_is_better else scores >= point.score
        held = correct[kept].sum() >= at_least * kept.sum() - 1e-9
        rows.append((held, kept.mean(), run.overall.low >= at_least and not kept.all()))
    return np.mean(rows, axis=0).tolist()


def weights(bench):
    corpus, random = links("aidab_aida2011"), np.random.default_rng(0)
    right = corpus.correct.astype(int).to_numpy()
    pareto = np.sort(1 + random.pareto(1, len(corpus)))
    cases = {
        "Pareto, α = 1": random.permutation(pareto),
        "Pareto, α = 1.5": 1 + random.pareto(1.5, len(corpus)),
        "Log-normal, σ = 2": random.lognormal(0, 2, len(corpus)),
        "Pareto, the heaviest links correct": pareto[np.argsort(np.argsort(right, kind="stable"))],
        "Pareto, the heaviest links wrong": pareto[np.argsort(np.argsort(-right, kind="stable"))],
    }
    rows = []
    for name, weight in cases.items():
        found = simulated(bench, f"weight {name}", corpus.assign(impact=weight), weight="impact")
        bench.check(f"{name} covers 0.94", found["coverage"] >= 0.94)
        figures = found["truth"], found["coverage"], f"{found['bias']:+.4f}", round(found["links"])
        rows.append((name, *figures))
    header = "Simulated weights on aidab_aida2011, ±0.05", "Truth", "Coverage", "Bias", "Links"
    bench.publish("weights", table(header, rows))


if __name__ == "__main__":
    sys.exit(int(coverage.main(comparisons, beside, thresholds, cut_offs, promises, weights)))
