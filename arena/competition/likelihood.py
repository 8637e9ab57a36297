"""Empirical likelihood: what scores say about their true mean, whatever their distribution."""

import math
from collections.abc import Callable, Mapping

Scores = Mapping[float, float]
"""How often each score from 0 to 1 came up."""

UNSEEN = 0.001  # the count of a score that is possible but has not come up
_DROP = 1.9207  # half the 95th percentile of chi-squared with one degree of freedom


def mean(scores: Scores) -> float:
    """Return the average score, with each score weighted by how often it came up."""
    return sum(score * count for score, count in scores.items()) / sum(scores.values())


def log_likelihood(scores: Scores, true_mean: float) -> float:
    """Return the log-likelihood ratio of `true_mean`: 0 at the observed mean, else negative.

    The ratio compares the likeliest distribution that has this mean with the likeliest of all. The
    scores must include 0 and 1.
    """
    gaps = [(score - true_mean, count) for score, count in scores.items()]

    def slope(tilt: float) -> float:
        return sum([count * gap / (1 + tilt * gap) for gap, count in gaps])

    tilt = _root(slope, -1 / (1 - true_mean), 1 / true_mean)
    return -sum(count * math.log1p(tilt * gap) for gap, count in gaps)


def interval(scores: Scores) -> tuple[float, float]:
    """Return the lowest and the highest true mean that the scores do not rule out at 95%."""
    centre = mean(scores := {0.0: UNSEEN, 1.0: UNSEEN, **scores})

    def plausible(true_mean: float) -> float:
        return log_likelihood(scores, true_mean) + _DROP if 1e-9 < true_mean < 1 - 1e-9 else -1

    return _root(plausible, centre, 0), _root(plausible, centre, 1)


def _root(function: Callable[[float], float], positive: float, negative: float) -> float:
    """Find a zero by bisection, between two points at which the function has those signs."""
    for _ in range(40):
        if function(middle := (positive + negative) / 2) > 0:
            positive = middle
        else:
            negative = middle
    return (positive + negative) / 2
