"""Showing stored and live games."""

import asyncio
from collections.abc import Awaitable, Callable, Set

from arena.accounts.caller import Caller
from arena.accounts.limits import CallerLimits
from arena.accounts.registry import Registry
from arena.common.errors import NotFound, Replaced
from arena.scheduler.human_tables import HumanTables
from arena.scheduler.interruptions import Interruptions
from arena.scheduler.spectators import Spectators
from arena.store import games, tournaments
from arena.store.database import Database
from arena.store.interruptions import Interruption
from arena.usecases import paging
from arena.usecases.game_rounds import GameRounds
from arena.usecases.game_search import GameSearch, ListRequest
from arena.usecases.hidden import HiddenGames, hidden_from, visible_tournament
from arena.usecases.paging import ListPage
from arena.v1.games_pb2 import COUNTED_IN_RATINGS, Game, ListGamesRequest, ListRunningGamesRequest
from arena.v1.tournaments_pb2 import Tournament

_WATCH_EVERY = 0.1  # seconds between a watcher's looks at its game
_GAMES_WITH_NOTES = 50  # a game's notes can take 55 kB, and a message 4 MiB
_PLACES_A_STEP = 2000  # of a list, while passing over hidden games
# Games that one call searches. Redis sifts them and the loop reads the rest, each in short steps.
_SEARCHED, _SIFTED_A_STEP, _READ_A_STEP = 2000, 500, 50


class Games:
    """What callers can read about games."""

    def __init__(
        self,
        db: Database,
        registry: Registry,
        spectators: Spectators,
        human_tables: HumanTables,
        interruptions: Interruptions,
        limits: CallerLimits,
    ) -> None:
        self._db, self._registry, self._hidden = db, registry, HiddenGames(db)
        self._spectators, self._limits = spectators, limits
        self._rounds = GameRounds(db)
        self._human_tables, self._interruptions = human_tables, interruptions

    async def get(self, caller: Caller, id: str, allow_running: bool) -> Game:
        """Return a stored game, or if that is allowed what may be shown of a live one."""
        if played_by_human := self._human_tables.game(id, allow_running):
            return played_by_human
        live = allow_running and self._spectators.find(id)
        game = self._spectators.show(live) if live else await games.get(self._db, id)
        return await self._shown(caller, game)

    async def interruption(self, caller: Caller, id: str) -> Interruption | None:
        """Return what became of a game that `get` has not found, if it was interrupted."""
        found = self._interruptions.find(id)
        is_hidden = found and found.tournament_id in await hidden_from(self._db, caller)
        return None if is_hidden else found

    async def page(self, caller: Caller, request: ListGamesRequest) -> ListPage[Game]:
        """Return a page of the stored games that match the request."""
        size, id, forwards = paging.size(request), request.tournament_id, request.oldest_first
        if notes := request.with_replays and request.with_notes:
            size = min(size, _GAMES_WITH_NOTES)
        search = await self._search(caller, request)
        listing = games.Listing(self._db, id, search.bot, request.ladder)
        places = await listing.during(id) if search.bot and id else range(await listing.count())
        rest, hidden = paging.rest(request, places, forwards), await self._hidden.numbers(caller)
        searched = 0 if search.is_whole_list else min(len(rest), _SEARCHED)
        self._limits.charge_calls(caller, max(size // 50, searched // 500))
        if search.is_whole_list:
            numbers, left = await _first_shown(listing, rest, hidden, size)
        else:
            numbers, left = await _first_matches(listing, rest, hidden, size, search)
        found = await listing.fetch(numbers, request.with_replays, notes)
        await self._rounds.fill_in(found)
        return ListPage(found, paging.token_for_rest(left, len(places), forwards))

    async def running(
        self, caller: Caller, request: ListRunningGamesRequest
    ) -> tuple[ListPage[Game], int]:
        """Return a page of the live games that match the request, and how many match in all."""
        self._limits.charge_calls(caller, paging.size(request) // 10 if request.with_replays else 0)
        search = await self._search(caller, request)
        running, hidden = self._spectators.running(search.bot), await hidden_from(self._db, caller)
        running = [live for live in running if live.game.tournament_id not in hidden]
        found = {live.game.id: live for live in running if search.matches(live.game, ended=False)}
        page = paging.page_of_names(request, list(found))
        shown = [self._spectators.show(found[id], request.with_replays) for id in page.items]
        await self._rounds.fill_in(shown)
        return ListPage(shown, page.next_token), len(found)

    async def watch(self, caller: Caller, id: str, send: Callable[[Game], Awaitable[None]]) -> None:
        """Send the game whenever more of it may be shown, and at last as it is stored."""
        if live := self._spectators.find(id):
            await self._shown(caller, self._spectators.show(live, with_replay=False))
            sent = None
            with self._spectators.admit(caller.key):
                while not live.task.done():
                    self._registry.check_token(caller)
                    if sent != (progress := (live.board, self._spectators.visible(live))):
                        sent = progress
                        await self._rounds.fill_in([game := self._spectators.show(live)])
                        await send(game)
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
        await send(await self._shown(caller, game))

    async def _shown(self, caller: Caller, game: Game) -> Game:
        """Return the game with its round, or raise NotFound if it is hidden from the caller."""
        if game.tournament_id in await hidden_from(self._db, caller):
            raise games.not_found(game.id)
        await self._rounds.fill_in([game])
        return game

    async def _search(self, caller: Caller, request: ListRequest) -> GameSearch:
        id = request.tournament_id
        tournament = await visible_tournament(self._db, caller, id) if id else Tournament()
        search = await GameSearch.of(request, tournament, self._registry, self._rounds)
        if request.filter.counted_in == COUNTED_IN_RATINGS:
            search.unrated_ids = await tournaments.hidden_ids(self._db)
        return search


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


async def _first_matches(
    listing: games.Listing, places: range, hidden: Set[int], size: int, search: GameSearch
) -> tuple[list[int], int]:
    """Do as `_first_shown` for the games that match, as far as one search goes."""
    numbers, searched = list[int](), places[:_SEARCHED]
    for start in range(0, len(searched), _SIFTED_A_STEP):
        step = searched[start : start + _SIFTED_A_STEP]
        likely = await listing.sift(step, search.texts, search.request.filter.endings)
        likely = [(place, number) for place, number in likely if number not in hidden]
        for first in range(0, len(likely), _READ_A_STEP):
            some = likely[first : first + _READ_A_STEP]
            fetched = await listing.fetch([number for _, number in some])
            for (place, number), game in zip(some, fetched, strict=True):
                if search.matches(game, ended=True):
                    if len(numbers) == size:
                        return numbers, len(places) - places.index(place)
                    numbers.append(number)
    return numbers, len(places) - len(searched)
