"""The numbers from which the ids of games, turns and jobs are made. None is ever used twice."""

from typing import Self

from arena.store import games, keys
from arena.store.database import Database

_BLOCK = 10**7  # minutes' worth for the busiest server, which reserves more every second
_DIGITS = "0123456789abcdefghjkmnpqrstvwxyz"  # easy to tell apart
_LENGTH = 11


class Ids:
    """Rising numbers, reserved in Redis well before they are used.

    The next server starts beyond the reservation, whatever any clock says. It also starts no lower
    than a million times its epoch, which follows the time, in case Redis has lost its data.
    """

    def __init__(self, db: Database) -> None:
        self._db, self._last, self._reserved = db, db.epoch * 10**6, 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> int:
        self._last += 1
        return self._last

    async def load(self) -> None:
        """Go on from beyond all that was reserved or stored, and reserve the first block."""
        listing = games.Listing(self._db)
        stored = await listing.count()
        self._last = max(self._last, int(await self._db.read("HGET", keys.META, "ids") or 0))
        # A restored backup brings games and no reservation, and so does data from version 0.1.
        for game in await listing.between(max(0, stored - 1), stored):
            if (number := _number_of(game.id)) >= self._last:
                self._last = number + _BLOCK
        await self.reserve()

    async def reserve(self) -> None:
        """Reserve another block, if less than half of the last one is left."""
        if self._reserved - self._last < _BLOCK // 2:
            reserved = self._last + _BLOCK
            await self._db.write_all([("HSET", keys.META, "ids", reserved)])
            self._reserved = reserved


def game_id(number: int) -> str:
    """Return the number as a game's id. Ids sort as their numbers do."""
    return "".join([_DIGITS[number >> shift & 31] for shift in range(5 * _LENGTH - 5, -1, -5)])


def _number_of(id: str) -> int:
    """Return the number that a game's id was made from, or 0 if it was made in another way."""
    if len(id) != _LENGTH or not set(id) <= set(_DIGITS):
        return 0
    return sum(_DIGITS.index(digit) << 5 * place for place, digit in enumerate(reversed(id)))
