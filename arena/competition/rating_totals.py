"""The sums over a pool's games from which its ratings and their intervals follow."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arena.competition.elo import START
from arena.competition.rating_fit import SCALE, Floats, Ints, Pairs, Surprises, fit, groups
from arena.competition.rating_interval import WIDEST, errors


@dataclass(frozen=True, slots=True)
class Fit:
    """The ratings of a pool, in arrays indexed by the versions' numbers."""

    elo: Floats
    error: Floats
    """Half the 95% interval, against the pool's mean."""
    group: Ints
    """The lowest number among the versions that a chain of games links this one to."""


def board_key(seed: int, number: int) -> int:
    """Return a 64-bit key for the board that `deal(seed, number)` gives."""
    return (seed + number * 0x9E3779B97F4A7C15) % 2**64


class RatingTotals:
    """The games at one table size, summed by pair and by board. Versions are numbered from 0.

    A fit starts from the one before, so it is cheap after a few more games.
    """

    def __init__(self, players: int, elo: ArrayLike = ()) -> None:
        """Make totals of no games. `elo` is a guess at the ratings, to speed up the first fit."""
        self._players = players
        self._strength = (np.asarray(elo, float) - START) / SCALE
        self._group = np.arange(len(self._strength))
        self._boards = _Table(0)
        self._pairs = _Table(3)  # by the lower and the higher version: its wins, draws and losses
        self._visits = _Table(1)  # by board and version: games
        self._meetings = _Table(4)  # by board and pair: games, half points and the two visits

    def add(self, versions: ArrayLike, ranks: ArrayLike, boards: ArrayLike, times: int = 1) -> None:
        """Count games. Each has a row of versions, a row of ranks, and the key of its board.

        A seat with a rank below 1 did not play. With `times` of -1, the games are taken out again.
        """
        version, rank = (np.reshape(a, (-1, self._players)).astype(int) for a in (versions, ranks))
        if not version.size:
            return
        new = np.arange(len(self._group), version.max() + 1)
        self._strength = np.concatenate([self._strength, np.zeros(len(new))])
        self._group = np.concatenate([self._group, new])
        if times < 0:
            self._group = np.arange(len(self._group))
        board = self._boards.rows(np.asarray(boards, np.uint64))
        visit = self._visits.rows(_key(board[:, None], version).ravel()).reshape(version.shape)
        self._visits.count(0, visit[rank > 0], times)

        game, first, second = _meetings(version, rank)
        half_points = 1 + np.sign(rank[game, second] - rank[game, first])
        pair = self._pairs.rows(_key(version[game, first], version[game, second]))
        for column, outcome in enumerate((2, 1, 0)):
            self._pairs.count(column, pair[half_points == outcome], times)
        meeting = self._meetings.rows(_key(board[game], pair))
        self._meetings.count(0, meeting, times)
        self._meetings.count(1, meeting, times * half_points)
        self._meetings.columns[2:, meeting] = visit[game, first], visit[game, second]

    def records(self, one: Ints, other: Ints) -> list[list[int]]:
        """Return the wins, draws and losses of each of `one` against a higher-numbered `other`."""
        rows = self._pairs.rows(_key(one, other))
        return list(self._pairs.columns[:, rows].T.tolist())

    def fit(self) -> Fit:
        """Return the ratings. A version without games has those of the prior."""
        one, other = self._pairs.halves()
        wins, draws, losses = self._pairs.columns
        games, weight = wins + draws + losses, 1 / (self._players - 1)
        pairs = Pairs(one, other, weight * (wins + draws / 2), weight * games)
        met = pairs if games.all() else Pairs._make(each[games > 0] for each in pairs)
        self._group = groups(self._group, met.one, met.other)
        # The fit covers only the versions with games, so that no others count in the pool's mean.
        is_rated = np.bincount(self._group)[self._group] > 1
        places, error = is_rated.cumsum() - 1, np.full(len(is_rated), WIDEST)
        self._strength[~is_rated] = 0
        if is_rated.any():
            among_rated = met._replace(one=places[met.one], other=places[met.other])
            self._strength[is_rated], curvature = fit(among_rated, self._strength[is_rated])
            (board, version), [played] = self._visits.halves(), self._visits.columns
            kept = slice(None) if played.all() else played > 0
            points = weight * self._surprises(pairs.chances(self._strength))
            keys = self._boards.keys, np.flatnonzero(is_rated).astype(np.uint64)
            surprises = Surprises(board[kept], places[version[kept]], points[kept], *keys)
            error[is_rated] = errors(curvature, surprises, played[kept].astype(float))
        return Fit(START + SCALE * self._strength, error, self._group)

    def _surprises(self, chances: Floats) -> Floats:
        """Return for each visit the points beyond those that the pairs' chances lead to expect."""
        games, half_points, first, second = self._meetings.columns
        beyond = half_points / 2 - games * chances[self._meetings.halves()[1]]
        visits = len(self._visits.keys)
        return np.subtract(np.bincount(first, beyond, visits), np.bincount(second, beyond, visits))


def _meetings(version: Ints, rank: Ints) -> tuple[Ints, Ints, Ints]:
    """Return each two seats that met as a game, the lower version's seat and the other seat."""
    seats: Ints = np.array(list(combinations(range(version.shape[1]), 2)))
    left, right = seats[:, 0], seats[:, 1]
    game, which = np.nonzero((rank[:, left] > 0) & (rank[:, right] > 0))
    left, right = left[which], right[which]
    first: Ints = np.where(version[game, left] < version[game, right], left, right)
    return game, first, left + right - first


def _key(high: Ints, low: Ints) -> NDArray[np.uint64]:
    return np.asarray(high << 32 | low, np.uint64)


class _Table:
    """Columns of whole numbers, with a row for each 64-bit key. A key keeps its row."""

    def __init__(self, columns: int) -> None:
        self.keys = np.zeros(0, np.uint64)
        self.columns = np.zeros((columns, 0), np.intp)
        self._sorted = np.zeros(0, np.intp)  # the rows in the order of their keys
        self._space = np.zeros((1 + columns, 0), np.intp)  # both, with room to grow

    def rows(self, keys: NDArray[np.uint64]) -> Ints:
        """Return the row of each key, after adding a row of zeros for each new one."""
        wanted, back = np.unique(keys, return_inverse=True)
        size, places = len(self.keys), np.searchsorted(self.keys, wanted, sorter=self._sorted)
        rows, is_new = np.zeros(len(wanted), np.intp), np.ones(len(wanted), bool)
        if size:
            rows = self._sorted[np.minimum(places, size - 1)]
            is_new = self.keys[rows] != wanted
        if added := int(is_new.sum()):
            rows[is_new] = np.arange(size, size + added)
            self._sorted = np.insert(self._sorted, places[is_new], rows[is_new])
            self._append(wanted[is_new])
        return rows[back]

    def count(self, column: int, rows: Ints, amounts: int | Ints) -> None:
        """Add to one column in these rows, which may repeat."""
        np.add.at(self.columns[column], rows, amounts)

    def halves(self) -> tuple[Ints, Ints]:
        """Return the two numbers that each row's key was made of."""
        keys = self.keys.view(np.intp)
        return keys >> 32, keys & 0xFFFFFFFF

    def _append(self, keys: NDArray[np.uint64]) -> None:
        size, stop = len(self.keys), len(self.keys) + len(keys)
        if stop > self._space.shape[1]:
            self._space = np.pad(self._space[:, :size], ((0, 0), (0, len(keys) + stop // 8)))
        self.keys, self.columns = self._space[0, :stop].view(np.uint64), self._space[1:, :stop]
        self.keys[size:] = keys
