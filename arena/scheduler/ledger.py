"""Folds the results into standings and ratings, in a process of its own beside the server."""

import asyncio
import os
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from arena.competition import elo
from arena.competition.standings import Tally, count, standings
from arena.errors import LeaseLost, Unavailable
from arena.host.children import Child, python
from arena.store import books, games, tournaments
from arena.store.database import Database
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_NO_SHOW
from arena.v1.games_pb2 import Game
from arena.v1.ratings_pb2 import Rating
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_FINISHED, Standing, Tournament

_BATCH = 2000


@dataclass(slots=True)
class _Scoreboard:
    """One tournament's tallies."""

    tournament: Tournament
    tallies: list[Tally]

    def add(self, results: Sequence[Game], entry: books.Entry) -> bool:
        """True if those were its last."""
        tournament = self.tournament
        entrant = {bot: number for number, bot in enumerate(tournament.bots)}
        changed = set()
        for game in results:
            seats = [entrant[bot] for bot in game.bots]
            changed.update(seats)
            count(self.tallies, seats, [result.rank for result in game.results])
            for seat, version, result in zip(seats, game.versions, game.results, strict=True):
                tally = self.tallies[seat]
                if result.ending == ENDING_NO_SHOW:
                    tally.no_shows += 1
                else:
                    tally.version = version
                    tally.forfeits += result.ending != ENDING_FINISHED
        for seat in changed:
            entry.tally(tournament.id, seat, self.tallies[seat])
        tournament.games_done += len(results)
        progress = Tournament(games_done=tournament.games_done)
        if tournament.games_done == tournament.games_total:
            progress.state = TOURNAMENT_STATE_FINISHED
            progress.end_time.CopyFrom(results[-1].end_time)
        entry.progress(tournament.id, progress, self._standings())
        return progress.state == TOURNAMENT_STATE_FINISHED

    def _standings(self) -> list[Standing]:
        return [
            Standing(
                bot=self.tournament.bots[line.entrant],
                version=self.tallies[line.entrant].version,
                place=line.place,
                points=line.points,
                games=self.tallies[line.entrant].games,
                points_among_tied=line.points_among_tied,
                sonneborn_berger=line.sonneborn_berger,
                forfeits=self.tallies[line.entrant].forfeits,
                no_shows=self.tallies[line.entrant].no_shows,
            )
            for line in standings(self.tallies, self.tournament.players)
        ]


@dataclass(slots=True)
class _Pool:
    """The ratings at one table size."""

    players: int
    versions: dict[tuple[str, str], Rating] = field(default_factory=dict)
    leaders: dict[str, Rating] = field(default_factory=dict)

    def add(self, results: Sequence[Game], entry: books.Entry) -> None:
        played: dict[tuple[str, str], Rating] = {}
        latest: dict[str, Rating] = {}
        missed: dict[str, int] = defaultdict(int)
        for game in results:
            came = []
            for bot, version, result in zip(game.bots, game.versions, game.results, strict=True):
                if result.ending == ENDING_NO_SHOW:
                    missed[bot] += 1
                elif not game.walkover:
                    played[bot, version] = latest[bot] = self._version(bot, version)
                    came.append((latest[bot], result.rank))
            old, ranks = [rating.running_elo for rating, _ in came], [rank for _, rank in came]
            for (rating, _), new in zip(came, elo.update(old, ranks, self.players), strict=True):
                rating.running_elo = new
                rating.games += 1
        for rating in played.values():
            entry.rating(rating)
        for bot in {*latest, *missed}:
            leader = self.leaders.setdefault(bot, self._new(bot, ""))
            no_shows = leader.no_shows + missed[bot]
            leader.CopyFrom(latest.get(bot, leader))
            leader.no_shows = no_shows
            entry.leader(leader)

    def _version(self, bot: str, version: str) -> Rating:
        if (bot, version) not in self.versions:
            self.versions[bot, version] = self._new(bot, version)
        return self.versions[bot, version]

    def _new(self, bot: str, version: str) -> Rating:
        return Rating(bot=bot, version=version, players=self.players, running_elo=elo.START)


class Ledger:
    """What it remembers is only a copy of the books. After any doubt, make a new one."""

    def __init__(self, db: Database, cursor: int) -> None:
        self._db, self.cursor = db, cursor
        self._scoreboards: dict[str, _Scoreboard] = {}
        self._pools: dict[int, _Pool] = {}

    async def fold(self, results: Sequence[Game]) -> bool:
        """Enter the results that follow the cursor. False if someone else has moved it."""
        by_tournament, by_size = defaultdict(list), defaultdict(list)
        for game in results:
            by_tournament[game.tournament_id].append(game)
            by_size[len(game.bots)].append(game)
        entry = books.Entry()
        scoreboards = {}
        for id, theirs in by_tournament.items():
            scoreboard = self._scoreboards.pop(id, None) or await self._load_scoreboard(id)
            if not scoreboard.add(theirs, entry):
                scoreboards[id] = scoreboard
        self._scoreboards = dict([*self._scoreboards.items(), *scoreboards.items()][-32:])
        for players, theirs in by_size.items():
            if players not in self._pools:
                self._pools[players] = await self._load_pool(players)
            self._pools[players].add(theirs, entry)
        self.cursor += len(results)
        return await entry.write(self._db, self.cursor - len(results), self.cursor)

    async def _load_scoreboard(self, id: str) -> _Scoreboard:
        tournament = await tournaments.get(self._db, id)
        return _Scoreboard(tournament, await books.tallies(self._db, tournament))

    async def _load_pool(self, players: int) -> _Pool:
        versions = {(r.bot, r.version): r for r in await books.ratings(self._db, players)}
        leaders = {r.bot: r for r in await books.leaderboard(self._db, players)}
        return _Pool(players, versions, leaders)


def process(db: Database, keep_replays: int) -> Child:
    env = {"REDIS_URL": db.url, "EPOCH": str(db.epoch), "KEEP_REPLAYS": str(keep_replays)}
    return Child("The ledger", python("arena.scheduler.ledger"), env)


async def _follow(db: Database, keep_replays: int) -> None:
    ledger = Ledger(db, await books.cursor(db))
    while True:
        while await games.trim_replays(db, keep_replays):
            pass
        results = await games.following(db, ledger.cursor, _BATCH, wait_ms=5000)
        started = time.process_time()
        if results and not await ledger.fold(results):
            return
        if len(results) < _BATCH:
            # Standings cost the same for one result as for many, so let some gather.
            await asyncio.sleep(min(1, max(0.05, 20 * (time.process_time() - started))))


async def _main() -> None:
    db = Database(os.environ["REDIS_URL"], int(os.environ["EPOCH"]))
    while True:
        try:
            await _follow(db, int(os.environ["KEEP_REPLAYS"]))
        except LeaseLost:
            await asyncio.Event().wait()  # until the server, which has lost it too, ends this
        except Unavailable:
            await asyncio.sleep(0.2)


if __name__ == "__main__":
    asyncio.run(_main())
