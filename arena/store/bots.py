"""Stored bots, and the hashes of everyone's tokens."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

from arena.store import keys
from arena.store.database import Database, Value, pairs
from arena.v1.bots_pb2 import Bot

ADMIN, RUNNER = "@admin", "@runner"  # no bot can have these names


@dataclass(frozen=True, slots=True)
class Credentials:
    tokens: tuple[str, ...] = ()
    """Hashes. There are several after a retried registration, or for several servers' admins."""
    request: str = ""
    """The hash of the request_id that registered the bot, while a retry is still welcome."""
    imported: bool = False


async def load(db: Database) -> tuple[dict[str, Bot], dict[str, Credentials]]:
    bots, secrets = await db.read_all([("HGETALL", keys.BOTS), ("HGETALL", keys.CREDENTIALS)])
    return (
        {name: Bot.FromString(data) for name, data in pairs(bots).items()},
        {owner: decode(data) for owner, data in pairs(secrets).items()},
    )


async def save(db: Database, bots: Iterable[Bot], credentials: Mapping[str, Credentials]) -> None:
    commands: list[tuple[Value, ...]] = [
        ("HSET", keys.BOTS, bot.name, bot.SerializeToString()) for bot in bots
    ]
    commands += [("HSET", keys.CREDENTIALS, who, encode(c)) for who, c in credentials.items()]
    await db.write_all(commands)


def encode(credentials: Credentials) -> bytes:
    return json.dumps(asdict(credentials)).encode()


def decode(data: bytes) -> Credentials:
    saved = json.loads(data)
    return Credentials(tuple(saved["tokens"]), saved["request"], saved["imported"])
