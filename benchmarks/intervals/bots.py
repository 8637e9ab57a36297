"""Two fields of eight simple bots: one deterministic, and one that plays partly by chance."""

from collections.abc import Callable, Sequence
from random import Random

from arena.rules.board import neighbours
from arena.rules.notation import Action
from arena.rules.position import Position

Bot = Callable[[Position, Sequence[Action], Random], Action]


def _best_by(appeal: Callable[[Position, int], float], backwards: bool = False) -> Bot:
    """Return a bot that takes the first, or the last, of the targets that appeal to it most."""
    return lambda position, actions, _: max(
        reversed(actions) if backwards else actions,
        key=lambda action: appeal(position, action.target),
    )


def _erring(bot: Bot, share: float) -> Bot:
    """Return a bot that plays at random in that share of its turns."""
    return lambda position, actions, chance: (
        chance.choice(actions) if chance.random() < share else bot(position, actions, chance)
    )


def _fish(position: Position, cell: int) -> int:
    return position.floes[cell]


def _fish_nearby(position: Position, cell: int) -> int:
    return sum(position.floes[near] for near in neighbours(cell) if position.is_free(near))


def _any_richest(position: Position, actions: Sequence[Action], chance: Random) -> Action:
    return max(actions, key=lambda action: position.floes[action.target] + chance.random())


_README = _best_by(_fish)
_GREEDY = _best_by(
    lambda position, cell: 100 * _fish(position, cell) + _fish_nearby(position, cell)
)
_CENTRAL = _best_by(lambda position, cell: 10 * _fish(position, cell) + len(neighbours(cell)))

DETERMINISTIC: list[Bot] = [
    _README,
    _best_by(_fish, backwards=True),
    _best_by(lambda position, cell: 100 * _fish(position, cell) + cell * 37 % 60),
    _GREEDY,
    _CENTRAL,
    _best_by(_fish_nearby),
    _best_by(lambda position, cell: min(2, _fish(position, cell))),
    _best_by(lambda position, cell: cell * 23 % 60),
]
RANDOM: list[Bot] = [
    _erring(_README, 1),
    _erring(_README, 0.5),
    _erring(_README, 0.1),
    _erring(_GREEDY, 0.1),
    _erring(_CENTRAL, 0.3),
    _erring(_CENTRAL, 0.05),
    _erring(_any_richest, 0.25),
    _any_richest,
]
