"""A position, and how actions and forfeits lead to the next one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from arena.rules.board import CELLS, NAMES, RAYS
from arena.rules.notation import ACTIONS, Action
from arena.rules.slides import mask, slides

PENGUINS = {2: 4, 3: 3, 4: 2}  # for each player, by table size


class IllegalAction(ValueError):
    """An action that the rules do not allow here. The message says why."""


class Player(NamedTuple):
    """One seat's penguins and catch."""

    penguins: tuple[int, ...] = ()
    unplaced: int = 0
    fish: int = 0
    floes: int = 0
    forfeited: bool = False


@dataclass(frozen=True, slots=True)
class Position:
    """Everything on the table. `play` returns a new position and leaves this one as it is."""

    floes: bytes
    """Fish on each cell, also under penguins. 0 is water."""
    players: tuple[Player, ...]
    seat: int
    """Whose turn it is. It has no meaning once the game is over."""
    legal_actions: tuple[Action, ...] = field(compare=False)
    _free: int = field(compare=False, repr=False)

    @staticmethod
    def start(board: Sequence[int], players: int) -> "Position":
        """The position before the first placement."""
        return Position.of(board, [Player(unplaced=PENGUINS[players])] * players, 0)

    @staticmethod
    def of(floes: Sequence[int], players: Sequence[Player], seat: int) -> "Position":
        """Set a position up. The turn goes to `seat`, or to the next one that can act."""
        taken = mask(cell for player in players for cell in player.penguins)
        free = mask(cell for cell in CELLS if floes[cell]) & ~taken
        return _unless_decided(bytes(floes), list(players), seat, free)

    @property
    def is_over(self) -> bool:
        return not self.legal_actions

    def is_free(self, cell: int) -> bool:
        """Whether the cell is a floe with no penguin on it."""
        return bool(self._free >> cell & 1)

    def play(self, action: int) -> "Position":
        """The position after the seat on turn acts. Raises IllegalAction."""
        if action not in self.legal_actions:
            raise IllegalAction(self.objection(action))
        source, target = divmod(action, 100)
        floes, players, seat = self.floes, list(self.players), self.seat
        penguins, unplaced, fish, taken, _ = players[seat]
        if unplaced:
            players[seat] = Player((*penguins, target), unplaced - 1, fish, taken)
        else:
            moved = list(penguins)
            moved[penguins.index(source)] = target
            players[seat] = Player(tuple(moved), 0, fish + floes[source], taken + 1)
            floes = floes[:source] + b"\0" + floes[source + 1 :]
        return _next_turn(floes, players, seat + 1, self._free ^ 1 << target)

    def forfeit(self) -> "Position":
        """The position after the seat on turn forfeits. Its penguins stay as obstacles."""
        if self.is_over:
            raise IllegalAction("the game is over")
        players = list(self.players)
        players[self.seat] = players[self.seat]._replace(unplaced=0, forfeited=True)
        return _unless_decided(self.floes, players, self.seat + 1, self._free)

    def ranks(self) -> tuple[int, ...]:
        """Each seat's rank by its catch so far. 1 is best, and level seats share a rank."""
        scores = [(-1, 0) if p.forfeited else (p.fish, p.floes) for p in self.players]
        return tuple(1 + sum(other > score for other in scores) for score in scores)

    def objection(self, code: int) -> str:
        """Why an action that is not among the legal ones is illegal."""
        if self.is_over:
            return "the game is over"
        if code not in ACTIONS:
            return "an action is 100 * source + target, with cells from 0 to 59"
        source, target = divmod(code, 100)
        player = self.players[self.seat]
        if player.unplaced:
            if source != target:
                return "no penguin moves until all are placed"
            return self._obstacle(target) or (
                f"{NAMES[target]} holds {self.floes[target]} fish, and penguins start on one"
            )
        if source == target:
            return "all its penguins are placed, so it must move one"
        if source not in player.penguins:
            return f"it has no penguin on {NAMES[source]}"
        for ray in RAYS[source]:
            if target in ray:
                return next(filter(None, map(self._obstacle, ray)))
        return f"{NAMES[source]} and {NAMES[target]} are not on a straight line"

    def _obstacle(self, cell: int) -> str | None:
        if self.is_free(cell):
            return None
        return f"a penguin is on {NAMES[cell]}" if self.floes[cell] else f"{NAMES[cell]} is water"


def _next_turn(floes: bytes, players: list[Player], seat: int, free: int) -> Position:
    """Give the turn to the first seat from `seat` on that can act, or else end the game."""
    for _player in players:
        seat %= len(players)
        penguins, unplaced, _, _, forfeited = players[seat]
        if not forfeited and (
            actions := _placements(floes, free) if unplaced else slides(penguins, free)
        ):
            return Position(floes, tuple(players), seat, actions, free)
        seat += 1
    return _end(floes, players, free)


def _unless_decided(floes: bytes, players: list[Player], seat: int, free: int) -> Position:
    if sum(not player.forfeited for player in players) < 2:
        return _end(floes, players, free)
    return _next_turn(floes, players, seat, free)


def _end(floes: bytes, players: list[Player], free: int) -> Position:
    final = tuple(
        player._replace(
            fish=player.fish + sum(floes[cell] for cell in player.penguins),
            floes=player.floes + len(player.penguins),
        )
        for player in players
    )
    return Position(floes, final, 0, (), free)


def _placements(floes: bytes, free: int) -> tuple[Action, ...]:
    return tuple([ACTIONS[101 * c] for c, fish in enumerate(floes) if fish == 1 and free >> c & 1])
