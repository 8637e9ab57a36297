"""What becomes of a stage's games that were started and did not count."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator

from arena.common.entrant_names import entrants_of
from arena.competition.pending_games import DEFERRED, HELD, PENDING, PendingGames
from arena.v1.games_pb2 import Game
from arena.v1.tournaments_pb2 import HeldGame

log = logging.getLogger(__name__)

_MOST_ATTEMPTS = 3  # a game that was interrupted this often goes to the back
_MOST_RUNNER_FAULTS = 3  # a game that failed this often in play on a runner is held


class Attempts:
    """Counts the attempts at each unfinished game. Games go by their numbers within the stage.

    A hosted bot can make its runner fail, and would then get its game played again. So after a few
    such failures the game is held until the organiser decides.
    """

    def __init__(
        self, pending: PendingGames, started: dict[int, int], held: Iterable[HeldGame]
    ) -> None:
        """`started` and `held` are what the store has from earlier servers."""
        self.held = {game.number - pending.stage.first_game: game for game in held}
        """The held games that are stored as such."""
        self.newly_held: dict[int, HeldGame] = {}
        """The held games that have yet to be stored."""
        self._pending, self._started = pending, started
        self._runner_faults: Counter[int] = Counter()
        self._heartbeats: Counter[int] = Counter()
        for number in started:
            self._put_back(number)
        for number in self.held:
            pending.mark(number, HELD)

    def begin(self, number: int) -> None:
        """Count one more attempt at that game."""
        self._started[number] = self._started.get(number, 0) + 1
        self._heartbeats[number] = 0

    def succeed(self, number: int) -> None:
        """Forget a game whose result is stored."""
        del self._started[number], self._heartbeats[number], self._runner_faults[number]

    def fail(self, number: int, game: Game, runner_fault: str) -> None:
        """Have a game played again or held. `runner_fault` says how its runner failed, if so."""
        del self._heartbeats[number]
        self._runner_faults[number] += bool(runner_fault)
        if self._runner_faults[number] < _MOST_RUNNER_FAULTS:
            self._put_back(number)
            return
        self._pending.mark(number, HELD)
        bots = entrants_of(game)
        self.newly_held[number] = HeldGame(number=game.number, bots=bots, reason=runner_fault)
        fields = {"tournament": game.tournament_id, "bots": bots, "why": runner_fault}
        log.warning("A game is held for the organiser", extra=fields)

    def follow(self, stored: Iterable[HeldGame]) -> bool:
        """Take over the stored list of held games, and return whether it has released any."""
        held = {game.number - self._pending.stage.first_game: game for game in stored}
        released, self.held = self.held.keys() - held.keys(), held
        self.newly_held = {n: game for n, game in self.newly_held.items() if n not in held}
        for number in released:
            del self._runner_faults[number]
            self._pending.mark(number, PENDING)
        return bool(released)

    def long_running(self) -> Iterator[tuple[int, int]]:
        """Yield the tournament's number for each game that was running last time too, and attempts.

        Call this once a heartbeat. Each attempt is yielded once, and a quick one never.
        """
        for number in self._heartbeats:
            self._heartbeats[number] += 1
            if self._heartbeats[number] == 2:
                yield self._pending.stage.first_game + number, self._started[number]

    def _put_back(self, number: int) -> None:
        self._pending.mark(number, DEFERRED if self._started[number] >= _MOST_ATTEMPTS else PENDING)
