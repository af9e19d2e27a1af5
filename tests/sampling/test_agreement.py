import krippendorff
import numpy as np
import pytest

from entaudit.sampling.agreement import agreement


def test_near_perfect_agreement_on_a_good_corpus_has_an_alpha_of_zero():
    found = agreement([["correct", "correct"]] * 19 + [["correct", "wrong"]])
    assert (found.links, found.raw, round(found.ac1, 3)) == (20, pytest.approx(0.95), 0.947)
    assert found.alpha == pytest.approx(0)


def test_annotators_who_share_no_link_get_no_number():
    assert agreement([["correct"], ["wrong"], []]) is None


def test_alpha_is_undefined_when_only_one_label_was_given():
    found = agreement([[True, True]] * 5)
    assert (found.raw, found.alpha, found.ac1) == (1, None, 1)


def test_ac1_by_hand_with_unequal_numbers_of_labels():
    # Agreeing pairs: 1, 1/3 and 0. Mean shares: a 5/9, b 5/18 and c 1/6.
    found = agreement(["aa", "aab", "bc", "c"])
    chance = (5 / 9 * 4 / 9 + 5 / 18 * 13 / 18 + 1 / 6 * 5 / 6) / 2
    assert (found.raw, found.ac1) == pytest.approx((4 / 9, (4 / 9 - chance) / (1 - chance)))
    wider = agreement(["aa", "aab", "bc"], categories=5)
    assert wider.ac1 == pytest.approx((4 / 9 - chance / 2) / (1 - chance / 2))


@pytest.mark.parametrize("seed", range(10))
def test_alpha_agrees_with_the_krippendorff_package(seed):
    random = np.random.default_rng(seed)
    shape = (2 + seed % 4, 60)
    table = np.where(
        random.random(shape) < 0.7, random.integers(3, size=60), random.integers(3, size=shape)
    )
    table = np.where(random.random(shape) < 0.3, np.nan, table)
    ours = agreement([link[~np.isnan(link)].tolist() for link in table.T])
    assert ours.alpha == pytest.approx(krippendorff.alpha(table, level_of_measurement="nominal"))
