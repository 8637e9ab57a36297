"""Who can play a tournament's stage now, in which version, and why the others cannot."""

from collections.abc import Callable

from arena.common.entrant_names import bot_of, version_of
from arena.common.profiles import is_house
from arena.hosted.versions import plays_at
from arena.referee.seat import Seat
from arena.referee.session import Session
from arena.scheduler.players import Players
from arena.v1.submissions_pb2 import SUBMISSION_STATE_PENDING, Submission
from arena.v1.tournaments_pb2 import Tournament


class StageEntrants:
    """A tournament's entrants, which the methods here take by name, as `bot`.

    Each is pinned to the version in its name, or else to the version that plays its first game.
    """

    def __init__(
        self,
        tournament: Tournament,
        table_size: int,
        pinned: dict[str, str],
        players: Players,
        needed_by: Callable[[str], str],
    ) -> None:
        """`needed_by` returns the id of an organiser's tournament that needs a bot, if one does."""
        self._tournament, self._size, self._pinned = tournament, table_size, pinned
        self._players = players
        self.gives_way_to = needed_by if tournament.owner else lambda bot: ""
        """Returns the tournament that has to go first with a bot. Only a match gives way."""
        self._entries: dict[str, Submission | None] = {}
        self._without_version = set(tournament.bots_without_version)

    def submission(self, bot: str) -> Submission | None:
        """Return the submission that plays for the bot, or None if the bot plays from outside."""
        versions = self._players.versions
        if (name := bot_of(bot)) not in versions.submissions:
            return None
        if bot in self._without_version:
            return None
        if bot not in self._entries:
            pin = version_of(bot) or self._pinned.get(bot)
            self._entries[bot] = (
                versions.entry(bot, self._tournament) if pin is None else versions.find(name, pin)
            )
        return self._entries[bot]

    def refresh(self, bot: str) -> bool:
        """Look again at how the bot plays, and return whether it is hosted or connected."""
        self._entries.pop(bot, None)
        return bool(self.submission(bot) or self._sessions(bot))

    def free_slots(self, bot: str) -> int | None:
        """Return how many more of this stage's games the bot can take, or None if it is away."""
        if submission := self.submission(bot):
            able = submission.state != SUBMISSION_STATE_PENDING and plays_at(submission, self._size)
            free = self._players.runner_pool.free_for(submission) if able else None
        else:
            sessions = self._sessions(bot)
            free = sum([max(0, s.free_slots) for s in sessions]) if sessions else None
        return 0 if free and self.gives_way_to(bot) else free

    def is_run_by_arena(self, bot: str) -> bool:
        """Return whether the bot is hosted or a house bot, whose absence is never its own fault."""
        return is_house(bot) or bool(self.submission(bot))

    def cannot_come(self, bot: str) -> bool:
        """Return whether waiting for the bot is useless.

        That is so if its version does not play this table size, or if it has no code and may not
        play from outside either.
        """
        if submission := self.submission(bot):
            return not plays_at(submission, self._size)
        needs_code = self._tournament.hosted_only or bool(version_of(bot))
        return needs_code and not is_house(bot)

    def seat(self, bot: str) -> Seat:
        """Return the seat for the bot's next game, and pin the bot to that seat's version."""
        seat: Seat
        if submission := self.submission(bot):
            seat = self._players.runner_pool.seat_for(submission)
        else:
            seat = max(reversed(self._sessions(bot)), key=lambda s: s.free_slots)
        self._pinned.setdefault(bot, seat.version)
        return seat

    def why_away(self, bot: str) -> str:
        """Return a sentence about a bot that is away, with {} where its name goes."""
        pool, pin = self._players.runner_pool, self._pinned.get(bot)
        if submission := self.submission(bot):
            if submission.state == SUBMISSION_STATE_PENDING:
                lacking = "" if pool.cores else pool.why_not(submission)
                return f"Waiting for the trial of {{}}. {lacking}".strip()
            return f"Waiting for a runner to play {{}}. {pool.why_not(submission)}"
        if is_house(bot):
            return "Waiting for the arena to start {}."
        sizes = {n for session in self._players.lobby.sessions(bot) for n in session.player_counts}
        if self._size in sizes:
            return f"Waiting for {{}} to come online as version {pin!r}, which began it."
        if sizes:
            return f"Waiting for {{}} to offer to play at tables of {self._size}."
        return "Waiting for {} to come online."

    def notify_unused_streams(self, bot: str) -> None:
        """Tell an entrant's streams why none of them gets games, if none does."""
        id, hosted = self._tournament.id, self.submission(bot)
        if self._sessions(bot) and not hosted:
            return
        for session in self._players.lobby.sessions(bot):
            if hosted or (self._tournament.hosted_only and not is_house(bot)):
                session.notify(
                    f"Tournament {id} plays {bot} only as a submitted version, so this stream gets "
                    "none of its games."
                )
            elif self._size in session.player_counts:
                session.notify(
                    f"Tournament {id} has {bot} pinned to version {self._pinned[bot]!r}, so this "
                    f"stream (version {session.version!r}) gets none of its games."
                )
            elif session.player_counts:
                session.notify(
                    f"Tournament {id} has tables of {self._size}, which this stream does not play."
                )

    def _sessions(self, bot: str) -> list[Session]:
        """Return the bot's sessions that may play this stage's games."""
        lobby = self._players.lobby
        if is_house(bot):  # its version changes with an upgrade, which must not strand anything
            return lobby.able(bot, self._size, None)
        if self._tournament.hosted_only:
            return []
        return lobby.able(bot, self._size, self._pinned.get(bot))
