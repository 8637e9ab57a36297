"""The evaluation of each position of a game, and of what each move lost."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from arena.review.estimates import estimate
from arena.review.proofs import Prover
from arena.rules.notation import Action
from arena.rules.position import Position
from arena.rules.record import Record, positions
from arena.rules.solver import TooLarge

_LEAST_STEPS = 1000  # of the prover, so that even a hasty review proves the last few plies
_SUSPECT = 0.02  # a move that seems to lose more of the points gets a second look


@dataclass(frozen=True, slots=True)
class Evaluation:
    """Who is ahead in one position."""

    shares: tuple[float, ...]
    """The share of the game's points that each seat can expect, from 0 to 1. Their mean is 0.5."""
    proved: bool
    """Whether the rest of the game was solved exactly, and not estimated."""


class Judgement(NamedTuple):
    """A position's evaluation, and any action that is better than the one that was played."""

    evaluation: Evaluation
    better: Action | None = None


def judge_backwards(record: Record, work: int) -> Iterator[Judgement]:
    """Yield a judgement of each position of a finished game, from its end back to its start.

    Positions are proved until one is too large for that, and the earlier ones are estimated.
    """
    *history, end = positions(record)
    prover: Prover | None = Prover(history[0] if history else end, max(_LEAST_STEPS, 2 * work))
    yield (judgement := Judgement(Evaluation(end.playouts(1, seed=0), proved=True)))
    for position, ply in zip(history[::-1], record.plies[::-1], strict=True):
        after, proved = judgement.evaluation, None
        try:
            proved = prover and _proved(position, after, prover)
        except TooLarge:
            prover = None
        yield (judgement := proved or _estimated(position, ply.action, after, work))


def _proved(position: Position, after: Evaluation, prover: Prover) -> Judgement | None:
    if (shares := prover.shares(position)) is None:
        return None
    better = None
    if shares[position.seat] > after.shares[position.seat]:
        with suppress(TooLarge):
            better = prover.action_for(position, shares)
    return Judgement(Evaluation(shares, proved=True), better)


def _estimated(
    position: Position, played: Action | None, after: Evaluation, work: int
) -> Judgement:
    seat, (shares, best) = position.seat, estimate(position, work)
    if best == played or shares[seat] - after.shares[seat] < _SUSPECT:
        return Judgement(Evaluation(shares, proved=False))
    # The played move has had a whole search of its own, so the other gets one too.
    if not (instead := position.play(best)).is_over:
        shares, _ = estimate(instead, work)
    if shares[seat] <= after.shares[seat]:
        return Judgement(Evaluation(after.shares, proved=False))
    return Judgement(Evaluation(shares, proved=False), best)
