"""The interface between a game and whoever plays one of its seats."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from arena.v1.games_pb2 import Game
from arena.v1.referee_pb2 import GameEnd, GameStart

if TYPE_CHECKING:
    from arena.referee.driver import OpenTurn


class Seat:
    """A player, as its games see it. One seat object may play in many games at once."""

    version = ""
    """The version of the player's code, for the game's record."""
    came = True
    """False for a no-show, which forfeits without being asked."""

    def __init__(self) -> None:
        self.open_turns: dict[int, OpenTurn] = {}
        """The turns that are waiting for this player's answer, by id."""

    @property
    def is_connected(self) -> bool:
        """Whether a turn that runs out counts as a timeout, and not as a disconnect."""
        return True

    def begin(self, start: GameStart) -> None:
        """Tell the player that a game has started."""

    def ask(self, turn: "OpenTurn") -> None:
        """Put an open turn to the player.

        When a reply comes, take the turn out of `open_turns` and call `turn.answer`.
        """

    def end(self, end: GameEnd) -> None:
        """Tell the player that a game has ended or was interrupted."""


class NoShow(Seat):
    """The seat of a bot that was withdrawn, or that stayed away for too long."""

    came = False


def announce_start(game: Game, seats: Sequence[Seat], move_times: Sequence[int] = ()) -> None:
    """Tell each player that the game has started, which seat is theirs, and any time of its own."""
    for number, seat in enumerate(seats):
        start = GameStart(
            game_id=game.id, seat=number, bots=game.bots, time_control=game.time_control
        )
        if move_times:
            start.time_control.move_time_ms = move_times[number]
        seat.begin(start)
