"""`solve`, and the solver behind it from whichever core is in use."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from arena.rules.core import COMPILED
from arena.rules.notation import Action
from arena.rules.position import Position
from arena.rules.python_solver import Moves, TooLarge
from arena.rules.regions import own_ice
from arena.rules.slides import mask

if TYPE_CHECKING or not COMPILED:
    from arena.rules.python_solver import solver_for
else:
    from arena.rules._solver import solver_for

__all__ = ["Moves", "Solution", "TooLarge", "solve", "solver_for"]


@dataclass(frozen=True, slots=True)
class Solution:
    """A sequence of moves with which a seat collects fish from the ice that only it can reach."""

    actions: tuple[Action, ...]
    """The moves, in the order in which to play them."""
    fish: int
    """The number of fish on the floes that the moves land on."""
    exact: bool
    """Whether no other way gets more. If not, time ran out or penguins are still to be placed."""


def solve(position: Position, seat: int, ms: float = 100) -> Solution:
    """Return the best way for a seat to collect the fish in the regions that only it can reach.

    The search takes about `ms` milliseconds at most. If that is too short, the solution is a good
    guess and its `exact` is false.
    """
    if position.players[seat].unplaced:
        return Solution((), 0, exact=False)
    solver = solver_for(position, time.monotonic() + ms / 1000)
    actions, exact = solver.collect(own_ice(position, seat), mask(position.players[seat].penguins))
    return Solution(actions, solver.catch(actions), exact)
