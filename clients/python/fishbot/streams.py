"""A bot's streams to the arena: one after another, for as long as the bot runs."""

import asyncio
import logging
import random
import time
from contextlib import suppress
from typing import TYPE_CHECKING, cast

import grpc

from arena.v1 import referee_pb2 as pb
from arena.v1.referee_pb2_grpc import RefereeServiceStub
from fishbot.channel import Target, authorization
from fishbot.discovery import active_first
from fishbot.games import RunningGames
from fishbot.proxies import explain, is_proxy_outage

if TYPE_CHECKING:
    from arena.v1.referee_pb2_grpc import RefereeServiceAsyncStub

    Stream = grpc.aio.StreamStreamCall[pb.PlayRequest, pb.PlayResponse]

log = logging.getLogger("fishbot")

_WELCOME_TIME = 10.0
_GIVE_UP_DRAINING = 30.0
_HEARTBEAT = 3.0
_DIRECT_HEARTBEAT = 60.0  # in case there is a proxy after all
_FINAL = {
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.PERMISSION_DENIED,
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.UNIMPLEMENTED,
    grpc.StatusCode.ABORTED,
}


class Refused(Exception):
    """The arena will not let this bot play, and trying again would not help."""


class Streams:
    """Keeps a Play stream open for a bot's games, and reconnects whenever the stream breaks."""

    def __init__(
        self, target: Target, token: str, hello: pb.Hello, games: RunningGames, stop: asyncio.Event
    ) -> None:
        self._target, self._metadata, self._hello = target, authorization(token), hello
        self._games, self._stop = games, stop
        self._away_since: float | None = None
        self._welcomed = self._heartbeat_due = self._is_direct = False

    async def run(self) -> None:
        """Play until `stop` has been set and the running games have ended. Raises Refused."""
        while True:
            if self._target.has_standby:
                self._target = await asyncio.to_thread(active_first, self._target)
            try:
                async with self._target.async_channel() as channel:
                    stub = cast("RefereeServiceAsyncStub", RefereeServiceStub(channel))
                    await self._exchange_frames(stub.Play(metadata=self._metadata))
                reason = "the arena closed the stream"
            except TimeoutError:
                reason = "it does not answer"
            except grpc.aio.AioRpcError as error:
                reason = explain(error, self._target.first)
                if self._is_final(error):
                    raise Refused(reason) from None
            away = time.monotonic() - (self._away_since or time.monotonic())
            if self._stop.is_set() and (not self._games.running or away > _GIVE_UP_DRAINING):
                return
            if self._away_since is None:
                self._away_since = time.monotonic()
                log.warning("No arena at %s (%s). Trying again.", self._target.address, reason)
            # Clocks run meanwhile, so come back at most a tenth later than was possible.
            await asyncio.sleep(min(2.0, max(0.03, away / 10)) * random.uniform(0.5, 1))

    def _is_final(self, error: grpc.aio.AioRpcError) -> bool:
        """Return whether to give up. Before any welcome, a proxy's 404 means a wrong address."""
        if self._welcomed:
            return error.code() in _FINAL and not is_proxy_outage(error)
        return error.code() in _FINAL or error.code() is grpc.StatusCode.RESOURCE_EXHAUSTED

    async def _exchange_frames(self, stream: "Stream") -> None:
        tasks, self._is_direct = [asyncio.create_task(self._write(stream))], False
        # No proxy stands before a socket, and a runner's counts empty frames against its bot.
        if not self._target.is_socket:
            tasks.append(asyncio.create_task(self._request_heartbeats()))
        try:
            frame = await asyncio.wait_for(stream.read(), _WELCOME_TIME)
            if isinstance(frame, pb.PlayResponse):
                self._away_since, self._welcomed = None, True
                # The arena sends no headers of its own, and a proxy adds some, such as the date.
                self._is_direct = not await stream.initial_metadata()
                name, version = frame.welcome.bot, self._hello.version
                log.info("Connected as %s, version %s. Waiting for games.", name, version)
            while isinstance(frame, pb.PlayResponse):
                self._games.receive(frame)
                frame = await stream.read()
        finally:
            for task in tasks:
                task.cancel()

    async def _request_heartbeats(self) -> None:
        """Have the writer send a frame every few seconds, even an empty one.

        A proxy answers keepalive pings itself, and may hold a stream's end until the next frame.
        Without a proxy such frames are rare, since they would be most of an idle bot's cost.
        """
        while True:
            await asyncio.sleep(_DIRECT_HEARTBEAT if self._is_direct else _HEARTBEAT)
            self._heartbeat_due = True
            self._games.has_outgoing.set()

    async def _write(self, stream: "Stream") -> None:
        games, draining = self._games, self._stop.is_set()
        with suppress(grpc.RpcError, asyncio.InvalidStateError):  # the reader hears why
            await stream.write(pb.PlayRequest(hello=self._hello, drain=draining))
            while True:
                await games.has_outgoing.wait()
                frame = games.take_replies()
                if not draining and self._stop.is_set():
                    frame.drain = draining = True
                elif not (frame.replies or self._heartbeat_due):
                    continue
                self._heartbeat_due = False
                await stream.write(frame)
