"""The options that say how a tournament is played."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from arena.settings import Millis, setting
from arena.v1.game_pb2 import TimeControl
from arena.v1.tournaments_pb2 import Tournament

T = TypeVar("T")


def _term(default: T, meaning: str, **checks: Any) -> T:
    return setting(default, meaning, envvar=None, **checks)


@dataclass(frozen=True, slots=True)
class Terms:
    players: int = _term(2, "Seats at a table.", min=2, max=4)
    boards: int = _term(5, "Boards that each table plays in every seat order.", min=1, max=10**9)
    move_time: Millis = _term(Millis(1000), "Time for each move.")
    bank: Millis = _term(Millis(0), "A reserve for each game, spent by longer moves.")
    seed: int | None = _term(None, "The same seed gives the same boards.", min=0, max=2**64 - 1)
    patience: Millis = _term(Millis(120_000), "How long to wait for an absent bot at the end.")
    title: str = _term("", "A name for people to read.", show_default=False)

    def tournament(self, bots: Sequence[str]) -> Tournament:
        return Tournament(
            title=self.title,
            bots=bots,
            players=self.players,
            boards=self.boards,
            time_control=TimeControl(move_time_ms=self.move_time, bank_ms=self.bank),
            seed=self.seed,
            patience_ms=self.patience,
        )
