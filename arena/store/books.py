"""What is folded from the results: standings and ratings."""

import json
from collections.abc import Iterable

from arena.competition.standings import Tally
from arena.store import keys
from arena.store.database import Database, Value, pairs
from arena.v1.ratings_pb2 import Rating
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_FINISHED, Standing, Tournament


async def cursor(db: Database) -> int:
    """How many results the books hold."""
    return int(await db.read("HGET", keys.META, "folded") or 0)


async def tallies(db: Database, tournament: Tournament) -> list[Tally]:
    saved = pairs(await db.read("HGETALL", keys.tournament_tallies(tournament.id)))
    entrants = len(tournament.bots)
    return [
        Tally(**json.loads(saved[key])) if key in saved else Tally([0] * entrants)
        for key in map(str, range(entrants))
    ]


async def ratings(db: Database, players: int) -> list[Rating]:
    """Every version's rating."""
    return [Rating.FromString(data) for data in await db.read("HVALS", keys.ratings(players))]


async def leaderboard(db: Database, players: int) -> list[Rating]:
    return [Rating.FromString(data) for data in await db.read("HVALS", keys.leaderboard(players))]


class Entry:
    """Changes to the books that are written together, or not at all."""

    def __init__(self) -> None:
        self._commands: list[tuple[Value, ...]] = []

    def tally(self, tournament: str, entrant: int, tally: Tally) -> None:
        data = json.dumps(vars(tally), separators=(",", ":"))
        self._commands.append(("HSET", keys.tournament_tallies(tournament), entrant, data))

    def progress(self, id: str, progress: Tournament, standings: Iterable[Standing]) -> None:
        table = Tournament(standings=standings).SerializeToString()
        fields = ("progress", progress.SerializeToString(), "standings", table)
        self._commands.append(("HSET", keys.tournament(id), *fields))
        if progress.state == TOURNAMENT_STATE_FINISHED:
            self._commands.append(("SREM", keys.RUNNING, id))
            self._commands.append(("DEL", keys.tournament_attempts(id)))

    def rating(self, rating: Rating) -> None:
        key, field = keys.ratings(rating.players), f"{rating.bot}/{rating.version}"
        self._commands.append(("HSET", key, field, rating.SerializeToString()))

    def leader(self, rating: Rating) -> None:
        key = keys.leaderboard(rating.players)
        self._commands.append(("HSET", key, rating.bot, rating.SerializeToString()))

    async def write(self, db: Database, old_cursor: int, new_cursor: int) -> bool:
        """False if the cursor has moved, so that no result is ever counted twice."""
        move = ("HSET", keys.META, "folded", new_cursor)
        return await db.write_all([*self._commands, move], ("folded", old_cursor))
