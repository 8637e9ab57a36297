"""The course of one game, from the first placement to the result. `_game.pyx` is its twin."""

from collections.abc import Sequence

from arena.common import metrics
from arena.common.records import FORFEIT
from arena.referee.forfeits import Answer, Limits, forfeit
from arena.referee.plies import Plies, write_results
from arena.referee.turns import Turns
from arena.rules.python_position import IllegalAction, Position
from arena.v1.game_pb2 import Ending, SeatResult
from arena.v1.games_pb2 import Game
from arena.v1.referee_pb2 import PlayResponse, Turn


class RefereedGame:
    """One game, which judges and applies each answer that it is given. It has no clock and no I/O.

    Until `is_over`, ask `seat` for an action and pass what comes of it to `answer`. By then `game`
    has its results, replay and notes. `plies` grows with each turn, for spectators.
    """

    def __init__(
        self, game: Game, board: bytes | Position, grace_ms: int, plies: Plies | None = None
    ) -> None:
        """Start on a board of floes, or from a position with no more than a real game has."""
        players, control = len(game.bots), game.time_control
        self.position = Position.start(board, players) if isinstance(board, bytes) else board
        self._game, self._board = game, self.position.floes
        self._move_times = [control.move_time_ms] * players
        self._plies = Plies() if plies is None else plies
        self._banks, self._charged = [control.bank_ms] * players, [0] * players
        self._forfeits: dict[int, SeatResult] = {}
        self.grace_ms = grace_ms
        """How long after `limit_ms` a reply still counts."""
        self._turns = Turns(game.id, self.position)
        self._look_ahead()

    def set_move_times(self, move_times: Sequence[int]) -> None:
        """Give each seat its own milliseconds for a move. Call it before the first turn."""
        self._move_times = list(move_times)
        self._look_ahead()

    def turn(self, id: int = 0) -> Turn:
        """Return the open turn, with that id."""
        return PlayResponse.FromString(self.write_turn(id)).turns[0]

    def write_turn(self, id: int) -> bytes:
        """Return a serialised PlayResponse that holds just the open turn, with that id."""
        last_ms = self._charged[self.seat]
        return self._turns.write(id, self.position, self.limit_ms, self.bank_ms, last_ms)

    def answer(
        self,
        action: int | None,
        note: str = "",
        charged_ms: int = 0,
        credited_ms: int = 0,
        fault: "Ending.ValueType | None" = None,
    ) -> None:
        """Close the open turn. The seat forfeits unless the action is legal.

        `credited_ms` is time that passed but was not charged, because it was the arena's own delay.
        `fault` says why there was no reply in time, and goes with no action. Raises IllegalAction
        if the game is over.
        """
        seat, plies = self.seat, self._plies
        try:
            position = self.position.play(played := FORFEIT if action is None else action)
        except IllegalAction as objection:
            played, position = FORFEIT, self.position.forfeit()
            answer = Answer(action, note, charged_ms, credited_ms, fault)
            limits = Limits(self._move_times[seat], self.bank_ms, self.grace_ms)
            self._forfeits[seat] = forfeit(len(plies) + 1, answer, str(objection), limits)
        if note:
            self._game.notes[len(plies)] = note
        if credited_ms:
            self._game.replay.credited_ms[len(plies)] = credited_ms
        if charged_ms > self._move_times[seat]:
            self._banks[seat] = max(0, self.limit_ms - charged_ms)
        self.position, self._charged[seat] = position, charged_ms
        self._turns.update(position, seat, played)
        plies.seats.append(seat)
        plies.actions.append(played)
        plies.times_ms.append(charged_ms)
        metrics.TURNS.count(charged_ms, played != FORFEIT)
        self._look_ahead()

    def _look_ahead(self) -> None:
        """Open the next turn, or else write the game's record."""
        self.is_over, self.seat = self.position.is_over, self.position.seat
        self.bank_ms = self._banks[self.seat]
        self.limit_ms = self._move_times[self.seat] + self.bank_ms
        """The time that the seat on turn has, its bank included."""
        if self.is_over:
            write_results(self._game, self.position, self._forfeits)
            self._plies.write(self._game.replay, self._board)
