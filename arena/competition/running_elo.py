"""The running Elo rating: the classic update after each game."""

from itertools import combinations
from math import exp

import numpy as np

from arena.competition.rating_fit import SCALE, Flags, Floats, Ints

K = 32.0

_GAMES_AT_ONCE = 10_000


def after_each(ratings: Floats, versions: Ints, ranks: Ints) -> Floats:
    """Return each seat's rating after each game, given every version's rating before the first.

    A game has a row of versions and a row of ranks, and counts as a result between each two seats.
    A seat with a rank below 1 did not play.
    """
    now, after = ratings.tolist(), np.zeros(versions.shape)
    # A void can need a million games again, so the loops do as little as they can.
    play = _play_duels if versions.shape[1] == 2 else _play_tables
    for start in range(0, len(versions), _GAMES_AT_ONCE):
        part = slice(start, start + _GAMES_AT_ONCE)
        after[part].flat[:] = play(now, versions[part], ranks[part])
    return after


def _play_duels(now: list[float], versions: Ints, ranks: Ints) -> list[float]:
    """Update the ratings by games of two, and return each seat's rating after its game."""
    after: list[float] = []
    met, points = _results(ranks, [0], [1])
    columns = *versions.T.tolist(), (K * met).ravel().tolist(), points.ravel().tolist()
    for one, other, step, taken in zip(*columns, strict=True):
        mine, theirs = now[one], now[other]
        change = step * (taken - 1.0 / (1.0 + exp((theirs - mine) / SCALE)))
        now[one] = mine = mine + change
        now[other] = theirs = theirs - change
        after.append(mine)
        after.append(theirs)
    return after


def _play_tables(now: list[float], versions: Ints, ranks: Ints) -> list[float]:
    """Do the same for larger tables, where all of a game's results count from the same ratings.

    A game is a step for each two seats that met, and then one with no opponent for each seat.
    """
    players, before, after = versions.shape[1], now.copy(), []
    left, right = map(list, zip(*combinations(range(players), 2), strict=True))
    (met, points), step = _results(ranks, left, right), K / (players - 1)
    kept = np.hstack([met, np.ones(versions.shape, bool)])
    parts = (versions[:, left], versions), (versions[:, right], 0 * versions - 1), (points, ranks)
    for one, other, taken in zip(*(np.hstack(each)[kept].tolist() for each in parts), strict=True):
        if other < 0:
            before[one] = rating = now[one]
            after.append(rating)
        else:
            change = step * (taken - 1.0 / (1.0 + exp((before[other] - before[one]) / SCALE)))
            now[one] += change
            now[other] -= change
    return after


def _results(ranks: Ints, left: list[int], right: list[int]) -> tuple[Flags, Floats]:
    """Return by game whether each of the `left` seats met its `right` one, and what it took."""
    mine, theirs = ranks[:, left], ranks[:, right]
    return (mine > 0) & (theirs > 0), (1 + np.sign(theirs - mine)) / 2
