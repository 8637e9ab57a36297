"""Showing stored and live games."""

import asyncio
from collections.abc import Awaitable, Callable

from arena.accounts.caller import Caller
from arena.accounts.limits import CallerLimits
from arena.accounts.registry import Registry
from arena.common.errors import NotFound, Replaced
from arena.scheduler.spectators import Spectators
from arena.store import games, tournaments
from arena.store.database import Database
from arena.usecases import paging
from arena.usecases.paging import ListPage
from arena.v1.games_pb2 import Game, ListGamesRequest, ListRunningGamesRequest

_WATCH_EVERY = 0.1  # seconds between a watcher's looks at its game


class Games:
    """What callers can read about games."""

    def __init__(
        self,
        db: Database,
        registry: Registry,
        spectators: Spectators,
        limits: CallerLimits,
    ) -> None:
        self._db, self._registry = db, registry
        self._spectators, self._limits = spectators, limits

    async def get(self, id: str, allow_running: bool) -> Game:
        """Return a stored game, or if that is allowed what may be shown of a live one."""
        if allow_running and (live := self._spectators.find(id)):
            return self._spectators.show(live)
        return await games.get(self._db, id)

    async def page(self, caller: Caller, request: ListGamesRequest) -> ListPage[Game]:
        """Return a page of the stored games that match the request."""
        self._limits.charge_calls(caller, paging.size(request) // 50)
        id = request.tournament_id
        bot = await self._check_filter(id, request.bot)
        listing = games.Listing(self._db, id, bot, request.ladder)
        places = await listing.during(id) if bot and id else range(await listing.count())
        page = (paging.page if request.oldest_first else paging.page_backwards)(request, places)
        first = min(page.items, default=0)
        found = await listing.between(first, first + len(page.items), request.with_replays)
        if not request.oldest_first:
            found.reverse()
        return ListPage([game for game in found if _belongs(game, request)], page.next_token)

    async def running(
        self, caller: Caller, request: ListRunningGamesRequest
    ) -> tuple[ListPage[Game], int]:
        """Return a page of the live games that match the request, and how many match in all."""
        self._limits.charge_calls(caller, paging.size(request) // 10 if request.with_replays else 0)
        bot = await self._check_filter(request.tournament_id, request.bot)
        running = self._spectators.running(bot)
        found = {live.game.id: live for live in running if _belongs(live.game, request)}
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
                f"Game {id} was interrupted and counts for nobody. A tournament plays it again "
                "under a new id, unless the tournament was cancelled."
            ) from None
        await send(game)

    async def _check_filter(self, tournament_id: str, bot: str) -> str:
        """Raise NotFound for an unknown tournament or bot, and return the bot's proper name."""
        name = bot and self._registry.get(bot).name
        if tournament_id:
            await tournaments.get(self._db, tournament_id)
        return name


def _belongs(game: Game, request: ListGamesRequest | ListRunningGamesRequest) -> bool:
    """Return whether the game is of the tournament, or of the ladders, that the request names."""
    on_ladder = game.HasField("ladder_seed")
    return request.tournament_id in ("", game.tournament_id) and (on_ladder or not request.ladder)
