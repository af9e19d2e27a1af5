import numpy as np
import pytest
from scipy.stats import binomtest

from entaudit.scoring.resampling import bootstrap_intervals, paired_test


def one_mention_each(right, documents):
    return np.array([(number < right, 1, 1) for number in range(documents)], dtype=np.int64)


@pytest.mark.parametrize(("right", "documents"), [(1, 1), (0, 5), (9, 10), (40, 40), (150, 200)])
def test_with_one_mention_in_each_document_the_intervals_are_clopper_pearson_s(right, documents):
    exact = tuple(binomtest(right, documents).proportion_ci(0.95))
    for bounds in bootstrap_intervals(
        one_mention_each(right, documents), 0.95, 100_000, 1
    ).values():
        assert bounds == pytest.approx(exact, abs=0.005)


def test_two_systems_that_agree_on_a_few_documents_may_still_differ():
    rows = one_mention_each(20, 20)
    paired = paired_test(rows, rows, 0.95, 100_000, 1)
    # The most that can differ, if none of 20 does.
    most = binomtest(0, 20).proportion_ci(0.95).high
    assert (paired.difference, paired.p_value) == (0, 1)
    assert (paired.low, paired.high) == pytest.approx((-most, most), abs=0.005)


def test_a_sample_s_difference_is_weighted_and_that_of_a_census_exact():
    first, second = one_mention_each(3, 4), one_mention_each(1, 4)
    census = paired_test(first, second, 0.95, 1000, 1, weights=np.ones(4))
    assert (census.low, census.difference, census.high) == pytest.approx((0.5, 0.5, 0.5))
    sample = paired_test(first, second, 0.95, 1000, 1, weights=np.array([1, 2, 2, 5.0]))
    assert sample.low < sample.difference == pytest.approx(0.4)
