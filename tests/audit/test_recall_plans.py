"""What `plan` and `next --batch` say of the passages that a recall audit will need."""

import numpy as np
import pytest

import entaudit
from benchmarks.recall import real_lengths
from entaudit import Reading
from entaudit.audit.recall.guessing import GuessedGold
from entaudit.corpus.passages.stored import PassageFeatures
from tests.passages import simulated_output


def test_the_simulated_gold_is_around_the_guess_and_has_bursts():
    count = 2000
    mentions, none = np.full(count, 8), np.zeros(count)
    judge = GuessedGold(PassageFeatures(np.arange(count), 20 * mentions, mentions, none, none), 0.8)
    recalls, dispersions = [], []
    for seed in range(41):
        first = judge(seed, np.arange(10))
        outcomes = judge(seed, np.arange(count))
        assert (outcomes[:10] == first).all()
        _, right, _, gold = outcomes.T
        recalls.append(right.sum() / gold.sum())
        dispersions.append(np.var(gold - right) / np.mean(gold - right))
    assert np.median(recalls) == pytest.approx(0.8, abs=0.05)
    assert min(recalls) < 0.7 < 0.88 < max(recalls)
    assert min(dispersions) > 1.2, "misses that fell independently would give 1"


@pytest.mark.slow
def test_the_plan_for_a_real_linker_is_near_the_mean_and_its_range_holds(data):
    output, gold = (data / f"linkers/tmvar3_gene_{name}.txt" for name in ("pubtator", "gold"))
    _, lengths = real_lengths(output, gold, Reading(), 200)
    (found,) = entaudit.plan(output, margins=[0.05], hours=[], recall=True).margins
    low, high = found.links_range
    assert found.links == pytest.approx(lengths.mean(), rel=0.25)
    assert np.mean((low <= lengths) & (lengths <= high)) >= 0.9


def test_a_batch_of_passages_is_not_promised_to_be_enough(tmp_path, cli):
    output, _ = simulated_output(tmp_path, documents=20)
    cli("new", tmp_path / "a", output, "--recall")
    written = cli("next", tmp_path / "a", "--batch", "-o", tmp_path / "batch.jsonl").out
    assert "run next again" in " ".join(written.split())
    assert "worst case" not in cli("next", "--help").out
