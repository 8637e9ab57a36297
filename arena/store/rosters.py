"""Stored roster rows: what the organiser's latest roster says about each bot's members."""

from collections.abc import Sequence

from arena.store import keys
from arena.store.database import Command, Database
from arena.v1.bots_pb2 import RosterRows


async def get_many(db: Database, bots: Sequence[str]) -> list[RosterRows]:
    """Return the rows of these bots, in their order, skipping any bot that has none stored."""
    found = await db.read("HMGET", keys.ROSTER_ROWS, *bots) if bots else []
    return [RosterRows.FromString(data) for data in found if data]


def save_commands(rows: RosterRows) -> list[Command]:
    """Return the writes that replace one bot's rows."""
    return [("HSET", keys.ROSTER_ROWS, rows.bot, rows.SerializeToString())]
