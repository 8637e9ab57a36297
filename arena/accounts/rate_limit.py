"""A token-bucket rate limit."""

import time
from collections.abc import Callable

_TIDY_AT = 10_000


class RateLimit:
    """A token bucket for each key, kept as the time at which it will be full again."""

    def __init__(
        self, per_second: float, burst: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._rate, self._burst, self._clock = per_second, burst, clock
        self._full_at: dict[str, float] = {}
        self._tidy_at = _TIDY_AT

    def take(self, key: str, amount: int = 1) -> bool:
        """Take that amount from the key's bucket and return True, or False if it holds less."""
        now = self._clock()
        owed = max(0.0, self._full_at.get(key, now) - now) * self._rate + amount
        if owed > self._burst + 1e-6:
            return False
        self._full_at[key] = now + owed / self._rate
        if len(self._full_at) > self._tidy_at:
            self._full_at = {key: at for key, at in self._full_at.items() if at > now}
            self._tidy_at = _TIDY_AT + 2 * len(self._full_at)
        return True
