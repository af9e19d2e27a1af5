import numpy as np
import pytest

from benchmarks import uneven_annotators
from benchmarks.populations import simulated
from benchmarks.srs_exact import srs_exact
from entaudit.sampling.cost import PAPER_COST
from entaudit.sampling.designs import sequence
from entaudit.sampling.frame import owner
from entaudit.sampling.replay import guessed, known, performance, replays
from entaudit.sampling.settings import Design, Settings
from tests.sampling.helpers import Live, corpus, frame_of_sizes

FRAME, TRUTH = corpus()


def replayed(frame, correct, settings, count):
    return performance(replays(frame, known(correct), settings, count), settings, correct.mean())


@pytest.mark.parametrize(
    "options",
    [
        *({"design": design} for design in Design),
        *({"design": design, "hours": 0.7} for design in ("spread", "twcs", "paper")),
        {"design": "srs", "interval": "betting"},
    ],
    ids=str,
)
def test_each_replay_is_the_live_audit_with_its_seed(options):
    for index, run in enumerate(replays(FRAME, known(TRUTH), Settings(seed=7, **options), 3)):
        live = Live(FRAME, Settings(seed=7 + index, **options))
        assert run.overall == live.finish(TRUTH).overall
        switches = np.count_nonzero(np.diff(owner(FRAME.cluster_edges, np.array(live.shown))))
        assert run.minutes == PAPER_COST.minutes(len(live.shown), switches)


@pytest.mark.parametrize(
    ("shape", "pattern", "accuracy"),
    [
        ("zipf", "independent", 0.89),
        ("even", "independent", 0.7),
        ("zipf", "commonest forms", 0.9),
        ("zipf", "in common forms", 0.85),
        ("zipf", "in rare forms", 0.95),
        ("zipf", "whole forms", 0.999),
    ],
)
def test_the_default_holds_at_the_stop(shape, pattern, accuracy):
    found = replayed(*simulated(shape, pattern, accuracy), Settings(), 600)
    assert found.coverage + 2 * found.coverage_error >= 0.95
    assert abs(found.bias) < 0.05 / 4


def test_the_default_beats_exact_srs_where_whole_forms_err():
    _, _, minutes = srs_exact(TRUTH, FRAME.clusters.repeat(FRAME.sizes), 0.02, 100)
    assert replayed(FRAME, TRUTH, Settings(margin=0.02), 100).minutes < 0.85 * minutes


def test_the_paper_fails_where_the_other_cluster_designs_hold():
    frame, correct = simulated("zipf", "in rare forms", 0.93)
    assert replayed(frame, correct, Settings("paper"), 100).coverage < 0.85
    for design in ("rcs", "wcs", "twcs", "stwcs"):
        assert replayed(frame, correct, Settings(design), 100).coverage >= 0.93


@pytest.mark.parametrize("habit", uneven_annotators.HABITS)
def test_slow_and_skipping_annotators_do_not_bend_the_interval(habit):
    ours, naive = uneven_annotators.coverage(FRAME, TRUTH, habit, 100)
    assert ours >= 0.94
    assert habit is uneven_annotators.one_slow or naive < 0.8


def test_guessed_verdicts_have_the_guessed_accuracy_and_mostly_follow_the_group():
    frame = frame_of_sizes([2] * 10_000)
    sample, judge = sequence(frame, Settings("rcs"), 10_000), guessed(frame, 0.7)
    pairs = judge(sample, 1).reshape(-1, 2)
    assert pairs.mean() == pytest.approx(0.7, abs=0.015)
    assert np.corrcoef(pairs.T)[0, 1] == pytest.approx(0.75, abs=0.03)
    assert (judge(sample[:100], 1) == pairs.ravel()[:100]).all()
    assert abs(np.corrcoef(judge(sample, 2), pairs.ravel())[0, 1]) < 0.04
