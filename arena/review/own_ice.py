"""The review of how well each seat used the ice that it had to itself. Plies count from 1."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from arena.rules.board import cell_name
from arena.rules.ice import cells_of, pastures
from arena.rules.notation import Action
from arena.rules.position import Position
from arena.rules.record import Record, positions
from arena.rules.regions import own_ice
from arena.rules.slides import mask
from arena.rules.solver import Moves, TooLarge, solver_for

BUDGET = 20_000


@dataclass(frozen=True, slots=True)
class Claim:
    """Ice that a ply left to one seat's penguins, which had nowhere else to go."""

    ply: int
    seat: int
    cells: tuple[int, ...]
    fish: int
    possible: int | None
    """The most fish that could be taken, or None if the ice was too large to solve."""
    taken: int


@dataclass(frozen=True, slots=True)
class Mistake:
    """A move after which fewer fish could be taken than after the best one."""

    ply: int
    seat: int
    action: Action
    lost: int
    better: Action

    @property
    def sentence(self) -> str:
        """Describe the mistake and the better move in one line, for a report."""
        keeps = f"{self.better} keeps {'it' if self.lost == 1 else 'them'}"
        return f"ply {self.ply}, {self.action} gave up {self.lost} fish; {keeps}"


@dataclass(frozen=True, slots=True)
class Unsolved:
    """A move that is not judged, since its ice was too large to solve within the budget."""

    ply: int
    seat: int
    action: Action
    cells: tuple[int, ...]

    @property
    def sentence(self) -> str:
        """Say in one line, for a report, which move is not judged and why."""
        ice = f"the {len(self.cells)} floes around {cell_name(self.action.source)}"
        return f"ply {self.ply}, {self.action} is not judged; {ice} were too large to solve"


@dataclass(frozen=True, slots=True)
class OwnIceReview:
    """The findings about one game. Claims, mistakes and unsolved moves are in order of play."""

    own_ice: tuple[tuple[tuple[int, ...], ...], ...]
    """`own_ice[ply][seat]` is the cells that are the seat's alone after a ply; 0 is the start."""
    claims: tuple[Claim, ...]
    mistakes: tuple[Mistake, ...]
    unsolved: tuple[Unsolved, ...]


def review_own_ice(record: Record, budget: int = BUDGET) -> OwnIceReview:
    """Replay a game and find the fish that each seat gave up on its own ice. Raises BadRecord.

    A move is judged only if no penguin on its ice could still fight for other ice, since then
    nothing but the count of fish can speak for it. The solver looks at no more than `budget`
    positions for each piece of ice that it is asked to solve.
    """
    history = list(positions(record))
    solver, seats = solver_for(history[0]), range(record.players)

    @cache
    def best(ice: int, penguins: int) -> Moves | None:
        solver.steps = budget
        try:
            return solver.best(ice, penguins)
        except TooLarge:
            return None

    claims, mistakes, unsolved = [], [], []
    # Backwards, because what is learnt of a region's remains helps to solve the whole.
    for number, ply in reversed(list(enumerate(record.plies, 1))):
        before = list(_settled(history[number - 1]))
        for _, ice, penguins in before:
            if (action := ply.action) is None or not ice >> action.target & 1:
                continue
            then = best(ice ^ 1 << action.target, penguins ^ mask((action.source, action.target)))
            if then is None or (ideal := best(ice, penguins)) is None:
                unsolved.append(Unsolved(number, ply.seat, action, tuple(cells_of(ice))))
            elif lost := solver.catch(ideal) - solver.catch((action, *then)):
                mistakes.append(Mistake(number, ply.seat, action, lost, ideal[0]))
        landed = mask(p.action.target for p in record.plies[number:] if p.action is not None)
        for seat, ice, penguins in _settled(history[number]):
            if not any(ice & earlier for _, earlier, _ in before):
                possible = None if (ideal := best(ice, penguins)) is None else solver.catch(ideal)
                fish, taken = solver.fish(ice), solver.fish(ice & landed)
                claims.append(Claim(number, seat, tuple(cells_of(ice)), fish, possible, taken))
    owned = tuple(tuple(tuple(cells_of(own_ice(p, seat))) for seat in seats) for p in history)
    return OwnIceReview(owned, tuple(claims[::-1]), tuple(mistakes[::-1]), tuple(unsolved[::-1]))


def _settled(position: Position) -> Iterator[tuple[int, int, int]]:
    """Yield the seat, ice and penguins of each pasture that has only one seat's penguins."""
    if position.is_over or any(player.unplaced for player in position.players):
        return
    herds = [0 if player.forfeited else mask(player.penguins) for player in position.players]
    for ice, penguins in pastures(position._free, sum(herds)):
        for seat, herd in enumerate(herds):
            if penguins & herd == penguins:
                yield seat, ice, penguins
