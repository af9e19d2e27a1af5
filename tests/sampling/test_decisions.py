"""A cut-off's promise and a gate's decisions, in seeded replays on simulated verdicts."""

import numpy as np
import pytest
from scipy.stats import beta

from entaudit.sampling.decisions import decide
from entaudit.sampling.frame import Frame
from entaudit.sampling.kept_sets import CORRECT, INCORRECT, KeptSets
from entaudit.sampling.oracles import known
from entaudit.sampling.questions.cut_off import by_score
from entaudit.sampling.questions.weighted import Weighted, known_units
from entaudit.sampling.replay import replays
from entaudit.sampling.settings import Settings
from entaudit.sampling.units import UnitFrame, link_units

LINKS = 4000
FRAME = Frame(np.ones(LINKS, int), np.arange(LINKS), np.arange(LINKS) // 3000)
SCORES = np.random.default_rng(0).random(LINKS)
NONE = np.arange(0)


def verdicts(accuracy, scores=SCORES):
    """They keep to each link's accuracy all the way down the scores."""
    order, correct = np.argsort(-scores - SCORES / 1e6), np.empty(LINKS, np.int8)
    expected = np.broadcast_to(accuracy, LINKS)[order].cumsum()
    correct[order] = np.diff(np.floor(expected), prepend=0)
    return correct


def searches(correct, seeds, scores=SCORES, given=NONE, at_least=0.9, attempt=1):
    """Each replay, with its chosen cut-off."""
    settings = Settings(cut_off="score", at_least=at_least)
    others = np.setdiff1d(np.arange(LINKS), given)
    question = by_score(settings, FRAME, scores, others, np.sort(given), attempt=attempt)
    for run in replays(question, FRAME, known(correct), seeds):
        yield run, question.chosen(run.evidence)


def accuracy_of(point, correct, scores=SCORES):
    kept = scores <= point.score if point.lower_is_better else scores >= point.score
    assert kept.sum() == point.links
    return correct[kept].mean()


def test_only_the_unknown_links_get_a_bound_which_is_then_rescaled():
    # Of 1,000 links 600 are known to be correct, and 40 of the other 400 are drawn: 30 correct.
    drawn = np.array([[10.0], [30.0], [0.0]])
    sets = KeptSets(
        links=np.array([1000.0]),
        known=np.array([[0.0], [600.0], [0.0]]),
        drawn=drawn,
        weighted=10 * drawn,
        spread=90 * drawn,
        planned_spread=np.array([3600.0]),
    )
    size = 40 / (1 - 40 / 400)
    low, high = (
        beta.ppf(0.05, 0.75 * size, 0.25 * size + 1),
        beta.isf(0.05, 0.75 * size + 1, size / 4),
    )
    assert sets.share(CORRECT) == pytest.approx(0.9)
    assert sets.least_share(0.05, CORRECT) == pytest.approx((600 + np.floor(400 * low)) / 1000)
    assert 1 - sets.least_share(0.05, INCORRECT) == pytest.approx(
        (600 + np.ceil(400 * high)) / 1000
    )


def test_the_promise_and_the_curve_hold_when_most_correct_links_are_known():
    correct = verdicts(np.minimum(0.62 + 0.45 * SCORES, 1))
    right = np.flatnonzero(correct)
    given = right[np.arange(len(right)) % 4 > 0]
    held, kept, covered, on_curve = [], [], [], []
    for run, point in searches(correct, range(200), given=given, at_least=0.95):
        truth = accuracy_of(point, correct)
        held.append(truth >= 0.95)
        kept.append(point.links)
        covered.append(point.accuracy.covers(truth))
        curve = run.evidence.question.curve(run.evidence)[::10]
        on_curve += [each.accuracy.covers(accuracy_of(each, correct)) for each in curve]
    assert min(np.mean(held), np.mean(covered), np.mean(on_curve)) >= 0.95
    best = np.flatnonzero(correct[np.argsort(-SCORES)].cumsum() >= 0.95 * np.arange(1, LINKS + 1))
    assert np.mean(kept) > 0.85 * best[-1]


def test_two_tries_together_keep_the_promise():
    correct, false = verdicts(0.8995), 0
    for seed, (run, point) in enumerate(searches(correct, range(150))):
        if point is None:
            given = run.evidence.counted()
            ((_, point),) = searches(correct, [seed], given=given, attempt=2)
        false += point is not None and accuracy_of(point, correct) < 0.9
    assert false <= 0.06 * 150


def test_the_risks_of_all_tries_add_up_to_alpha():
    settings, everything = Settings(cut_off="score", at_least=0.9), np.arange(LINKS)
    tries = [by_score(settings, FRAME, SCORES, everything, NONE, attempt=n) for n in range(1, 9)]
    assert 0.0499 < sum(each.sequence_risk + each.all_risk for each in tries) <= 0.05


def test_the_accuracy_of_all_links_holds_although_the_search_drops_bands():
    scores = np.floor(5 * SCORES)
    correct, held = verdicts(0.898, scores), []
    truths = correct.mean(), correct[:3000].mean(), correct[3000:].mean()
    for run, _ in searches(correct, range(300), scores):
        answers = run.overall, run.evidence.answer(0), run.evidence.answer(1)
        held.append([answer.covers(truth) for answer, truth in zip(answers, truths, strict=True)])
    assert np.mean(held, axis=0).min() >= 0.95


@pytest.mark.parametrize("bad", [SCORES > 0.9, abs(SCORES - 0.5) > 0.45], ids=["top", "both ends"])
def test_everything_is_kept_whenever_its_interval_lies_above_the_promise(bad):
    runs = list(searches(verdicts(np.where(bad, 0.65, 0.97)), range(40)))
    kept = [point.links for run, point in runs if run.overall.low >= 0.9]
    assert len(kept) >= 15
    assert set(kept) == {LINKS}


def test_negated_scores_keep_about_as_much():
    correct = verdicts(0.7 + 0.3 * SCORES)
    shares = []
    for sign in (1, -1):
        points = [point for _, point in searches(correct, range(30), sign * SCORES) if point]
        assert {point.lower_is_better for point in points} == {sign < 0}
        assert np.mean([accuracy_of(p, correct, sign * SCORES) >= 0.9 for p in points]) >= 0.9
        shares.append(sum(point.links for point in points) / 30 / LINKS)
    assert shares[1] == pytest.approx(shares[0], abs=0.06)


@pytest.mark.parametrize("kind", ["plain", "hinted", "weighted", "weighted and known"])
@pytest.mark.parametrize(("offset", "wrong"), [(0.002, "pass"), (-0.002, "fail")])
def test_a_gate_near_its_threshold_seldom_decides_wrongly(kind, offset, wrong):
    correct = verdicts(0.7 + 0.3 * SCORES)
    weights = np.random.default_rng(1).lognormal(0, 1, LINKS) if "weighted" in kind else None
    truth = np.average(correct, weights=weights)
    units = link_units(FRAME, weights, (4 * SCORES).astype(int) if kind == "hinted" else None)
    given = None
    if "known" in kind:
        positions = np.flatnonzero(correct)[::2]
        given, units = known_units(units, positions, 2), units.without(positions)
    weight = None if weights is None else "impact"
    settings = Settings(margin=0.05, at_least=truth + offset, weight=weight)
    question = Weighted(settings, FRAME.totals, units.totals(2)._asdict(), given)
    runs = list(replays(question, UnitFrame(FRAME, units), known(correct), range(200)))
    # Two standard errors above 5%.
    assert np.mean([decide(run.overall, truth + offset) == wrong for run in runs]) <= 0.08
    assert np.mean([run.overall.covers(truth) for run in runs]) >= 0.92


def test_a_weighted_accuracy_holds_when_most_correct_links_are_known():
    correct, weights = verdicts(0.85), np.random.default_rng(1).lognormal(0, 1.5, LINKS)
    right = np.flatnonzero(correct)
    positions, units = right[np.arange(len(right)) % 4 > 0], link_units(FRAME, weights, None)
    given, units = known_units(units, positions, 2), units.without(positions)
    question = Weighted(Settings(weight="w"), FRAME.totals, units.totals(2)._asdict(), given)
    runs = replays(question, UnitFrame(FRAME, units), known(correct), range(600))
    truth = np.average(correct, weights=weights)
    assert np.mean([run.overall.covers(truth) for run in runs]) >= 0.94
