"""RatingService."""

from google.protobuf.timestamp_pb2 import Timestamp

from arena.api import paging
from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.common.errors import Invalid, NotFound
from arena.rules.position import PENGUINS
from arena.store import aggregates
from arena.v1 import ratings_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["RatingService"])


@service.rpc("ListRatings", Access.READER)
async def list_ratings(call: Call, request: pb.ListRatingsRequest) -> pb.ListRatingsResponse:
    db, registry, players = call.term.db, call.term.registry, _table_size(request.players)
    if bot := request.bot and registry.get(request.bot).name:
        leader = await aggregates.rating(db, players, bot, None)
        ratings = [leader] if leader else []
    else:
        ratings = await aggregates.leaderboard(db, players)
    if request.all_versions:
        no_shows = {rating.bot: rating.no_shows for rating in ratings}
        ratings = await (
            aggregates.versions(db, players, bot) if bot else aggregates.ratings(db, players)
        )
        for rating in ratings:
            rating.no_shows = no_shows.get(rating.bot, 0)
    if not bot:
        ratings = [rating for rating in ratings if not registry.bots[rating.bot].retired]
    ratings.sort(key=lambda rating: (not rating.games, -rating.elo, rating.bot, rating.version))
    page = paging.page(request, len(ratings))
    return pb.ListRatingsResponse(
        ratings=ratings[page.start : page.stop], next_page_token=page.next_token
    )


@service.rpc("GetRating", Access.READER)
async def get_rating(call: Call, request: pb.GetRatingRequest) -> pb.GetRatingResponse:
    rating = await _find(call, request)
    [points] = await aggregates.histories(
        call.term.db, rating.players, [(rating.bot, rating.version)]
    )
    if points and points[-1][0] < rating.games:
        points.append((rating.games, rating.update_time.seconds, rating.running_elo))
    history = [
        pb.RatingPoint(games=games, running_elo=elo, end_time=Timestamp(seconds=seconds))
        for games, seconds, elo in points
    ]
    return pb.GetRatingResponse(rating=rating, history=history)


@service.rpc("ListRecords", Access.READER)
async def list_records(call: Call, request: pb.ListRecordsRequest) -> pb.ListRecordsResponse:
    rating = await _find(call, request)
    found = await aggregates.records(call.term.db, rating.players, (rating.bot, rating.version))
    page = paging.page(request, len(found))
    records = [
        pb.Record(bot=bot, version=version, wins=wins, draws=draws, losses=losses)
        for (bot, version), (wins, draws, losses) in sorted(found.items())[page.start : page.stop]
    ]
    return pb.ListRecordsResponse(records=records, next_page_token=page.next_token)


def _table_size(players: int) -> int:
    if players and players not in PENGUINS:
        raise Invalid(f"A table seats 2, 3 or 4 players, not {players}.")
    return players or 2


async def _find(call: Call, request: pb.GetRatingRequest | pb.ListRecordsRequest) -> pb.Rating:
    bot, players = call.term.registry.get(request.bot).name, _table_size(request.players)
    version = request.version if request.HasField("version") else None
    leader = await aggregates.rating(call.term.db, players, bot, None)
    rating = (
        leader if version is None else await aggregates.rating(call.term.db, players, bot, version)
    )
    if not (leader and rating):
        which = bot if version is None else f"Version {version[:64]!r} of {bot}"
        raise NotFound(f"{which} has no rated games at tables of {players}.")
    rating.no_shows = leader.no_shows
    return rating
