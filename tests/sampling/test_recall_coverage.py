"""Every interval of an audit of passages holds at the stop, and not only the recall's."""

from collections import Counter

import pytest

from benchmarks.recall_intervals import scenarios


def coverages(name, replays):
    if name not in (builders := scenarios()):
        pytest.skip("the real corpora are absent")
    scenario, shown, held = builders[name](), Counter(), Counter()
    for seed in range(replays):
        for path, estimate in scenario.replay(seed).items():
            shown[path] += 1
            held[path] += estimate.covers(scenario.truth[path])
    return {path: held[path] / shown[path] for path in shown}


@pytest.mark.parametrize(
    "name",
    [
        "recall, simulated: a poor output, no hint",
        "score, simulated: 12 documents",
        pytest.param("recall, GutBrainIE by paragraph", marks=pytest.mark.slow),
        pytest.param("recall, tmVar's PubTator by paragraph, no hint", marks=pytest.mark.slow),
    ],
)
def test_every_figure_is_covered(name):
    # Of 300 replays at a coverage of 0.95, fewer than 0.92 hold about once in a hundred times.
    assert {path: share for path, share in coverages(name, 300).items() if share < 0.92} == {}
