"""A short-lived cache, so that work is done once for all who want it at about the same time."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from arena.common.errors import OverLimit

T = TypeVar("T")

_KEPT = 500
_REST = 3  # a result lasts at least this many times as long as it took, so that no work hogs
_LONGEST = 5.0


@dataclass(slots=True)
class _Entry:
    future: Future[Any] = field(init=False)
    expiry: float = math.inf


class Cache:
    """Runs work on a few threads, and shares each result by key until it expires.

    The number of threads also bounds how hard visitors can make the server work.
    """

    def __init__(self, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads)
        self._entries: dict[Hashable, _Entry] = {}
        self._lock = threading.Lock()

    def find(self, key: Hashable) -> Future[Any] | None:
        """Return the future that `get` would share for this key, or None if it would start work."""
        with self._lock:
            entry = self._entries.get(key)
            return entry.future if entry and entry.expiry > time.monotonic() else None

    def get(self, key: Hashable, work: Callable[[], T], seconds: float) -> Future[T]:
        """Return a future for the result of `work`, shared with other calls that have this key.

        A result is kept for `seconds`, or longer if it was slow to make. A failure is not kept.
        Raises OverLimit if the cache is full.
        """

        def run(entry: _Entry) -> T:
            started, lasts = time.monotonic(), 0.0
            try:
                result = work()
                lasts = max(seconds, min(_LONGEST, _REST * (time.monotonic() - started)))
                return result
            finally:
                entry.expiry = time.monotonic() + lasts

        with self._lock:
            now, entry = time.monotonic(), self._entries.get(key)
            if not entry or entry.expiry <= now:
                self._entries = {k: e for k, e in self._entries.items() if e.expiry > now}
                if len(self._entries) >= _KEPT:
                    raise OverLimit("Too many pages are being asked for. Try again in a moment.")
                self._entries[key] = entry = _Entry()
                entry.future = self._threads.submit(run, entry)
            return entry.future
