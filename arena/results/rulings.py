"""Finding the tournaments and games that a disqualification, or its end, bears on."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Set

from arena.common.entrant_names import bot_of
from arena.store import games, tournaments
from arena.store.database import Database
from arena.v1.games_pb2 import Game
from arena.v1.tournaments_pb2 import Tournament


class CountedGames:
    """Bots' games among the arena's first `results`, without voids. Each bot's are read once."""

    def __init__(self, db: Database, results: int, voids: Set[int]) -> None:
        self._db, self._results, self._voids = db, results, voids
        self._by_bot: dict[str, dict[str, dict[int, Game]]] = {}

    async def of(self, bots: Collection[str], tournament_id: str) -> list[Game]:
        """Return the games of any of these bots in a tournament, or without one on the ladders."""
        found: dict[int, Game] = {}
        for bot in bots:
            if bot not in self._by_bot:
                self._by_bot[bot] = await self._read(bot)
            found |= self._by_bot[bot][tournament_id]
        return [found[number] for number in sorted(found)]

    async def _read(self, bot: str) -> dict[str, dict[int, Game]]:
        numbers = await games.numbers_of_bot(self._db, bot)
        counted = [n for n in numbers if n <= self._results and n not in self._voids]
        by_tournament = defaultdict[str, dict[int, Game]](dict)
        for number, game in (await games.numbered(self._db, counted)).items():
            by_tournament[game.tournament_id][number] = game
        return by_tournament


def changed(before: Mapping[str, str], now: Mapping[str, str]) -> set[str]:
    """Return the names that have gained a reason, lost it or been given another."""
    return {name for name, _ in set(before.items()) ^ set(now.items())}


def among_entrants(tournament: Tournament, reasons: Mapping[str, str]) -> dict[str, str]:
    """Return the reason for each of the tournament's entrants whose bot is disqualified."""
    return {each: reasons[bot_of(each)] for each in tournament.bots if bot_of(each) in reasons}


async def entered_by(db: Database, bots: Set[str]) -> list[str]:
    """Return the ids of all tournaments that one of these bots has entered."""
    if not bots:
        return []
    found = tournaments.every(db)
    return [each.id async for each in found if not bots.isdisjoint(map(bot_of, each.bots))]
