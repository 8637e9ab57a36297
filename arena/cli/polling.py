"""Asking the arena about something again and again, for the commands that wait."""

import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from arena.client.calls import Client
from arena.client.connection import Connection
from arena.common.errors import TimedOut, Unavailable

T = TypeVar("T")

_LONGEST_OUTAGE = 120  # seconds for which a wait outlasts the server


def poll(connection: Connection, ask: Callable[[Client], T], every: float) -> Iterator[T | None]:
    """Yield what `ask` returns every so many seconds, or None while the arena is away.

    The error is raised once the arena has been away for two minutes.
    """
    seen = time.monotonic()
    while True:
        try:
            with connection.reader() as client:
                while True:
                    yield ask(client)
                    seen = time.monotonic()
                    time.sleep(every)
        except (Unavailable, TimedOut):
            if time.monotonic() - seen > _LONGEST_OUTAGE:
                raise
            yield None
            time.sleep(0.5)
