"""What a game has come to so far, and its record once it is over."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from arena.rules.position import Position
from arena.v1.game_pb2 import ENDING_FINISHED, SeatResult
from arena.v1.games_pb2 import Game, Replay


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


def write_results(game: Game, final: Position, forfeits: Mapping[int, SeatResult]) -> None:
    """Give the game its results, from its final position and the seats that forfeited."""
    for player, rank in zip(final.players, final.ranks(), strict=True):
        game.results.add(rank=rank, fish=player.fish, floes=player.floes, ending=ENDING_FINISHED)
    for seat, forfeit in forfeits.items():
        game.results[seat].MergeFrom(forfeit)
