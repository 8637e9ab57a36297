"""RefereeService: carries frames between a stream and its bot's session.

A stream has one reader and one writer for all its life, and neither is ever cancelled by the
arena: grpc.aio loses messages and memory when they are.
"""

import asyncio
import logging

import grpc

from arena.api.auth import STRAYS_A_SECOND, Access, Call
from arena.api.service import Service, keep
from arena.common.errors import ArenaError, Invalid, OverLimit, TimedOut, Unavailable
from arena.common.text import duration
from arena.referee.outbox import Outbox
from arena.referee.session import Session
from arena.store.bots import RUNNER
from arena.v1.referee_pb2 import DESCRIPTOR, PlayRequest

log = logging.getLogger(__name__)
service = Service(DESCRIPTOR.services_by_name["RefereeService"])


@service.rpc("Play", Access.BOT)
async def play(call: Call) -> None:
    if call.caller == RUNNER:
        await _first_frame(call)
        await _carry(call, *call.term.runner_pool.attach(str(call.token)))
        return
    bot, streams, most = str(call.caller), call.gate.streams, call.gate.settings.max_streams
    if streams[bot] >= 2 * most:  # each may be about to replace one that has died unnoticed
        raise OverLimit(f"A bot may have {most} streams. Use one with a higher capacity.")
    streams[bot] += 1
    try:
        await _converse(call, bot, await _first_frame(call))
    finally:
        streams[bot] -= 1


async def _converse(call: Call, bot: str, first: PlayRequest) -> None:
    call.check_token()  # it may have been revoked since the stream opened
    if call.term.closed:
        raise Unavailable("The server is stopping. Connect again.")
    session, outbox = call.term.lobby.connect(bot, first.hello, first.drain)
    call.term.registry.seen(bot, session.version)
    log.info("Bot connected", extra={"bot": bot, "version": session.version})
    session.receive(first.replies[: session.capacity])
    try:
        await _carry(call, session, outbox)
    finally:
        call.term.registry.seen(bot)
        log.info("Bot disconnected", extra={"bot": bot, "games": len(session.games)})


async def _carry(call: Call, session: Session, outbox: Outbox) -> None:
    keep(asyncio.create_task(_read(call, session, outbox)))
    try:
        while frame := await outbox.take():
            await call.context.write(frame)
    finally:
        if session.outbox is outbox:
            session.detach()


async def _first_frame(call: Call) -> PlayRequest:
    limit = call.gate.settings.hello_time
    reading = asyncio.create_task(call.read(PlayRequest))
    keep(reading)
    await asyncio.wait([reading], timeout=limit / 1000)
    if not reading.done():
        raise TimedOut(f"No Hello came within {duration(limit)}. Load first, then connect.")
    frame = reading.result()
    if not frame or not frame.HasField("hello"):
        raise Invalid("The first frame on a stream must hold a Hello.")
    return frame


async def _read(call: Call, session: Session, outbox: Outbox) -> None:
    error = None
    try:
        while (frame := await call.read(PlayRequest)) and not outbox.closed:
            _receive(call, session, frame)
            await asyncio.sleep(0)  # the turns that follow go out before the next read is set up
    except ArenaError as refusal:
        error = refusal
    except grpc.aio.BaseError:
        pass
    finally:
        if session.outbox is outbox:
            session.detach(error)


def _receive(call: Call, session: Session, frame: PlayRequest) -> None:
    if frame.HasField("hello"):
        raise Invalid("Only the first frame on a stream may hold a Hello.")
    replies = frame.replies
    sent = len(replies) or 1
    too_many = sent > 4 * call.gate.settings.max_capacity + STRAYS_A_SECOND
    # The referee sets the pace of real replies, so only the others need a limit.
    strays = sent if too_many else sent - session.receive(replies)
    if strays and not call.gate.strays.take(str(call.caller), strays):
        raise OverLimit(
            f"More than {STRAYS_A_SECOND} frames or replies a second answered no open turn. "
            "Answer each turn once."
        )
    if frame.drain:
        session.drain()
