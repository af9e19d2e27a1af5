"""Every constant that a figure or a round depends on.

An audit stores these when it is created and uses its own ever after, so retuning changes no audit.
A new field needs a migration that gives older audits the value that they ran with.
"""

from typing import NamedTuple


class Tuning(NamedTuple):
    # The effective sample size.
    spread_prior_errors: float
    """The verdicts of the rarer outcome that it takes to half believe `spread`'s design effect."""
    cluster_prior_errors: float
    """The same, in drawn clusters, for the cluster designs."""
    prior_mixed_groups: float
    """Groups count as wholly mixed until about so many have shown an error on repeated draws."""
    lattice_variance: float
    """The variance allowed for the number of draws that `spread` gives a cell."""

    # Intervals.
    stopping_allowance: float
    """The part of an error that `fixed-width` adds, since audits tend to stop on a lucky run."""
    most_widening: float
    """The share of the margin by which `fixed-width` may widen an interval to fill it."""
    most_staked: float
    """The share of the wealth that `betting` may lose on one draw."""
    whole_link_reach: float
    """A bound within so many links of its estimate is rounded outward to a whole link."""
    lenient_at_margin: bool
    """Whether the lenient accuracy's tails are spent as the strict one's are, for its margin."""

    # Rounds, where a question has one part.
    fewest_links: int
    """No audit stops at a margin on fewer, unless the corpus has no more."""
    optimism_sd: float
    """A round ends where the audit would stop, given this many standard deviations of luck."""
    long_round_share: float
    """A long round takes only this share of that, since the design effect may yet improve."""
    most_growth: float
    """A round multiplies the sample by at most this, since early projections are rough."""
    smallest_round: int
    smallest_round_share: float
    """A round has at least that many links and this share of the sample, because each round is
    a sheet to send out when people work offline."""
    trial_turns: int
    """The turns with which a budget of hours opens, to learn the pace, and the most that end it."""

    # Rounds, where it has several.
    opening_turns: int
    """The first round's draws from each part that a question cannot do without."""
    allocated_share: float
    """The share of a forecast allocation that one round takes."""
    smallest_allocation: int
    tolerance: float
    """How far a combined margin may exceed its target by rounding alone."""

    # Where the parts are the levels of hints.
    level_mixed_groups: float
    """`prior_mixed_groups` for each level, since several levels share the doubt."""
    far_bound_relief: float
    """How much of a verdict the bound toward the nearer end of 0 to 1 is spared, at most."""
    level_variance_correction: float
    """How much is restored of the variance that is lost by estimating each level's own mean."""
    sparse_level_decay: float
    """The power of 2 / (verdicts + 1) by which a level borrows the average level's variance."""
    level_prior: float
    """The verdicts that it takes for a level's own error rate to count as much as the trend."""
    trend_prior: float
    """The ridge penalty, in verdicts, on the trend of the error rate along a hint."""
    level_round_share: float
    smallest_level_share: float
    """A round takes that share of the forecast, and at least this share of the sample."""

    # Where units are drawn by weight.
    prediction_prior: float
    """The verdicts that it takes for a level's own mean to count as much as the overall one."""
    group_prior: float
    """The ridge penalty on how far a group's earlier verdicts predict its next."""

    # Thresholds.
    far_side_share: float
    """The share of alpha that is kept for the side of a mean that faces away from the threshold."""
    betting_prior: float
    """The verdicts that it takes for the variance seen to count as much as the threshold's."""
    farthest_bet: float
    """The boldest bet suits a mean this many standard deviations away, and each next one half."""
    most_staked_at_threshold: float
    threshold_round_share: float
    threshold_growth: float
    """A round takes that share of the forecast, and adds at most this share of the sample."""

    # Cut-offs.
    cut_off_optimism_sd: float
    """A band is sampled while its cut-off could pass, given so many standard deviations of luck."""
    cut_off_start: float
    """The tests begin at the cut-off that keeps this share of the sample."""
    cut_off_try_share: float
    """The share of the risk that is left which a search spends. The rest is for later tries."""
    cut_off_all_share: float
    """The share of a search's risk that goes to the test of keeping every scored link."""
    cut_off_reversal_sd: float
    """Lower scores count as better once the trend says so by this many standard deviations."""

    # Recall.
    burst_prior: float
    """The failures that it takes for a level's own bursts to count as much as the supposed one."""
    passage_prior: float
    """The passages that it takes for a level's own variance to count as much as the expected."""
    passage_variance_floor: float
    success_bursts_below: float
    """Below this recall, its high bound allows for a burst of correct mentions, not just one."""

    # Equation 6, with the times of the GutBrainIE campaign.
    seconds_per_link: float
    seconds_per_switch: float
    fewest_times: int
    """The logged times of each kind, with and without a switch, that a fit needs."""


TUNING = Tuning(
    spread_prior_errors=4,
    cluster_prior_errors=10,
    prior_mixed_groups=3,
    lattice_variance=0.5,
    stopping_allowance=0.3,
    most_widening=0.2,
    most_staked=0.75,
    whole_link_reach=30,
    lenient_at_margin=False,
    fewest_links=30,
    optimism_sd=1.2,
    long_round_share=0.8,
    most_growth=4,
    smallest_round=5,
    smallest_round_share=0.03,
    trial_turns=10,
    opening_turns=10,
    allocated_share=0.6,
    smallest_allocation=3,
    tolerance=1e-12,
    level_mixed_groups=1,
    far_bound_relief=0.7,
    level_variance_correction=1,
    sparse_level_decay=4,
    level_prior=3,
    trend_prior=2,
    level_round_share=0.5,
    smallest_level_share=0.02,
    prediction_prior=8,
    group_prior=1,
    far_side_share=0.05,
    betting_prior=20,
    farthest_bet=0.5,
    most_staked_at_threshold=0.95,
    threshold_round_share=0.25,
    threshold_growth=0.25,
    cut_off_optimism_sd=1.2,
    cut_off_start=0.4,
    cut_off_try_share=0.8,
    cut_off_all_share=0.25,
    cut_off_reversal_sd=2.5,
    burst_prior=2,
    passage_prior=30,
    passage_variance_floor=0.1,
    success_bursts_below=0.75,
    seconds_per_link=12.97,
    seconds_per_switch=11.59,
    fewest_times=3,
)

_CORRECTIONS = {
    "success_bursts_below": 0.75,
    "whole_link_reach": 30,
    "level_variance_correction": 1,
}
"""Audits from before format 4 hold 0 for these, which made some of their bounds too narrow."""


def corrected(tuning: Tuning) -> Tuning:
    """An audit's constants, with any correction to the bounds that was made after it began."""
    constants = tuning._asdict()
    constants.update((name, value) for name, value in _CORRECTIONS.items() if not constants[name])
    return Tuning(**constants)
