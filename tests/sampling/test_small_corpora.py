"""Intervals where much of a corpus is sampled, and the lenient accuracy's own interval."""

import numpy as np
import pytest
from scipy.stats import hypergeom

from benchmarks.intervals.corpora import mostly_too_general, simulated
from benchmarks.intervals.links import LinkAudit
from entaudit.sampling.choices import Interval
from entaudit.sampling.intervals import bounds, corrected_size, in_whole_links
from entaudit.sampling.tuning import TUNING


def least_coverage(judged, links, tuning):
    """Of a simple random sample's interval, over every possible count of correct links."""
    seen, correct = np.arange(judged + 1), np.arange(links + 1)[:, None]
    size = corrected_size(judged, links)
    low, high = np.array(
        [bounds(k / judged, size, Interval.KORN_GRAUBARD, 0.95, None, tuning, links) for k in seen]
    ).T
    holds = (low * links <= correct + 1e-9) & (correct - 1e-9 <= high * links)
    return (hypergeom.pmf(seen, links, correct, judged) * holds).sum(axis=1).min()


@pytest.mark.parametrize(("judged", "links"), [(9, 12), (30, 40), (79, 100), (60, 200), (190, 200)])
def test_a_large_share_of_a_corpus_covers_by_exact_enumeration(judged, links):
    assert least_coverage(judged, links, TUNING) >= 0.945


def test_without_whole_links_it_would_not():
    assert least_coverage(80, 100, TUNING._replace(whole_link_reach=0)) == pytest.approx(0.8)


def test_only_close_bounds_are_rounded():
    assert in_whole_links(0.9, 0.8504, 0.9123, 1000, TUNING) == (0.8504, 0.913)
    assert in_whole_links(0.9, 0.89, 0.91, 100, TUNING) == (0.89, 0.91)


@pytest.mark.parametrize("links", [45, 105, 333])
def test_a_small_accurate_corpus_meets_its_margin_before_every_link_is_judged(links, tmp_path):
    audit, _ = LinkAudit(simulated(links, 1)).create(tmp_path / "audit")
    with audit:
        status = audit.status()
    assert status.target_met
    assert status.margin <= 0.05
    assert status.judged < min(links, 45)


def test_the_lenient_low_bound_passes_the_edge_of_the_strict_margin(tmp_path):
    audit, _ = LinkAudit(mostly_too_general(simulated(4000, 0.85))).create(tmp_path / "audit")
    with audit:
        lenient = audit.status().lenient
    assert 0.93 < lenient.low < lenient.estimate


def test_a_useless_hint_saves_next_to_no_verdicts():
    def mean_links(hints):
        scenario = LinkAudit(simulated(4000, 0.85), hints=hints)
        return np.mean([len(scenario.audit(seed)[0].used) for seed in range(150)])

    assert mean_links("noise") >= 0.95 * mean_links(())
