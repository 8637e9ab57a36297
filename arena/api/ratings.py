"""RatingService: the leaderboard, and one version's rating and records."""

from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.v1 import ratings_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["RatingService"])


@service.rpc("ListRatings", Access.READER)
async def list_ratings(call: Call, request: pb.ListRatingsRequest) -> pb.ListRatingsResponse:
    """Return a page of ratings."""
    page = await call.usecases.ratings.page(
        request.players, request.bot, request.all_versions, request, request.tag
    )
    return pb.ListRatingsResponse(ratings=page.items, next_page_token=page.next_token)


@service.rpc("GetRating", Access.READER)
async def get_rating(call: Call, request: pb.GetRatingRequest) -> pb.GetRatingResponse:
    """Return one rating with its history."""
    rating = await _rating(call, request)
    return pb.GetRatingResponse(rating=rating, history=await call.usecases.ratings.history(rating))


@service.rpc("ListRecords", Access.READER)
async def list_records(call: Call, request: pb.ListRecordsRequest) -> pb.ListRecordsResponse:
    """Return a page of one version's head-to-head records."""
    page = await call.usecases.ratings.records(await _rating(call, request), request)
    return pb.ListRecordsResponse(records=page.items, next_page_token=page.next_token)


async def _rating(call: Call, request: pb.GetRatingRequest | pb.ListRecordsRequest) -> pb.Rating:
    version = request.version if request.HasField("version") else None
    return await call.usecases.ratings.get(request.players, request.bot, version)
