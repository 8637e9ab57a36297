"""The records that pass between a game and whoever drives it."""

from collections.abc import Generator
from dataclasses import dataclass, field

from arena.v1.game_pb2 import Ending
from arena.v1.games_pb2 import Replay


# These two are made for every turn. Frozen dataclasses and named tuples take longer to make.
@dataclass(slots=True)
class Question:
    """A turn that one seat has to answer."""

    seat: int
    turn: bytes
    """A serialised Turn that still lacks its id."""
    limit_ms: int


@dataclass(slots=True)
class Answer:
    """What came of a question: a seat's reply, or the reason why there was none in time."""

    action: int | None = None
    note: str = ""
    charged_ms: int = 0
    credited_ms: int = 0
    """Time that passed but was not charged, because it was the arena's own delay."""
    fault: "Ending.ValueType | None" = None


Dialogue = Generator[Question, Answer, None]


@dataclass(slots=True)
class Plies:
    """A game's plies so far, as the columns of its replay."""

    seats: list[int] = field(default_factory=list)
    actions: list[int] = field(default_factory=list)
    """FORFEIT stands for a forfeit."""
    times_ms: list[int] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.seats)

    def write(self, replay: Replay, board: bytes, count: int | None = None) -> None:
        """Fill an empty replay with the board and with the first `count` plies, or all of them."""
        replay.floes.extend(board)
        replay.seats.extend(self.seats[:count])
        replay.actions.extend(self.actions[:count])
        replay.times_ms.extend(self.times_ms[:count])
