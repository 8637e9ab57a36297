"""Stored tournaments, and how far each has got."""

import hashlib
import sys
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from arena.errors import NotFound
from arena.store import keys
from arena.store.database import Database, pairs
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_CANCELLED, Tournament

_PARTS = ("spec", "progress", "cancelled")  # later ones override earlier ones

_CREATE = """
local request, all, running = unpack(KEYS)
local prefix, spec, tables = unpack(ARGV)
local id = redis.call('GET', request)
if id then return id end
id = tostring(redis.call('RPUSH', all, redis.call('LLEN', all) + 1))
redis.call('HSET', prefix .. id, 'spec', spec, 'tables', tables)
redis.call('SADD', running, id)
redis.call('SET', request, id, 'EX', 86400)
return id
"""
_CANCEL = """
local tournament, games, attempts, running = unpack(KEYS)
local id, total, cancelled = unpack(ARGV)
if redis.call('LLEN', games) >= tonumber(total) then return 0 end
redis.call('HSETNX', tournament, 'cancelled', cancelled)
redis.call('SREM', running, id)
redis.call('DEL', attempts)
return 1
"""


@dataclass(frozen=True, slots=True)
class Resumable:
    """What it takes to carry a tournament on."""

    tournament: Tournament
    seated: Sequence[int]
    done: bytes
    versions: dict[str, str]
    attempts: dict[int, int]


async def create(db: Database, spec: Tournament, seated: Sequence[int], request_id: str) -> str:
    """Store a tournament, once for each request, and return its id."""
    request = keys.request(hashlib.sha256(request_id.encode()).hexdigest())
    names = (request, keys.TOURNAMENTS, keys.RUNNING)
    tables = _little_endian(array("H", seated)).tobytes()
    args = (keys.tournament(""), spec.SerializeToString(), tables)
    return str((await db.write(_CREATE, names, args)).decode())


async def cancel(db: Database, tournament: Tournament) -> bool:
    """False if its last game has been stored."""
    id = tournament.id
    mark = Tournament(state=TOURNAMENT_STATE_CANCELLED)
    mark.end_time.GetCurrentTime()
    names = (
        keys.tournament(id),
        keys.tournament_games(id),
        keys.tournament_attempts(id),
        keys.RUNNING,
    )
    args = (id, tournament.games_total, mark.SerializeToString())
    return bool(await db.write(_CANCEL, names, args))


async def get(db: Database, id: str, standings: bool = False) -> Tournament:
    fields = (*_PARTS, "standings") if standings else _PARTS
    parts = await db.read("HMGET", keys.tournament(id), *fields) if id.isalnum() else [None]
    if not parts[0]:
        raise NotFound(f"There is no tournament {id[:40]!r}. See `arena tournament list`.")
    return _join(id, parts)


async def count(db: Database) -> int:
    return int(await db.read("LLEN", keys.TOURNAMENTS))


async def between(db: Database, start: int, stop: int) -> list[Tournament]:
    """By their order of creation, from 0, and without standings."""
    ids = [id.decode() for id in await db.read("LRANGE", keys.TOURNAMENTS, start, stop - 1)]
    found = await db.read_all([("HMGET", keys.tournament(id), *_PARTS) for id in ids])
    return [_join(id, parts) for id, parts in zip(ids, found, strict=True)]


async def running(db: Database) -> set[str]:
    return {id.decode() for id in await db.read("SMEMBERS", keys.RUNNING)}


async def resume(db: Database, id: str) -> Resumable:
    tables, done, versions, attempts = await db.read_all(
        [
            ("HGET", keys.tournament(id), "tables"),
            ("GET", keys.tournament_done(id)),
            ("HGETALL", keys.tournament_versions(id)),
            ("HGETALL", keys.tournament_attempts(id)),
        ]
    )
    return Resumable(
        await get(db, id),
        _little_endian(array("H", tables)),
        done or b"",
        {bot: version.decode() for bot, version in pairs(versions).items()},
        {int(game): int(times) for game, times in pairs(attempts).items()},
    )


async def note_attempts(db: Database, games: Iterable[tuple[str, int, int]]) -> None:
    """Record for each (tournament, game number) how many times it has been started."""
    await db.write_all([("HSET", keys.tournament_attempts(id), game, n) for id, game, n in games])


def _join(id: str, parts: Sequence[bytes | None]) -> Tournament:
    tournament = Tournament.FromString(b"".join(filter(None, parts)))
    tournament.id = id
    return tournament


def _little_endian(numbers: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers
