"""The scenarios in which to replay every interval of an audit of passages, and those of `score`.

Each gives its `truth`, and `replay(seed)`, by the figure's path in the JSON. A figure that is
undefined in a replay is not shown, and is left out.
"""

import json
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks import DATA
from entaudit import Reading, Settings
from entaudit.audit.recall.replaying import passages_of, true_pairs
from entaudit.audit.recall.tally import LOSSES, Ratios
from entaudit.corpus.passages.stored import PassageFeatures
from entaudit.files.writing import scratch
from entaudit.progress import silent
from entaudit.sampling import oracles
from entaudit.sampling.draws import CORRECT
from entaudit.sampling.estimate import Estimate
from entaudit.sampling.questions.recall import FIGURES, by_stakes, counted_passages
from entaudit.sampling.replay import replays
from entaudit.scoring.counts import Counts
from entaudit.scoring.gold import gold_in_passages
from entaudit.scoring.matcher import MatchOutcome, MatchRules, MentionPair
from entaudit.scoring.resampling import bootstrap_intervals, paired_test
from entaudit.scoring.totals import ScoredMention

LABELS = {"Common": 0.7, "Usual": 0.24, "Scarce": 0.05, "Rare": 0.01}
OUTCOMES = (MatchOutcome.CORRECT, *LOSSES)
GOOD = (0.78, 0.1, 0.04, 0.01, 0.05, 0.02)
POOR = (0.08, 0.3, 0.1, 0.02, 0.45, 0.05)
EXCELLENT = (0.975, 0.008, 0.004, 0.003, 0.005, 0.005)
"""The chance of each of the `OUTCOMES`, in three simulated outputs."""
ROUNDS = 6
"""The first rounds, whose recall the chart of convergence shows."""
RESAMPLES = 1000
"""Fewer than `score` takes, for speed. That can only make its bounds noisier."""


class Population:
    """A corpus's passages, and what each truly adds to every figure."""

    def __init__(self, features, ratios, matched):
        self.features, self.ratios = features, ratios
        self.terms = np.array([ratios.terms(pairs) for pairs in matched])
        precision, recall = (self.terms[:, ratios.paths.index(n)] for n in ("precision", "recall"))
        self.counts = np.column_stack((precision, recall[:, 1])).astype(np.int64)


class Audits:
    """Whole audits of a population, with every figure that `status` shows at the stop."""

    def __init__(self, population, *, hint=True, **settings):
        self._population, features = population, population.features
        totals = zip(population.ratios.paths, population.terms.sum(axis=0).tolist(), strict=True)
        self.truth = {path: above / below for path, (above, below) in totals if below}
        self.truth |= {f"history[{number}]": self.truth["recall"] for number in range(ROUNDS)}
        self._asked = by_stakes(
            Settings(**settings),
            salt=1,
            document=features.document,
            words=features.words,
            mentions=features.mentions,
            misses=features.missed_weight if hint else np.zeros(len(features.words)),
        )
        codes = np.full(len(population.counts), CORRECT)
        self._judge = oracles.known(np.column_stack((codes, population.counts)))

    def run(self, seed):
        (run,) = replays(*self._asked, self._judge, [seed])
        return run

    def replay(self, seed):
        evidence = self.run(seed).evidence
        positions, levels = counted_passages(evidence)
        terms = self._population.terms[positions, None]
        found = self._population.ratios.estimates(evidence.question, terms, levels)
        history = [each for each in evidence.history if not each.rests_on_nothing]
        for number in range(ROUNDS if history else 0):
            # An audit that has stopped goes on showing its last round.
            found[f"history[{number}]"] = history[: number + 1][-1]
        return found


class Scores:
    """`score` and `ner score`, on test sets of so many documents from two outputs' populations."""

    def __init__(self, first, second, documents):
        self._rows, self._documents = (first, second), documents
        ours, theirs = (Counts(*rows.sum(axis=0).tolist()) for rows in self._rows)
        self.truth = {f"intervals.{name}": getattr(ours, name) for name in FIGURES}
        self.truth["against.difference"] = ours.f1 - theirs.f1

    def replay(self, seed):
        drawn = np.random.default_rng([seed, 1]).integers(len(self._rows[0]), size=self._documents)
        first, second = (rows[drawn] for rows in self._rows)
        ours, theirs = (Counts(*rows.sum(axis=0).tolist()) for rows in (first, second))
        found = {
            f"intervals.{name}": Estimate(getattr(ours, name), *bounds)
            for name, bounds in bootstrap_intervals(first, 0.95, RESAMPLES, seed).items()
            if getattr(ours, name) is not None
        }
        if ours.f1 is not None and theirs.f1 is not None:
            paired = paired_test(first, second, 0.95, RESAMPLES, seed)
            found["against.difference"] = Estimate(paired.difference, paired.low, paired.high)
        return found


class SampleScores:
    """`score --against` on an audit's gold sample. Its other intervals are the audit's own."""

    def __init__(self, population, second):
        self._audits, self._rows = Audits(population), (population.counts, second)
        ours, theirs = (Counts(*rows.sum(axis=0).tolist()) for rows in self._rows)
        self.truth = {"against.difference": ours.f1 - theirs.f1}

    def replay(self, seed):
        evidence = self._audits.run(seed).evidence
        positions, levels = counted_passages(evidence)
        weights = (evidence.question.sizes / np.bincount(levels))[levels]
        first, second = (rows[positions] for rows in self._rows)
        paired = paired_test(first, second, 0.95, RESAMPLES, seed, weights)
        return {"against.difference": Estimate(paired.difference, paired.low, paired.high)}


