"""The stored aggregates: the standings and ratings that are computed from the results.

The results worker writes them, through `Update`. Ratings are kept apart for each table size, which
is the `players` argument of the functions here.
"""

import json
import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from arena.competition.formats import StageResults
from arena.competition.standings import Tally
from arena.store import keys, tournaments
from arena.store.database import Command, Database, pairs
from arena.v1.ratings_pb2 import Rating
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_FINISHED, Tournament

Version = tuple[str, str]  # a bot and its label
Point = tuple[int, int, float]  # games played, the time in seconds, and the running Elo
WinDrawLoss = tuple[int, int, int]  # wins, draws, losses

_POINT, _RECORD = struct.Struct("<IId"), struct.Struct("<III")


class Cursor(NamedTuple):
    """A point in the arena's history, as a number of results and a number of voided games."""

    results: int
    voids: int


async def cursor(db: Database) -> Cursor:
    """Return how many results and voids the stored standings and ratings take into account."""
    return Cursor(*(int(n or 0) for n in await db.read("HMGET", keys.META, "folded", "struck")))


async def latest_cursor(db: Database) -> Cursor:
    """Return how many results and voids exist. `cursor` reaches this when it has caught up."""
    return Cursor(*await db.read_all([("XLEN", keys.RESULTS), ("HLEN", keys.VOIDS)]))


async def played(db: Database, tournament: Tournament) -> list[StageResults]:
    """Return each of the tournament's stages so far, with its stored tallies."""
    found = [StageResults(stage) for stage in await tournaments.stages(db, tournament)]
    saved = pairs(await db.read("HGETALL", keys.tournament_tallies(tournament.id)))
    for field, data in saved.items():
        stage, entrant = map(int, field.split())
        found[stage].tallies[entrant] = _tally(data)
    for each in found:
        each.done = sum(tally.games for tally in each.tallies.values()) // each.stage.players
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
    return [[_tally(data) for data in theirs if data] for theirs in found]


async def ratings(db: Database, players: int) -> list[Rating]:
    """Return the rating of every version of every bot, in no particular order."""
    return [Rating.FromString(data) for data in await db.read("HVALS", keys.ratings(players))]


async def versions(db: Database, players: int, bot: str) -> list[Rating]:
    """Return the rating of each version of one bot, in no particular order."""
    found, place, pattern = {}, None, ("MATCH", _field((bot, "*")), "COUNT", 2000)
    while place != b"0":
        place, some = await db.read("HSCAN", keys.ratings(players), place or 0, *pattern)
        found.update(pairs(some))
    return [Rating.FromString(data) for data in found.values()]


async def rating(db: Database, players: int, bot: str, version: str | None) -> Rating | None:
    """Return a version's rating, or None if it has none.

    If `version` is None, this is the rating of the bot's version on the leaderboard.
    """
    if version is None:
        data = await db.read("HGET", keys.leaderboard(players), bot)
    else:
        data = await db.read("HGET", keys.ratings(players), _field((bot, version)))
    return Rating.FromString(data) if data else None


async def leaderboard(db: Database, players: int) -> list[Rating]:
    """Return each bot's rating, unsorted: that of the version that played its latest rated game."""
    return [Rating.FromString(data) for data in await db.read("HVALS", keys.leaderboard(players))]


async def leader_tournaments(db: Database, players: int) -> dict[str, int]:
    """Return for each bot the id of the tournament that put its version on the leaderboard."""
    saved = pairs(await db.read("HGETALL", keys.leader_tournaments(players)))
    return {bot: int(id) for bot, id in saved.items()}


async def ratings_of(db: Database, players: int, versions: Sequence[Version]) -> list[Rating]:
    """Return the ratings of those of the versions that have one."""
    fields = [_field(version) for version in versions]
    found = await db.read("HMGET", keys.ratings(players), *fields) if fields else []
    return [Rating.FromString(data) for data in found if data]


async def histories(db: Database, players: int, versions: Sequence[Version]) -> list[list[Point]]:
    """Return for each of these versions the history of its running Elo, oldest point first."""
    found = await db.read_all([("HGET", keys.histories(players), _field(v)) for v in versions])
    return [list(_POINT.iter_unpack(data or b"")) for data in found]


