"""Calls that outlast a short refusal, and with several servers a takeover."""

import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

import grpc

from fishbot.channel import Target
from fishbot.discovery import active_first, pushback
from fishbot.proxies import is_proxy_outage

R = TypeVar("R")

_PATIENCE = 5  # seconds of trying again while the server says that a moment will help
_TAKEOVER = 20  # the same, with a standby
_PAUSE = 0.2
_MOST_MISSES = 2  # in a row. A standby would have answered, so nobody is there to take over.
_UNREACHED = ("failed to connect", "DNS resolution", "errors resolving")


class RetryingChannel:
    """A channel that moves to the active server when a retried call finds its own away."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.dialled = target.channel()
        self.channel = cast(grpc.Channel, _Forwarding(lambda: self.dialled))
        """The channel for stubs, whose calls go to the server that was dialled last."""

    def close(self) -> None:
        """Close the channel to the server that was dialled last."""
        self.dialled.close()

    def call_with_retry(self, attempt: Callable[[], R], repeatable: bool) -> R:
        """Return what `attempt` returns, trying again while that may help. Raises RpcError.

        A call that may have been carried out is made again only if it is `repeatable`.
        """
        standby, misses = self.target.has_standby, 0
        until = 0.0
        while True:
            try:
                return attempt()
            except grpc.RpcError as error:
                # From the first failure, since an upload can take longer than a takeover.
                until = until or time.monotonic() + (_TAKEOVER if standby else _PATIENCE)
                away = error.code() is grpc.StatusCode.UNAVAILABLE or is_proxy_outage(error)
                misses = misses + 1 if is_unreached(error) else 0
                elsewhere = standby and away and (misses <= _MOST_MISSES if misses else repeatable)
                if not (pushback(error) or elsewhere) or time.monotonic() > until:
                    raise
                time.sleep(pushback(error) or _PAUSE)
            if away:
                # Other threads may be using the old channel. It closes when they let go of it.
                self.target = active_first(self.target)
                self.dialled = self.target.channel()


def is_unreached(error: Any) -> bool:
    """Return whether the call failed before any server had it."""
    away = error.code() is grpc.StatusCode.UNAVAILABLE
    return away and any(sign in str(error.details()) for sign in _UNREACHED)


class _Forwarding:
    """Stands in for a channel, and picks the real one anew for each call."""

    def __init__(self, current: Callable[[], grpc.Channel]) -> None:
        self._current = current

    def __getattr__(self, kind: str) -> Callable[..., Callable[..., Any]]:
        def method(*path: Any, **codecs: Any) -> Callable[..., Any]:
            def call(*args: Any, **options: Any) -> Any:
                return getattr(self._current(), kind)(*path, **codecs)(*args, **options)

            return call

        return method
