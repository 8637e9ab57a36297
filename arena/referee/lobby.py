"""The bots that are connected from outside, as opposed to those that runners play."""

from collections.abc import Callable, Iterator

from arena import __version__
from arena.common.errors import ArenaError, Invalid, OverLimit
from arena.common.profiles import SUBMITTED
from arena.common.settings import Settings
from arena.common.text import checked_length
from arena.referee.clock import Clock
from arena.referee.outbox import Outbox
from arena.referee.session import Session
from arena.rules.position import PENGUINS
from arena.v1.referee_pb2 import Hello, PlayRequest, Welcome


class Lobby:
    """Every bot's sessions, and which of them can take a game."""

    def __init__(self, clock: Clock, ids: Iterator[int], settings: Settings) -> None:
        self.on_change: Callable[[str], None] = lambda bot: None
        """Called with a bot's name when one of its streams opens or closes."""
        self.online: set[str] = set()
        self._clock, self._ids, self._settings = clock, ids, settings
        self._sessions: dict[str, list[Session]] = {}

    def sessions(self, bot: str) -> list[Session]:
        """Return the bot's sessions, oldest first, including those that have lost their stream."""
        return self._sessions.get(bot, [])

    def connect(self, bot: str, first: PlayRequest) -> tuple[Session, Outbox]:
        """Attach a new stream, given its first frame, and return its session and its outbox.

        A Hello with a known instance_id and version resumes that session. Raises Invalid or
        OverLimit.
        """
        _check(hello := first.hello)
        same = (
            session
            for session in self.sessions(bot)
            if (session.instance, session.version) == (hello.instance_id, hello.version)
        )
        session = next(same, None) if hello.instance_id else None
        others = [other for other in self.sessions(bot) if other is not session]
        if sum(bool(other.outbox) for other in others) >= (most := self._settings.max_streams):
            raise OverLimit(f"A bot may have {most} streams. Use one with a higher capacity.")
        capacity = (hello.capacity or 1) + sum(other.capacity for other in others if other.outbox)
        if capacity > self._settings.max_capacity:
            raise OverLimit(
                f"A bot may play {self._settings.max_capacity} games at once over all its streams, "
                f"and this would make {capacity}. Lower its capacity."
            )
        session = session or Session(bot, hello, self._clock, self._ids, self._changed)
        outbox = session.attach(hello, Welcome(bot=bot, server_version=__version__))
        if first.drain:
            session.drain()
        # An idle session is kept only for the game ends that it may have missed, so few are.
        idle = [other for other in others if not (other.outbox or other.games)]
        forgotten = idle[: -self._settings.max_streams]
        kept = [other for other in others if not (other.is_empty or other in forgotten)]
        self._sessions[bot] = [*kept, session]
        self._changed(bot)
        session.receive(first.replies[: session.capacity])
        return session, outbox

    def disconnect(self, bot: str, error: ArenaError) -> None:
        """End all of the bot's streams with that error."""
        for session in self.sessions(bot):
            session.detach(error)

    def able(self, bot: str, players: int, version: str | None) -> list[Session]:
        """Return the bot's sessions that take games of this size in this version.

        A version of None means that of the newest such session.
        """
        able = [session for session in self.sessions(bot) if players in session.player_counts]
        if version is None and able:
            version = able[-1].version
        return [session for session in able if session.version == version]

    def _changed(self, bot: str) -> None:
        if any(session.outbox for session in self.sessions(bot)):
            self.online.add(bot)
        else:
            self.online.discard(bot)
        self.on_change(bot)


def _check(hello: Hello) -> None:
    checked_length(hello.instance_id, "instance_id", 200)
    if not checked_length(hello.version, "version", 64).isprintable():
        raise Invalid("A version must be printable text on one line.")
    if hello.version.lower().startswith(SUBMITTED):
        raise Invalid(f"Only the arena's runners play versions that start with {SUBMITTED}")
    if len(hello.player_counts) > 16 or not set(hello.player_counts) <= set(PENGUINS):
        raise Invalid("player_counts may hold only 2, 3 and 4.")
