"""Trials in which some of the played games are rated, and the intervals compared with the truth.

The true rating is the fit of all the played games. A trial draws its boards from them with
replacement, and each draw counts as a new board, so that the truth is exactly what it estimates.
"""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from arena.competition.matchmaking import Contender, Matchmaker
from arena.competition.rating_totals import Fit, RatingTotals
from benchmarks.intervals.played import PlayedGames


class Coverage(NamedTuple):
    """The share of intervals that held the true rating, and their median half-width in Elo."""

    held: float
    error: float


class Trials:
    """Seeded trials with one stock of games."""

    def __init__(self, played: PlayedGames) -> None:
        self._played, self._chance = played, np.random.default_rng(played.players)
        totals = RatingTotals(played.players)
        seats = np.broadcast_to(played.seats, played.ranks.shape)
        # So often that the prior no longer bears on the truth.
        totals.add(seats, played.ranks, np.zeros(seats.size // played.players), times=1000)
        self.truth = totals.fit().elo

    def round_robins(self, count: int, boards: int, repeats: int = 1) -> Coverage:
        """Rate `count` times a round robin that is played `repeats` times on the same boards."""
        played, fits = self._played, []
        tables = np.arange(len(played.tables))[None, :]
        for _ in range(count):
            drawn = self._chance.integers(played.boards, size=(boards, 1))
            totals = RatingTotals(played.players, self.truth)
            first_play = self._chance.integers(played.plays, size=(boards, 1))
            for repeat in range(repeats):
                ranks = played.ranks[drawn, (first_play + repeat) % played.plays, tables]
                keys = np.arange(boards).repeat(played.seats.size // played.players)
                totals.add(np.broadcast_to(played.seats, ranks.shape), ranks, keys)
            fits.append(totals.fit())
        return self._coverage([(fit, bot) for fit in fits for bot in range(played.bots)])

    def ladders(self, count: int, boards: tuple[int, ...]) -> dict[int, Coverage]:
        """Play `count` ladders, and judge each bot whenever it has just reached one of `boards`."""
        seen: dict[int, list[tuple[Fit, int]]] = {number: [] for number in boards}
        for seed in range(count):
            for fit, bot, number in self._ladder(Random(seed), max(boards)):
                seen.get(number, []).append((fit, bot))
        return {number: self._coverage(theirs) for number, theirs in seen.items()}

    def _ladder(self, chance: Random, boards: int) -> Iterator[tuple[Fit, int, int]]:
        """Yield after each table the ratings, with each of its bots and that bot's boards."""
        played, matchmaker = self._played, Matchmaker(chance)
        totals, counts = RatingTotals(played.players, [1500] * played.bots), [0] * played.bots
        fit, orders = totals.fit(), played.seats.shape[1]
        while min(counts) < boards:
            everyone = [
                Contender(
                    str(n), str(n), fit.elo[n], fit.error[n], False, count * orders, not count
                )
                for n, count in enumerate(counts)
            ]
            own = matchmaker.next_up([c for c in everyone if counts[int(c.bot)] < boards])
            others = [each for each in everyone if each is not own]
            seated = [own, *matchmaker.opponents(own, others, played.players - 1)]
            bots = tuple(sorted(int(each.bot) for each in seated))
            table = played.tables.index(bots)
            ranks = played.ranks[chance.randrange(played.boards), chance.randrange(played.plays)]
            totals.add(played.seats[table], ranks[table], [sum(counts)] * orders)
            fit = totals.fit()
            for bot in bots:
                counts[bot] += 1
                yield fit, bot, counts[bot]

    def _coverage(self, judged: list[tuple[Fit, int]]) -> Coverage:
        errors = np.array([fit.error[bot] for fit, bot in judged])
        misses = np.abs([fit.elo[bot] - self.truth[bot] for fit, bot in judged])
        return Coverage(float(np.mean(misses <= errors)), float(np.median(errors)))
