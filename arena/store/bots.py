"""Stored bots, and the hashes of everyone's tokens."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

from arena.store import keys
from arena.store.database import Command, Database, Value, pairs
from arena.v1.bots_pb2 import Bot

ADMIN, RUNNER = "@admin", "@runner"  # no bot can have these names
STAFF = "staff:"  # what a member's name follows, as the owner of a token


@dataclass(frozen=True, slots=True)
class Credentials:
    """The token hashes of one owner. The field names are stored as JSON."""

    tokens: tuple[str, ...] = ()
    """Hashes of tokens: several after a retried registration, or for several servers' admins."""
    request: str = ""
    """The hash of the request_id that registered the bot, while a retry is still welcome."""
    imported: bool = False
    """Whether a roster import created the bot, so that a later import may update it."""


async def load(db: Database) -> tuple[dict[str, Bot], dict[str, Credentials]]:
    """Return all bots by name, and all credentials by owner, which is a `Caller`'s name."""
    bots, secrets = await db.read_all([("HGETALL", keys.BOTS), ("HGETALL", keys.CREDENTIALS)])
    return (
        {name: Bot.FromString(data) for name, data in pairs(bots).items()},
        {owner: decode(data) for owner, data in pairs(secrets).items()},
    )


async def get(db: Database, name: str) -> Bot:
    """Return a bot that exists, as it is stored."""
    return Bot.FromString(await db.read("HGET", keys.BOTS, name))


async def save(
    db: Database,
    bots: Iterable[Bot],
    credentials: Mapping[str, Credentials],
    extra_writes: Iterable[Command] = (),
) -> None:
    """Add or replace these bots and these owners' credentials, in one step with `extra_writes`."""
    commands: list[tuple[Value, ...]] = [
        ("HSET", keys.BOTS, bot.name, bot.SerializeToString()) for bot in bots
    ]
    commands += [("HSET", keys.CREDENTIALS, who, encode(c)) for who, c in credentials.items()]
    await db.write_all([*commands, *extra_writes])


def ruling_commands(bot: str, reason: str) -> list[Command]:
    """Return the writes that tell the results worker of a disqualification, or of its end.

    An empty reason ends it. The count only wakes the worker, so a repeat does no harm.
    """
    change = (
        ("HSET", keys.DISQUALIFIED, bot, reason) if reason else ("HDEL", keys.DISQUALIFIED, bot)
    )
    return [change, ("HINCRBY", keys.META, "rulings", 1)]


def encode(credentials: Credentials) -> bytes:
    """Return the credentials as the JSON that Redis and backups hold."""
    return json.dumps(asdict(credentials)).encode()


def decode(data: bytes) -> Credentials:
    """Return the credentials in JSON that `encode` wrote."""
    saved = json.loads(data)
    return Credentials(tuple(saved["tokens"]), saved["request"], saved["imported"])
