"""Stored tournaments, and how far each has got."""

import json
import sys
from array import array
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import asdict, dataclass

from arena.common.errors import NotFound
from arena.competition.stage import Stage
from arena.store import keys
from arena.store.database import Command, Database, pairs
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_CANCELLED, Tournament

# Later parts override earlier ones.
_PARTS = ("spec", "control", "progress", "cancelled", "hidden", "disqualified")
_READ_AT_ONCE = 50  # tournaments, each of which can have 2,000 entrants

_CANCEL = """
local tournament, attempts, running = unpack(KEYS)
local id, cancelled = unpack(ARGV)
if redis.call('SREM', running, id) == 1 then
  redis.call('HSET', tournament, 'cancelled', cancelled)
  redis.call('DEL', attempts)
end
return redis.call('HEXISTS', tournament, 'cancelled')
"""


@dataclass(frozen=True, slots=True)
class SavedStage:
    """The stored state from which a stage is resumed. Games go by their numbers within the stage.

    `done` has a byte for each game, which is 1 if the game has a result. `versions` gives the
    version that each bot is pinned to, and `attempts` how often an unfinished game has been
    started.
    """

    stage: Stage
    done: bytes
    versions: dict[str, str]
    attempts: dict[int, int]


def create_commands(tournament: Tournament, opening: Stage, outcome: Tournament) -> list[Command]:
    """Return the writes that add a tournament, for `add`. Its id must be one more than `count`."""
    id, tables = tournament.id, _little_endian(array("H", opening.seated)).tobytes()
    spec = copy(tournament)
    spec.hidden = False  # it is stored apart, so that a reveal has nothing to rewrite
    parts = ("spec", spec.SerializeToString(), "outcome", outcome.SerializeToString())
    return [
        ("HSET", keys.tournament(id), "tables", tables, *parts),
        *index_commands(tournament),
        *(hide_commands(id) if tournament.hidden else ()),
    ]


def index_commands(tournament: Tournament) -> list[Command]:
    """Return the writes that list a tournament as the newest one, and as running."""
    sets = [keys.RUNNING, keys.GRADINGS] if tournament.HasField("grading") else [keys.RUNNING]
    id = int(tournament.id)
    return [("HSET", keys.META, "tournaments", id), *(("SADD", key, id) for key in sets)]


def hide_commands(id: str) -> list[Command]:
    """Return the writes that hide a tournament which has no games yet."""
    part = Tournament(hidden=True).SerializeToString()
    return [("HSET", keys.tournament(id), "hidden", part), ("SADD", keys.HIDDEN, id)]


async def reveal(db: Database, id: str) -> None:
    """Show a hidden tournament, have it rated, and make it news. Any other stays as it is."""
    writes: list[Command] = [
        ("HDEL", keys.tournament(id), "hidden"),
        ("SREM", keys.HIDDEN, id),
        ("SADD", keys.REOPENED, id),
        ("HINCRBY", keys.META, "rulings", 1),
    ]
    await db.write_all(writes, [("SISMEMBER", keys.HIDDEN, id, 1)])


async def hidden_ids(db: Database) -> set[str]:
    """Return the ids of the hidden tournaments."""
    return {id.decode() for id in await db.read("SMEMBERS", keys.HIDDEN)}


def not_found(id: str) -> NotFound:
    """Return the error for a tournament that does not exist, or is hidden from the caller."""
    return NotFound(f"There is no tournament {id[:40]!r}. See `arena tournament list`.")


def authors_commands(id: str, authors: Mapping[str, str]) -> list[Command]:
    """Return the writes that replace a tournament's authors, which are stored nowhere else."""
    part = Tournament(authors=authors).SerializeToString()
    return [("HSET", keys.tournament(id), "authors", part)]


def disqualified_commands(id: str, part: Tournament) -> list[Command]:
    """Return the writes that replace a tournament's disqualified bots and struck games."""
    return [("HSET", keys.tournament(id), "disqualified", part.SerializeToString())]


async def without_authors(db: Database) -> list[Tournament]:
    """Return the tournaments whose authors were never recorded."""
    ids = range(1, await count(db) + 1)
    found = await db.read_all([("HEXISTS", keys.tournament(str(id)), "authors") for id in ids])
    return await get_many(db, (id for id, has in zip(ids, found, strict=True) if not has))


async def add(db: Database, id: str, commands: Sequence[Command]) -> bool:
    """Run the `create_commands` and any that go with them. Return False if the id is taken."""
    return await db.write_all(commands, [("HGET", keys.META, "tournaments", int(id) - 1)])


def control_commands(tournament: Tournament) -> list[Command]:
    """Return the writes that store a tournament's pause, withdrawn bots and held games."""
    control = Tournament(
        state=tournament.state,
        withdrawn_bots=tournament.withdrawn_bots,
        held_games=tournament.held_games,
    )
    return [("HSET", keys.tournament(tournament.id), "control", control.SerializeToString())]


