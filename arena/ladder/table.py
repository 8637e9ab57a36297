"""One table of a ladder: a new board, played in every seat order, one game after another."""

import secrets
from collections.abc import Sequence

from arena.competition.pairing import SEAT_ORDERS
from arena.ladder.entrants import LadderEntrant, LadderEntrants
from arena.referee.seat import Seat
from arena.referee.session import Session
from arena.scheduler.players import Players
from arena.v1.games_pb2 import Game

_MOST_FAILURES = 3  # games that did not count, after which a table is given up


class LadderTable:
    """A table's bots and how far its games have got. A table is never stored, only its games."""

    def __init__(
        self, ladder: LadderEntrants, entrants: Sequence[LadderEntrant], players: Players
    ) -> None:
        """The table is drawn for the first entrant. One who is alone plays its previous version."""
        self.ladder, self.entrants, self._players = ladder, entrants, players
        self.compares = len(entrants) == 1
        self.is_first = ladder.contenders[entrants[0].bot].is_new
        """Whether it is a version's first table, for which its author is waiting."""
        self.connected = [entrant.bot for entrant in entrants if not entrant.submission]
        """Its outside bots and house bots."""
        self.needs_core = len(self.connected) < len(entrants)
        self.seed = secrets.randbits(63)
        self.is_playing = False
        self._seated = [(entrant, entrant.submission) for entrant in entrants]
        if self.compares:
            self._seated.append((entrants[0], entrants[0].previous))
        self._time_control = ladder.options.time_control
        self._played = self._failures = 0

    def can_go_on(self) -> bool:
        """Return whether a game is left, and its bots are still on the ladder as they were."""
        return (
            self._played < len(SEAT_ORDERS[len(self._seated)])
            and self._failures < _MOST_FAILURES
            and all(self.ladder.by_bot.get(entrant.bot) is entrant for entrant in self.entrants)
            and not (self.compares and self.entrants[0].previous is None)
            and not any(self.ladder.lacks_runner(code) for _, code in self._seated)
        )

    def has_core(self) -> bool:
        """Return whether a core is free for its hosted seats, if it has any."""
        pool = self._players.runner_pool
        return all(pool.free_for(code) for _, code in self._seated if code)

    def has_sessions(self) -> bool:
        """Return whether each of its connected bots has room for a game."""
        return all(self._session(entrant) for entrant, code in self._seated if not code)

    def next_game(self) -> tuple[Game, list[Seat]]:
        """Return the game to play next, with its seats. The core and the sessions must be free."""
        seated = [self._seated[place] for place in SEAT_ORDERS[len(self._seated)][self._played]]
        game = Game(
            ladder_seed=self.seed,
            number=self._played,
            bots=[entrant.bot for entrant, _ in seated],
            time_control=self._time_control,
            unrated=self.compares,
            compared_version=self.entrants[0].version if self.compares else "",
        )
        pool, self.is_playing = self._players.runner_pool, True
        seats = [pool.seat_for(code) if code else self._session(each) for each, code in seated]
        return game, [seat for seat in seats if seat]

    def game_ended(self, counts: bool) -> None:
        """Note that its game is over. One that does not count is played again."""
        self.is_playing = False
        self._played, self._failures = self._played + counts, self._failures + (not counts)

    def _session(self, entrant: LadderEntrant) -> Session | None:
        sessions = self._players.lobby.able(entrant.bot, len(self._seated), entrant.version)
        return next((s for s in reversed(sessions) if s.free_slots > 0), None)
