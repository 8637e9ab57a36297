"""Keeping hidden tournaments and their games from everyone but the staff."""

import asyncio
from collections.abc import Set

from arena.accounts.caller import Caller
from arena.store import games, tournaments
from arena.store.database import Database
from arena.v1.tournaments_pb2 import Tournament

_NUMBERS_A_STEP = 5000


async def hidden_from(db: Database, caller: Caller) -> Set[str]:
    """Return the ids of the tournaments that the caller may not see.

    Ask for them after finding what to show, so that no tournament is newer than the answer.
    """
    return set() if caller.sees_hidden else await tournaments.hidden_ids(db)


async def visible_tournament(
    db: Database, caller: Caller, id: str, outcome: bool = False
) -> Tournament:
    """Return a stored tournament. Raises NotFound also if it is hidden from the caller."""
    tournament = await tournaments.get(db, id, outcome)
    if tournament.hidden and not caller.sees_hidden:
        raise tournaments.not_found(id)
    return tournament


class HiddenGames:
    """The hidden games' numbers in the results, so that a list can pass over thousands at once."""

    def __init__(self, db: Database) -> None:
        self._db, self._lock = db, asyncio.Lock()
        self._numbers: set[int] = set()
        self._known: dict[str, int] = {}
        """How many of each tournament's games are in `_numbers`."""

    async def numbers(self, caller: Caller) -> Set[int]:
        """Return the numbers of the stored games that the caller may not see."""
        if caller.sees_hidden:
            return set()
        async with self._lock:
            ids = await tournaments.hidden_ids(self._db)
            if self._known.keys() - ids:  # one has been revealed
                self._numbers, self._known = set(), {}
            for id, count in (await games.counts(self._db, ids)).items():
                listing = games.Listing(self._db, id)
                for start in range(self._known.setdefault(id, 0), count, _NUMBERS_A_STEP):
                    stop = min(count, start + _NUMBERS_A_STEP)
                    self._numbers.update(await listing.numbers(range(start, stop)))
                    self._known[id] = stop
            return self._numbers
