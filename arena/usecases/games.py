"""Showing stored and live games."""

import asyncio
from collections.abc import Awaitable, Callable, Set

from arena.accounts.caller import Caller
from arena.accounts.limits import CallerLimits
from arena.accounts.registry import Registry
from arena.common.errors import NotFound, Replaced
from arena.scheduler.spectators import Spectators
from arena.store import games
from arena.store.database import Database
from arena.usecases import paging
from arena.usecases.hidden import HiddenGames, hidden_from, visible_tournament
from arena.usecases.paging import ListPage
from arena.v1.games_pb2 import Game, ListGamesRequest, ListRunningGamesRequest

_WATCH_EVERY = 0.1  # seconds between a watcher's looks at its game
_GAMES_WITH_NOTES = 50  # a game's notes can take 55 kB, and a message 4 MiB
_PLACES_A_STEP = 2000  # of a list, while passing over hidden games


class Games:
    """What callers can read about games."""

    def __init__(
        self,
        db: Database,
        registry: Registry,
        spectators: Spectators,
        limits: CallerLimits,
    ) -> None:
        self._db, self._registry, self._hidden = db, registry, HiddenGames(db)
        self._spectators, self._limits = spectators, limits

    async def get(self, caller: Caller, id: str, allow_running: bool) -> Game:
        """Return a stored game, or if that is allowed what may be shown of a live one."""
        live = allow_running and self._spectators.find(id)
        game = self._spectators.show(live) if live else await games.get(self._db, id)
        return await self._unless_hidden(caller, game)

    async def page(self, caller: Caller, request: ListGamesRequest) -> ListPage[Game]:
        """Return a page of the stored games that match the request."""
        size, id, forwards = paging.size(request), request.tournament_id, request.oldest_first
        if notes := request.with_replays and request.with_notes:
            size = min(size, _GAMES_WITH_NOTES)
        self._limits.charge_calls(caller, size // 50)
        bot = await self._check_filter(caller, id, request.bot)
        listing = games.Listing(self._db, id, bot, request.ladder)
        places = await listing.during(id) if bot and id else range(await listing.count())
        rest, hidden = paging.rest(request, places, forwards), await self._hidden.numbers(caller)
        numbers, left = await _first_shown(listing, rest, hidden, size)
        found = await listing.fetch(numbers, request.with_replays, notes)
        token = paging.token_for_rest(left, len(places), forwards)
        return ListPage([game for game in found if _belongs(game, request)], token)

    async def running(
        self, caller: Caller, request: ListRunningGamesRequest
    ) -> tuple[ListPage[Game], int]:
        """Return a page of the live games that match the request, and how many match in all."""
        self._limits.charge_calls(caller, paging.size(request) // 10 if request.with_replays else 0)
        bot = await self._check_filter(caller, request.tournament_id, request.bot)
        running, hidden = self._spectators.running(bot), await hidden_from(self._db, caller)
        running = [live for live in running if live.game.tournament_id not in hidden]
        found = {live.game.id: live for live in running if _belongs(live.game, request)}
        page = paging.page_of_names(request, list(found))
        shown = [self._spectators.show(found[id], request.with_replays) for id in page.items]
        return ListPage(shown, page.next_token), len(found)

    async def watch(self, caller: Caller, id: str, send: Callable[[Game], Awaitable[None]]) -> None:
        """Send the game whenever more of it may be shown, and at last as it is stored."""
        if live := self._spectators.find(id):
            await self._unless_hidden(caller, live.game)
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
        await send(await self._unless_hidden(caller, game))

    async def _unless_hidden(self, caller: Caller, game: Game) -> Game:
        if game.tournament_id in await hidden_from(self._db, caller):
            raise games.not_found(game.id)
        return game

    async def _check_filter(self, caller: Caller, tournament_id: str, bot: str) -> str:
        """Raise NotFound for an unknown tournament or bot, and return the bot's proper name."""
        name = bot and self._registry.get(bot).name
        if tournament_id:
            await visible_tournament(self._db, caller, tournament_id)
        return name


async def _first_shown(
    listing: games.Listing, places: range, hidden: Set[int], size: int
) -> tuple[list[int], int]:
    """Return the numbers of the first `size` games that are not hidden, and the places left."""
    numbers, step = list[int](), size + 1
    while places:
        for index, number in enumerate(await listing.numbers(places[:step])):
            if number not in hidden:
                if len(numbers) == size:
                    return numbers, len(places) - index
                numbers.append(number)
        places, step = places[step:], _PLACES_A_STEP
    return numbers, 0


def _belongs(game: Game, request: ListGamesRequest | ListRunningGamesRequest) -> bool:
    """Return whether the game is of the tournament, or of the ladders, that the request names."""
    on_ladder = game.HasField("ladder_seed")
    return request.tournament_id in ("", game.tournament_id) and (on_ladder or not request.ladder)
