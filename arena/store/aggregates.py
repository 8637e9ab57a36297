"""The stored aggregates: the standings and ratings that are computed from the results.

The results worker writes them, through `Update`. Ratings are kept apart for each table size, which
is the `players` argument of the functions here.
"""

import json
import struct
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from arena.competition.formats import StageResults
from arena.competition.standings import Tally
from arena.store import keys, tournaments
from arena.store.database import Database, pairs
from arena.v1.ratings_pb2 import Rating
from arena.v1.tournaments_pb2 import Tournament

Version = tuple[str, str]  # a bot and its label
Point = tuple[int, int, float]  # games played, the time in seconds, and the running Elo
WinDrawLoss = tuple[int, int, int]  # wins, draws, losses

POINT_FIELDS = [("games", "<u4"), ("seconds", "<u4"), ("elo", "<f8")]  # a packed Point, for numpy
RECORD = struct.Struct("<III")

_POINT = struct.Struct("<IId")


class Cursor(NamedTuple):
    """A point in the arena's history, as numbers of results, of voided games and of rulings."""

    results: int
    voids: int
    rulings: int = 0
    """How often a bot has been disqualified or reinstated, or a tournament revealed."""


class Counted(NamedTuple):
    """What the stored standings and ratings take into account, in full."""

    results: int
    rated: int
    """How many of the results are in the rating logs. Only an earlier release leaves any out."""
    voids: Set[int]
    rulings: int
    disqualified: Mapping[str, str]
    """The reason for each disqualified bot."""
    hidden: Set[str]
    """The ids of the tournaments whose games the ratings leave out."""


async def cursor(db: Database) -> Cursor:
    """Return how much of the arena's history the stored standings and ratings take into account."""
    found = await db.read("HMGET", keys.META, "rated", "struck", "ruled")
    return Cursor(*(int(n or 0) for n in found))


async def counted(db: Database) -> Counted:
    """Return what a results worker needs to know in order to carry on."""
    found = await db.read("HMGET", keys.META, "folded", "rated", "ruled")
    results, rated, rulings = (int(n or 0) for n in found)
    voids = set(map(int, await db.read("SMEMBERS", keys.COUNTED_VOIDS)))
    reasons = await _reasons(db, keys.COUNTED_DISQUALIFIED)
    hidden = {id.decode() for id in await db.read("SMEMBERS", keys.COUNTED_HIDDEN)}
    return Counted(results, rated, voids, rulings, reasons, hidden)


async def disqualified(db: Database) -> dict[str, str]:
    """Return the reason for each bot that is disqualified now, counted or not."""
    return await _reasons(db, keys.DISQUALIFIED)


async def is_indexed(db: Database) -> bool:
    """Return whether `versions` and `ranking` are complete. An upgrade has to fill them."""
    results, rated = await db.read("HMGET", keys.META, "folded", "rated")
    return int(results or 0) == int(rated or 0)


async def latest_cursor(db: Database) -> Cursor:
    """Return the end of the arena's history. `cursor` reaches this when it has caught up."""
    reads = ("XLEN", keys.RESULTS), ("HLEN", keys.VOIDS), ("HGET", keys.META, "rulings")
    return Cursor(*(int(n or 0) for n in await db.read_all(reads)))


async def played(db: Database, tournament: Tournament) -> list[StageResults]:
    """Return each of the tournament's stages so far, with its stored tallies."""
    found = [StageResults(stage) for stage in await tournaments.stages(db, tournament)]
    saved = pairs(await db.read("HGETALL", keys.tournament_tallies(tournament.id)))
    for field, data in saved.items():
        stage, entrant = map(int, field.split())
        found[stage].tallies[entrant] = decode_tally(data)
    for each in found:  # the tallies can lack a disqualified bot's games, which are done too
        each.done = max(0, min(each.stage.games, tournament.games_done - each.stage.first_game))
    return found


async def tallies(
    db: Database, tournament: Tournament, entrants: Sequence[int]
) -> list[list[Tally]]:
    """Return for each of these entrants its tallies of the stages that it has played in."""
    # Only count the stages, since loading the opening stage's tables can take megabytes.
    later = await db.read("HGET", keys.tournament(tournament.id), "stages")
    stages = range(1 + len(json.loads(later or "[]")))
    key = keys.tournament_tallies(tournament.id)
    found = await db.read_all([("HMGET", key, *(f"{s} {e}" for s in stages)) for e in entrants])
    return [[decode_tally(data) for data in theirs if data] for theirs in found]


async def ratings(db: Database, players: int) -> list[Rating]:
    """Return the rating of every version of every bot, in no order. This is too slow for a call."""
    found = await db.read_hash(keys.ratings(players))
    return [Rating.FromString(data) for data in found.values()]


async def versions(db: Database, players: int, bot: str) -> list[Rating]:
    """Return the rating of each version of one bot, in no particular order."""
    members = await db.read("ZRANGE", keys.rated_versions(players), f"[{bot} ", f"({bot}!", "BYLEX")
    return await ratings_of(db, players, [_version(each.decode(), " ") for each in members])


async def ranking(db: Database, players: int, start: int, count: int) -> list[Version]:
    """Return some of all rated versions, which stand in order of Elo and then of name."""
    members = await db.read("ZRANGE", keys.ranking(players), start, start + count - 1)
    return [_version(each.decode(), " ") for each in members]


async def ranking_size(db: Database, players: int) -> int:
    """Return how many versions have a rating."""
    return int(await db.read("ZCARD", keys.ranking(players)))


async def rating_log(db: Database, players: int) -> tuple[list[bytes], list[Version]]:
    """Return the pieces of a rating log, and the versions that it numbers, both in order."""
    pieces = await db.read_hash(keys.rating_log(players), 50)
    names = await db.read_hash(keys.rating_log_versions(players))
    return (
        [pieces[number] for number in sorted(pieces, key=int)],
        [_version(names[number].decode()) for number in sorted(names, key=int)],
    )


async def rating(db: Database, players: int, bot: str, version: str | None) -> Rating | None:
    """Return a version's rating, or None if it has none.

    If `version` is None, this is the rating of the bot's version on the leaderboard.
    """
    if version is None:
        data = await db.read("HGET", keys.leaderboard(players), bot)
    else:
        data = await db.read("HGET", keys.ratings(players), field_of((bot, version)))
    return Rating.FromString(data) if data else None


async def leaderboard(db: Database, players: int) -> list[Rating]:
    """Return each bot's rating, unsorted: that of the version that played its latest rated game."""
    return [Rating.FromString(data) for data in await db.read("HVALS", keys.leaderboard(players))]


async def leaders(db: Database, players: int, bots: Sequence[str]) -> list[Rating]:
    """Return the leaderboard's entries for those of the bots that have one."""
    found = await db.read("HMGET", keys.leaderboard(players), *bots) if bots else []
    return [Rating.FromString(data) for data in found if data]


async def ratings_of(db: Database, players: int, versions: Sequence[Version]) -> list[Rating]:
    """Return the ratings of those of the versions that have one."""
    fields = [field_of(version) for version in versions]
    found = await db.read("HMGET", keys.ratings(players), *fields) if fields else []
    return [Rating.FromString(data) for data in found if data]


async def histories(db: Database, players: int, versions: Sequence[Version]) -> list[list[Point]]:
    """Return for each of these versions the history of its running Elo, oldest point first."""
    found = await db.read_all([("HGET", keys.histories(players), field_of(v)) for v in versions])
    return [list(_POINT.iter_unpack(data or b"")) for data in found]


async def records(db: Database, players: int, version: Version) -> dict[Version, WinDrawLoss]:
    """Return a version's wins, draws and losses against each version that it has met."""
    saved = pairs(await db.read("HGETALL", keys.records(players, field_of(version))))
    return {_version(field): RECORD.unpack(data) for field, data in saved.items()}


def field_of(version: Version) -> str:
    """Return a version's name as a field of a hash."""
    return "/".join(version)


def member_of(version: Version) -> str:
    """Return a version's name in a sorted set, where it sorts by bot and then by label."""
    return " ".join(version)


def _version(name: str, separator: str = "/") -> Version:
    bot, _, label = name.partition(separator)
    return bot, label


async def _reasons(db: Database, key: str) -> dict[str, str]:
    return {bot: reason.decode() for bot, reason in (await db.read_hash(key)).items()}


def encode_tally(tally: Tally) -> str:
    """Return a tally as it is stored."""
    against = [list(tally.met), list(tally.met.values()), [tally.taken[e] for e in tally.met]]
    row = [*against, tally.games, tally.forfeits, tally.no_shows, tally.version, tally.causes]
    return json.dumps(row, separators=(",", ":"))


def decode_tally(data: bytes) -> Tally:
    """Return the tally in JSON that `encode_tally` wrote."""
    opponents, met, taken, *counts = json.loads(data)
    taken, met = (Counter(dict(zip(opponents, n, strict=True))) for n in (taken, met))
    return Tally(taken, met, *counts)