async def records(db: Database, players: int, version: Version) -> dict[Version, WinDrawLoss]:
    """Return a version's wins, draws and losses against each version that it has met."""
    saved = pairs(await db.read("HGETALL", keys.records(players, _field(version))))
    return {_version(field): _RECORD.unpack(data) for field, data in saved.items()}


class Update:
    """A batch of changes to standings and ratings, which `write` stores together or not at all."""

    def __init__(self) -> None:
        self._commands: list[Command] = []

    def clear_tallies(self, id: str) -> None:
        """Delete all tallies of a tournament, so that they can be counted afresh."""
        self._commands.append(("DEL", keys.tournament_tallies(id)))

    def tally(self, id: str, stage: int, entrant: int, tally: Tally) -> None:
        """Set one entrant's tally in one stage of a tournament."""
        against = [list(tally.met), list(tally.met.values()), [tally.taken[e] for e in tally.met]]
        row = [*against, tally.games, tally.forfeits, tally.no_shows, tally.version]
        data = json.dumps(row, separators=(",", ":"))
        self._commands.append(("HSET", keys.tournament_tallies(id), f"{stage} {entrant}", data))

    def progress(
        self, id: str, progress: Tournament, outcome: Tournament, played: Sequence[StageResults]
    ) -> None:
        """Set a tournament's progress, outcome and stages, and delist it once it has finished."""
        stages = tournaments.encode_stages([each.stage for each in played])
        fields = ("progress", progress.SerializeToString(), "outcome", outcome.SerializeToString())
        self._commands.append(("HSET", keys.tournament(id), *fields, "stages", stages))
        if progress.state == TOURNAMENT_STATE_FINISHED:
            self._commands.append(("SREM", keys.RUNNING, id))
            self._commands.append(("DEL", keys.tournament_attempts(id)))

    def clear_ratings(self, players: int) -> None:
        """Delete a table size's ratings, leaderboard and histories, but not its records."""
        names = keys.ratings(players), keys.leaderboard(players), keys.histories(players)
        self._commands.append(("DEL", *names, keys.leader_tournaments(players)))

    def rating(self, rating: Rating) -> None:
        """Set the rating of the version that `rating` names."""
        key, field = keys.ratings(rating.players), _field((rating.bot, rating.version))
        self._commands.append(("HSET", key, field, rating.SerializeToString()))

    def leader(self, rating: Rating) -> None:
        """Make this rating its bot's entry on the leaderboard."""
        key = keys.leaderboard(rating.players)
        self._commands.append(("HSET", key, rating.bot, rating.SerializeToString()))

    def leader_tournament(self, players: int, bot: str, id: int) -> None:
        """Store which tournament has put the bot's version on the leaderboard."""
        self._commands.append(("HSET", keys.leader_tournaments(players), bot, id))

    def history(self, players: int, version: Version, points: Iterable[Point]) -> None:
        """Replace the history of a version's running Elo with these points."""
        data = b"".join(_POINT.pack(*point) for point in points)
        self._commands.append(("HSET", keys.histories(players), _field(version), data))

    def record(self, players: int, one: Version, other: Version, record: WinDrawLoss) -> None:
        """Set the wins, draws and losses of `one` against `other`, and those of the reverse."""
        for own, theirs, counts in ((one, other, record), (other, one, record[::-1])):
            where = keys.records(players, _field(own)), _field(theirs)
            change = ("HSET", *where, _RECORD.pack(*counts)) if any(counts) else ("HDEL", *where)
            self._commands.append(change)

    async def write(self, db: Database, old: Cursor, new: Cursor) -> bool:
        """Store the changes and move the cursor from `old` to `new`, in one step.

        Returns False, and stores nothing, if the cursor has moved or a game has been voided
        meanwhile.
        """
        move = ("HSET", keys.META, "folded", new.results, "struck", new.voids)
        unchanged = [("HGET", keys.META, "folded", old.results), ("HLEN", keys.VOIDS, new.voids)]
        return await db.write_all([*self._commands, move], unchanged)


def _field(version: Version) -> str:
    return "/".join(version)


def _version(field: str) -> Version:
    bot, _, label = field.partition("/")
    return bot, label


def _tally(data: bytes) -> Tally:
    opponents, met, taken, *counts = json.loads(data)
    taken, met = (Counter(dict(zip(opponents, n, strict=True))) for n in (taken, met))
    return Tally(taken, met, *counts)
