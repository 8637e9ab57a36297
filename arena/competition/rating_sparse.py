"""The curvature of a large pool's fit, in time that grows only with the pairs that have met."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from arena.competition.rating_fit import PRECISION, SCALE, Floats, Ints, Surprises

TOLERANCE = 0.01  # Elo; no fitted rating is further than this from the exact one

_LEVEL = PRECISION * TOLERANCE / SCALE  # the slope that the prior alone has at that distance
_SAMPLES = 32
_MOST_STEPS = 1000


class SparseCurvature:
    """A `Curvature` whose variances are partly sampled."""

    def __init__(self, versions: int, one: Ints, other: Ints, weight: Floats) -> None:
        self._links = sparse.coo_array((weight, (one, other)), (versions, versions))
        own = np.bincount(one, weight, versions) + np.bincount(other, weight, versions)
        self.diagonal: Floats = PRECISION + own

    def solve(self, slope: Floats) -> Floats:
        """Return a step towards levelling the slope, which is zero once that is level enough."""
        if (steepest := np.abs(slope).max()) < _LEVEL:
            return np.zeros_like(slope)
        goal = max(_LEVEL / 2, steepest * min(0.1, steepest / 50))
        return _solve(self._links, self.diagonal, slope[:, None], goal)[:, 0]

    def variances(self, surprises: Surprises) -> tuple[Floats, Floats]:
        """Return each variance as a version's own part, which is exact, plus its opponents' part.

        The latter is how far the opponents move when every board's surprises, and every prior,
        get a random sign. The signs follow from keys, so the same games give the same answer.
        """
        board, version, points, board_keys, version_keys = surprises
        versions = len(self.diagonal)
        by_board = sparse.coo_array(
            (points.astype(np.float32), (version, board)), (versions, len(board_keys))
        )
        pushes = by_board @ _signs(board_keys) + np.float32(PRECISION**0.5) * _signs(~version_keys)
        links, diagonal = self._links.astype(np.float32).tocsr(), self.diagonal.astype(np.float32)
        moves = _solve(links, diagonal, pushes, PRECISION)
        by_opponents = moves - pushes / diagonal[:, None] - moves.mean(axis=0)
        theirs = np.square(by_opponents).mean(axis=1)
        own = (np.bincount(version, points**2, versions) + PRECISION) / self.diagonal**2
        return 1 / self.diagonal + theirs, own + theirs


def _solve(
    links: sparse.sparray, diagonal: NDArray[Any], right: NDArray[Any], goal: float
) -> Floats:
    """Solve for each column of `right` by conjugate gradients, until no remainder exceeds `goal`.

    The matrix has `diagonal`, which is also the preconditioner, less `links` and its transpose.
    """
    diagonal, back, tiny = diagonal[:, None], links.T, 1e-30
    found, left = np.zeros_like(right), right.copy()
    direction = left / diagonal
    size = np.einsum("ij,ij->j", left, direction)
    for _ in range(_MOST_STEPS):
        if np.abs(left).max() <= goal:
            break
        effect = diagonal * direction - links @ direction - back @ direction
        length = size / (np.einsum("ij,ij->j", direction, effect) + tiny)
        found += length * direction
        left -= length * effect
        scaled = left / diagonal
        size, before = np.einsum("ij,ij->j", left, scaled), size
        direction = scaled + size / (before + tiny) * direction
    return found


def _signs(keys: NDArray[np.uint64]) -> NDArray[np.float32]:
    """Return for each key a row of 1 and -1 that looks random, and is the same every time."""
    mixed = keys + np.uint64(1)
    for _ in range(3):
        mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    bits = np.unpackbits((mixed >> np.uint64(32)).astype("<u4").view(np.uint8)).view(np.int8)
    return (2 * bits - 1).reshape(-1, _SAMPLES).astype(np.float32)