async def cancel(db: Database, id: str) -> bool:
    """Cancel a tournament, so that it takes no more results. Return False if it has finished."""
    mark = Tournament(state=TOURNAMENT_STATE_CANCELLED)
    mark.end_time.GetCurrentTime()
    names = keys.tournament(id), keys.tournament_attempts(id), keys.RUNNING
    return bool(await db.write(_CANCEL, names, (id, mark.SerializeToString())))


async def get(db: Database, id: str, outcome: bool = False) -> Tournament:
    """Return a tournament, with its standings and matches if `outcome` is true. Raises NotFound."""
    fields = (*_PARTS, "outcome", "authors") if outcome else _PARTS
    parts = await db.read("HMGET", keys.tournament(id), *fields) if id.isalnum() else [None]
    if not parts[0]:
        raise not_found(id)
    return _join(parts)


async def get_if_running(db: Database, id: str) -> Tournament | None:
    """Return a tournament without its standings and matches, or None if it has ended."""
    parts = "HMGET", keys.tournament(id), *_PARTS
    is_running, found = await db.read_all([("SISMEMBER", keys.RUNNING, id), parts])
    return _join(found) if is_running else None


async def count(db: Database) -> int:
    """Return how many tournaments were ever created, which is also the latest id."""
    return int(await db.read("HGET", keys.META, "tournaments") or 0)


async def get_many(db: Database, ids: Iterable[int]) -> list[Tournament]:
    """Return the tournaments with these ids, without their standings and matches."""
    found = await db.read_all([("HMGET", keys.tournament(str(id)), *_PARTS) for id in ids])
    return [_join(parts) for parts in found]


async def every(db: Database) -> AsyncIterator[Tournament]:
    """Yield all tournaments, oldest first and without their standings and matches."""
    ids = range(1, await count(db) + 1)
    for start in range(0, len(ids), _READ_AT_ONCE):
        for tournament in await get_many(db, ids[start : start + _READ_AT_ONCE]):
            yield tournament


async def running(db: Database) -> list[Tournament]:
    """Return the tournaments that have not ended, paused ones included, oldest first."""
    return await get_many(db, await running_ids(db))


async def running_ids(db: Database) -> list[int]:
    """Return the ids of the tournaments that have not ended, oldest first."""
    return sorted(map(int, await db.read("SMEMBERS", keys.RUNNING)))


async def grading_ids(db: Database) -> list[int]:
    """Return the ids of the gradings, oldest first."""
    return sorted(map(int, await db.read("SMEMBERS", keys.GRADINGS)))


async def stages(db: Database, tournament: Tournament) -> list[Stage]:
    """Return the stages that a tournament has so far, starting with the opening one."""
    tables, later = await db.read("HMGET", keys.tournament(tournament.id), "tables", "stages")
    opening = Stage(tournament.players, tournament.boards, _little_endian(array("H", tables)))
    return [opening, *(Stage(**stage) for stage in json.loads(later or "[]"))]


def encode_stages(stages: Sequence[Stage]) -> bytes:
    """Return the stored form of the stages after the opening one: JSON, or empty for none."""
    later = [asdict(stage) for stage in stages[1:]]
    for stage in later:
        if not stage["byes"]:  # a void compares these bytes with those of any earlier version
            del stage["byes"]
    # `Stage.of` keeps its tables in an array, which JSON can write only as a list.
    return json.dumps(later, default=list).encode() if later else b""


async def resume(db: Database, tournament: Tournament) -> SavedStage | None:
    """Return the saved state of the tournament's first stage that lacks results, or None."""
    id = tournament.id
    known = await stages(db, tournament)
    done, versions, attempts = await db.read_all(
        [
            ("GET", keys.tournament_done(id)),
            ("HGETALL", keys.tournament_versions(id)),
            ("HGETALL", keys.tournament_attempts(id)),
        ]
    )
    for stage in known:
        first = stage.first_game
        flags = (done or b"")[first : first + stage.games].ljust(stage.games, b"\0")
        if 0 in flags:
            tried = {int(game) - first: int(times) for game, times in pairs(attempts).items()}
            return SavedStage(
                stage,
                flags,
                {bot: version.decode() for bot, version in pairs(versions).items()},
                {
                    game: n
                    for game, n in tried.items()
                    if 0 <= game < stage.games and not flags[game]
                },
            )
    return None


async def note_attempts(db: Database, games: Iterable[tuple[str, int, int]]) -> None:
    """Store how often games were started, each given as (tournament id, game number, times)."""
    await db.write_all([("HSET", keys.tournament_attempts(id), game, n) for id, game, n in games])


def _join(parts: Sequence[bytes | None]) -> Tournament:
    """Merge the stored parts of a tournament into one message."""
    return Tournament.FromString(b"".join(filter(None, parts)))


def _little_endian(numbers: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers
