"""BotService: bots and their tokens."""

from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.v1 import bots_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["BotService"])


@service.rpc("RegisterBot", Access.ANYONE)
async def register_bot(call: Call, request: pb.RegisterBotRequest) -> pb.RegisterBotResponse:
    """Register a bot, and return it with its token."""
    bots, bot = (
        call.usecases.bots,
        pb.Bot(name=request.name, title=request.title, author=request.author),
    )
    token = await bots.register(call.caller, bot, request.invitation_code, request.request_id)
    return pb.RegisterBotResponse(bot=bots.get(request.name), token=token)


@service.rpc("GetBot", Access.READER)
async def get_bot(call: Call, request: pb.GetBotRequest) -> pb.GetBotResponse:
    """Return one bot."""
    return pb.GetBotResponse(bot=call.usecases.bots.get(request.name))


@service.rpc("ListBots", Access.READER)
async def list_bots(call: Call, request: pb.ListBotsRequest) -> pb.ListBotsResponse:
    """Return a page of bots."""
    page = call.usecases.bots.page(request)
    return pb.ListBotsResponse(bots=page.items, next_page_token=page.next_token)


@service.rpc("UpdateBot", Access.OWNER)
async def update_bot(call: Call, request: pb.UpdateBotRequest) -> pb.UpdateBotResponse:
    """Change some of a bot's fields."""
    bot = await call.usecases.bots.update(call.caller, request.bot, request.update_mask)
    return pb.UpdateBotResponse(bot=bot)


@service.rpc("ImportBots", Access.STAFF)
async def import_bots(call: Call, request: pb.ImportBotsRequest) -> pb.ImportBotsResponse:
    """Register or update the bots of a roster."""
    return pb.ImportBotsResponse(bots=await call.usecases.rosters.import_bots(request))


@service.rpc("ListRosterRows", Access.STAFF)
async def list_roster_rows(
    call: Call, request: pb.ListRosterRowsRequest
) -> pb.ListRosterRowsResponse:
    """Return a page of the rows that rosters have brought."""
    page = await call.usecases.rosters.page(request)
    return pb.ListRosterRowsResponse(bots=page.items, next_page_token=page.next_token)


@service.rpc("RotateBotToken", Access.OWNER)
async def rotate_bot_token(
    call: Call, request: pb.RotateBotTokenRequest
) -> pb.RotateBotTokenResponse:
    """Replace a bot's token."""
    token = await call.usecases.bots.rotate_token(call.caller, request.name)
    return pb.RotateBotTokenResponse(token=token)


@service.rpc("RevokeBotToken", Access.OWNER)
async def revoke_bot_token(
    call: Call, request: pb.RevokeBotTokenRequest
) -> pb.RevokeBotTokenResponse:
    """Leave a bot with no token."""
    await call.usecases.bots.revoke_token(call.caller, request.name)
    return pb.RevokeBotTokenResponse()


@service.rpc("DisqualifyBot", Access.STAFF)
async def disqualify_bot(call: Call, request: pb.DisqualifyBotRequest) -> pb.DisqualifyBotResponse:
    """Disqualify a bot."""
    await call.usecases.disqualifications.disqualify(request.name, request.reason)
    return pb.DisqualifyBotResponse(bot=call.usecases.bots.get(request.name))


@service.rpc("ReinstateBot", Access.STAFF)
async def reinstate_bot(call: Call, request: pb.ReinstateBotRequest) -> pb.ReinstateBotResponse:
    """End a bot's disqualification."""
    await call.usecases.disqualifications.reinstate(request.name)
    return pb.ReinstateBotResponse(bot=call.usecases.bots.get(request.name))


@service.rpc("EraseBot", Access.ADMIN)
async def erase_bot(call: Call, request: pb.EraseBotRequest) -> pb.EraseBotResponse:
    """Erase a bot's owner, or one member of its team."""
    return pb.EraseBotResponse(bot=await call.usecases.erasures.erase(request.name, request.member))
