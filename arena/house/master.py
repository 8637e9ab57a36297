"""house-master: a best-first search on the SDK's forecast, and the solver on its own ice."""

import math
from collections.abc import Callable

from arena.house.best_first import Search, shared_ice
from arena.house.thinking_time import thinking_time
from fishbot import Action, Position, Turn, solve

SOLVING_MS = 10  # at most, since no other game's turn can hurry the solver


def choose(turn: Turn) -> Action:
    """Return the best action that the search finds in its share of the move time."""
    with thinking_time(turn) as seconds_left:
        return think(turn.position, seconds_left)


def think(position: Position, seconds_left: Callable[[], float], work: float = math.inf) -> Action:
    """Return the best action that is found before the time is up or the work is done."""
    actions = _candidates(position, seconds_left)
    if len(actions) == 1:
        return actions[0]
    return Search(position, actions, seconds_left, SOLVING_MS).run(work).action


def _candidates(position: Position, seconds_left: Callable[[], float]) -> list[Action]:
    """Return the actions that are worth a search, with those that take most fish first.

    Those are all actions of the penguins that touch shared ice. For the others, the solver knows
    best, and one of its moves is enough to let a turn go by.
    """
    shared, legal = shared_ice(position), position.legal_actions
    fighting = {action.source for action in legal if action.target in shared}
    actions = [action for action in legal if action.source in fighting]
    actions.sort(key=lambda action: -position.floes[action.target])
    ms = min(SOLVING_MS, 1000 * seconds_left() / (8 if actions else 1))
    solution = solve(position, position.seat, ms).actions
    actions += [move for move in solution if move in legal and move.source not in fighting][:1]
    return actions or list(legal)
