"""Playing over a pipe from the referee or runner that has started this process.

The frames are those of the Play stream, each after its length. There is one game at a time and no
reconnecting, so a single thread reads a turn, calls the bot and writes the reply.
"""

import asyncio
import logging
import socket
import threading
import time
from concurrent.futures import Future
from contextlib import suppress

from arena.v1 import referee_pb2 as pb
from fishbot.games import log_end
from fishbot.thinking import Decide
from fishbot.turn import Turn

log = logging.getLogger("fishbot")

HEAD = 4  # bytes, which give a frame's length

offered: list[socket.socket] = []
"""The process's pipe, if it has one, until a call of `play` takes it."""


def with_length(frame: bytes) -> bytes:
    """Return a serialised frame as it goes through the pipe."""
    return len(frame).to_bytes(HEAD) + frame


async def play(pipe: socket.socket, decide: Decide, hello: pb.Hello, stop: asyncio.Event) -> None:
    """Answer turns until the pipe closes. Once `stop` is set, it does so after the running game."""
    over: Future[None] = Future()
    over.set_running_or_notify_cancel()

    def think() -> None:
        try:
            with suppress(ConnectionError):
                _send(pipe, pb.PlayRequest(hello=hello))
                _answer_turns(pipe, decide, hello.version)
            over.set_result(None)
        except BaseException as error:
            over.set_exception(error)

    (thread := threading.Thread(target=think, name="fishbot", daemon=True)).start()
    thinking, stopped = asyncio.wrap_future(over), asyncio.create_task(stop.wait())
    try:
        await asyncio.wait((thinking, stopped), return_when=asyncio.FIRST_COMPLETED)
        with suppress(ConnectionError):  # it has closed, so a call that is still running is left
            if not thinking.done():
                _send(pipe, pb.PlayRequest(drain=True))
            await thinking
            thread.join()  # it holds the bot's globals, whose files are flushed when they are freed
    finally:
        stopped.cancel()
        thinking.cancel()


def _answer_turns(pipe: socket.socket, decide: Decide, version: str) -> None:
    frames, games = pipe.makefile("rb"), dict[str, tuple[int, tuple[str, ...]]]()
    while head := frames.read(HEAD):
        frame = pb.PlayResponse.FromString(frames.read(int.from_bytes(head)))
        received = time.monotonic()
        if frame.HasField("welcome"):
            log.info("Connected as %s, version %s. Waiting for games.", frame.welcome.bot, version)
        for start in frame.starts:
            games[start.game_id] = start.seat, tuple(start.bots)
        for turn in frame.turns:
            action, note = decide(Turn(turn, games[turn.game_id][1], received))
            request = pb.PlayRequest()
            request.replies.add(turn_id=turn.id, action=action, note=note)
            _send(pipe, request)
        for end in frame.ends:
            log_end(end, *games.pop(end.game_id))
        for notice in frame.notices:
            log.warning("%s", notice)


def _send(pipe: socket.socket, frame: pb.PlayRequest) -> None:
    pipe.sendall(with_length(frame.SerializeToString()))
