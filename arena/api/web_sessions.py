"""WebSessionService: signing browsers in and out."""

from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.v1 import web_sessions_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["WebSessionService"])


@service.rpc("CreateWebSession", Access.OWNER)
async def create_web_session(
    call: Call, request: pb.CreateWebSessionRequest
) -> pb.CreateWebSessionResponse:
    """Start a session for the caller's token."""
    secret, expiry = await call.usecases.sign_ins.sign_in(call.caller)
    response = pb.CreateWebSessionResponse(secret=secret)
    response.expire_time.FromSeconds(expiry)
    return response


@service.rpc("DeleteWebSession", Access.OWNER)
async def delete_web_session(
    call: Call, request: pb.DeleteWebSessionRequest
) -> pb.DeleteWebSessionResponse:
    """End the calling session, or all of a token's owner's."""
    await call.usecases.sign_ins.sign_out(call.caller)
    return pb.DeleteWebSessionResponse()
