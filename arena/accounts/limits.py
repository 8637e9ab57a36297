"""How much each caller may do. These limits last as long as the server's process."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from arena.accounts.caller import Caller
from arena.accounts.rate_limit import RateLimit
from arena.common.errors import OverLimit, TooFast
from arena.common.settings import Settings

STRAYS_A_SECOND = 1000
_MATCHES_AN_HOUR = 30
_SUBMISSIONS_AN_HOUR = 60
_HUMAN_GAMES_AN_HOUR = 30  # for each person who may play at once


class CallerLimits:
    """Each `charge` method uses up part of a limit, and raises OverLimit if too little is left."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._calls = RateLimit(settings.calls_per_second, 5 * settings.calls_per_second)
        self._strays = RateLimit(STRAYS_A_SECOND, 2 * settings.max_capacity + STRAYS_A_SECOND)
        self._matches = _hourly(_MATCHES_AN_HOUR)
        self._submissions = _hourly(_SUBMISSIONS_AN_HOUR)
        self._registrations = _hourly(settings.registrations_per_hour)
        self._human_games = _hourly(_HUMAN_GAMES_AN_HOUR * settings.human_games_per_address)
        self._streams: Counter[str] = Counter()

    def charge_calls(self, caller: Caller, calls: int, account: str = "") -> None:
        """Count that many calls. Each `account` of a caller has a limit of its own."""
        # Nobody pays for what all visitors share, so that no visitor's limit can spoil it.
        exempt = caller.is_staff or caller.is_runner or caller.is_all_visitors
        if not exempt and not self._calls.take(f"{caller.key} {account}", calls):
            limit = self._settings.calls_per_second
            raise TooFast(f"A caller may make {limit} calls a second. Slow down.")

    def charge_strays(self, caller: Caller, strays: int) -> None:
        """Count frames and replies on a Play stream that answered no open turn."""
        if not self._strays.take(caller.name, strays):
            raise OverLimit(
                f"More than {STRAYS_A_SECOND} frames or replies a second answered no open turn. "
                "Answer each turn once."
            )

    def charge_match(self, caller: Caller) -> None:
        """Count a match that a bot's owner starts."""
        if not self._matches.take(caller.name):
            raise OverLimit(f"A bot may start {_MATCHES_AN_HOUR} matches an hour. Try again later.")

    def charge_submission(self, caller: Caller) -> None:
        """Count an upload or a change of version. The staff's are free."""
        if not caller.is_staff and not self._submissions.take(caller.name):
            limit = _SUBMISSIONS_AN_HOUR
            raise OverLimit(f"A bot may submit {limit} times an hour. Try again later.")

    def charge_registration(self, caller: Caller) -> None:
        """Count an attempt to register against the caller's address."""
        if not self._registrations.take(caller.address):
            limit = self._settings.registrations_per_hour
            raise OverLimit(f"An address may try {limit} registrations an hour. Try again later.")

    def charge_human_game(self, caller: Caller) -> None:
        """Count a game that a person starts."""
        if not self._human_games.take(caller.key):
            limit = _HUMAN_GAMES_AN_HOUR * self._settings.human_games_per_address
            raise OverLimit(f"An address may start {limit:,} games an hour. Try again later.")

    @contextmanager
    def open_stream(self, caller: Caller) -> Iterator[None]:
        """Count one Play stream during the block, whether or not it has said hello."""
        most = self._settings.max_streams
        # Twice the limit, since each stream may be about to replace one that has died unnoticed.
        if self._streams[caller.name] >= 2 * most:
            raise OverLimit(f"A bot may have {most} streams. Use one with a higher capacity.")
        self._streams[caller.name] += 1
        try:
            yield
        finally:
            self._streams[caller.name] -= 1


def _hourly(limit: int) -> RateLimit:
    return RateLimit(limit / 3600, limit)
