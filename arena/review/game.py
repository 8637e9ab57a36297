"""`review`, which makes the whole review of a game. Plies count from 1."""

from collections.abc import Callable
from dataclasses import dataclass

from arena.common.review_work import review_work
from arena.review.evaluation import Evaluation, Judgement, judge_backwards
from arena.review.own_ice import BUDGET, OwnIceReview, review_own_ice
from arena.rules.notation import Action
from arena.rules.record import Record

KEY_MOVES = 3  # of each seat, at most
LEAST_LOSS = 0.05  # of a game's points


@dataclass(frozen=True, slots=True)
class KeyMove:
    """A move that cost its seat much of its chances."""

    ply: int
    seat: int
    action: Action
    better: Action
    loss: float
    """The share of the game's points, from 0 to 1, that `better` would have kept."""
    proved: bool
    """Whether the outcomes of both moves were solved exactly, and not estimated."""

    @property
    def sentence(self) -> str:
        """Describe the move and the better one in one line, for a report."""
        share = f"{self.loss:.0%} of the points"
        cost = f"{share} (proved)" if self.proved else f"about {share} (estimate)"
        return f"ply {self.ply}, {self.action} cost {cost}; {self.better} was better"


@dataclass(frozen=True, slots=True)
class Review(OwnIceReview):
    """All the findings about one game."""

    evaluations: tuple[Evaluation, ...]
    """`evaluations[ply]` is for the position after a ply; 0 is the start."""
    key_moves: tuple[KeyMove, ...]
    """The moves that decided the game, worst first."""


def review(
    record: Record, budget: int = BUDGET, progress: Callable[[int], None] = lambda done: None
) -> Review:
    """Return the review of a finished game, which is the same every time. Raises BadRecord.

    This takes seconds of CPU, or minutes as pure Python, and tells `progress` how many plies are
    done. `budget` limits the solver, as it does for `review_own_ice`.
    """
    own = review_own_ice(record, budget)
    judgements: list[Judgement] = []
    for done, judgement in enumerate(judge_backwards(record, review_work())):
        judgements.insert(0, judgement)
        progress(done)
    evaluations = tuple(judgement.evaluation for judgement in judgements)
    key_moves = _key_moves(record, judgements)
    return Review(own.own_ice, own.claims, own.mistakes, own.unsolved, evaluations, key_moves)


def _key_moves(record: Record, judgements: list[Judgement]) -> tuple[KeyMove, ...]:
    """Return each seat's few costliest moves, worst first."""
    moves = []
    for number, ply in enumerate(record.plies, 1):
        (before, better), (after, _) = judgements[number - 1 : number + 1]
        loss = round(before.shares[ply.seat] - after.shares[ply.seat], 3)
        if ply.action is None or better is None or better == ply.action or loss < LEAST_LOSS:
            continue
        proved = before.proved and after.proved
        moves.append(KeyMove(number, ply.seat, ply.action, better, loss, proved))
    kept: list[KeyMove] = []
    for move in sorted(moves, key=lambda move: -move.loss):
        if sum(other.seat == move.seat for other in kept) < KEY_MOVES:
            kept.append(move)
    return tuple(kept)
