"""Where pages get their facts: the arena, asked with no token or else with the visitor's own."""

import copy
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from arena.client.calls import Client
from arena.client.connection import Connection
from arena.errors import Unauthenticated, Unavailable
from arena.v1.arena_pb2 import Arena, GetArenaRequest
from fishbot.channel import authorization


class Source:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._client: Client | None = None
        self._lock = threading.Lock()

    @contextmanager
    def client(self, token: str | None) -> Iterator[Client]:
        """All share one channel, which is dropped once the arena has been out of reach."""
        with self._lock:
            self._client = shared = self._client or Client(self._connection.target(), None)
        client = copy.copy(shared)
        try:
            client.metadata = authorization(token)
        except ValueError as error:
            raise Unauthenticated(str(error)) from None
        try:
            yield client
        except Unavailable:
            if self._client is shared:
                self._client = None
            raise

    def arena(self, token: str | None) -> Arena:
        """Raises Unauthenticated for a token that it does not know."""
        with self.client(token) as client:
            return client.call(client.arena.GetArena, GetArenaRequest()).arena
