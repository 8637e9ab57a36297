"""A game's review in the form that the replay draws and puts into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from arena.v1.games_pb2 import Game, GameReview
from arena.web.charts import Chart, Scale

_MARKED = 6  # key moves, besides the turning point


class Stretch(NamedTuple):
    """Adjacent plies whose evaluations are all proved or all estimated, in percent of a chart."""

    proved: bool
    left: float
    width: float


class TurningPoint(NamedTuple):
    """The one move to name when asked where a game was lost."""

    move: GameReview.KeyMove
    lost_the_game: bool
    """Whether its seat did not win, and never made up as much as half of what the move cost."""


@dataclass(frozen=True, slots=True)
class ReviewView:
    """What the replay shows of a review. Moves go by their ply, from 1."""

    chart: Chart
    """Each seat's expected share of the points after each ply."""
    stretches: Sequence[Stretch]
    key_moves: dict[int, GameReview.KeyMove]
    mistakes: dict[int, GameReview.Mistake]
    unsolved: int
    turning_point: TurningPoint | None

    @staticmethod
    def of(game: Game, review: GameReview) -> "ReviewView":
        """Return the view of this game's review."""
        shares = [
            [(ply, 100 * each.shares[seat]) for ply, each in enumerate(review.evaluations)]
            for seat in range(len(game.bots))
        ]
        point = _turning_point(game, review)
        marked = [*review.key_moves[:_MARKED], *([point.move] if point else [])]
        return ReviewView(
            Chart.of(shares, (0, len(review.evaluations) - 1), Scale([0, 50, 100])),
            _stretches([each.proved for each in review.evaluations]),
            {move.ply: move for move in sorted(marked, key=lambda move: move.ply)},
            {mistake.ply: mistake for mistake in review.mistakes},
            len(review.unsolved),
            point,
        )

    def better_moves(self) -> dict[int, tuple[int, int]]:
        """Return the source and target of the better move, for each ply that had one."""
        better = {ply: move.better for ply, move in self.mistakes.items()}
        better |= {ply: move.better for ply, move in self.key_moves.items()}
        return {ply: divmod(action, 100) for ply, action in better.items()}


def _stretches(proved: Sequence[bool]) -> list[Stretch]:
    """Return the chart's stretches. The step between two plies is proved only if both are."""
    steps = [before and after for before, after in pairwise(proved)]
    stretches, left = [], 0.0
    for is_proved, run in groupby(steps):
        stretches.append(Stretch(is_proved, left, width := 100 * len(list(run)) / len(steps)))
        left += width
    return stretches


def _turning_point(game: Game, review: GameReview) -> TurningPoint | None:
    """Return the costliest move that lost the game, or else the costliest move of all."""

    def lost_the_game(move: GameReview.KeyMove) -> bool:
        after, *later = (each.shares[move.seat] for each in review.evaluations[move.ply :])
        return game.results[move.seat].rank > 1 and max([after, *later]) < after + move.loss / 2

    points = (TurningPoint(move, lost_the_game(move)) for move in review.key_moves)
    return max(points, key=lambda point: (point.lost_the_game, point.move.loss), default=None)
