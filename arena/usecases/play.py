"""Letting a bot, or a runner on a hosted bot's behalf, connect to play."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

from arena.accounts.caller import Caller
from arena.accounts.limits import STRAYS_A_SECOND, CallerLimits
from arena.accounts.registry import Registry
from arena.common.settings import Settings
from arena.referee.outbox import Outbox
from arena.referee.session import Session
from arena.scheduler.players import Players
from arena.usecases.status import ServerStatus
from arena.v1.referee_pb2 import PlayRequest, Reply

log = logging.getLogger(__name__)


class Play:
    """What happens around a Play stream: connecting it to a session, and limiting what it sends."""

    def __init__(
        self,
        registry: Registry,
        players: Players,
        status: ServerStatus,
        limits: CallerLimits,
        settings: Settings,
    ) -> None:
        self._registry, self._players, self._status = registry, players, status
        self._limits = limits
        self.hello_time = settings.hello_time
        """The milliseconds that a new stream has for its Hello."""
        self._most_replies = 4 * settings.max_capacity + STRAYS_A_SECOND

    def is_seat_token(self, token: str | None) -> bool:
        """Return whether the token opens the stream of a hosted seat."""
        return token in self._players.runner_pool.seat_tokens

    def open_stream(self, caller: Caller) -> AbstractContextManager[None]:
        """Count a bot's stream against its limit during the block. Hosted seats have none."""
        return nullcontext() if caller.is_runner else self._limits.open_stream(caller)

    @contextmanager
    def connect(self, caller: Caller, first: PlayRequest) -> Iterator[tuple[Session, Outbox]]:
        """Yield the session and the outbox for a stream with that first frame."""
        if caller.is_runner:
            yield self._players.runner_pool.attach(str(caller.token))
            return
        self._registry.check_token(caller)  # it may have been revoked since the stream opened
        self._status.check_not_closed()
        bot = caller.name
        session, outbox = self._players.lobby.connect(bot, first)
        self._registry.note_seen(bot, session.version)
        log.info("Bot connected", extra={"bot": bot, "version": session.version})
        try:
            yield session, outbox
        finally:
            self._registry.note_seen(bot)
            log.info("Bot disconnected", extra={"bot": bot, "games": len(session.games)})

    def take_replies(self, caller: Caller, session: Session, replies: Sequence[Reply]) -> None:
        """Hand one frame's replies to their games. Raises OverLimit for a flood."""
        sent = len(replies) or 1
        # The referee sets the pace of real replies, so only the others need a limit.
        strays = sent if sent > self._most_replies else sent - session.receive(replies)
        if strays:
            self._limits.charge_strays(caller, strays)
