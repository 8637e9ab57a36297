"""Computing the ratings at one table size."""

from collections import Counter
from itertools import combinations

import numpy as np

from arena.competition import elo, recent_form
from arena.competition.rating_fit import PRIOR, Z_95, fit, groups
from arena.store import aggregates
from arena.store.aggregates import Point, Version
from arena.store.database import Database
from arena.v1.game_pb2 import ENDING_NO_SHOW
from arena.v1.games_pb2 import Game
from arena.v1.ratings_pb2 import Rating

_PROVISIONAL = 30  # games
_MOST_POINTS = 128
_MOST_FITTED = 2000  # versions, the latest to have played; the fit's time grows with their cube


class RatingPool:
    """Every version that has played at one table size, with its results against each other."""

    def __init__(self, players: int) -> None:
        self.players = players
        self._ratings: list[Rating] = []
        self._histories: list[list[Point]] = []
        self._numbers: dict[Version, int] = {}
        self._current: dict[str, int] = {}
        """Each bot's version on the leaderboard: the one in its newest tournament."""
        self._newest: dict[str, int] = {}
        self._changed_newest: set[str] = set()
        self._no_shows: Counter[str] = Counter()
        # A row for each pair that met: their numbers, lower first, and its wins, draws, losses.
        self._pairs = np.zeros((64, 5), np.intp)
        self._rows: dict[tuple[int, int], int] = {}
        self._changed_versions: set[int] = set()
        self._changed_rows: set[int] = set()

    @staticmethod
    async def load(db: Database, players: int) -> "RatingPool":
        """Return the pool as it is stored."""
        pool = RatingPool(players)
        pool._ratings = await aggregates.ratings(db, players)
        pool._numbers = {(r.bot, r.version): n for n, r in enumerate(pool._ratings)}
        pool._histories = await aggregates.histories(db, players, list(pool._numbers))
        for version, number in pool._numbers.items():
            for opponent, record in (await aggregates.records(db, players, version)).items():
                if number < pool._numbers[opponent]:
                    row = pool._row(number, pool._numbers[opponent])
                    pool._pairs[row, 2:] = record
        pool._newest = await aggregates.leader_tournaments(db, players)
        for leader in await aggregates.leaderboard(db, players):
            pool._no_shows[leader.bot] = leader.no_shows
            if leader.games:
                pool._current[leader.bot] = pool._numbers[leader.bot, leader.version]
        return pool

    def add(self, game: Game) -> None:
        """Count a rated game in the running Elo, the histories and the head-to-head records."""
        came = []
        for bot, version, result in zip(game.bots, game.versions, game.results, strict=True):
            if result.ending == ENDING_NO_SHOW:
                self._no_shows[bot] += 1
            elif not game.walkover:
                came.append((number := self._number(bot, version), result.rank))
                self._note_version(bot, number, int(game.tournament_id or 0))
        old = [self._ratings[number].running_elo for number, _ in came]
        ranks = [rank for _, rank in came]
        new = elo.update(old, ranks, self.players)
        for (number, rank), running_elo in zip(came, new, strict=True):
            rating, history = self._ratings[number], self._histories[number]
            rating.running_elo = running_elo
            rating.games += 1
            rating.form.append(recent_form.game_points(rank, ranks))
            del rating.form[: -recent_form.GAMES]
            rating.update_time.seconds = game.end_time.seconds
            # The first point's number of games is also the step between points.
            if not history or rating.games % history[0][0] == 0:
                history.append((rating.games, game.end_time.seconds, running_elo))
                if len(history) > _MOST_POINTS:
                    del history[::2]
            self._changed_versions.add(number)
        for (one, rank), (other, other_rank) in combinations(sorted(came), 2):
            row = self._row(one, other)
            self._pairs[row, 4 - elo.half_points(rank, other_rank)] += 1
            self._changed_rows.add(row)

    def supersede(self, old: "RatingPool", update: aggregates.Update) -> None:
        """Add the writes that replace a stored pool, which counted games that this one does not."""
        update.clear_ratings(self.players)
        before, after = old._records(range(len(old._rows))), self._records(range(len(self._rows)))
        for pair in before.keys() | after.keys():
            if before.get(pair) != after.get(pair):
                update.record(self.players, *pair, after.get(pair, (0, 0, 0)))
        self._changed_rows.clear()

    def publish(self, update: aggregates.Update) -> None:
        """Fit the ratings again, and add the writes for all that has changed."""
        for number in {*self._fit(), *self._changed_versions}:
            update.rating(self._ratings[number])
        for number in self._changed_versions:
            update.history(self.players, self._version(number), self._histories[number])
        for pair, record in self._records(sorted(self._changed_rows)).items():
            update.record(self.players, *pair, record)
        for bot in {*self._current, *+self._no_shows}:
            leader = self._unrated(bot, "")
            if bot in self._current:
                leader.CopyFrom(self._ratings[self._current[bot]])
            leader.no_shows = self._no_shows[bot]
            update.leader(leader)
        for bot in self._changed_newest:
            update.leader_tournament(self.players, bot, self._newest[bot])
        self._changed_versions, self._changed_rows, self._changed_newest = set(), set(), set()

    def _note_version(self, bot: str, number: int, tournament: int) -> None:
        """Put the version on the leaderboard, unless the bot has played in a newer tournament.

        A replay after a void, or a slow tournament, must not bring an old version back.
        """
        if tournament >= (newest := self._newest.get(bot, 0)):
            self._current[bot] = number
        if tournament > newest:
            self._newest[bot] = tournament
            self._changed_newest.add(bot)

    def _fit(self) -> list[int]:
        """Fit the ratings again, and return the numbers of those in the fit."""
        ratings = self._ratings
        latest = sorted(range(len(ratings)), key=lambda n: -ratings[n].update_time.seconds)
        if not (fitted := latest[:_MOST_FITTED]):
            return []
        places = np.full(len(ratings), -1)
        places[fitted] = range(len(fitted))
        pairs = self._pairs[: len(self._rows)]
        one, other, wins, draws, losses = pairs[(places[pairs[:, :2]] >= 0).all(axis=1)].T
        weight = 1 / (self.players - 1)
        score, games = weight * (wins + draws / 2), weight * (wins + draws + losses)
        found = fit(len(fitted), places[one], places[other], score, games)
        group = groups(len(ratings), pairs[:, 0], pairs[:, 1])
        main = self._main_group(group.tolist())
        for number, fitted_elo, error in zip(fitted, found.elo, found.error, strict=True):
            rating = ratings[number]
            rating.elo, rating.error = fitted_elo, error
            rating.provisional = rating.games < _PROVISIONAL
            rating.isolated = bool(group[number] != main)
        return fitted

    def _main_group(self, group: list[int]) -> int:
        """Return the connected group with the most bots on the leaderboard, then the most games."""
        bots, games = Counter[int](), Counter[int]()
        for number in sorted(self._current.values(), key=self._version):
            bots[group[number]] += 1
            games[group[number]] += self._ratings[number].games
        return max(bots, key=lambda each: (bots[each], games[each]))

    def _records(
        self, rows: range | list[int]
    ) -> dict[tuple[Version, Version], aggregates.WinDrawLoss]:
        """Return those rows keyed by their two versions in order, so that two pools' compare."""
        records = {}
        for one, other, wins, draws, losses in self._pairs[rows].tolist():
            first, second = self._version(one), self._version(other)
            if first < second:
                records[first, second] = wins, draws, losses
            else:
                records[second, first] = losses, draws, wins
        return records

    def _version(self, number: int) -> Version:
        return self._ratings[number].bot, self._ratings[number].version

    def _number(self, bot: str, version: str) -> int:
        if (bot, version) not in self._numbers:
            self._numbers[bot, version] = len(self._ratings)
            self._ratings.append(self._unrated(bot, version))
            self._histories.append([])
        return self._numbers[bot, version]

    def _row(self, one: int, other: int) -> int:
        if (one, other) not in self._rows:
            self._rows[one, other] = row = len(self._rows)
            if row == len(self._pairs):
                self._pairs = np.concatenate([self._pairs, np.zeros_like(self._pairs)])
            self._pairs[row, :2] = one, other
        return self._rows[one, other]

    def _unrated(self, bot: str, version: str) -> Rating:
        return Rating(
            bot=bot,
            version=version,
            players=self.players,
            running_elo=elo.START,
            elo=elo.START,
            error=Z_95 * PRIOR,
            provisional=True,
        )
