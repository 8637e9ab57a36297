"""The stored audit log. `Database.write` adds each entry, in the same step as its change."""

from collections.abc import Sequence

from arena.store import keys
from arena.store.database import Command, Database
from arena.v1.staff_pb2 import AuditEntry

LONGEST_VALUE = 200  # characters; a longer one in an entry's details is cut off


def add_commands(entries: Sequence[AuditEntry]) -> list[Command]:
    """Return the writes that add these entries."""
    return [("ZADD", keys.AUDIT, e.create_time.ToMicroseconds(), encode(e)) for e in entries]


async def replace(db: Database, stored: bytes, new: Sequence[AuditEntry]) -> None:
    """Put these entries, if any, in the place of a stored one."""
    await db.write_all([("ZREM", keys.AUDIT, stored), *add_commands(new)])


async def before(db: Database, microseconds: int | None, most: int) -> list[AuditEntry]:
    """Return up to `most` entries from before that Unix time, or the latest ones, newest first."""
    top = "+inf" if microseconds is None else f"({microseconds}"
    found = await db.read("ZRANGE", keys.AUDIT, top, "-inf", "BYSCORE", "REV", "LIMIT", 0, most)
    return [AuditEntry.FromString(data) for data in found]


def encode(entry: AuditEntry) -> bytes:
    """Return the entry as it is stored. The same entry always gives the same bytes."""
    return entry.SerializeToString(deterministic=True)
