from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta, binom, binomtest, mannwhitneyu

from entaudit.sampling.draws import UNDECIDED
from entaudit.sampling.estimate import Estimate
from entaudit.sampling.levels import MOST_LEVELS, Hint, levels_of
from entaudit.sampling.oracles import guessed, guessed_hint, known
from entaudit.sampling.questions.accuracy import Accuracy
from entaudit.sampling.questions.hinted import draw_pool, with_hints
from entaudit.sampling.replay import performance, replays
from entaudit.sampling.settings import Settings
from entaudit.sampling.standing import State
from entaudit.sampling.stratified import weighted_mean
from entaudit.sampling.targets import Margin
from entaudit.sampling.tuning import TUNING
from entaudit.sampling.worth import auc
from tests.sampling.helpers import Live, corpus, frame_of_sizes

FRAME, TRUTH = corpus()
ALL, NONE = np.arange(FRAME.links), np.arange(0)
SCORE = Hint(2.0 * TRUTH + np.random.default_rng(0).normal(size=FRAME.links))
EXACT = Settings(interval="korn-graubard", tuning=TUNING._replace(far_bound_relief=0))


def part(right, judged):
    return Estimate(*[right / judged] * 3, judged, size=judged)


def replayed(hints, given=NONE, count=300, **options):
    chosen, pool = Settings(**options), np.setdiff1d(ALL, given)
    question = with_hints(chosen, FRAME, pool, [Hint(h.values[pool]) for h in hints], given)
    return performance(replays(question, FRAME, known(TRUTH), range(count)), chosen, TRUTH.mean())


@pytest.mark.parametrize(("right", "judged"), [(30, 30), (27, 30), (1, 12), (150, 400)])
def test_one_part_has_clopper_and_pearsons_interval(right, judged):
    found = weighted_mean([(1, part(right, judged))], EXACT, None)
    assert found[1:3] == pytest.approx(tuple(binomtest(right, judged).proportion_ci()))


def test_two_parts_by_hand():
    # The added error weighs most in the first part, which then has 40 correct of 41.
    mean = 0.8 * 40 / 41 + 0.2 * 0.5
    borrowed = sum((1 - w) * w**2 * (2 / (n + 1)) ** 4 / n for w, n in ((0.8, 40), (0.2, 20)))
    borrowed *= (55 / 62) * (7 / 62)
    variance = 0.64 * (40 / 41) * (1 / 41) / 42 + 0.04 * 0.25 / 21 + borrowed
    variance += 0.8 * 0.04 * 0.25 * (1 / 19 - 1 / 21)  # what the second part's mean took
    total = mean * (1 - mean) / variance - 1
    found = weighted_mean([(0.8, part(40, 40)), (0.2, part(10, 20))], EXACT, None)
    assert found.estimate == pytest.approx(0.9)
    assert found.low == pytest.approx(beta.ppf(0.025, mean * total, (1 - mean) * total))


@pytest.mark.parametrize("sizes", [(1, 1, 1, 1), (2, 3, 2), (25, 6), (12, 12)])
def test_the_interval_holds_by_exact_enumeration_at_fixed_sizes(sizes):
    weights = np.arange(len(sizes), 0, -1) / sum(range(len(sizes) + 1))
    counts = np.array(list(product(*(range(n + 1) for n in sizes))))
    ends = np.array(
        [
            weighted_mean(
                [(w, part(*pair)) for w, *pair in zip(weights, row, sizes, strict=True)],
                EXACT,
                None,
            )[1:3]
            for row in counts.tolist()
        ]
    )
    for rates in product((0.1, 0.5, 0.8, 0.97), repeat=len(sizes)):
        chances, truth = binom.pmf(counts, sizes, rates).prod(axis=1), weights @ rates
        assert chances[(ends[:, 0] <= truth) & (truth <= ends[:, 1])].sum() >= 0.94


def test_the_estimate_is_unbiased_over_every_pool_and_known_links_count_for_themselves():
    frame, correct, given = (
        frame_of_sizes([1] * 7),
        np.array([0, 0, 1, 1, 1, 0, 1]),
        np.array([0, 1]),
    )
    found = []
    for pool in combinations(range(2, 7), 3):
        question = with_hints(Settings(), frame, np.array(pool), [], given)
        found.append(next(replays(question, frame, known(correct), [0])).overall)
    assert np.mean([e.estimate for e in found]) == pytest.approx(correct.mean())
    # The whole pool is judged, yet the links outside it leave the figure uncertain.
    assert all(e.margin > 0.1 for e in found)


def test_a_pool_is_uniform_over_the_links_that_are_not_known():
    frame, given = frame_of_sizes([10]), np.array([0, 4, 5])
    seen = np.bincount(np.concatenate([draw_pool(frame, given, 3, seed) for seed in range(1400)]))
    assert (seen[given] == 0).all()
    assert np.delete(seen, given) == pytest.approx([600] * 7, abs=60)


