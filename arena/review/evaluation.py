"""The evaluation of each position of a game, and the best action in it."""

from dataclasses import dataclass
from typing import NamedTuple

from arena.rules.notation import Action
from arena.rules.position import Position
from arena.rules.record import Record, positions

_PLAYOUTS = 20  # for each action


@dataclass(frozen=True, slots=True)
class Evaluation:
    """Who is ahead in one position."""

    shares: tuple[float, ...]
    """The share of the game's points that each seat can expect, from 0 to 1. Their mean is 0.5."""
    proved: bool
    """Whether the rest of the game was solved exactly, and not estimated."""


class Judgement(NamedTuple):
    """A position's evaluation and its best action, which is None once the game is over."""

    evaluation: Evaluation
    best: Action | None


def evaluate(record: Record) -> list[Judgement]:
    """Return a judgement of the starting position, and of the one after each ply."""
    return [_judge(position) for position in positions(record)]


def _judge(position: Position) -> Judgement:
    if position.is_over:
        return Judgement(Evaluation(position.playouts(1, 0), proved=True), None)
    shares = {a: position.play(a).playouts(_PLAYOUTS, 0) for a in position.legal_actions}
    best = max(shares, key=lambda action: shares[action][position.seat])
    return Judgement(Evaluation(shares[best], proved=False), best)
