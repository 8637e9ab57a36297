"""The stored list of games that were interrupted, or that a crash would interrupt."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from arena.store import keys
from arena.store.database import Database


class Interruption(NamedTuple):
    """A game that was started and has no result."""

    id: str
    tournament_id: str
    ladder_seed: int
    number: int
    replacement_id: str = ""
    """The game that was started in its place, if one has been."""


async def load(db: Database) -> list[Interruption]:
    """Return the list that was last saved."""
    return [
        Interruption(*each) for each in json.loads(await db.read("GET", keys.INTERRUPTED) or "[]")
    ]


async def save(db: Database, games: Sequence[Interruption]) -> None:
    """Replace the list."""
    await db.write_all([("SET", keys.INTERRUPTED, json.dumps(games))])
