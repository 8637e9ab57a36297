"""Where tournaments are created and changed. The director follows what is stored here."""

import asyncio
import logging
from collections.abc import Callable, Sequence

from arena.accounts.registry import Registry
from arena.common.errors import ArenaError, NotFound, WrongState
from arena.common.profiles import is_house
from arena.common.settings import Settings
from arena.hosted.runner_pool import RunnerPool
from arena.hosted.versions import HostedVersions
from arena.referee.lobby import Lobby
from arena.scheduler.scheduler import QUICK_ENTRANTS, Scheduler
from arena.store import aggregates, games, tournaments
from arena.store.database import Command, Database
from arena.system.offload import offload
from arena.tournament import entrants, planning
from arena.tournament.planning import Plan
from arena.tournament.spec import ENDED, checked_spec
from arena.v1 import tournaments_pb2 as pb
from arena.v1.game_pb2 import ENDING_NO_SHOW
from arena.v1.games_pb2 import Game

log = logging.getLogger(__name__)

_START_MS = 35  # in each of 60 plies: a forecast allows a hosted game 2 s to start its bots


class Tournaments:
    def __init__(
        self,
        db: Database,
        registry: Registry,
        lobby: Lobby,
        hosted_versions: HostedVersions,
        runner_pool: RunnerPool,
        scheduler: Scheduler,
        settings: Settings,
    ) -> None:
        self.lock = asyncio.Lock()
        """Held from reading what is stored to writing what depends on it."""
        self._db, self._registry, self._lobby = db, registry, lobby
        self._hosted_versions, self._runner_pool = hosted_versions, runner_pool
        self._scheduler, self._settings = scheduler, settings

    def spec(self, requested: pb.Tournament) -> pb.Tournament:
        spec = checked_spec(requested)
        entrants.check_named(spec, self._registry)
        return spec

    async def plan(self, spec: pb.Tournament, most_games: int | None = None) -> Plan:
        """The tournament that these terms give now."""
        tournament, settings = planning.with_secrets(spec), self._settings
        hosted = {
            bot for bot in self._hosted_versions.of if self._hosted_versions.entry(bot, tournament)
        }
        bots = entrants.choose(tournament, self._registry, self._lobby.online, hosted)
        if tournament.HasField("bracket"):
            ratings = {
                r.bot: r.elo for r in await aggregates.leaderboard(self._db, tournament.players)
            }
            bots = entrants.seeded(bots, ratings, tournament.seed_salt)
        tournament.bots[:] = bots
        cores, players = self._runner_pool.cores or 1, tournament.players
        capacities = [
            cores
            if bot in hosted
            else sum(session.capacity for session in self._lobby.able(bot, players, None)) or 1
            for bot in bots
        ]
        at_once = min(tournament.games_at_once or 2**32, settings.max_running_games)
        overhead_ms: int = settings.grace
        if not hosted.isdisjoint(bots):
            at_once, overhead_ms = min(at_once, cores), overhead_ms + _START_MS
        most_games = most_games or settings.max_tournament_games
        args = tournament, capacities, at_once, overhead_ms, most_games
        quick = len(bots) <= QUICK_ENTRANTS
        plan = planning.plan(*args) if quick else await offload(planning.plan, *args)
        if isinstance(plan, ArenaError):
            raise plan
        return plan

    async def create(self, plan: Plan, extra_writes: Callable[[str], Sequence[Command]]) -> str:
        """With the lock held: store a tournament and, in the same step, what goes with its id."""
        plan.tournament.id = id = str(await tournaments.count(self._db) + 1)
        creation = tournaments.creation(plan.tournament, plan.opening, plan.outcome)
        await tournaments.add(self._db, id, [*creation, *extra_writes(id)])
        await self._scheduler.sync()
        return id

    async def cancel(self, id: str) -> None:
        if not await tournaments.cancel(self._db, id):
            raise WrongState(f"Tournament {id} has finished, so it cannot be cancelled.")
        await self._scheduler.sync()
        log.info("Tournament cancelled", extra={"tournament": id})

    async def control(self, id: str, paused: bool | None = None, withdraw: str = "") -> None:
        async with self.lock:
            tournament = await tournaments.get(self._db, id)
            if tournament.state in ENDED:
                raise WrongState(f"Tournament {id} has ended.")
            if withdraw and withdraw not in tournament.bots:
                raise NotFound(f"{withdraw} is not an entrant of tournament {id}.")
            if paused is None:
                paused = tournament.state == pb.TOURNAMENT_STATE_PAUSED
            control = pb.Tournament(
                state=pb.TOURNAMENT_STATE_PAUSED if paused else pb.TOURNAMENT_STATE_RUNNING,
                withdrawn_bots=sorted({*tournament.withdrawn_bots, withdraw} - {""}),
            )
            await tournaments.control(self._db, id, control)
        await self._scheduler.sync()
        log.info("Tournament changed", extra={"tournament": id, "paused": paused, "out": withdraw})

    async def void(self, game_id: str, reason: str, force: bool) -> None:
        game = await games.get(self._db, game_id)
        if game.HasField("void_reason"):
            return
        tournament = await tournaments.get(self._db, game.tournament_id)
        stages = await tournaments.stages(self._db, tournament)
        in_latest_stage = game.number >= stages[-1].first_game
        if in_latest_stage and not force and tournament.state != pb.TOURNAMENT_STATE_CANCELLED:
            self._check_replay(game, tournament)
        if not (in_latest_stage and await games.void(self._db, game, reason, stages)):
            raise WrongState(
                f"A later round of tournament {tournament.id} was drawn from this result, "
                "so it stands. Only games of the latest round can be voided."
            )
        log.info("Game voided", extra={"game": game_id, "reason": reason})
        await self._scheduler.sync()

    def _check_replay(self, game: Game, tournament: pb.Tournament) -> None:
        for bot, version, result in zip(game.bots, game.versions, game.results, strict=True):
            exempt = result.ending == ENDING_NO_SHOW or bot in tournament.withdrawn_bots
            ours = is_house(bot) or self._hosted_versions.find(bot, version)
            if not (exempt or ours or self._lobby.able(bot, len(game.bots), version)):
                raise WrongState(
                    f"{bot} is not online as version {version!r}, so it would lose the replay as a "
                    "no-show. Start that version first, or use --force."
                )
