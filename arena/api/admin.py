"""ArenaService."""

from collections.abc import AsyncIterator

from arena import __version__
from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.store import backup
from arena.store.bots import ADMIN
from arena.v1 import arena_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["ArenaService"])

_CHUNK = 256 * 1024


@service.rpc("GetArena", Access.ANYONE)
async def get_arena(call: Call, request: pb.GetArenaRequest) -> pb.GetArenaResponse:
    settings = call.gate.settings
    arena = pb.Arena(
        id=call.term.arena_id,
        server_version=__version__,
        registration=pb.Registration.Value(f"REGISTRATION_{settings.who_registers.name}"),
        private=settings.private,
    )
    return pb.GetArenaResponse(
        arena=arena, caller_bot="" if call.caller == ADMIN else call.caller or ""
    )


@service.rpc("GetThroughput", Access.READER)
async def get_throughput(call: Call, request: pb.GetThroughputRequest) -> pb.GetThroughputResponse:
    return pb.GetThroughputResponse(samples=call.gate.throughput.samples)


@service.rpc("RotateAdminToken", Access.ADMIN)
async def rotate(call: Call, request: pb.RotateAdminTokenRequest) -> pb.RotateAdminTokenResponse:
    return pb.RotateAdminTokenResponse(token=await call.term.registry.rotate(ADMIN))


@service.rpc("Backup", Access.ADMIN)
async def back_up(call: Call, request: pb.BackupRequest) -> None:
    await call.term.registry.flush()
    async for data in backup.dump(call.term.db):
        for start in range(0, len(data), _CHUNK):
            call.check_token()
            await call.context.write(pb.BackupResponse(data=data[start : start + _CHUNK]))


@service.rpc("Restore", Access.ADMIN)
async def restore(call: Call) -> pb.RestoreResponse:
    async def chunks() -> AsyncIterator[bytes]:
        while request := await call.read(pb.RestoreRequest):
            yield request.data

    return pb.RestoreResponse(**await call.term.restore(chunks()))
