"""GameService."""

import asyncio
from contextlib import suppress

from arena.api import paging
from arena.api.gate import Access, Call
from arena.api.service import Service
from arena.store import games, tournaments
from arena.text import limited
from arena.v1 import games_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["GameService"])


@service.rpc("GetGame", Access.READER)
async def get_game(call: Call, request: pb.GetGameRequest) -> pb.GetGameResponse:
    return pb.GetGameResponse(game=await games.get(call.term.db, request.id))


@service.rpc("ListGames", Access.READER)
async def list_games(call: Call, request: pb.ListGamesRequest) -> pb.ListGamesResponse:
    call.charge(paging.size(request) // 50)
    bot = request.bot and call.term.roster.get(request.bot).name
    if request.tournament_id:
        await tournaments.get(call.term.db, request.tournament_id)
    listing = games.Listing(call.term.db, request.tournament_id, bot)
    page = paging.page(request, await listing.count(), backwards=not request.oldest_first)
    found = await listing.between(page.start, page.stop, request.with_replays)
    if not request.oldest_first:
        found.reverse()
    return pb.ListGamesResponse(
        games=[game for game in found if not bot or bot in game.bots],
        next_page_token=page.next_token,
    )


@service.rpc("VoidGame", Access.ADMIN)
async def void_game(call: Call, request: pb.VoidGameRequest) -> pb.VoidGameResponse:
    await call.term.office.void(request.id, limited(request.reason, "reason", 200), request.force)
    with suppress(TimeoutError):  # it is stored, and the books will follow
        await asyncio.wait_for(call.term.await_books(), 30)
    return pb.VoidGameResponse(game=await games.get(call.term.db, request.id))
