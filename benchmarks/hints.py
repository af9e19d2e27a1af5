"""Measure what hints save, and whether the interval holds when they are good, useless or wrong.

    python -m benchmarks.hints [--replays 4000] [--keep FOLDER] [TABLE ...]

Exits with 1 if a target is missed. All tables take about an hour on one core.
"""

import sys
import time
from dataclasses import asdict
from functools import cache

import numpy as np
from scipy.stats import gmean

from benchmarks import DATA, coverage
from benchmarks.evidence import table
from benchmarks.populations import snapshot_of
from entaudit.audit.frame import frame_of
from entaudit.audit.simulation import truth_in
from entaudit.concepts.build import build_catalogue
from entaudit.files.writing import scratch
from entaudit.hints.columns import column_hint
from entaudit.hints.names import name_hint
from entaudit.sampling.frame import Frame
from entaudit.sampling.levels import Hint
from entaudit.sampling.oracles import known
from entaudit.sampling.questions.hinted import with_hints
from entaudit.sampling.replay import performance, replays
from entaudit.sampling.settings import Settings

HINTS = {
    "spaccc_syncabel": "beam_score",
    "quaero_emea_syncabel": "beam_score",
    "hipe_bela": "margin",
    "aidab_aida2011": "score",
    "aidab_tagme": "score",
    "aidab_schwa": "score",
    "wiki8_blink_llm": "llm_agrees",
    "oaei_omim_ordo_logmap": "llm_gemini25flash",
    "oaei_ncit_doid_logmap": "llm_gemini25flash",
    "dbpedia_llm": "llm_mean",
    "bc5cdr_disease_taggerone_agree": "votes",
    "tmvar3_all_hunflair2": "agree_pubtator",
    "tmvar3_all_pubtator": "agree_hunflair2",
}
NAMES = {
    "bc5cdr_disease_taggerone": "bc5cdr_disease",
    "tmvar3_gene_hunflair2": "tmvar3_gene",
    "tmvar3_gene_pubtator": "tmvar3_gene",
    **dict.fromkeys(("aida_ambiverse", "aida_baseline", "aida_genre", "aida_rel"), "aida_wikidata"),
}
MOST_TIME = {0.05: 0.678, 0.02: 0.616}
"""Within 0.02 of the time that was taken before each level's variance was corrected."""
NOTHING = np.arange(0)


def read(path, hint_of):
    with snapshot_of(path) as snapshot:
        frame = Frame(*map(np.array, snapshot.groups()), frame_of(snapshot).salt)
        return frame, truth_in(snapshot, "correct"), hint_of(snapshot, np.arange(frame.links))


@cache
def hinted():
    """Each population's name, frame, verdicts and hint."""
    return [
        (name, *read(DATA / "hinted" / f"{name}.csv", lambda s, p, c=column: column_hint(s, c, p)))
        for name, column in HINTS.items()
    ]


def question_for(frame, settings, hints=(), given=NOTHING):
    pool = np.setdiff1d(np.arange(frame.links), given)
    return with_hints(
        settings, frame, pool, [Hint(h.values[pool], h.ordered) for h in hints], given
    )


def replayed(bench, name, frame, correct, margin, hints=(), given=NOTHING):
    def measure():
        settings, start = Settings(margin=margin), time.process_time()
        question = question_for(frame, settings, hints, given)
        runs = replays(question, frame, known(correct), range(bench.count))
        found = asdict(performance(runs, settings, float(correct.mean())))
        return found | {"rate": bench.count / (time.process_time() - start)}

    return bench.once(f"{name} {margin}", measure)


def savings(bench):
    blocks = []
    for margin, most in MOST_TIME.items():
        rows = []
        for name, frame, correct, hint in hinted():
            found = replayed(bench, f"{name} hinted", frame, correct, margin, [hint])
            bench.check(f"{name} covers 0.94 at ±{margin}", found["coverage"] >= 0.94)
            bench.check(f"{name} has little bias at ±{margin}", abs(found["bias"]) < margin / 4)
            ratio = found["minutes"] / bench.baseline(name, frame, correct, margin)[1]
            figures = found["coverage"], f"{found['bias']:+.4f}", round(found["links"]), ratio
            rows.append((name, f"`{HINTS[name]}`", *figures, round(found["rate"])))
        held, ratios, rates = ([row[column] for row in rows] for column in (2, 5, 6))
        bench.check(f"mean coverage is 0.95 at ±{margin}", np.mean(held) >= 0.95)
        bench.check(f"time is {most} at ±{margin}", gmean(ratios) <= most)
        bench.check(f"the best time is under 0.5 at ±{margin}", min(ratios) < 0.5)
        bench.check("500 replays a second", margin != 0.05 or min(rates) >= 500)
        rows.append(("**Mean**", "", np.mean(held), "", "", gmean(ratios), round(gmean(rates))))
        header = "Coverage", "Bias", "Links", "Time against SRS exact", "Replays a second"
        blocks.append(table((f"±{margin}", "Hint", *header), rows))
    bench.publish("savings", *blocks)


