"""RefereeService: the stream on which a bot plays."""

from functools import partial

from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.referee.stream import read_hello, serve_session
from arena.v1 import referee_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["RefereeService"])


@service.rpc("Play", Access.BOT)
async def play(call: Call) -> None:
    """Carry frames between the stream and its session until either ends."""
    usecase, caller = call.usecases.play, call.caller
    with usecase.open_stream(caller):
        first = await read_hello(call.context, usecase.hello_time)
        with usecase.connect(caller, first) as (session, outbox):
            take_replies = partial(usecase.take_replies, caller, session)
            await serve_session(call.context, session, outbox, take_replies)
