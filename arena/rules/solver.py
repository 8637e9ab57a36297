"""The most fish that penguins can take from ice that they have to themselves.

It works out a ceiling, looks for moves that reach it, and lowers it by one each time that there
are none. So the first moves that it finds are the best.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

from arena.rules.board import RAYS
from arena.rules.ice import cells_of, fish_masks, landings, narrows, pastures, sheets, spread
from arena.rules.notation import ACTIONS, Action
from arena.rules.position import Position
from arena.rules.regions import own_ice
from arena.rules.slides import NEXT_TO, mask

Moves = tuple[Action, ...]

_SMALL = 7  # floes: a pocket up to this size is solved outright, for a lower ceiling
# For each cell, the pairs of neighbours between which a penguin can slide over it.
_ACROSS = [
    [1 << rays[i][0] | 1 << rays[i + 1][0] for i in (0, 2, 4) if rays[i] and rays[i + 1]]
    for rays in RAYS
]


@dataclass(frozen=True, slots=True)
class Solution:
    """A way for a seat to eat the ice that is its alone."""

    actions: tuple[Action, ...]
    """In the order to play them."""
    fish: int
    """On the floes that they land on."""
    exact: bool
    """Whether no other way gets more. If not, time ran out or penguins are still to be placed."""


def solve(position: Position, seat: int, ms: float = 100) -> Solution:
    """The best way for a seat to eat its own regions, after thinking for about `ms` at most."""
    if position.players[seat].unplaced:
        return Solution((), 0, exact=False)
    solver = Solver(position.floes, deadline=time.monotonic() + ms / 1000)
    actions: Moves = ()
    exact = True
    ice, penguins = own_ice(position, seat), mask(position.players[seat].penguins)
    for pasture in sorted(pastures(ice, penguins), key=_size):
        try:
            actions += solver.best(*pasture)
        except TooLarge:
            actions += tuple(solver.guess(*pasture))
            exact = False
    return Solution(actions, solver.catch(actions), exact)


class TooLarge(Exception):
    """The solver has run out of steps or of time."""


class Solver:
    """For one board. `ice` and `penguins` are masks, and what it learns of them it remembers."""

    def __init__(self, floes: bytes, steps: float = math.inf, deadline: float = math.inf) -> None:
        self.steps = steps
        """How many more positions it may look at."""
        self._floes, self._deadline = floes, deadline
        self._twos, self._threes = fish_masks(floes)
        self._ceilings: dict[tuple[int, int], int] = {}
        self._solved: dict[tuple[int, int], Moves] = {}

    def best(self, ice: int, penguins: int) -> Moves:
        """Moves that take the most fish. Raises TooLarge."""
        key = ice, penguins
        while key not in self._solved:
            if (moves := self._take(ice, penguins, self._ceiling(ice, penguins))) is not None:
                self._solved[key] = moves
        return self._solved[key]

    def guess(self, ice: int, penguins: int) -> Iterator[Action]:
        """Moves that each leave the most fish within reach."""
        while moves := self._moves(ice, penguins):
            most, everything = 0, self.fish(spread(penguins, ice) & ice)
            for move, rest, moved in moves:
                kept = self._floes[move.target] + self.fish(spread(moved, rest) & rest)
                if kept > most:
                    most, action, ice, penguins = kept, move, rest, moved
                if kept == everything:
                    break
            yield action

    def catch(self, moves: Moves) -> int:
        return sum(self._floes[move.target] for move in moves)

    def fish(self, ice: int) -> int:
        return ice.bit_count() + (ice & self._twos).bit_count() + (ice & self._threes).bit_count()

    def _take(self, ice: int, penguins: int, wanted: int) -> Moves | None:
        """Moves that take at least so many fish, if there are any."""
        if wanted <= 0:
            return ()
        if self._ceiling(ice, penguins) < wanted:
            return None
        if (ice, penguins) in self._solved:
            return self._solved[ice, penguins]
        self._step()
        *smaller, largest = sorted(pastures(ice, penguins), key=_size)
        if largest != (ice, penguins):
            first = tuple(move for pasture in smaller for move in self.best(*pasture))
            if (then := self._take(*largest, wanted - self.catch(first))) is not None:
                return first + then
        else:
            for move, rest, moved in self._moves(ice, penguins):
                if (then := self._take(rest, moved, wanted - self._floes[move.target])) is not None:
                    return move, *then
        self._ceilings[ice, penguins] = wanted - 1
        return None

    def _moves(self, ice: int, penguins: int) -> list[tuple[Action, int, int]]:
        """Each with the ice and penguins after it. Floes with few neighbours come first."""
        moves = sorted(
            ((NEXT_TO[target] & ice).bit_count() or 7, source, target)
            for source in cells_of(penguins)
            for target in landings(source, ice)
        )
        return [
            (ACTIONS[100 * source + to], ice ^ 1 << to, penguins ^ (1 << source | 1 << to))
            for _, source, to in moves
        ]

    def _ceiling(self, ice: int, penguins: int) -> int:
        """No moves take more than this."""
        key = ice, penguins
        if key not in self._ceilings:
            self._step()
            parts = list(pastures(ice, penguins))
            self._ceilings[key] = (
                self._less_pockets(ice, penguins)
                if parts == [key]
                else sum(self._ceiling(*part) for part in parts)
            )
        return self._ceilings[key]

    def _less_pockets(self, ice: int, penguins: int) -> int:
        """All the fish, but each penguin can end up in only one pocket."""
        worths = []
        for pocket, gate in sorted(_pockets(ice, penguins), key=_size, reverse=True):
            if pocket & ice:  # or else it lies within a larger one
                ice &= ~pocket
                if pocket.bit_count() <= _SMALL:
                    self.best(pocket, gate)
                worths.append(self._ceiling(pocket, gate))
        return self.fish(ice) + sum(sorted(worths)[-penguins.bit_count() :])

    def _step(self) -> None:
        self.steps -= 1
        if self.steps < 0 or time.monotonic() > self._deadline:
            raise TooLarge


def _pockets(ice: int, penguins: int) -> Iterator[tuple[int, int]]:
    """Ice with no way back, and its gate: the one floe that a penguin must sink to get in."""
    for cell in cells_of(narrows(ice | penguins)):
        gate = 1 << cell
        if gate & penguins:
            behind = sheets(ice & ~spread(penguins ^ gate, ice))
            yield from ((pocket, gate) for pocket in behind if pocket != ice)
        elif pocket := ice & ~gate & ~spread(penguins, ice ^ gate):
            outside = (ice | penguins) & ~pocket
            if not any(pair & pocket and pair & outside for pair in _ACROSS[cell]):
                yield pocket, gate


def _size(pasture: tuple[int, int]) -> int:
    return pasture[0].bit_count()
