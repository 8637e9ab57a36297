"""The solver, which finds the most fish that penguins can take from ice that is theirs alone.

The solver works out a ceiling, looks for moves that reach it, and lowers it by one each time that
there are none. So the first moves that it finds are the best.
"""

import math
import time
from collections.abc import Iterator

from arena.rules.board import RAYS
from arena.rules.ice import cells_of, fish_masks, landings, narrows, pastures, sheets, spread
from arena.rules.notation import ACTIONS, Action
from arena.rules.python_position import Position
from arena.rules.slides import NEXT_TO

Moves = tuple[Action, ...]

MEMORY = 700_000  # positions, which take the compiled solver 25 MB
SMALL = 7  # floes: a pocket up to this size is solved outright, for a lower ceiling
# For each cell, the pairs of neighbours between which a penguin can slide over it.
_ACROSS = [
    [1 << rays[i][0] | 1 << rays[i + 1][0] for i in (0, 2, 4) if rays[i] and rays[i + 1]]
    for rays in RAYS
]


class TooLarge(Exception):
    """The solver has run out of steps or of time."""


class Solver:
    """A search on one board, which remembers what it learns. `ice` and `penguins` are masks."""

    def __init__(self, floes: bytes, deadline: float) -> None:
        self.steps = math.inf
        """How many more positions the solver may look at."""
        self.memory = MEMORY
        """How many positions the solver remembers before it forgets them all."""
        self._floes, self._deadline = floes, deadline
        self._twos, self._threes = fish_masks(floes)
        self._ceilings: dict[tuple[int, int], int] = {}
        self._solved: dict[tuple[int, int], Moves] = {}

    def collect(self, ice: int, penguins: int) -> tuple[Moves, bool]:
        """Return good moves for all the pastures, and whether they are sure to be the best."""
        moves: Moves = ()
        exact = True
        for pasture in sorted(pastures(ice, penguins), key=_size):
            try:
                moves += self.best(*pasture)
            except TooLarge:
                moves += tuple(self._guess(*pasture))
                exact = False
        return moves, exact

    def best(self, ice: int, penguins: int) -> Moves:
        """Return the moves that take the most fish. Raises TooLarge."""
        key = ice, penguins
        if key not in self._solved:
            wanted = self._ceiling(ice, penguins)
            while (moves := self._take(ice, penguins, wanted)) is None:
                wanted -= 1
            self._ceilings[key], self._solved[key] = wanted, moves
        return self._solved[key]

    def _guess(self, ice: int, penguins: int) -> Iterator[Action]:
        """Yield moves without a search, each chosen to leave the most fish within reach."""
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
        """Return the number of fish on the floes that these moves land on."""
        return sum(self._floes[move.target] for move in moves)

    def fish(self, ice: int) -> int:
        """Return the number of fish on an area of ice."""
        return ice.bit_count() + (ice & self._twos).bit_count() + (ice & self._threes).bit_count()

    def _take(self, ice: int, penguins: int, wanted: int) -> Moves | None:
        """Return moves that take at least `wanted` fish, or None if there are none."""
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
        """List each move with the ice and penguins after it, floes with few neighbours first."""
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
        """Return an upper bound on the fish that any moves can take."""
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
        """Return a ceiling that allows for each penguin ending up in at most one pocket."""
        worths = []
        for pocket, gate in sorted(_pockets(ice, penguins), key=_size, reverse=True):
            if pocket & ice:  # or else it lies within a larger one
                ice &= ~pocket
                if pocket.bit_count() <= SMALL:
                    self.best(pocket, gate)
                worths.append(self._ceiling(pocket, gate))
        return self.fish(ice) + sum(sorted(worths)[-penguins.bit_count() :])

    def _step(self) -> None:
        self.steps -= 1
        if self.steps < 0 or has_passed(self._deadline):
            raise TooLarge
        if len(self._ceilings) >= self.memory:
            self._ceilings.clear()
            self._solved.clear()


def solver_for(position: Position, deadline: float = math.inf) -> Solver:
    """Return a solver for the position's floes, which stops at this `time.monotonic()`."""
    return Solver(position.floes, deadline)


def has_passed(deadline: float) -> bool:
    """Return whether `time.monotonic()` is past the deadline."""
    return time.monotonic() > deadline


def _pockets(ice: int, penguins: int) -> Iterator[tuple[int, int]]:
    """Yield each pocket (ice with no way back) and its gate, the floe that is sunk to get in."""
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
