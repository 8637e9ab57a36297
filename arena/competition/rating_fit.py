"""The Bradley-Terry fit: the ratings that best explain all results, whatever their order."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from arena.competition.elo import START

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

PRIOR = 400.0
Z_95 = 1.959964
_SCALE = 400 / math.log(10)  # Elo for each unit of log-odds


@dataclass(frozen=True, slots=True)
class Fit:
    """Each bot's fitted rating and its uncertainty, in arrays indexed by the bot's number."""

    elo: Floats
    error: Floats
    """Half the 95% interval, against the pool's mean."""


def fit(
    bots: int, one: Ints, other: Ints, score: Floats, games: Floats, prior: float = PRIOR
) -> Fit:
    """Return the most probable ratings of `bots` bots, numbered from 0, given their results.

    Bot `one[k]` took `score[k]` points in `games[k]` games against bot `other[k]`. Each pair is
    listed once. The prior is normal, with mean 1500 and standard deviation `prior`.
    """
    precision = (_SCALE / prior) ** 2

    def cost(strength: Floats) -> float:
        lead = strength[one] - strength[other]
        misfit = games * np.logaddexp(0, lead) - score * lead
        return float(misfit.sum() + precision * (strength @ strength) / 2)

    strength = np.zeros(bots)
    for _ in range(100):  # Newton's method
        chance = (1 + np.tanh((strength[one] - strength[other]) / 2)) / 2
        surprise, weight = score - games * chance, games * chance * (1 - chance)
        slope = np.bincount(one, surprise, bots) - np.bincount(other, surprise, bots)
        curvature = np.zeros((bots, bots))
        curvature[one, other] = curvature[other, one] = -weight
        np.fill_diagonal(curvature, precision - curvature.sum(axis=1))
        step = np.linalg.solve(curvature, slope - precision * strength)
        before = cost(strength)
        while np.abs(step).max() > 0.5 and cost(strength + step) > before:
            step /= 2
        strength += step
        if np.abs(step).max() < 1e-5:
            break
    # Only the prior bears on the pool's mean, so that part of each variance is known.
    variance = np.diag(np.linalg.inv(curvature)) - 1 / (precision * bots)
    return Fit(START + _SCALE * strength, Z_95 * _SCALE * np.sqrt(np.maximum(variance, 0)))


def groups(bots: int, one: Ints, other: Ints) -> Ints:
    """Return for each bot the lowest number among the bots that a chain of games links it to."""
    group = np.arange(bots)
    while (group[one] != group[other]).any():
        ends = group[one], group[other]
        np.minimum.at(group, np.maximum(*ends), np.minimum(*ends))
        while (group[group] != group).any():
            group = group[group]
    return group
