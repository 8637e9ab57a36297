"""The web process's gRPC channel to the arena. It has no rights but those of its visitors."""

import asyncio
import copy
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

from arena.client.calls import Client, method_of
from arena.client.connection import Connection
from arena.common import addresses
from arena.common.errors import Unauthenticated, Unavailable
from arena.v1.arena_pb2 import Arena, GetArenaRequest
from arena.web.visitor import Visitor
from fishbot.channel import authorization

R = TypeVar("R", bound=Message)


class SharedChannel:
    """One channel for all visitors, which is replaced when the arena has been out of reach.

    Use `call` for whatever one visitor asks for, which counts against that visitor's limits. Use
    `client` for what all visitors share, which counts against nobody's.
    """

    def __init__(self, connection: Connection, web_token: str | None) -> None:
        self._connection, self._web_token = connection, web_token
        self._client: Client | None = None
        self._users: Counter[Client] = Counter()
        self._lock = threading.RLock()  # the collector may end an abandoned download at any time
        self._dialling = threading.Lock()

    @contextmanager
    def client(self, token: str | None, visitor: Visitor | None = None) -> Iterator[Client]:
        """Yield a blocking client that calls with this token, for all visitors or else for one.

        Raises Unauthenticated if the token is malformed.
        """
        metadata = self._metadata(token, visitor)
        with self._using(self._dial()) as shared:
            client = copy.copy(shared)
            client.metadata = metadata
            yield client

    def arena(self, token: str | None) -> Arena:
        """Return the arena's description.

        Raises Unauthenticated for a token that the arena does not know.
        """
        with self.client(token) as client:
            return client.call(client.arena.GetArena, GetArenaRequest()).arena

    async def call(self, visitor: Visitor, request: Message, response: type[R]) -> R:
        """Make the unary call that takes this request, as the visitor. Raises an ArenaError.

        No thread waits for the answer, and a visitor who is over a limit is refused at once.
        """
        method = method_of(request.DESCRIPTOR)
        return response.FromString(await self.send(visitor, method, request.SerializeToString))

    async def send(
        self,
        visitor: Visitor,
        method: MethodDescriptor,
        request: Callable[[], bytes | Iterator[bytes]],
    ) -> bytes:
        """Call a method with a serialised request, or a stream of them, and return the response.

        `request` is called again if the call has to go to another server.
        """
        metadata = self._metadata(visitor.token, visitor)

        async def attempt() -> bytes:
            with self._using(await self._dial_in_thread()) as client:
                return await client.call_async(method, request(), metadata)

        try:
            return await attempt()
        except Unavailable as error:
            if not error.retryable:
                raise
        return await attempt()

    def _metadata(self, token: str | None, visitor: Visitor | None) -> tuple[tuple[str, str], ...]:
        try:
            metadata = dict(authorization(token))
        except ValueError as error:
            raise Unauthenticated(str(error)) from None
        metadata[addresses.VISITOR] = visitor.address if visitor else addresses.ALL_VISITORS
        if visitor and visitor.is_local:
            metadata[addresses.VISITOR_IS_LOCAL] = "1"
        if self._web_token:
            metadata[addresses.WEB_TOKEN] = self._web_token
        return tuple(metadata.items())

    def _borrow(self) -> Client | None:
        """Return the shared client with one more user counted, or None if there is none."""
        with self._lock:
            if self._client:
                self._users[self._client] += 1
            return self._client

    def _connect(self) -> None:
        """Make a shared client if there is none. Finding the active server can take seconds."""
        with self._dialling:
            if not self._client:
                self._client = Client(self._connection.target(), None)

    def _dial(self) -> Client:
        while not (client := self._borrow()):
            self._connect()
        return client

    async def _dial_in_thread(self) -> Client:
        while not (client := self._borrow()):
            await asyncio.to_thread(self._connect)
        return client

    @contextmanager
    def _using(self, client: Client) -> Iterator[Client]:
        """Yield a borrowed client. Once it has been replaced, its last user closes it."""
        try:
            yield client
        except Unavailable:
            with self._lock:
                if self._client is client:
                    self._client = None
            raise
        finally:
            with self._lock:
                self._users[client] -= 1
                if not self._users[client] and self._client is not client:
                    del self._users[client]
                    client.__exit__()
