"""The pages' gRPC channel to the arena. Calls carry the visitor's own token, or none."""

import copy
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from arena.client.calls import Client
from arena.client.connection import Connection
from arena.common.errors import Unauthenticated, Unavailable
from arena.v1.arena_pb2 import Arena, GetArenaRequest
from fishbot.channel import authorization


class SharedChannel:
    """One channel for all visitors, which is replaced when the arena has been out of reach."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._client: Client | None = None
        self._users: Counter[Client] = Counter()
        self._lock = threading.RLock()  # the collector may end an abandoned download at any time

    @contextmanager
    def client(self, token: str | None) -> Iterator[Client]:
        """Yield a client that calls with this token. Raises Unauthenticated if it is malformed."""
        try:
            metadata = authorization(token)
        except ValueError as error:
            raise Unauthenticated(str(error)) from None
        with self._shared() as shared:
            client = copy.copy(shared)
            client.metadata = metadata
            yield client

    def arena(self, token: str | None) -> Arena:
        """Return the arena's description.

        Raises Unauthenticated for a token that the arena does not know.
        """
        with self.client(token) as client:
            return client.call(client.arena.GetArena, GetArenaRequest()).arena

    @contextmanager
    def _shared(self) -> Iterator[Client]:
        """Yield the shared client. Once it has been replaced, its last user closes it."""
        with self._lock:
            self._client = client = self._client or Client(self._connection.target(), None)
            self._users[client] += 1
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
