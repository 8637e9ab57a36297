"""Matchmaking on a ladder: which versions need games, whose turn it is, and whom it meets."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from arena.competition.sprt import score_at

HEAD_START = 60  # tables that an author may have beyond an even share

_NEAREST = 20  # opponents are drawn from this many
_LONGEST_WAIT_FIRST = 5  # one table in this many goes to the bot that has waited longest
_ERROR_OF_ONE_GAME = 681  # Elo; n games between equals give at best this over the root of n
_OUT_OF_REACH, _GAMES_TO_TELL = 600, 100  # Elo, and the games after which such a gap is believed


@dataclass(frozen=True, slots=True)
class Contender:
    """A bot on a ladder, with what is known about its current version."""

    bot: str
    author: str
    """Whose share its tables are taken from."""
    elo: float
    error: float
    provisional: bool
    ladder_games: int
    is_new: bool
    """Whether the version has yet to be given its first table."""


def most_games(precision: float) -> int:
    """Return how many games a version gets at most: twice what equals need for that precision."""
    return max(_GAMES_TO_TELL, math.ceil(2 * (_ERROR_OF_ONE_GAME / precision) ** 2))


def needing_games(contenders: Sequence[Contender], precision: float) -> list[Contender]:
    """Return the contenders whose ratings are not yet known well enough.

    A version that wins or loses nearly every game would never get there, so it stops early.
    """
    ranked, most = sorted(contenders, key=lambda each: each.elo), most_games(precision)
    elos = [-math.inf, *(each.elo for each in ranked), math.inf]

    def needs_games(each: Contender, below: float, above: float) -> bool:
        out_of_reach = min(each.elo - below, above - each.elo) > _OUT_OF_REACH
        enough = _GAMES_TO_TELL if out_of_reach else most
        return each.provisional or (each.error > precision and each.ladder_games < enough)

    return [each for n, each in enumerate(ranked) if needs_games(each, elos[n], elos[n + 2])]


class Matchmaker:
    """Shares one ladder's tables among the authors, and finds the opponents at each."""

    def __init__(self, chance: Random) -> None:
        self._chance = chance
        self._tables = 0
        self._even_share = 0.0
        """How many tables an author would have had who always waited and got an even share."""
        self._used: dict[str, float] = {}
        """The value of `_even_share` at which each author will no longer be ahead of it."""
        self._used_by_bot: dict[str, float] = {}
        """The same by bot, so that a bot does not shed its debt by naming another author."""
        self._last_table: dict[str, int] = {}

    def next_up(self, waiting: Sequence[Contender]) -> Contender:
        """Return the contender whose turn it is, and charge its author for one table.

        That is a new version, or else the least certain one, among those within their share.
        """
        allowed = list(filter(self._is_within_share, waiting)) or [min(waiting, key=self._lead)]
        if (self._tables + 1) % _LONGEST_WAIT_FIRST == 0:
            chosen = min(allowed, key=lambda c: self._last_table.get(c.bot, 0))
        else:
            chosen = max(allowed, key=lambda c: (c.is_new, c.error))
        return self._charge(chosen, waiting)

    def next_new(self, waiting: Sequence[Contender]) -> Contender | None:
        """Return a new version that is within its share, if there is one, and charge its author."""
        chosen = next((c for c in waiting if c.is_new and self._is_within_share(c)), None)
        return chosen and self._charge(chosen, waiting)

    def opponents(self, own: Contender, others: Sequence[Contender], count: int) -> list[Contender]:
        """Draw opponents from those nearest in rating, the more likely the more a game tells."""
        random = self._chance.random
        near = heapq.nsmallest(_NEAREST, others, key=lambda c: abs(c.elo - own.elo) + random())

        def wait_to_be_drawn(other: Contender) -> float:
            chance = score_at(own.elo - other.elo)
            return self._chance.expovariate(max(chance * (1 - chance), 1e-9))

        return heapq.nsmallest(count, near, key=wait_to_be_drawn)

    def _is_within_share(self, contender: Contender) -> bool:
        """Return whether its author has head start left. A new version gets a second head start."""
        return self._lead(contender) < HEAD_START * (1 + contender.is_new)

    def _charge(self, chosen: Contender, waiting: Sequence[Contender]) -> Contender:
        self._tables += 1
        self._even_share += 1 / len({each.author for each in waiting})
        used = self._even_share + self._lead(chosen) + 1
        self._used[chosen.author] = self._used_by_bot[chosen.bot] = used
        self._last_table[chosen.bot] = self._tables
        return chosen

    def _lead(self, contender: Contender) -> float:
        """Return how many tables the contender's author has had beyond an even share."""
        used = max(self._used.get(contender.author, 0), self._used_by_bot.get(contender.bot, 0))
        return max(0, used - self._even_share)
