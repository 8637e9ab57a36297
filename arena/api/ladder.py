"""LadderService: the ladders, and how good each version of a bot is."""

from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.v1 import ladder_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["LadderService"])


@service.rpc("StartLadder", Access.STAFF)
async def start_ladder(call: Call, request: pb.StartLadderRequest) -> pb.StartLadderResponse:
    """Start a ladder, or replace its options."""
    return pb.StartLadderResponse(ladder=await call.usecases.ladders.start(request.ladder))


@service.rpc("StopLadder", Access.STAFF)
async def stop_ladder(call: Call, request: pb.StopLadderRequest) -> pb.StopLadderResponse:
    """Stop one ladder or all."""
    return pb.StopLadderResponse(ladders=await call.usecases.ladders.stop(request.players))


@service.rpc("ListLadders", Access.READER)
async def list_ladders(call: Call, request: pb.ListLaddersRequest) -> pb.ListLaddersResponse:
    """Return the ladders."""
    ladders = call.usecases.ladders
    return pb.ListLaddersResponse(
        ladders=await ladders.all(), games_done=await ladders.count_games()
    )


@service.rpc("ListVersionSummaries", Access.READER)
async def list_version_summaries(
    call: Call, request: pb.ListVersionSummariesRequest
) -> pb.ListVersionSummariesResponse:
    """Return a page of a bot's versions."""
    page = await call.usecases.version_summaries.page(request)
    return pb.ListVersionSummariesResponse(summaries=page.items, next_page_token=page.next_token)
