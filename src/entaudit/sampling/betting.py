"""A confidence sequence by betting: valid at every draw at once, so under any stopping rule.

For each candidate accuracy, one gambler bets that draws come out above it and one that they come
out below. At the true accuracy each gambler's wealth is a nonnegative martingale, and by Ville's
inequality it ever reaches 2 / alpha with probability at most alpha / 2.
"""

import math

import numpy as np

from entaudit.sampling.frame import Floats

_MOST_STAKED = 0.75
"""The share of its wealth that a gambler may lose on one draw."""


def betting_bounds(
    values: Floats, confidence: float, margin: float, population: int | None = None
) -> tuple[float, float]:
    """Bounds on the mean of `values` in [0, 1], which are in draw order.

    Give the `population` if they are drawn without replacement. `margin` only sizes the bets.
    """
    goal = math.log(2 / (1 - confidence))
    count = np.arange(1, len(values) + 1)
    means = (0.5 + values.cumsum()) / (count + 1)
    variances = (0.25 + ((values - means) ** 2).cumsum()) / (count + 1)
    # A bet may depend only on the draws before it.
    known = np.concatenate(([0.25], variances[:-1]))
    bets = np.minimum(margin / known, np.sqrt(2 * goal / (known * count)))
    return (
        _lower_bound(values, bets, goal, population),
        1 - _lower_bound(1 - values, bets, goal, population),
    )


def _lower_bound(values: Floats, bets: Floats, goal: float, population: int | None) -> float:
    """The highest accuracy found at which the wealth, which falls with it, has met the goal."""
    scale: Floats | float = 1.0
    shift: Floats | float = 0.0
    if population is not None:
        left = population - np.arange(len(values))
        scale, shift = population / left, (values.cumsum() - values) / left

    def surplus(accuracy: float) -> float:
        expected = np.clip(accuracy * scale - shift, 1e-12, 1)
        stakes = np.minimum(bets, _MOST_STAKED / expected)
        return float(np.log1p(stakes * (values - expected)).sum()) - goal

    # The Illinois method, keeping `low` on the rejected side so that stopping early is safe.
    low, high = 0.0, 1.0
    at_low, at_high, side = surplus(low), surplus(high), 0
    while at_low > 1e-4 and high - low > 1e-7:
        middle = low + (high - low) * at_low / (at_low - at_high)
        found = surplus(middle)
        if found >= 0:
            low, at_low, at_high, side = middle, found, at_high / (2 if side > 0 else 1), 1
        else:
            high, at_high, at_low, side = middle, found, at_low / (2 if side < 0 else 1), -1
    return low