def simulated(passages, *, forms, repeats, chances):
    """Passages with so many forms on average, each repeated so often with one label and outcome."""
    random, matched, words, suspects = np.random.default_rng(0), [], [], []
    for length in random.gamma(2, 0.5, passages):
        pairs = []
        for _ in range(random.poisson(forms * length)):
            label = random.choice(list(LABELS), p=list(LABELS.values()))
            outcome = OUTCOMES[random.choice(len(OUTCOMES), p=chances)]
            pairs += [_pair(str(label), outcome)] * random.geometric(1 / repeats)
        matched.append(pairs)
        words.append(round(5 + 20 * forms * repeats * length))
        suspects.append(random.binomial(sum(pair.predicted is None for pair in pairs), 0.3))
    features = PassageFeatures(
        document=np.arange(passages),
        words=np.array(words),
        mentions=np.array([sum(p.predicted is not None for p in pairs) for pairs in matched]),
        missed_forms=np.array(suspects),
        missed_weight=0.7 * np.array(suspects),
    )
    return Population(features, Ratios(list(LABELS), MatchRules()), matched)


def _pair(label, outcome):
    gold = predicted = ScoredMention(((0, 1),), label, "X:1")
    if outcome is MatchOutcome.WRONG_LABEL:
        predicted = gold._replace(label="Usual" if label == "Common" else "Common")
    if outcome is MatchOutcome.MISSED:
        predicted = None
    if outcome is MatchOutcome.NOT_A_MENTION:
        gold = None
    return MentionPair(gold, predicted, outcome)


def real(output, gold, unit):
    with passages_of(output, Reading(unit), silent) as passages:
        rules, matched = true_pairs(passages, gold_in_passages(passages, gold), silent)
        return Population(passages.features(), Ratios(passages.summary.labels, rules), matched)


def tmvar(linker, unit):
    linkers = DATA / "linkers"
    return real(linkers / f"tmvar3_gene_{linker}.txt", linkers / "tmvar3_gene_gold.txt", unit)


def gutbrainie(unit):
    """The tagger's output on the 40 documents of the dev set, with 13 labels."""
    gold = DATA / "gutbrainie" / "dev.json"
    wanted = json.loads(gold.read_text(encoding="utf-8"))
    output = json.loads(gold.with_name("predicted_entities_dev.json").read_text(encoding="utf-8"))
    with scratch() as folder:
        path = folder / "predicted.json"
        path.write_text(json.dumps({pmid: output[pmid] for pmid in wanted}), encoding="utf-8")
        return real(path, gold, unit)


def _audits(population, hint=True, **settings):
    return lambda: Audits(population(), hint=hint, **settings)


def _simulated_scores(documents, changed, **shape):
    """The second output has every mention wrong in a share of the documents."""
    first = simulated(3000, **shape).counts
    second = first.copy()
    second[np.random.default_rng(1).random(len(first)) < changed, 0] = 0
    return Scores(first, second, documents)


def _tmvar_scores(documents):
    first, second = (tmvar(linker, "document").counts for linker in ("pubtator", "hunflair2"))
    return Scores(first, second, documents)


def _tmvar_sample():
    return SampleScores(tmvar("pubtator", "paragraph"), tmvar("hunflair2", "paragraph").counts)


def scenarios() -> dict[str, Callable[[], object]]:
    """A builder for each scenario. The real ones are left out where their data is absent."""
    found = {
        "recall, simulated: long passages": _audits(
            partial(simulated, 400, forms=5, repeats=4, chances=GOOD)
        ),
        "recall, simulated: a poor output, no hint": _audits(
            partial(simulated, 600, forms=3, repeats=4, chances=POOR), hint=False
        ),
        "recall, simulated: 120 sentences": _audits(
            partial(simulated, 120, forms=1, repeats=1.2, chances=GOOD)
        ),
        "recall, simulated: few errors, most of the corpus read": _audits(
            partial(simulated, 150, forms=2, repeats=2, chances=EXCELLENT), margin=0.02
        ),
        "score, simulated: 12 documents": partial(
            _simulated_scores, 12, 0.05, forms=3, repeats=3, chances=GOOD
        ),
        "ner score, simulated: 100 sentences, few errors": partial(
            _simulated_scores, 100, 0.01, forms=1.5, repeats=1.1, chances=EXCELLENT
        ),
    }
    if (DATA / "linkers").is_dir():
        found |= {
            "recall, tmVar's PubTator by sentence": _audits(partial(tmvar, "pubtator", "sentence")),
            "recall, tmVar's PubTator by paragraph, no hint": _audits(
                partial(tmvar, "pubtator", "paragraph"), hint=False
            ),
            "recall, tmVar's HunFlair2 by document": _audits(
                partial(tmvar, "hunflair2", "document")
            ),
            "score, 30 of tmVar's documents": partial(_tmvar_scores, 30),
            "score, an audit's sample of tmVar": _tmvar_sample,
        }
    if (DATA / "gutbrainie").is_dir():
        found["recall, GutBrainIE by paragraph"] = _audits(partial(gutbrainie, "paragraph"))
    return found
