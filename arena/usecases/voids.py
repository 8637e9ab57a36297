"""Voiding stored games, so that they count for nothing. A tournament plays them again."""

import logging
import math

from arena.common.entrant_names import entrants_of
from arena.common.errors import Invalid, OverLimit, WrongState
from arena.common.profiles import is_house
from arena.common.text import checked_length
from arena.competition.stage import Stage
from arena.results.progress import wait_for_results
from arena.scheduler.players import Players
from arena.scheduler.scheduler import Scheduler
from arena.store import games, tournaments
from arena.store.database import Database
from arena.v1.game_pb2 import ENDING_NO_SHOW
from arena.v1.games_pb2 import Game, VoidRunnerGamesRequest
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_CANCELLED, Tournament

log = logging.getLogger(__name__)

_MOST_AT_ONCE = 5000


class Voids:
    """What the admin can do about games that should not count."""

    def __init__(self, db: Database, players: Players, scheduler: Scheduler) -> None:
        self._db, self._players, self._scheduler = db, players, scheduler

    async def void(self, id: str, reason: str, force: bool) -> Game:
        """Take a game out of standings and ratings, and return it."""
        checked_length(reason, "reason", 200)
        game = await games.get(self._db, id)
        if not game.HasField("void_reason"):
            if refusals := await self._void_all([game], reason, force):
                raise WrongState(refusals[id])
            log.info("Game voided", extra={"game": id, "reason": reason})
        await wait_for_results(self._db)
        return await games.get(self._db, id)

    async def void_runner_games(
        self, request: VoidRunnerGamesRequest
    ) -> tuple[list[str], dict[str, str]]:
        """Void one runner's games. Return their ids, and why each of the others stands."""
        checked_length(request.reason, "reason", 200)
        if not (
            checked_length(request.runner, "runner's name", 300) and request.start_time.seconds
        ):
            raise Invalid("Name the runner, and the time from which its games are to be voided.")
        start = request.start_time.ToMilliseconds()
        end = request.end_time.ToMilliseconds() if request.HasField("end_time") else math.inf
        if end <= start:
            raise Invalid("The span of time must end after it starts.")
        found = await games.played_on(self._db, request.runner, start, end, _MOST_AT_ONCE)
        if found is None:
            raise OverLimit(f"That span has over {_MOST_AT_ONCE:,} games. Void it in shorter ones.")
        standing = [game for game in found if not game.HasField("void_reason")]
        dry_run = request.validate_only
        refusals = await self._void_all(standing, request.reason, request.force, dry_run)
        voided = [game.id for game in standing if game.id not in refusals]
        if voided and not dry_run:
            fields = {"runner": request.runner, "games": len(voided), "reason": request.reason}
            log.info("A runner's games voided", extra=fields)
            await wait_for_results(self._db)
        return voided, refusals

    async def _void_all(
        self, found: list[Game], reason: str, force: bool, dry_run: bool = False
    ) -> dict[str, str]:
        """Void the games that can be, and return by id why each of the others cannot."""
        refusals: dict[str, str] = {}
        if (on_ladder := [game for game in found if not game.tournament_id]) and not dry_run:
            await games.void_on_ladder(self._db, on_ladder, reason)
        for id in dict.fromkeys(game.tournament_id for game in found if game.tournament_id):
            tournament = await tournaments.get(self._db, id)
            stages = await tournaments.stages(self._db, tournament)
            theirs = [game for game in found if game.tournament_id == id]
            refusals |= {
                game.id: why
                for game in theirs
                if (why := self._refusal(game, tournament, stages[-1], force))
            }
            allowed = [game for game in theirs if game.id not in refusals]
            if allowed and not dry_run:
                if not await games.void(self._db, allowed, reason, stages):
                    refusals |= {game.id: _later_round(id) for game in allowed}
                await self._scheduler.reload(id)
        return refusals

    def _refusal(self, game: Game, tournament: Tournament, latest: Stage, force: bool) -> str:
        """Return why the game cannot be voided, or an empty string if it can."""
        if game.number < latest.first_game:
            return _later_round(tournament.id)
        if out := [each for each in entrants_of(game) if each in tournament.disqualified_bots]:
            return f"{out[0]} is disqualified, so its games are not played again."
        if force or tournament.state == TOURNAMENT_STATE_CANCELLED:
            return ""
        seats = zip(entrants_of(game), game.bots, game.versions, game.results, strict=True)
        for entrant, bot, version, result in seats:
            exempt = result.ending == ENDING_NO_SHOW or entrant in tournament.withdrawn_bots
            ours = is_house(bot) or self._players.versions.find(bot, version)
            if not (exempt or ours or self._players.lobby.able(bot, len(game.bots), version)):
                return (
                    f"{bot} is not online as version {version!r}, so it would lose the replay as a "
                    "no-show. Start that version first, or use --force."
                )
        return ""


def _later_round(id: str) -> str:
    return (
        f"A later round of tournament {id} was drawn from this result, "
        "so it stands. Only games of the latest round can be voided."
    )
