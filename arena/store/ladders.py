"""The stored options of the ladders, and their comparisons of new versions with earlier ones."""

from collections.abc import Sequence

from arena.store import keys
from arena.store.database import Command, Database
from arena.v1.ladder_pb2 import Comparison, Ladder


def save_commands(ladder: Ladder) -> list[Command]:
    """Return the writes that start the ladder of a table size, or replace its options."""
    return [("HSET", keys.LADDERS, ladder.players, ladder.SerializeToString())]


async def delete(db: Database, sizes: Sequence[int]) -> None:
    """Remove the ladders of these table sizes. Their games stay."""
    await db.write_all([("HDEL", keys.LADDERS, players) for players in sizes])


async def load(db: Database) -> list[Ladder]:
    """Return the ladders that have been started, in order of table size."""
    found = map(Ladder.FromString, await db.read("HVALS", keys.LADDERS))
    return sorted(found, key=lambda ladder: ladder.players)


def comparison_commands(bot: str, version: str, comparison: Comparison) -> list[Command]:
    """Return the writes that store a version's comparison with the one before it."""
    return [("HSET", keys.COMPARISONS, f"{bot}/{version}", comparison.SerializeToString())]


async def comparisons(
    db: Database, versions: Sequence[tuple[str, str]]
) -> dict[tuple[str, str], Comparison]:
    """Return the comparisons of those of the versions that have one, by bot and label."""
    fields = [f"{bot}/{version}" for bot, version in versions]
    found = await db.read("HMGET", keys.COMPARISONS, *fields) if fields else []
    return {v: Comparison.FromString(data) for v, data in zip(versions, found, strict=True) if data}
