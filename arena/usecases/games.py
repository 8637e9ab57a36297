"""Showing stored and live games, and voiding a stored one."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from arena.accounts.caller import Caller
from arena.accounts.limits import CallerLimits
from arena.accounts.registry import Registry
from arena.common.errors import NotFound, Replaced, WrongState
from arena.common.profiles import is_house
from arena.common.text import checked_length
from arena.results.progress import wait_for_results
from arena.scheduler.players import Players
from arena.scheduler.scheduler import Scheduler
from arena.scheduler.spectators import Spectators
from arena.store import games, tournaments
from arena.store.database import Database
from arena.usecases import paging
from arena.usecases.paging import ListPage
from arena.v1.game_pb2 import ENDING_NO_SHOW
from arena.v1.games_pb2 import Game, ListGamesRequest, ListRunningGamesRequest
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_CANCELLED, Tournament

log = logging.getLogger(__name__)

_WATCH_EVERY = 0.1  # seconds between a watcher's looks at its game


class Games:
    """What callers can do with games."""

    def __init__(
        self,
        db: Database,
        registry: Registry,
        players: Players,
        scheduler: Scheduler,
        spectators: Spectators,
        limits: CallerLimits,
    ) -> None:
        self._db, self._registry, self._players = db, registry, players
        self._scheduler, self._spectators, self._limits = scheduler, spectators, limits

    async def get(self, id: str, allow_running: bool) -> Game:
        """Return a stored game, or if that is allowed what may be shown of a live one."""
        if allow_running and (live := self._spectators.find(id)):
            return self._spectators.show(live)
        return await games.get(self._db, id)

    async def page(self, caller: Caller, request: ListGamesRequest) -> ListPage[Game]:
        """Return a page of the stored games of a bot, of a tournament, of both or of the arena."""
        self._limits.charge_calls(caller, paging.size(request) // 50)
        id = request.tournament_id
        bot = await self._check_filter(id, request.bot)
        listing = games.Listing(self._db, id, bot)
        places = await listing.during(id) if bot and id else range(await listing.count())
        page = (paging.page if request.oldest_first else paging.page_backwards)(request, places)
        first = min(page.items, default=0)
        found = await listing.between(first, first + len(page.items), request.with_replays)
        if not request.oldest_first:
            found.reverse()
        return ListPage([game for game in found if id in ("", game.tournament_id)], page.next_token)

    async def running(
        self, caller: Caller, request: ListRunningGamesRequest
    ) -> tuple[ListPage[Game], int]:
        """Return a page of the live games that match the request, and how many match in all."""
        self._limits.charge_calls(caller, paging.size(request) // 10 if request.with_replays else 0)
        bot = await self._check_filter(request.tournament_id, request.bot)
        found = self._spectators.running(request.tournament_id, bot)
        page = paging.page_of_names(request, list(found))
        shown = [self._spectators.show(found[id], request.with_replays) for id in page.items]
        return ListPage(shown, page.next_token), len(found)

    async def watch(self, caller: Caller, id: str, send: Callable[[Game], Awaitable[None]]) -> None:
        """Send the game whenever more of it may be shown, and at last as it is stored."""
        if live := self._spectators.find(id):
            sent = None
            with self._spectators.admit(caller.key):
                while not live.task.done():
                    self._registry.check_token(caller)
                    if sent != (progress := (live.board, self._spectators.visible(live))):
                        sent = progress
                        await send(self._spectators.show(live))
                    await asyncio.wait([live.task], timeout=_WATCH_EVERY)
        try:
            game = await games.get(self._db, id)
        except NotFound:
            if not live:
                raise
            raise Replaced(
                f"Game {id} was interrupted and counts for nobody. It is played again under "
                "a new id, unless its tournament was cancelled."
            ) from None
        await send(game)

    async def void(self, id: str, reason: str, force: bool) -> Game:
        """Take a game out of standings and ratings, have it played again, and return it."""
        checked_length(reason, "reason", 200)
        game = await games.get(self._db, id)
        if not game.HasField("void_reason"):
            await self._store_void(game, reason, force)
        with suppress(TimeoutError):  # the void is stored, and the standings will follow
            await asyncio.wait_for(wait_for_results(self._db), 30)
        return await games.get(self._db, id)

    async def _check_filter(self, tournament_id: str, bot: str) -> str:
        """Raise NotFound for an unknown tournament or bot, and return the bot's proper name."""
        name = bot and self._registry.get(bot).name
        if tournament_id:
            await tournaments.get(self._db, tournament_id)
        return name

    async def _store_void(self, game: Game, reason: str, force: bool) -> None:
        tournament = await tournaments.get(self._db, game.tournament_id)
        stages = await tournaments.stages(self._db, tournament)
        in_latest_stage = game.number >= stages[-1].first_game
        if in_latest_stage and not force and tournament.state != TOURNAMENT_STATE_CANCELLED:
            self._check_can_replay(game, tournament)
        if not (in_latest_stage and await games.void(self._db, game, reason, stages)):
            raise WrongState(
                f"A later round of tournament {tournament.id} was drawn from this result, "
                "so it stands. Only games of the latest round can be voided."
            )
        log.info("Game voided", extra={"game": game.id, "reason": reason})
        await self._scheduler.sync()

    def _check_can_replay(self, game: Game, tournament: Tournament) -> None:
        for bot, version, result in zip(game.bots, game.versions, game.results, strict=True):
            exempt = result.ending == ENDING_NO_SHOW or bot in tournament.withdrawn_bots
            ours = is_house(bot) or self._players.versions.find(bot, version)
            if not (exempt or ours or self._players.lobby.able(bot, len(game.bots), version)):
                raise WrongState(
                    f"{bot} is not online as version {version!r}, so it would lose the replay as a "
                    "no-show. Start that version first, or use --force."
                )
