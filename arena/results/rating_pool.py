"""Computing the ratings at one table size."""

from collections import Counter
from collections.abc import Collection, Sequence, Set
from itertools import combinations

import numpy as np

from arena.competition import elo
from arena.competition.rating_fit import MOST_EXACT, Flags, Ints
from arena.competition.rating_interval import WIDEST
from arena.competition.rating_totals import Fit, RatingTotals
from arena.results.careers import Careers
from arena.results.rating_log import RatingLog
from arena.store import aggregates
from arena.store.database import Database
from arena.store.update import Update
from arena.v1.games_pb2 import Game
from arena.v1.ratings_pb2 import Rating

_PROVISIONAL = 30  # games
_DECIMALS = 6  # so that ratings which are equal are also stored as equal
# In a large pool every game moves every rating a little. A stored rating whose version has not
# played stays until its Elo is off by this much, or its error by this share.
_ELO_SLACK, _ERROR_SLACK = 0.25, 0.01


class RatingPool:
    """Every version that has played at one table size, and which of their figures are stored."""

    def __init__(self, players: int) -> None:
        self.players = players
        self._log = RatingLog(players)
        self._careers, self._totals = Careers(self._log), RatingTotals(players)
        self._ratings: list[Rating] = []
        self._stored = np.zeros((0, 3))  # of each rating: its elo, error and isolated
        self._leaders = np.zeros(0, np.intp)
        self._changed: list[Ints] = []  # rows of the log that have come or gone
        self._disqualified: Set[str] = set()
        self._hidden: Set[str] = set()
        self._voided, self._counted = np.zeros(0, bool), np.zeros(0, bool)  # by row of the log

    @staticmethod
    async def load(db: Database, players: int, counted: aggregates.Counted) -> "RatingPool":
        """Return the pool as it was stored when all that had been counted."""
        pool = RatingPool(players)
        pool._disqualified, pool._hidden = set(counted.disqualified), counted.hidden
        pool._log.load(*await aggregates.rating_log(db, players), counted.rated)
        if versions := pool._log.versions:
            stored = {(r.bot, r.version): r for r in await aggregates.ratings(db, players)}
            pool._note_ratings([stored.get(each) or pool._unrated(*each) for each in versions])
            pool._totals = RatingTotals(players, pool._stored[:, 0])
            pool._count_new_games()
            pool.void(counted.voids)
            pool._careers.replay()
            pool._leaders, pool._changed = pool._careers.leaders(), []
        return pool

    def add(self, games: Sequence[tuple[int, int, Game]]) -> None:
        """Count rated games, each with its number in the results and the key of its board."""
        self._log.append(games)
        self._note_ratings([self._unrated(*v) for v in self._log.versions[len(self._ratings) :]])
        self._count_new_games()

    def void(self, results: Collection[int]) -> None:
        """Take out those of the games with these numbers in the results that this pool has."""
        if results:
            self._voided |= np.isin(self._log.rows["result"], [*results])
            self._recount()

    def leave_out(self, disqualified: Set[str], hidden: Set[str]) -> None:
        """Leave out the games of these bots and of these tournaments, and put others' back."""
        if (disqualified, hidden) != (self._disqualified, self._hidden):
            self._disqualified, self._hidden = disqualified, hidden
            self._recount()

    def publish(self, update: Update) -> None:
        """Fit the ratings again if a game has come or gone, and add the writes for all changes."""
        if not self._changed:
            return
        rows, self._changed = np.concatenate(self._changed), []
        self._log.publish(update)
        self._publish_records(rows, update)
        (games, no_shows), leaders = self._careers.counts(), self._careers.leaders()
        changed = np.zeros(len(games), bool)
        changed[self._careers.versions[rows]] = changed[self._careers.replay()] = True
        self._publish_careers(changed, games, update)
        changed |= self._take_fit(self._totals.fit(), changed, games, leaders)
        for number in np.flatnonzero(changed).tolist():
            update.rating(self._ratings[number])

        bots = np.bincount(self._log.bot_of[changed], minlength=len(leaders)) > 0
        bots[: len(self._leaders)] |= leaders[: len(self._leaders)] != self._leaders
        for bot in np.flatnonzero(bots).tolist():
            leader = self._unrated(self._log.bots[bot], "")
            if leaders[bot] >= 0:
                leader.CopyFrom(self._ratings[leaders[bot]])
            leader.no_shows = no_shows[bot]
            update.leader(leader)
        self._leaders = leaders

    def _count_new_games(self) -> None:
        new = self._careers.extend()
        self._tally(rows := np.arange(new.start, new.stop), 1)
        self._voided = np.append(self._voided, np.zeros(len(rows), bool))
        self._counted = np.append(self._counted, np.ones(len(rows), bool))
        if self._disqualified or self._hidden:
            self._recount(new.start)

    def _recount(self, start: int = 0) -> None:
        """From that row on, take out the games that no longer count, and put back those that do."""
        is_out = np.array([bot in self._disqualified for bot in self._log.bots], bool)
        seats_out = is_out[self._log.bot_of][self._careers.versions[start:]]
        hidden = np.isin(self._log.rows["tournament"][start:], [*map(int, self._hidden)])
        due = ~(self._voided[start:] | seats_out.any(axis=1) | hidden)
        counted = self._counted[start:]
        if len(gone := start + np.flatnonzero(counted & ~due)):
            self._tally(gone, -1)
            self._careers.void(gone)
        if len(back := start + np.flatnonzero(due & ~counted)):
            self._careers.restore(back)
            self._tally(back, 1)
        self._counted[start:] = due

    def _tally(self, rows: Ints, times: int) -> None:
        boards = self._log.rows["board"][rows]
        self._totals.add(self._careers.versions[rows], self._careers.ranks[rows], boards, times)
        self._changed.append(rows)

    def _publish_records(self, rows: Ints, update: Update) -> None:
        """Add the writes for the record of each two versions that played one of these games."""
        seats, came = self._careers.versions[rows], self._log.rows["ranks"][rows] > 0
        met = np.concatenate(
            [
                np.sort(seats[:, two][came[:, two].all(axis=1)])
                for two in map(list, combinations(range(self.players), 2))
            ]
        )
        ones, others = np.divmod(np.unique(met[:, 0] << 32 | met[:, 1]), 2**32)
        names, records = self._log.versions, self._totals.records(ones, others)
        for one, other, record in zip(ones.tolist(), others.tolist(), records, strict=True):
            update.record(self.players, names[one], names[other], record)

    def _publish_careers(self, changed: Flags, games: Ints, update: Update) -> None:
        """Put the figures that follow from the order of games into the changed ratings."""
        for number in np.flatnonzero(changed & (games == 0)).tolist():
            version = self._log.versions[number]
            self._ratings[number] = self._unrated(*version)
            update.history(self.players, version, b"")
            update.listed(self.players, version, has_games=False)
        for career in self._careers.of(changed):
            rating = self._ratings[career.version]
            rating.games, rating.ladder_games = games[career.version], career.ladder_games
            rating.provisional = rating.games < _PROVISIONAL
            rating.running_elo, rating.update_time.seconds = career.running_elo, career.seconds
            rating.form[:] = career.form
            version = self._log.versions[career.version]
            update.history(self.players, version, career.history)
            update.listed(self.players, version, has_games=True)

    def _take_fit(self, fit: Fit, changed: Flags, games: Ints, leaders: Ints) -> Flags:
        """Put the fit into the changed ratings and those that it moves, and return them all."""
        isolated = fit.group != self._main_group(fit.group, games, leaders)
        figures = np.column_stack([fit.elo, fit.error, isolated]).round(_DECIMALS)
        slack = np.zeros_like(figures)
        if np.count_nonzero(games) > MOST_EXACT:
            slack[:, 0], slack[:, 1] = _ELO_SLACK, _ERROR_SLACK * fit.error
        moved = (games > 0) & (changed | (np.abs(figures - self._stored) > slack).any(axis=1))
        self._stored[moved] = figures[moved]
        for number, row in zip(np.flatnonzero(moved), figures[moved].tolist(), strict=True):
            rating = self._ratings[number]
            rating.elo, rating.error, rating.isolated = row[0], row[1], bool(row[2])
        return np.asarray(moved)

    def _main_group(self, group: Ints, games: Ints, leaders: Ints) -> int:
        """Return the connected group with the most bots on the leaderboard, then the most games."""
        bots, played = Counter[int](), Counter[int]()
        for number in sorted(leaders[leaders >= 0].tolist(), key=self._log.versions.__getitem__):
            bots[group[number]] += 1
            played[group[number]] += games[number]
        return max(bots, key=lambda each: (bots[each], played[each]), default=-1)

    def _note_ratings(self, ratings: list[Rating]) -> None:
        self._ratings += ratings
        figures = np.reshape([(r.elo, r.error, r.isolated) for r in ratings], (-1, 3))
        self._stored = np.concatenate([self._stored, figures])

    def _unrated(self, bot: str, version: str) -> Rating:
        return Rating(
            bot=bot,
            version=version,
            players=self.players,
            running_elo=elo.START,
            elo=elo.START,
            error=WIDEST,
            provisional=True,
        )
