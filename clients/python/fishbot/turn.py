"""What a bot is given when it has to choose."""

import time
from collections.abc import Callable, Sequence
from functools import cached_property

from arena.rules.notation import ACTIONS, Action
from arena.rules.position import Player, Position
from arena.v1 import referee_pb2

_BY_NUMBER = [ACTIONS.get(number, ACTIONS[0]) for number in range(max(ACTIONS) + 1)]


class Turn:
    """One request for an action. Its parts are decoded when they are first used."""

    def __init__(self, message: referee_pb2.Turn, bots: tuple[str, ...], received: float) -> None:
        self._message, self._received = message, received
        self.bots = bots
        """Everyone's names, in seat order."""
        self.legal_actions: list[Action] = [_BY_NUMBER[n] for n in message.legal_actions[:]]
        """The actions that the bot may return. The list is never empty."""
        self.note = ""
        """Set it to say something in the replay, in up to 200 characters."""

    @staticmethod
    def of(
        position: Position,
        *,
        time_left_ms: int = 1000,
        bank_ms: int = 0,
        bots: Sequence[str] = (),
        game_id: str = "local",
        recent_actions: Sequence[int] = (),
    ) -> "Turn":
        """Return a turn for the seat on turn in this position. Its time counts down from now.

        Raises ValueError if the game is over.
        """
        if position.is_over:
            raise ValueError("The game is over, so no seat has a turn.")
        message = referee_pb2.Turn(
            game_id=game_id,
            seat=position.seat,
            time_left_ms=int(time_left_ms),
            bank_ms=int(bank_ms),
            recent_actions=recent_actions,
        )
        names = bots or [f"seat {seat}" for seat in range(len(position.players))]
        turn = Turn(message, tuple(names), time.monotonic())
        turn.position, turn.legal_actions = position, list(position.legal_actions)
        return turn

    @property
    def game_id(self) -> str:
        """Return the game's id, which is the same in all its turns."""
        return self._message.game_id

    @property
    def seat(self) -> int:
        """Return this bot's seat, from 0, which is its index in `bots` and `position.players`."""
        return self._message.seat

    @cached_property
    def position(self) -> Position:
        """Return the position, with this bot's seat to act."""
        shown = self._message.position
        players = [
            Player(tuple(p.penguins), p.unplaced, p.fish, p.floes, p.forfeited)
            for p in shown.players
        ]
        return Position.of(shown.floes[:], players, self.seat)

    @property
    def recent_actions(self) -> list[Action]:
        """Return what the others have played since this seat's last action, oldest first."""
        return [ACTIONS[action] for action in self._message.recent_actions]

    @property
    def time_left_ms(self) -> float:
        """Return how long is left to answer at this moment, the bank included."""
        return max(0.0, self._message.time_left_ms - 1000 * (time.monotonic() - self._received))

    @property
    def bank_ms(self) -> int:
        """Return the part of the turn's time that comes from the bank, which must last the game."""
        return self._message.bank_ms


Choose = Callable[[Turn], Action]
