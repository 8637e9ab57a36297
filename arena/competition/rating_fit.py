"""The Bradley-Terry fit: the ratings that best explain all results, whatever their order.

A strength is a rating in units of log-odds, with 0 for 1500. Versions are numbered from 0.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

PRIOR = 400.0  # the standard deviation of a rating before any game
SCALE = 400 / math.log(10)  # Elo for each unit of strength
PRECISION = (SCALE / PRIOR) ** 2  # of the prior on a strength
MOST_EXACT = 600  # versions; the time for exact intervals grows with their cube


class Pairs(NamedTuple):
    """Results by pair, each listed once: `one` took `points` in `games` games against `other`."""

    one: Ints
    other: Ints
    points: Floats
    games: Floats

    def chances(self, strength: Floats) -> Floats:
        """Return the share of each pair's points that `one` is expected to take."""
        odds_against: Floats = np.exp(strength[self.other] - strength[self.one])
        return 1 / (1 + odds_against)


class Surprises(NamedTuple):
    """How many points more than expected each version took on each board that it played."""

    board: Ints
    version: Ints
    points: Floats
    board_keys: NDArray[np.uint64]
    """For each board's number, a key that does not depend on how the boards were numbered."""
    version_keys: NDArray[np.uint64]


class Variances(NamedTuple):
    """How uncertain each strength is against the pool's mean, in two ways of reckoning."""

    independent: Floats
    """From H⁻¹, which holds if all games are independent."""
    observed: Floats
    """From the sandwich H⁻¹BH⁻¹, where B sums the products of the surprises within each board."""
    prior: Floats
    """From H⁻¹PH⁻¹, which `observed` lacks: how far the prior may have pulled a strength off."""


class Curvature(Protocol):
    """The matrix H of the second derivatives of the fit's cost, with the prior's part P."""

    diagonal: Floats

    def solve(self, slope: Floats) -> Floats:
        """Return the change of strengths that would level this slope of the cost."""

    def variances(self, surprises: Surprises) -> Variances:
        """Return the variances of the strengths."""


def fit(pairs: Pairs, start: Floats) -> tuple[Floats, Curvature]:
    """Return the most probable strengths, and the curvature there.

    This is Newton's method. The nearer that `start` is to the answer, the sooner it ends.
    """
    one, other, points, games = pairs
    strength, versions = start, len(start)

    def cost(strength: Floats) -> float:
        lead = strength[one] - strength[other]
        misfit = games * np.logaddexp(0, lead) - points * lead
        return float(misfit.sum() + PRECISION * (strength @ strength) / 2)

    for _ in range(100):
        chance = pairs.chances(strength)
        surprise = points - games * chance
        slope = np.bincount(one, surprise, versions) - np.bincount(other, surprise, versions)
        curvature = _curvature(versions, one, other, games * chance * (1 - chance))
        step = curvature.solve(slope - PRECISION * strength)
        if np.abs(step).max() > 0.5:
            before = cost(strength)
            while np.abs(step).max() > 0.5 and cost(strength + step) > before:
                step /= 2
        strength = strength + step
        if np.abs(step).max() < 1e-9:
            break
    return strength, curvature


def groups(start: Ints, one: Ints, other: Ints) -> Ints:
    """Return for each version the lowest number among those that a chain of games links it to.

    `start` is the answer for some of the pairs, or each version's own number.
    """
    group = start.copy()
    while (group[one] != group[other]).any():
        ends = group[one], group[other]
        np.minimum.at(group, np.maximum(*ends), np.minimum(*ends))
        while (group[group] != group).any():
            group = group[group]
    return group


def _curvature(versions: int, one: Ints, other: Ints, weight: Floats) -> Curvature:
    if versions <= MOST_EXACT:
        return _DenseCurvature(versions, one, other, weight)
    # Most arenas never get here, and so are spared the time and memory that scipy takes to load.
    from arena.competition.rating_sparse import SparseCurvature

    return SparseCurvature(versions, one, other, weight)


class _DenseCurvature:
    """The curvature of a small pool, with exact answers."""

    def __init__(self, versions: int, one: Ints, other: Ints, weight: Floats) -> None:
        self._matrix = np.zeros((versions, versions))
        self._matrix[one, other] = self._matrix[other, one] = -weight
        self.diagonal: Floats = PRECISION - self._matrix.sum(axis=1)
        np.fill_diagonal(self._matrix, self.diagonal)

    def solve(self, slope: Floats) -> Floats:
        return np.asarray(np.linalg.solve(self._matrix, slope), float)

    def variances(self, surprises: Surprises) -> Variances:
        versions = len(self.diagonal)
        # Only the prior bears on the pool's mean, so that part of the inverse is known.
        inverse = np.linalg.inv(self._matrix) - 1 / (PRECISION * versions)
        observed = (inverse @ _products(surprises, versions) * inverse).sum(axis=1)
        return Variances(np.diag(inverse), observed, PRECISION * np.square(inverse).sum(axis=1))


def _products(surprises: Surprises, versions: int) -> Floats:
    """Return for each two versions the sum over boards of the product of their surprises."""
    order = np.argsort(surprises.board, kind="stable")
    version, points = surprises.version[order], surprises.points[order]
    sizes = np.bincount(surprises.board)
    starts, total = sizes.cumsum() - sizes, np.zeros((versions, versions))
    for size in np.unique(sizes[sizes > 0]):
        places = starts[sizes == size, None] + np.arange(size)
        who, what = version[places], points[places]
        if size <= 4:  # a ladder has very many boards, each played by one table
            cells = who[:, :, None] * versions + who[:, None, :]
            products = what[:, :, None] * what[:, None, :]
            total += np.bincount(cells.ravel(), products.ravel(), total.size).reshape(total.shape)
        else:
            rows = np.zeros((len(places), versions))
            np.put_along_axis(rows, who, what, axis=1)
            total += rows.T @ rows
    return total
