"""A tournament while it runs: who is there to play it, in which version, and who is not."""

from arena.competition.agenda import DEFERRED, PENDING, Agenda
from arena.competition.fixtures import Fixtures
from arena.referee.lobby import Lobby
from arena.referee.session import Session
from arena.store.tournaments import Resumable

_MOST_ATTEMPTS = 3  # a game that was interrupted this often goes to the back


class Running:
    def __init__(self, saved: Resumable, fixtures: Fixtures, lobby: Lobby, house: set[str]) -> None:
        self.tournament = tournament = saved.tournament
        self.agenda = Agenda(
            list(tournament.bots), tournament.seed, fixtures, saved.done, self._free_slots
        )
        self.attempts = saved.attempts
        """For games that are running or were interrupted: how often each has been started."""
        self._versions, self._lobby, self._house = saved.versions, lobby, house
        self._away: dict[str, float] = {}
        for game in self.attempts:
            if not saved.done[game : game + 1].strip(b"\0"):
                self.put_back(game)

    def absent(self) -> list[str]:
        return [bot for bot in self.agenda.bots if not self._able(bot)]

    def seat(self, bot: str) -> Session | None:
        """The session to play the bot's next game, or None for a no-show."""
        if bot in self.agenda.no_shows:
            return None
        session = max(reversed(self._able(bot)), key=lambda s: s.capacity - len(s.games))
        self._versions.setdefault(bot, session.version)
        return session

    def put_back(self, game: int) -> None:
        self.agenda.mark(game, DEFERRED if self.attempts[game] >= _MOST_ATTEMPTS else PENDING)

    def greet(self, bot: str) -> None:
        """A bot that has come may have games to play, so nobody forfeits until those are over."""
        if bot in self.agenda.entrant and self._able(bot):
            self._away.pop(bot, None)
            self.agenda.no_shows.clear()

    def tick(self, seconds: float) -> bool:
        """Let time pass. True if that has made games playable."""
        agenda, absent = self.agenda, self.absent()
        self._away = {bot: self._away.get(bot, -seconds) + seconds for bot in absent}
        for bot in absent:
            self._explain(bot)
        patience = self.tournament.patience_ms / 1000
        overdue = {bot for bot in absent if self._away[bot] >= patience} - self._house
        deferred = agenda.has_deferred
        if agenda.running or (overdue <= agenda.no_shows and not deferred):
            return False
        if agenda.can_play_without(set(absent)):
            return False
        if deferred:
            agenda.recall_deferred()
        else:
            agenda.no_shows = overdue
        return True

    def _able(self, bot: str) -> list[Session]:
        # A house bot's version changes with an upgrade, which must not strand a tournament.
        version = None if bot in self._house else self._versions.get(bot)
        return self._lobby.able(bot, self.agenda.fixtures.players, version)

    def _free_slots(self, bot: str) -> int | None:
        sessions = self._able(bot)
        return sum([max(0, s.capacity - len(s.games)) for s in sessions]) if sessions else None

    def _explain(self, bot: str) -> None:
        """Tell an entrant's streams why none of them gets games."""
        id, players = self.tournament.id, self.tournament.players
        for session in self._lobby.sessions(bot):
            if players in session.player_counts:
                session.notify(
                    f"Tournament {id} has {bot} pinned to version {self._versions[bot]!r}, so this "
                    f"stream (version {session.version!r}) gets none of its games."
                )
            elif session.player_counts:
                session.notify(
                    f"Tournament {id} has tables of {players}, which this stream does not play."
                )
