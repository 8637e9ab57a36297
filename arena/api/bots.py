"""BotService."""

import hmac
from functools import partial

from arena.api import paging
from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.common.errors import Denied, Invalid, OverLimit, Unauthenticated
from arena.common.profiles import tags
from arena.common.settings import Registration
from arena.common.text import limited
from arena.store.bots import ADMIN
from arena.tournament.spec import MOST_ENTRANTS
from arena.v1 import bots_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["BotService"])


@service.rpc("RegisterBot", Access.ANYONE)
async def register_bot(call: Call, request: pb.RegisterBotRequest) -> pb.RegisterBotResponse:
    if call.caller != ADMIN:
        _check_welcome(call, request.invitation_code)
    registry = call.term.registry
    token = await registry.register(request.name, request.title, request.author, request.request_id)
    return pb.RegisterBotResponse(bot=_shown(call, request.name), token=token)


@service.rpc("GetBot", Access.READER)
async def get_bot(call: Call, request: pb.GetBotRequest) -> pb.GetBotResponse:
    return pb.GetBotResponse(bot=_shown(call, request.name))


@service.rpc("ListBots", Access.READER)
async def list_bots(call: Call, request: pb.ListBotsRequest) -> pb.ListBotsResponse:
    names, token = paging.of_names(request, sorted(call.term.registry.bots))
    return pb.ListBotsResponse(bots=[_shown(call, name) for name in names], next_page_token=token)


@service.rpc("UpdateBot", Access.OWNER)
async def update_bot(call: Call, request: pb.UpdateBotRequest) -> pb.UpdateBotResponse:
    requested, paths = request.bot, set(request.update_mask.paths)
    name = call.term.registry.get(requested.name).name
    call.act_for(name)
    if not paths or not paths <= {"title", "author", "tags", "retired"}:
        raise Invalid("update_mask must name some of title, author, tags and retired.")
    if call.caller != ADMIN and ("tags" in paths or ("retired" in paths and not requested.retired)):
        raise Denied(
            "Tagging a bot or bringing it back decides who plays, so it needs the admin token."
        )
    limited(requested.title, "title")
    limited(requested.author, "author")
    requested.tags[:] = tags(requested.tags)
    change = partial(request.update_mask.MergeMessage, requested, replace_repeated_field=True)
    await call.term.registry.update(name, change)
    return pb.UpdateBotResponse(bot=_shown(call, name))


@service.rpc("ImportBots", Access.ADMIN)
async def import_bots(call: Call, request: pb.ImportBotsRequest) -> pb.ImportBotsResponse:
    if len(request.bots) > MOST_ENTRANTS:
        raise OverLimit(f"One import can have {MOST_ENTRANTS} bots. Split the list.")
    return pb.ImportBotsResponse(bots=await call.term.registry.enrol(request.bots))


@service.rpc("RotateBotToken", Access.OWNER)
async def rotate_token(call: Call, request: pb.RotateBotTokenRequest) -> pb.RotateBotTokenResponse:
    name = _own_bot(call, request.name)
    token = await call.term.registry.rotate(name)
    call.term.lobby.disconnect(name, Unauthenticated("The token was rotated. Use the new one."))
    return pb.RotateBotTokenResponse(token=token)


@service.rpc("RevokeBotToken", Access.OWNER)
async def revoke_token(call: Call, request: pb.RevokeBotTokenRequest) -> pb.RevokeBotTokenResponse:
    name = _own_bot(call, request.name)
    await call.term.registry.revoke(name)
    call.term.lobby.disconnect(name, Unauthenticated("The token was revoked. Ask the organiser."))
    return pb.RevokeBotTokenResponse()


def _check_welcome(call: Call, code: str) -> None:
    settings = call.gate.settings
    if settings.who_registers is Registration.CLOSED:
        raise Denied("Registration is closed. Ask the organiser for a token.")
    # Wrong codes count too, so that the right one cannot be found by trying.
    if not call.gate.registrations.take(call.address):
        limit = settings.registrations_per_hour
        raise OverLimit(f"An address may try {limit} registrations an hour. Try again later.")
    wanted = (settings.invitation_code or "").encode()
    by_invitation = settings.who_registers is Registration.INVITATION
    if by_invitation and not hmac.compare_digest(code.encode(), wanted):
        raise Denied("Registering here takes the organiser's invitation code (--invitation-code).")


def _own_bot(call: Call, name: str) -> str:
    bot = call.term.registry.get(name)
    call.act_for(bot.name)
    if bot.house:
        raise Denied("The arena alone holds a house bot's token.")
    return bot.name


def _shown(call: Call, name: str) -> pb.Bot:
    bot = pb.Bot()
    bot.CopyFrom(call.term.registry.get(name))
    bot.hosted_version = call.term.hosted_versions.current(bot.name)
    hosted = bool(bot.hosted_version and call.term.runner_pool.cores)
    bot.online = hosted or bot.name in call.term.lobby.online
    return bot
