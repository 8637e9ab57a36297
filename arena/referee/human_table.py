"""A game in which a person has one seat, as an arena and `arena play human` both play it."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from arena.common import metrics
from arena.common.errors import Invalid
from arena.common.text import duration
from arena.referee.clock import Clock
from arena.referee.driver import OpenTurn, drive
from arena.referee.game import RefereedGame
from arena.referee.plies import Plies
from arena.referee.seat import Seat
from arena.rules.notation import Action
from arena.rules.position import IllegalAction, Position
from arena.v1 import human_games_pb2 as pb
from arena.v1.game_pb2 import ENDING_DISCONNECT, ENDING_FINISHED
from arena.v1.games_pb2 import Game
from arena.v1.referee_pb2 import Turn

_NO_QUEUE: AbstractAsyncContextManager[None] = nullcontext()


class HumanSeat(Seat):
    """The person, whose open turn waits until a call answers it."""

    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self.has_given_up, self._clock = False, clock

    def ask(self, turn: OpenTurn) -> None:
        """Leave the turn open, unless the person has given up."""
        if self.has_given_up:
            self.answer(None)

    def answer(self, action: int | None) -> None:
        """Close the open turn, if there is one. No action forfeits."""
        if self.open_turns:
            self.open_turns.popitem()[1].answer(action, "", *self._clock.read())


class HumanTable:
    """One such game, from before its bots are ready until it is finished or stopped."""

    def __init__(
        self, game: Game, board: bytes | Position, move_times: Sequence[int], clock: Clock
    ) -> None:
        """`game` has its id, bots, time control and `human_seat`. Each seat has a move time."""
        self.game, self.human = game, HumanSeat(clock)
        self.state = pb.HUMAN_GAME_STATE_STARTING
        self._board, self.move_times, self._clock = board, move_times, clock
        self._plies, self._stop_reason = Plies(), ""

    @property
    def has_ended(self) -> bool:
        """Whether the game is finished or stopped."""
        return self.state in (pb.HUMAN_GAME_STATE_FINISHED, pb.HUMAN_GAME_STATE_STOPPED)

    async def play(
        self,
        seats: Sequence[Seat],
        grace_ms: int,
        ids: Iterator[int],
        queues: Mapping[Seat, asyncio.Lock] = {},
    ) -> None:
        """Referee the game to its end. The caller tells the seats of its start and its end.

        A seat that has a lock in `queues` is asked only while this game holds that lock, and its
        clock does not run before.
        """
        refereed = self._refereed = RefereedGame(self.game, self._board, grace_ms, self._plies)
        refereed.set_move_times(self.move_times)
        self.state = pb.HUMAN_GAME_STATE_PLAYING
        while not refereed.is_over:
            async with queues.get(seats[refereed.seat], _NO_QUEUE):
                await drive(_OneTurn(refereed), seats, self._clock, ids)
        self._explain_forfeit()
        self.game.end_time.GetCurrentTime()
        self.state = pb.HUMAN_GAME_STATE_FINISHED

    def stop(self, reason: str) -> None:
        """Note that the game will have no result, unless it has ended. The caller ends `play`."""
        if not self.has_ended:
            self.state, self._stop_reason = pb.HUMAN_GAME_STATE_STOPPED, reason

    def move(self, plies: int, action: int) -> None:
        """Play the person's action, if it was chosen for the open turn. Raises Invalid."""
        if self._is_on_turn and plies == len(self._plies):
            try:
                self._refereed.position.play(action)
            except IllegalAction as objection:
                raise Invalid(f"{Action(action)} is illegal: {objection}.") from None
            self.human.answer(action)

    def give_up(self) -> None:
        """Have the person forfeit, now or at their next turn."""
        if not self.has_ended:
            self.human.has_given_up = True
            self.human.answer(None)

    def show(self, yours: bool) -> pb.HumanGame:
        """Return the game as it stands."""
        shown = pb.HumanGame(
            game=self.game,
            state=self.state,
            stop_reason=self._stop_reason,
            yours=yours,
            move_time_ms=self.move_times[self.game.human_seat],
            given_up=self.human.has_given_up,
        )
        if not self.game.results:
            floes = self._board if isinstance(self._board, bytes) else self._board.floes
            self._plies.write(shown.game.replay, floes)
            shown.game.ClearField("notes")
        if self._is_on_turn:
            (turn,) = self.human.open_turns.values()
            shown.legal_actions.extend(self._refereed.position.legal_actions)
            spent = int(1000 * (self._clock.read()[1] - turn.started))
            shown.time_left_ms = max(0, self._refereed.limit_ms - spent)
        return shown

    @property
    def _is_on_turn(self) -> bool:
        return bool(self.human.open_turns) and not self.has_ended

    def _explain_forfeit(self) -> None:
        """Replace the referee's words for the person's forfeit, which are meant for an author."""
        seat = self.game.human_seat
        if (result := self.game.results[seat]).ending == ENDING_FINISHED:
            return
        if self.human.has_given_up:
            result.ending, result.explanation = ENDING_DISCONNECT, "The person gave up."
        else:
            result.explanation = f"The person made no move for {duration(self.move_times[seat])}."


class _OneTurn:
    """Stands in for a game, and is over after one turn. That turn is in none of the metrics."""

    def __init__(self, game: RefereedGame) -> None:
        self.is_over, self._game = False, game
        self.seat, self.limit_ms, self.grace_ms = game.seat, game.limit_ms, game.grace_ms

    def turn(self, id: int = 0) -> Turn:
        return self._game.turn(id)

    def write_turn(self, id: int) -> bytes:
        return self._game.write_turn(id)

    def answer(self, action: int | None, *details: Any, **named: Any) -> None:
        with metrics.TURNS.ignoring():
            self._game.answer(action, *details, **named)
        self.is_over = True
