"""The running Elo rating: the classic update after each game."""

from itertools import combinations

import numpy as np

from arena.competition.rating_fit import Floats, Ints

K = 32

_GAMES_AT_ONCE = 10_000


def after_each(ratings: Floats, versions: Ints, ranks: Ints) -> Floats:
    """Return each seat's rating after each game, given every version's rating before the first.

    A game has a row of versions and a row of ranks, and counts as a result between each two seats.
    A seat with a rank below 1 did not play.
    """
    players = versions.shape[1]
    before, now, step = ratings.tolist(), ratings.tolist(), K / (players - 1)
    after: list[float] = []
    # A void can need a million games again, so they are one flat list of steps.
    for start in range(0, len(versions), _GAMES_AT_ONCE):
        part = slice(start, start + _GAMES_AT_ONCE)
        for one, other, points in zip(*_steps(versions[part], ranks[part]), strict=True):
            if other is None:
                before[one] = rating = now[one]
                after.append(rating)
            else:
                change = step * (points - 1 / (1 + 10 ** ((before[other] - before[one]) / 400)))
                now[one] += change
                now[other] -= change
    return np.reshape(after, versions.shape)


def _steps(versions: Ints, ranks: Ints) -> tuple[list[int], list[int | None], list[float]]:
    """Return each game as its results between two seats, and then each seat with no opponent."""
    left, right = np.array(list(combinations(range(versions.shape[1]), 2))).T
    met = (ranks[:, left] > 0) & (ranks[:, right] > 0)
    points = (1 + np.sign(ranks[:, right] - ranks[:, left])) / 2
    kept = np.hstack([met, np.ones(versions.shape, bool)])
    return (
        np.hstack([versions[:, left], versions])[kept].tolist(),
        np.hstack([versions[:, right], np.full(versions.shape, None)])[kept].tolist(),
        np.hstack([points, ranks])[kept].tolist(),
    )
