"""GameService."""

import asyncio
from contextlib import suppress

from arena.api import paging
from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.common.errors import NotFound, Replaced
from arena.common.text import limited
from arena.scheduler.spectators import spectators_of
from arena.store import games, tournaments
from arena.v1 import games_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["GameService"])

_GLANCE = 0.1  # seconds between a watcher's looks at its game


@service.rpc("GetGame", Access.READER)
async def get_game(call: Call, request: pb.GetGameRequest) -> pb.GetGameResponse:
    spectators = spectators_of(call.term.scheduler.live_games)
    if request.allow_running and (found := spectators.find(request.id)):
        return pb.GetGameResponse(game=spectators.show(found[1]))
    return pb.GetGameResponse(game=await games.get(call.term.db, request.id))


@service.rpc("ListGames", Access.READER)
async def list_games(call: Call, request: pb.ListGamesRequest) -> pb.ListGamesResponse:
    call.charge(paging.size(request) // 50)
    bot = request.bot and call.term.registry.get(request.bot).name
    if request.tournament_id:
        await tournaments.get(call.term.db, request.tournament_id)
    listing = games.Listing(call.term.db, request.tournament_id, bot)
    both = bot and request.tournament_id
    span = await listing.during(request.tournament_id) if both else range(await listing.count())
    page = paging.page(request, len(span), backwards=not request.oldest_first)
    places = span[page.start : page.stop]
    found = await listing.between(places.start, places.stop, request.with_replays)
    if not request.oldest_first:
        found.reverse()
    return pb.ListGamesResponse(
        games=[game for game in found if request.tournament_id in ("", game.tournament_id)],
        next_page_token=page.next_token,
    )


@service.rpc("ListRunningGames", Access.READER)
async def list_running_games(
    call: Call, request: pb.ListRunningGamesRequest
) -> pb.ListRunningGamesResponse:
    call.charge(paging.size(request) // 10 if request.with_replays else 0)
    bot = request.bot and call.term.registry.get(request.bot).name
    if request.tournament_id:
        await tournaments.get(call.term.db, request.tournament_id)
    spectators = spectators_of(call.term.scheduler.live_games)
    found = spectators.running(request.tournament_id, bot)
    ids, token = paging.of_names(request, list(found))
    return pb.ListRunningGamesResponse(
        games=[spectators.show(found[id], request.with_replays) for id in ids],
        next_page_token=token,
        total_size=len(found),
    )


@service.rpc("WatchGame", Access.READER)
async def watch_game(call: Call, request: pb.WatchGameRequest) -> None:
    spectators = spectators_of(call.term.scheduler.live_games)
    if found := spectators.find(request.id):
        (playing, live), sent = found, None
        with spectators.admit(call.caller or call.address):
            while not playing.done():
                call.check_token()
                if sent != (progress := (live.board, spectators.visible(live))):
                    sent = progress
                    await call.context.write(pb.WatchGameResponse(game=spectators.show(live)))
                await asyncio.wait([playing], timeout=_GLANCE)
    try:
        game = await games.get(call.term.db, request.id)
    except NotFound:
        if not found:
            raise
        raise Replaced(
            f"Game {request.id} was interrupted and counts for nobody. It is played again under "
            "a new id, unless its tournament was cancelled."
        ) from None
    await call.context.write(pb.WatchGameResponse(game=game))


@service.rpc("VoidGame", Access.ADMIN)
async def void_game(call: Call, request: pb.VoidGameRequest) -> pb.VoidGameResponse:
    await call.term.office.void(request.id, limited(request.reason, "reason", 200), request.force)
    with suppress(TimeoutError):  # it is stored, and the books will follow
        await asyncio.wait_for(call.term.await_books(), 30)
    return pb.VoidGameResponse(game=await games.get(call.term.db, request.id))
