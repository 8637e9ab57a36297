"""The curvature of a large pool's fit, in time that grows only with the pairs that have met."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from arena.competition.rating_fit import PRECISION, SCALE, Floats, Ints, Surprises, Variances

TOLERANCE = 0.01  # Elo; no fitted rating is further than this from the exact one

_LEVEL = PRECISION * TOLERANCE / SCALE  # the slope that the prior alone has at that distance
_SAMPLES = 32
# The priors of a hundred versions push them all together this hard. The samples are followed far
# enough to show how such a group can drift when few games link it to the others.
_SETTLED = (PRECISION / 100) ** 0.5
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

    def variances(self, surprises: Surprises) -> Variances:
        """Return each variance as a version's own part, which is exact, plus its opponents' part.

        The latter is how far the opponents move in a few samples. Each version's prior pushes in
        all of them, and each board's surprises in one, in directions that look random. They follow
        from keys, so the same games give the same answer.
        """
        board, version, points, board_keys, version_keys = surprises
        versions, bits = len(self.diagonal), _random_bits(board_keys)
        places = version * _SAMPLES + (bits // 2 % _SAMPLES)[board]
        pushes = np.bincount(places, (bits % 2 * 2 - 1)[board] * points, versions * _SAMPLES)
        signs = (_random_bits(~version_keys)[:, None] >> np.arange(_SAMPLES) & 1) * 2 - 1
        pushes = pushes.reshape(signs.shape) + signs * (PRECISION / _SAMPLES) ** 0.5
        links, diagonal = self._links.tocsr().astype(np.float32), self.diagonal.astype(np.float32)
        moves = _solve(links, diagonal, pushes.astype(np.float32), _SETTLED)
        by_opponents = moves - pushes / diagonal[:, None] - moves.mean(axis=0)
        theirs = np.square(by_opponents).sum(axis=1)
        own = 1 / self.diagonal
        observed = own**2 * np.bincount(version, points**2, versions)
        # The opponents' part comes from many boards, so it goes with the part that is not in doubt.
        return Variances(own + theirs, observed, own**2 * PRECISION + theirs)


def _solve(
    links: sparse.sparray, diagonal: NDArray[Any], right: NDArray[Any], goal: float
) -> Floats:
    """Solve for each column of `right` by conjugate gradients, until no row is off by `goal`.

    The matrix has `diagonal`, which is also the preconditioner, less `links` and its transpose.
    """
    diagonal, back, tiny = diagonal[:, None], links.T, 1e-30
    found, left = np.zeros_like(right), right.copy()
    direction = left / diagonal
    size = np.einsum("ij,ij->j", left, direction)
    for _ in range(_MOST_STEPS):
        if np.einsum("ij,ij->i", left, left).max() <= goal**2:
            break
        effect = diagonal * direction
        effect -= links @ direction
        effect -= back @ direction
        length = size / (np.einsum("ij,ij->j", direction, effect) + tiny)
        found += length * direction
        left -= length * effect
        scaled = left / diagonal
        size, before = np.einsum("ij,ij->j", left, scaled), size
        direction *= size / (before + tiny)
        direction += scaled
    return found


def _random_bits(keys: NDArray[np.uint64]) -> Ints:
    """Return for each key 32 bits that look random, and are the same every time."""
    mixed = keys + np.uint64(1)
    for _ in range(3):
        mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed >> np.uint64(32)).astype(np.intp)
