"""RatingService."""

from arena.api import paging
from arena.api.gate import Access, Call
from arena.api.service import Service
from arena.errors import Invalid
from arena.rules.position import PENGUINS
from arena.store import books
from arena.v1 import ratings_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["RatingService"])


@service.rpc("ListRatings", Access.READER)
async def list_ratings(call: Call, request: pb.ListRatingsRequest) -> pb.ListRatingsResponse:
    players = request.players or 2
    if players not in PENGUINS:
        raise Invalid(f"A table seats 2, 3 or 4 players, not {players}.")
    bot = request.bot and call.term.roster.get(request.bot).name
    ratings = [r for r in await books.leaderboard(call.term.db, players) if bot in ("", r.bot)]
    ratings.sort(key=lambda rating: (not rating.games, -rating.running_elo, rating.bot))
    page = paging.page(request, len(ratings))
    return pb.ListRatingsResponse(
        ratings=ratings[page.start : page.stop], next_page_token=page.next_token
    )