@pytest.mark.slow
def test_a_hint_saves_time_whichever_way_it_points_and_noise_costs_little():
    plain, noise = replayed([]), Hint(np.random.default_rng(1).random(FRAME.links))
    found = [replayed(hints) for hints in ([SCORE], [Hint(-SCORE.values)], [noise, SCORE], [noise])]
    assert min(each.coverage for each in found) >= 0.935
    assert max(each.minutes for each in found[:3]) < 0.92 * plain.minutes
    assert found[3].minutes < 1.1 * plain.minutes


def test_known_errors_do_not_drag_the_estimate_down():
    found = replayed([], given=np.flatnonzero(TRUTH == 0)[::2])
    assert found.coverage >= 0.94
    assert abs(found.bias) < 0.0125
    assert found.minutes < 0.8 * replayed([]).minutes


def test_a_constant_or_blank_hint_leaves_the_plain_audit():
    for value in (1.0, np.nan):
        hint = Hint(np.full(FRAME.links, value))
        assert isinstance(with_hints(Settings(), FRAME, ALL, [hint], NONE), Accuracy)


def test_levels_keep_blanks_apart_and_many_hints_are_boiled_down():
    random = np.random.default_rng(0)
    blank = random.random(FRAME.links) < 0.1
    level, places = levels_of([Hint(np.where(blank, np.nan, SCORE.values))], ALL)
    assert len(set(level[blank])) == 1
    assert not set(level[blank]) & set(level[~blank])
    assert len(places) == 7
    votes = [Hint(((TRUTH == 1) ^ (random.random(FRAME.links) < 0.25)) * 1.0) for _ in range(9)]
    level, _ = levels_of(votes, ALL)
    assert auc(Hint(level * 1.0, ordered=False), TRUTH, np.ones(FRAME.links)) > 0.93


@pytest.mark.parametrize("options", [{}, {"hours": 0.6}], ids=str)
def test_a_replay_is_the_live_audit_with_its_seed(options):
    chosen, given = Settings(seed=3, **options), ALL[::40]
    pool = np.setdiff1d(ALL, given)
    question = with_hints(chosen, FRAME, pool, [Hint(SCORE.values[pool])], given)
    live = Live(FRAME, chosen, question)
    live.known[given] = TRUTH[given]
    run = next(replays(question, FRAME, known(TRUTH), [3]))
    assert (run.overall, run.links) == (live.finish(TRUTH).overall, len(live.shown))
    assert not options or run.minutes == pytest.approx(36, abs=0.7)


def test_a_guessed_hint_has_the_guessed_auc():
    frame = frame_of_sizes([1] * 20_000)
    score, correct = (
        guessed_hint(frame, np.arange(20_000)),
        guessed(frame, 0.8, 0.85)(1, np.arange(20_000)),
    )
    by_scipy = mannwhitneyu(score[correct], score[~correct])[0] / correct.sum() / (~correct).sum()
    assert (correct.mean(), by_scipy) == pytest.approx((0.8, 0.85), abs=0.01)
    assert auc(Hint(score), correct, np.ones(20_000)) == pytest.approx(by_scipy)


@settings(max_examples=120)
@given(
    st.lists(st.lists(st.integers(1, 12), min_size=1, max_size=25), min_size=1, max_size=3),
    st.lists(st.sampled_from([2, 3, 40]), max_size=4),
    st.sampled_from([0, 0.5, 0.9, 1]),
    st.sampled_from([0, 0.2, 0.95]),
    st.sampled_from([None, 0.2]),
    st.sampled_from([20, 1000]),
    st.integers(0, 1000),
)
def test_any_small_hinted_audit_ends_with_sane_figures(
    strata, kinds, accuracy, share, hours, most, seed
):
    frame, random = frame_of_sizes(*strata), np.random.default_rng(seed)
    correct, given = (
        random.random(frame.links) < accuracy,
        np.flatnonzero(random.random(frame.links) < share),
    )
    pool, chosen = draw_pool(frame, given, most, seed), Settings(margin=0.1, seed=seed, hours=hours)
    values = [random.choice([np.nan, *range(kind)], len(pool)) for kind in kinds]
    hints = [Hint(column, ordered=bool(number % 2)) for number, column in enumerate(values, seed)]
    question = with_hints(chosen, frame, pool, hints, given)
    assert len(question.parts) <= MOST_LEVELS + 1
    live = Live(frame, chosen, question)
    live.known[given] = correct[given]
    live.extend(Margin(0.15, len(strata) - 1))
    standing = live.finish(np.where(random.random(frame.links) < 0.05, UNDECIDED, correct))
    while standing.state is State.UNDECIDED:
        live.known[standing.undecided] = correct[standing.undecided]
        standing = live.finish(correct)
    assert standing.reached or len(pool) + len(given) < frame.links
    if standing.reached:
        assert standing.strata[-1].margin <= 0.15
        assert hours or standing.overall.margin <= 0.1
    for found in filter(None, (standing.overall, *standing.strata)):
        assert 0 <= found.low <= found.estimate <= found.high <= 1
    assert standing.overall.margin > 0 or standing.overall.estimate == pytest.approx(correct.mean())