def misleading(frame, correct, hint):
    """Simulated hints and known links that are no use, or worse."""
    random = np.random.default_rng(0)
    noise, by_group = (
        random.random(frame.links),
        random.random(len(frame.sizes)).repeat(frame.sizes),
    )
    errors = np.flatnonzero(correct == 0)
    sure = correct.astype(float)
    sure[errors[np.argsort(by_group[errors], kind="stable")[: len(errors) // 3]]] = 1
    easiest = np.argsort(-frame.sizes.repeat(frame.sizes) * correct, kind="stable")
    return {
        "Noise": ([Hint(noise)], NOTHING),
        "Inverted": ([Hint(-hint.values)], NOTHING),
        "Constant": ([Hint(np.ones(frame.links))], NOTHING),
        "Perfect, but sure that a third of the errors are correct": ([Hint(sure)], NOTHING),
        "Known: a third of the errors, and nothing else": ([], errors[noise[errors] < 1 / 3]),
        "Known: the correct links of the commonest forms": (
            [],
            np.sort(easiest[: frame.links // 4]),
        ),
    }


def robustness(bench):
    results = {}
    for name, frame, correct, hint in hinted():
        plain = replayed(bench, f"{name} unhinted", frame, correct, 0.05)["minutes"]
        for case, given in misleading(frame, correct, hint).items():
            found = replayed(bench, f"{name} {case[:12]}", frame, correct, 0.05, *given)
            results.setdefault(case, []).append((found["coverage"], found["minutes"] / plain))
    rows = []
    for case, found in results.items():
        held, ratios = np.array(found).T
        bench.check(f"{case}: coverage holds", held.min() >= 0.94 and held.mean() >= 0.95)
        bench.check(f"{case}: at most 1.1 of the unhinted time", ratios.max() <= 1.1)
        rows.append((case, held.min(), held.mean(), gmean(ratios), ratios.max()))
    bench.publish(
        "robustness",
        table(("±0.05", "Least coverage", "Mean", "Time against no hint", "Most"), rows),
    )


def names(bench):
    rows = []
    for name, vocabulary in NAMES.items():
        with scratch() as folder:
            catalogue = build_catalogue([DATA / "names" / f"{vocabulary}.csv"], folder / "names")
            frame, correct, hint = read(
                DATA / "populations" / f"{name}.csv", lambda s, p, c=catalogue: name_hint(s, c, p)
            )
        # A missing name gives the verdict away in this data, so only named links take part.
        named = np.flatnonzero(~np.isnan(hint.values))
        frame, correct, hint = frame.among(named), correct[named], Hint(hint.values[named])
        plain = replayed(bench, f"{name} named", frame, correct, 0.02)
        found = replayed(bench, f"{name} names", frame, correct, 0.02, [hint])
        ratio, most = found["minutes"] / plain["minutes"], 1.03 if "aida" in name else 0.9
        bench.check(f"names take at most {most} of the time on {name}", ratio <= most)
        bench.check(f"{name} covers 0.94 with names", found["coverage"] >= 0.94)
        rows.append((name, frame.links, found["coverage"], ratio))
    bench.publish(
        "names", table(("±0.02", "Named links", "Coverage", "Time against no hint"), rows)
    )


def strata(bench):
    rows = []
    for name, frame, correct, hint in hinted():
        if len(frame.totals.links) == 1:
            continue
        truths = np.add.reduceat(correct, frame.stratum_edges[:-1], dtype=int) / frame.totals.links
        worst = int(np.where(np.array(frame.totals.links) > 100, truths, 1).argmin())
        question = question_for(frame, Settings(), [hint])

        def measure(question=question, frame=frame, correct=correct, truths=truths, worst=worst):
            held, after, seeds = [[] for _ in truths], [], range(bench.count // 4)
            for run in replays(question, frame, known(correct), seeds):
                for stratum, truth in enumerate(truths):
                    if answer := run.evidence.answer(stratum):
                        held[stratum].append(answer.covers(truth))
            extended = [coverage.Margin(0.05, worst)]
            for run in replays(question, frame, known(correct), seeds, extensions=extended):
                part = run.evidence.answer(worst)
                after.append([run.overall.covers(correct.mean()), part.covers(truths[worst])])
            return [min(np.mean(h) for h in held if len(h) > 100), *np.mean(after, axis=0)]

        found = bench.once(f"{name} hinted strata", measure)
        bench.check(f"the strata of {name} cover 0.93", min(found) >= 0.93)
        rows.append((name, len(truths), *found))
    header = "Strata", "Least coverage", "After extending: overall", "that stratum"
    bench.publish("strata with hints", table(("Population", *header), rows))


if __name__ == "__main__":
    sys.exit(int(coverage.main(savings, robustness, names, strata)))
