from itertools import combinations, product

import numpy as np
import polars
import pytest
import svy

from entaudit.sampling.draws import CORRECT, UNDECIDED
from entaudit.sampling.oracles import known
from entaudit.sampling.questions.recall import by_stakes
from entaudit.sampling.ratios import PassageDesign, RatioKind, observe, ratio
from entaudit.sampling.replay import replays
from entaudit.sampling.settings import Settings
from entaudit.sampling.standing import State, standing_of

TARGET = RatioKind.TARGET


def levels(*passages, burst=4):
    return PassageDesign(np.array(passages, float), np.full(len(passages), np.inf), burst, 2, 0.75)


def simulated(count=2000, seed=0):
    """Each passage's words, and its correct, predicted and gold mentions."""
    random = np.random.default_rng(seed)
    mentions = random.poisson(0.7, count)
    right = random.binomial(mentions, 0.9)
    counts = np.column_stack((right, mentions, right + random.poisson(0.15, count)))
    return random.integers(5, 40, count), counts


def audits(words, counts, settings, seeds, other=None):
    other = counts if other is None else other
    code = np.where((counts == other).all(axis=1), CORRECT, UNDECIDED)
    asked = by_stakes(settings, 1, np.arange(len(words)) // 10, words, counts[:, 1], 0.0 * words)
    return replays(*asked, known(np.column_stack((code, counts, other))), seeds)


def test_the_totals_are_unbiased():
    good, total = np.array([2, 0, 1, 3, 0, 0, 1.0]), np.array([2, 1, 3, 3, 0, 2, 1.0])
    level, found = np.array([0, 0, 0, 0, 1, 1, 1]), []
    for first, second in product(combinations(range(4), 2), combinations(range(4, 7), 2)):
        rows = [*first, *second]
        found.append(observe(good[rows], total[rows], level[rows], levels(4, 3), TARGET)[:2])
    assert np.mean(found, axis=0) == pytest.approx([7, 5])


def test_the_ratio_and_its_variance_equal_a_survey_package_s():
    (_, counts), level = simulated(90), np.arange(90) % 3
    sizes, (right, _, gold) = np.array([3e6, 5e6, 9e6]), counts.T.astype(float)
    found = observe(right, gold, level, levels(*sizes), TARGET)
    rows = polars.DataFrame({"y": right, "x": gold, "h": level, "w": sizes[level] / 30})
    (theirs,) = (
        svy.Sample(rows, svy.Design(stratum="h", wgt="w")).estimation.ratio("y", "x").estimates
    )
    total = found.good + found.bad
    assert found.good / total == pytest.approx(theirs.est)
    assert np.sqrt(sizes**2 / 30 @ found.variances) / total == pytest.approx(theirs.se)


def test_a_sample_with_no_miss_still_allows_for_a_burst_of_them():
    perfect = np.ones((100, 2, 2))
    lows = [
        ratio(perfect, np.zeros(100, int), levels(1e6, burst=burst), TARGET, 0.95).low
        for burst in (1, 4)
    ]
    assert lows[0] == pytest.approx(0.025 ** (1 / 100), abs=0.002)
    assert 1 - lows[1] == pytest.approx(4 * (1 - lows[0]), rel=0.1)


def test_reading_every_passage_gives_the_exact_figures():
    words, counts = simulated(60)
    (run,) = audits(words, counts, Settings(margin=0.001), [0])
    right, predicted, gold = counts.sum(axis=0)
    figures = {"recall": run.overall, **run.evidence.question.besides(run.evidence)}
    exact = {
        "recall": right / gold,
        "precision": right / predicted,
        "f1": 2 * right / (predicted + gold),
    }
    for name, figure in figures.items():
        assert figure[:3] == pytest.approx([exact[name]] * 3)


def test_replays_cover_and_read_passages_without_a_link():
    words, counts = simulated()
    runs = list(audits(words, counts, Settings(margin=0.07), range(100)))
    assert (
        np.mean([run.overall.covers(counts[:, 0].sum() / counts[:, 2].sum()) for run in runs])
        >= 0.93
    )
    assert all(run.overall.margin <= 0.07 for run in runs)
    assert min(np.mean(counts[run.evidence.counted(), 1] == 0) for run in runs) > 0.2


def test_passages_with_two_readings_widen_the_interval_and_wait_for_the_lead():
    words, counts = simulated()
    other = counts + np.outer(np.arange(len(counts)) % 5 == 0, [0, 0, 1])
    (run,) = audits(words, counts, Settings(), [0], other)
    assert all(run.overall.covers(each[:, 0].sum() / each[:, 2].sum()) for each in (counts, other))
    standing = standing_of(run.rounds)
    assert standing.state is State.UNDECIDED
    assert set(standing.undecided % 5) == {0}
