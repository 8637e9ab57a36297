"""What follows from the order of a pool's games: running Elo, form, and each bot's version."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from arena.competition import recent_form, running_elo
from arena.competition.elo import START
from arena.competition.rating_fit import Flags, Floats, Ints
from arena.results.rating_log import NO_SHOW, UNOPPOSED, RatingLog, Rows
from arena.store.aggregates import POINT_FIELDS

_MOST_POINTS = 128


class Career(NamedTuple):
    """One version's games so far."""

    version: int
    ladder_games: int
    running_elo: float
    seconds: int
    """When its latest game ended."""
    form: list[float]
    history: bytes
    """The packed points of its running Elo, evenly thinned."""


class Careers:
    """Every seat of every game in a log, with the running Elo that it led to."""

    def __init__(self, log: RatingLog) -> None:
        self._log = log
        self.versions: Ints = np.zeros((0, log.players), np.intp)
        self.ranks: Rows = np.zeros((0, log.players), np.int8)
        """The ranks in the log, except that nobody has played a game that was taken out."""
        self._after: Floats = np.zeros((0, log.players))
        self._up_to_date = 0  # games whose running Elo is in `_after`

    def extend(self) -> slice:
        """Take in the log's new games, and return their rows."""
        new = slice(len(self.ranks), len(self._log.rows))
        self.versions = np.concatenate([self.versions, self._log.rows["versions"][new]])
        self.ranks = np.concatenate([self.ranks, self._log.rows["ranks"][new]])
        self._after = np.concatenate([self._after, np.zeros(self.ranks[new].shape)])
        return new

    def void(self, rows: Ints) -> None:
        """Take the games in these rows out."""
        self.ranks[rows] = UNOPPOSED
        self._up_to_date = int(rows.min(initial=self._up_to_date))

    def restore(self, rows: Ints) -> None:
        """Put the games in these rows back."""
        self.ranks[rows] = self._log.rows["ranks"][rows]
        self._up_to_date = int(rows.min(initial=self._up_to_date))

    def replay(self) -> Ints:
        """Bring the running Elo up to date, and return the versions for which any has changed."""
        done, rest = slice(self._up_to_date), slice(self._up_to_date, None)
        latest = np.full(len(self._log.versions), -1)
        np.maximum.at(latest, self.versions[done].ravel(), np.arange(self.versions[done].size))
        ratings = np.full(len(latest), START)
        ratings[latest >= 0] = self._after.ravel()[latest[latest >= 0]]
        after = running_elo.after_each(ratings, self.versions[rest], self.ranks[rest])
        changed = self.versions[rest][after != self._after[rest]]
        self._after[rest], self._up_to_date = after, len(self.ranks)
        return np.flatnonzero(np.bincount(changed))

    def counts(self) -> tuple[Ints, Ints]:
        """Return each version's number of games, and each bot's number of no-shows."""
        log = self._log
        games = np.bincount(self.versions[self.ranks > 0], minlength=len(log.versions))
        absent = log.bot_of[self.versions[self.ranks == NO_SHOW]]
        return games, np.bincount(absent, minlength=len(log.bots))

    def leaders(self) -> Ints:
        """Return each bot's version on the leaderboard, or -1: the one in its newest tournament.

        A replay after a void, or a slow tournament, must not bring an old version back. A ladder's
        game is newer than every tournament that had a game before it.
        """
        log, played = self._log, self.ranks.ravel() > 0
        ids = log.rows["tournament"].astype(np.intp) * reduce(np.logical_or, self.ranks.T > 0)
        age = np.where(ids > 0, 2 * ids, 2 * np.maximum.accumulate(ids) + 1)
        claims = np.where(played, np.repeat(age << 32, log.players) + np.arange(len(played)), -1)
        best = np.full(len(log.versions), -1)
        np.maximum.at(best, self.versions.ravel(), claims)
        newest = np.full(len(log.bots), -1)
        np.maximum.at(newest, log.bot_of, best)
        return np.where(newest < 0, -1, self.versions.ravel()[np.maximum(newest, 0) & 0xFFFFFFFF])

    def of(self, wanted: Flags) -> Iterator[Career]:
        """Yield the career of each version that is wanted and has games."""
        seats = np.flatnonzero(wanted[self.versions] & (self.ranks > 0))
        owners = self.versions.ravel()[seats]
        seats = seats[np.argsort(owners.astype(np.min_scalar_type(len(wanted))), kind="stable")]
        rows, counts = seats // self._log.players, np.bincount(owners)
        points = np.zeros(len(seats), POINT_FIELDS)
        stops = counts.cumsum()
        points["games"] = np.arange(len(seats)) + 1 - np.repeat(stops - counts, counts)
        points["seconds"] = self._log.rows["seconds"][rows]
        points["elo"] = self._after.ravel()[seats]
        on_ladder = np.bincount(
            self.versions.ravel()[seats], self._log.rows["tournament"][rows] == 0
        )
        recent = np.flatnonzero(np.repeat(counts, counts) - points["games"] < recent_form.GAMES)
        form = iter(self._points(seats[recent]).tolist())
        for version in np.flatnonzero(counts).tolist():
            games, stop = int(counts[version]), int(stops[version])
            step = 1 << (games // (_MOST_POINTS + 1)).bit_length()
            _, seconds, elo = points[stop - 1].item()
            yield Career(
                version,
                int(on_ladder[version]),
                elo,
                seconds,
                [next(form) for _ in range(min(games, recent_form.GAMES))],
                points[stop - games + step - 1 : stop : step].tobytes(),
            )

    def _points(self, seats: Ints) -> Floats:
        """Return what each of these seats took from its game, from 1 for a win to 0."""
        ranks, own = self.ranks[seats // self._log.players], self.ranks.ravel()[seats, None]
        played = ranks > 0
        half_points = ((1 + np.sign(ranks - own)) * played).sum(axis=1) - 1
        return np.asarray(half_points / (2 * (played.sum(axis=1) - 1)))
