"""Proofs of how a game ends if every seat plays for its best place from a position on."""

from collections.abc import Sequence

from arena.rules.forecast import forecast
from arena.rules.notation import Action
from arena.rules.playouts import half_points
from arena.rules.position import Position
from arena.rules.regions import own_ice, regions
from arena.rules.slides import mask
from arena.rules.solver import TooLarge, solver_for

Shares = tuple[float, ...]

_POSITION_COST = 20  # solver's steps that take about as long as looking at one position here


class Prover:
    """A search of every line of play in one game, which remembers what it has proved."""

    def __init__(self, start: Position, steps: int) -> None:
        """`steps` limits the work for each question."""
        self._solver, self._steps = solver_for(start), steps
        self._known: dict[bytes, Shares | None] = {}

    def shares(self, position: Position) -> Shares | None:
        """Return each seat's share of the points after the best play. Raises TooLarge.

        Returns None if that depends on a choice between others by a seat that gains nothing by it.
        """
        self._solver.steps = self._steps
        return self._shares(position)

    def action_for(self, position: Position, shares: Shares) -> Action:
        """Return an action that keeps the position's proved shares. Raises TooLarge."""
        for action in _best_first(position):
            if self.shares(position.play(action)) == shares:
                return action
        raise TooLarge

    def _shares(self, position: Position) -> Shares | None:
        if position.is_over:
            return _shares_for(position.ranks())
        if (key := position.key()) not in self._known:
            self._solver.steps -= _POSITION_COST
            if self._solver.steps < 0 or any(player.unplaced for player in position.players):
                raise TooLarge
            self._known[key] = self._by_counting(position) or self._by_trying(position)
        return self._known[key]

    def _by_counting(self, position: Position) -> Shares | None:
        """Return the shares if the seats' order is the same whoever gets the shared ice."""
        shared = [region for region in regions(position) if len(region.seats) > 1]
        least, most = [], []
        for seat, player in enumerate(position.players):
            moves = self._solver.best(own_ice(position, seat), herd := mask(player.penguins))
            sure = player.fish + self._solver.fish(herd) + self._solver.catch(moves)
            least.append(-1 if player.forfeited else sure)
            most.append(least[seat] + sum(region.fish for region in shared if seat in region.seats))
        playing = [seat for seat, player in enumerate(position.players) if not player.forfeited]
        if any(least[a] <= least[b] <= most[a] for a in playing for b in playing if a != b):
            return None
        return _shares_for([-fish for fish in least])

    def _by_trying(self, position: Position) -> Shares | None:
        seat, outcomes = position.seat, set()
        for action in _best_first(position):
            if (shares := self._shares(position.play(action))) is None:
                return None
            if shares[seat] == 1 and len(shares) == 2:
                return shares
            outcomes.add(shares)
        most = max(shares[seat] for shares in outcomes)
        best, *others = (shares for shares in outcomes if shares[seat] == most)
        return None if others else best


def _best_first(position: Position) -> list[Action]:
    def deficit(action: Action) -> float:
        fish = forecast(position.play(action))
        return sum(fish) - len(fish) * fish[position.seat]

    return sorted(position.legal_actions, key=deficit)


def _shares_for(ranks: Sequence[int]) -> Shares:
    return tuple(half_points(ranks, seat) / (2 * len(ranks) - 2) for seat in range(len(ranks)))
