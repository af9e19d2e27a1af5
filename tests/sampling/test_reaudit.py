from itertools import combinations
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from benchmarks.reaudit import SCENARIOS, Release, replay
from entaudit.sampling.reaudit import Lane, draw_more, follow_carried
from entaudit.sampling.reaudit_estimate import (
    Balance,
    Band,
    Tallies,
    Tally,
    accuracy,
    change,
    proportion,
)
from entaudit.sampling.standing import CORRECT, UNDECIDED, State

NONE = Tally(0, 0)


def test_a_lane_of_a_huge_corpus_has_clopper_and_pearsons_interval():
    exact = binomtest(17, 20).proportion_ci()
    assert proportion(Tally(20, 17), 10**12, 0.95) == pytest.approx((0.85, exact.low, exact.high))


def test_fully_judged_changes_shift_the_old_interval_by_hand():
    # 800 correct of 1,000; 30 of 50 new links are correct; 5 + 3 correct ones left.
    balance = Balance(Band(0.8, 0.75, 0.84), 1000, 1020, entered=50, left=10, left_correct=3)
    tallies = Tallies(Tally(50, 30), Tally(10, 5), NONE)
    assert accuracy(balance, tallies, 0.95) == pytest.approx((822 / 1020, 772 / 1020, 862 / 1020))
    assert change(balance, tallies, 0.95) == pytest.approx(
        (822 / 1020 - 0.8, 862 / 1020 - 0.84, 772 / 1020 - 0.75)
    )


def test_enumeration_shows_no_bias_although_the_sampled_errors_are_fixed():
    old, errors = [1, 1, 1, 1, 0, 0, 0, 1], []
    for sample in combinations(range(8), 4):
        entered = [1] * sum(1 - old[i] for i in sample) + [0, 0, 0, 1]
        before = Band(*[mean(old[i] for i in sample)] * 3)
        balance = Balance(before, 8, 12, len(entered), 0, 0)
        tallies = [Tallies(Tally(2, sum(pair)), NONE, NONE) for pair in combinations(entered, 2)]
        estimates = [accuracy(balance, sampled, 0.95).estimate for sampled in tallies]
        errors.append(mean(estimates) - (sum(old) + sum(entered)) / 12)
    assert mean(errors) == pytest.approx(0, abs=1e-12)


def test_an_estimate_past_one_keeps_its_distance_to_the_lower_bound():
    balance = Balance(Band(0.98, 0.92, 1.0), 100, 100, entered=10, left=0, left_correct=0)
    assert accuracy(balance, Tallies(Tally(10, 10), NONE, NONE), 0.95) == pytest.approx(
        (1, 0.94, 1)
    )


@given(st.integers(1, 60), st.integers(0, 70), st.integers(0, 70), st.integers(0, 99))
def test_further_draws_are_new_and_in_range(population, first, second, seed):
    random = np.random.default_rng(seed)
    have = draw_more(random, population, np.arange(0), first)
    both = [*have, *draw_more(random, population, have, second)]
    assert len(set(both)) == len(both) == min(first + second, population)
    assert set(both) <= set(range(population))


def test_undecided_links_that_block_the_target_are_sent_back():
    balance = Balance(Band(0.5, 0.5, 0.5), 10, 20, entered=10, left=0, left_correct=0)
    outcomes = np.array([CORRECT] * 6 + [UNDECIDED] * 4)
    empty = Lane(*[np.arange(0)] * 3)
    lanes = [Lane(np.arange(10), np.zeros(10), outcomes), empty, empty]
    standing = follow_carried(balance, (), lanes, [0.05], 0.95)
    assert (standing.state, standing.undecided.tolist()) == (State.UNDECIDED, [6, 7, 8, 9])
    assert (standing.overall.low, standing.overall.high) == pytest.approx((0.55, 0.75))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_replays_cover_the_new_truth_for_fewer_verdicts(scenario):
    random, count = np.random.default_rng(0), 3000
    cluster = np.unique((count ** random.random(count)).astype(int), return_inverse=True)[1]
    correct = (random.random(count)[cluster] < 0.9) & (random.random(count) < 0.95)
    zeros = np.zeros(count, dtype=int)
    old = Release(
        np.arange(count), zeros, cluster, zeros, 2 * cluster + ~correct, 2 * cluster, correct
    )
    runs = np.array([replay(old, SCENARIOS[scenario], seed) for seed in range(200)])
    coverage, change_coverage, verdicts, fresh = runs.mean(axis=0)
    # Three Monte Carlo errors below 0.95.
    assert min(coverage, change_coverage) >= 0.905
    assert verdicts < fresh
