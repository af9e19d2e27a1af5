"""The baseline that `spread` must beat. It shares no code with the package.

Simple random sampling, judged in drawn order, with a Clopper-Pearson interval corrected for the
finite population and checked after every link from the thirtieth on.
"""

import numpy as np
from scipy.stats import beta


def interval(errors, judged, links):
    size = judged / np.maximum(1 - judged / links, 1e-9)
    wrong = errors / judged * size
    low = np.where(errors < judged, beta.ppf(0.025, size - wrong, wrong + 1), 0)
    high = np.where(errors > 0, beta.ppf(0.975, size - wrong + 1, wrong), 1)
    return low, high


def most_errors(margin, links, longest):
    """For each sample size, the most verdicts of the rarer outcome that allow a stop, or -1."""
    judged = np.arange(1, longest + 1)
    allowed, refused = np.full(longest, -1), judged // 2 + 1
    while (unsettled := refused - allowed > 1).any():
        middle = np.maximum((allowed + refused) // 2, 0)
        low, high = interval(middle, judged, links)
        fits = high - low <= 2 * margin
        allowed = np.where(unsettled & fits, middle, allowed)
        refused = np.where(unsettled & ~fits, middle, refused)
    allowed[:29] = -1
    return allowed


def srs_exact(correct, clusters, margin, replays, seed=0):
    """The coverage, mean links and mean minutes, given each link's verdict and cluster."""
    links, random = len(correct), np.random.default_rng(seed)
    longest = min(links, round(1 / margin**2 + 2 / margin))
    allowed, counts = most_errors(margin, links, longest), np.arange(1, longest + 1)
    stops = []
    for _ in range(replays):
        drawn = random.choice(links, longest, replace=False)
        errors = np.cumsum(1 - correct[drawn].astype(int))
        judged = np.flatnonzero(np.minimum(errors, counts - errors) <= allowed)[0] + 1
        switches = np.count_nonzero(np.diff(clusters[drawn[:judged]]))
        stops.append((errors[judged - 1], judged, switches))
    errors, judged, switches = np.array(stops).T
    low, high = interval(errors, judged, links)
    coverage = np.mean((low <= correct.mean()) & (correct.mean() <= high))
    return coverage, judged.mean(), np.mean(12.97 * judged + 11.59 * switches) / 60
