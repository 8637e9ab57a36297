"""Work that is done once for all who want it at about the same time."""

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
    """Its few threads also bound how hard visitors can make the server work."""

    def __init__(self, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads)
        self._entries: dict[Hashable, _Entry] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, work: Callable[[], T], seconds: float) -> Future[T]:
        """The outcome of `work`, or of an earlier one with that key if it is this fresh."""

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
