"""ArenaService: the arena as a whole."""

from collections.abc import AsyncIterator

from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.common.streams import read_message
from arena.v1 import arena_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["ArenaService"])


@service.rpc("GetArena", Access.ANYONE)
async def get_arena(call: Call, request: pb.GetArenaRequest) -> pb.GetArenaResponse:
    """Describe the arena, and say who the caller is."""
    bot = "" if call.caller.is_staff else call.caller.name
    arena, problems = (
        call.usecases.admin.describe(call.caller),
        call.usecases.admin.problems(call.caller),
    )
    return pb.GetArenaResponse(
        arena=arena, caller_bot=bot, caller_staff=call.caller.staff_name, problems=problems
    )


@service.rpc("GetFrontPage", Access.READER)
async def get_front_page(call: Call, request: pb.GetFrontPageRequest) -> pb.GetFrontPageResponse:
    """Return the arena's name and the organiser's text."""
    return pb.GetFrontPageResponse(front_page=call.usecases.front_pages.shown)


@service.rpc("UpdateFrontPage", Access.ADMIN)
async def update_front_page(
    call: Call, request: pb.UpdateFrontPageRequest
) -> pb.UpdateFrontPageResponse:
    """Change the arena's name, the organiser's text or both."""
    name = request.name if request.HasField("name") else None
    about = request.about if request.HasField("about") else None
    page = await call.usecases.front_pages.update(name, about)
    return pb.UpdateFrontPageResponse(front_page=page)


@service.rpc("GetThroughput", Access.READER)
async def get_throughput(call: Call, request: pb.GetThroughputRequest) -> pb.GetThroughputResponse:
    """Return the last minutes of the metrics."""
    return pb.GetThroughputResponse(samples=call.usecases.admin.throughput())


@service.rpc("RotateAdminToken", Access.ADMIN)
async def rotate_admin_token(
    call: Call, request: pb.RotateAdminTokenRequest
) -> pb.RotateAdminTokenResponse:
    """Replace the admin token."""
    return pb.RotateAdminTokenResponse(token=await call.usecases.admin.rotate_token())


@service.rpc("Backup", Access.ADMIN)
async def backup(call: Call, request: pb.BackupRequest) -> None:
    """Stream a backup."""
    async for piece in call.usecases.admin.back_up(call.caller):
        await call.context.write(pb.BackupResponse(data=piece))


@service.rpc("Restore", Access.ADMIN)
async def restore(call: Call) -> pb.RestoreResponse:
    """Fill an unused arena from a streamed backup."""

    async def pieces() -> AsyncIterator[bytes]:
        while request := await read_message(call.context, pb.RestoreRequest):
            yield request.data

    return pb.RestoreResponse(**await call.usecases.admin.restore(pieces()))
