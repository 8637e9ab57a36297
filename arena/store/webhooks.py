"""What the webhook has been told, and the events that have yet to reach it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field

from arena.store import keys
from arena.store.database import Command, Database

MOST_EVENTS = 1000


@dataclass(slots=True)
class Leaders:
    """The leader at one table size, and when each recent one was announced, in Unix seconds."""

    bot: str = ""
    announced: dict[str, float] = field(default_factory=dict)


@dataclass(slots=True)
class Known:
    """The state of the arena that is no longer news."""

    arena_id: str
    tournaments: int
    """How many had been created."""
    running: list[int]
    stalled: dict[str, int] = field(default_factory=dict)
    """By a tournament's id, how many games it had played when its stall was announced."""
    leaders: dict[str, Leaders] = field(default_factory=dict)
    """By table size."""


async def known(db: Database) -> Known | None:
    """Return what was saved last, or None if no webhook has been following the arena."""
    if not (stored := await db.read("GET", keys.WEBHOOK_KNOWN)):
        return None
    fields = json.loads(stored)
    fields["leaders"] = {size: Leaders(**each) for size, each in fields["leaders"].items()}
    return Known(**fields)


async def reopened(db: Database) -> set[int]:
    """Return the tournaments that have had a void since they were last given to `save`."""
    return set(map(int, await db.read("SMEMBERS", keys.REOPENED)))


async def save(
    db: Database, state: Known, events: Sequence[bytes], now: float, seen_reopened: Iterable[int]
) -> int:
    """Store the state and its new events in one step, and return how many old events made way."""
    waiting = await db.read("ZCARD", keys.WEBHOOK_EVENTS)
    commands: list[Command] = [("SET", keys.WEBHOOK_KNOWN, json.dumps(asdict(state)))]
    commands += [("SREM", keys.REOPENED, id) for id in seen_reopened]
    for place, event in enumerate(events):
        commands.append(("ZADD", keys.WEBHOOK_EVENTS, "NX", repr(now + place / 10_000), event))
    await db.write_all([*commands, ("ZREMRANGEBYRANK", keys.WEBHOOK_EVENTS, 0, -MOST_EVENTS - 1)])
    return max(0, int(waiting) + len(events) - MOST_EVENTS)


async def forget(db: Database) -> None:
    """Delete the state, so that whatever happens until the next `save` is never news."""
    if await db.read("EXISTS", keys.WEBHOOK_KNOWN):
        await db.write_all([("DEL", keys.WEBHOOK_KNOWN)])


async def oldest_event(db: Database) -> bytes | None:
    """Return the event that has waited longest, or None."""
    return next(iter(await db.read("ZRANGE", keys.WEBHOOK_EVENTS, 0, 0)), None)


async def remove_event(db: Database, event: bytes) -> None:
    """Delete an event that has been delivered or given up."""
    await db.write_all([("ZREM", keys.WEBHOOK_EVENTS, event)])
