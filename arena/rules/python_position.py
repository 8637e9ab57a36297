"""A position, and how actions and forfeits lead to the next one, in pure Python.

These rules are the reference for the compiled ones. Other modules import them from position.py.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain
from operator import index
from struct import pack
from typing import Any, NamedTuple, SupportsIndex, TypeVar

from arena.rules import playouts
from arena.rules.board import CELLS, NAMES, RAYS, as_floes
from arena.rules.notation import ACTIONS, Action, as_number
from arena.rules.slides import NEXT_TO, PATHS, Slides, mask

PENGUINS = {2: 4, 3: 3, 4: 2}  # for each player, by table size

T = TypeVar("T")
_STARTS = [(1 << cell, ACTIONS[101 * cell]) for cell in CELLS]
_SLIDES = Slides(lambda moves: moves)


class IllegalAction(ValueError):
    """An action that the rules do not allow here. The message says why."""


class Player(NamedTuple):
    """One seat's penguins and catch."""

    penguins: tuple[int, ...] = ()
    unplaced: int = 0
    fish: int = 0
    floes: int = 0
    forfeited: bool = False


_player = partial(tuple.__new__, Player)  # three times as quick as calling Player


# Not frozen only because that would add a fifth to the cost of a move. Nothing changes one.
@dataclass(slots=True, unsafe_hash=True)
class Position:
    """The whole state of a game. `play` returns a new position and leaves this one as it is."""

    floes: bytes
    """Fish on each cell, also under penguins. 0 is water."""
    players: tuple[Player, ...]
    seat: int
    """The seat on turn. This has no meaning once the game is over."""
    is_over: bool
    _free: int = field(compare=False, repr=False)
    _legal: tuple[Action, ...] | None = field(default=None, compare=False, repr=False)

    @staticmethod
    def start(board: Iterable[Any], players: int) -> "Position":
        """Return the position before the first placement, given the fish on each cell."""
        return Position.of(board, [Player(unplaced=PENGUINS[players])] * players, 0)

    @staticmethod
    def of(floes: Iterable[Any], players: Sequence[Player], seat: int) -> "Position":
        """Return a position set up from its parts, with `seat` on turn.

        If that seat cannot act, the turn goes to the next one that can.
        """
        floes = as_floes(floes)
        if any(type(cell) is not int for player in players for cell in player.penguins):
            players = [p._replace(penguins=tuple(map(index, p.penguins))) for p in players]
        taken = mask(cell for player in players for cell in player.penguins)
        free = sum([1 << cell for cell in CELLS if floes[cell]]) & ~taken
        return _unless_decided(floes, list(players), seat, free)

    @staticmethod
    def parse(text: str) -> "Position":
        """Return the position that `str` wrote as this line. Raises ValueError."""
        from arena.rules.position_text import parse

        return parse(text)

    @property
    def legal_actions(self) -> tuple[Action, ...]:
        """Return every action open to the seat on turn. There are none once the game is over."""
        if self._legal is None:
            self._legal = tuple(chain.from_iterable(rendered_actions(self, _SLIDES)))
        return self._legal

    def is_free(self, cell: int) -> bool:
        """Return whether the cell is a floe with no penguin on it."""
        return self._free >> index(cell) & 1 == 1

    def play(self, action: SupportsIndex | str) -> "Position":
        """Return the position after the seat on turn plays the action. Raises IllegalAction."""
        if not isinstance(action, int):
            action = as_number(action)
        floes, players, seat, free = self.floes, list(self.players), self.seat, self._free
        penguins, unplaced, fish, taken, _ = players[seat]
        source, target = divmod(action, 100)
        if self.is_over:
            raise IllegalAction(self._objection(action))
        if (
            not unplaced
            and source in penguins
            and (path := PATHS.get(action))
            and path & free == path
        ):
            moved = list(penguins)
            moved[penguins.index(source)] = target
            players[seat] = _player((tuple(moved), 0, fish + floes[source], taken + 1, False))
            floes = floes[:source] + b"\0" + floes[source + 1 :]
        elif unplaced and source == target and self.is_free(target) and floes[target] == 1:
            players[seat] = Player((*penguins, target), unplaced - 1, fish, taken)
        else:
            raise IllegalAction(self._objection(action))
        return _next_turn(floes, players, seat + 1, free ^ 1 << target)

    def forfeit(self) -> "Position":
        """Return the position after the seat on turn forfeits. Its penguins stay as obstacles."""
        if self.is_over:
            raise IllegalAction("the game is over")
        players = list(self.players)
        players[self.seat] = players[self.seat]._replace(unplaced=0, forfeited=True)
        return _unless_decided(self.floes, players, self.seat + 1, self._free)

    def ranks(self) -> tuple[int, ...]:
        """Return each seat's rank by its catch so far. 1 is best, and level seats share a rank."""
        scores = [(-1, 0) if p.forfeited else (p.fish, p.floes) for p in self.players]
        return tuple(1 + sum(other > score for other in scores) for score in scores)

    def playouts(self, n: int, seed: int | None = None) -> tuple[float, ...]:
        """Return each seat's mean points in `n` games from here, with every action drawn at random.

        A game is worth from 0 to 1, as in a tournament. The same seed gives the same numbers.
        """
        n, seed = playouts.checked(n, seed)
        draws, halves = playouts.draws(seed), [0] * len(self.players)
        for _ in range(n):
            position = self
            while not position.is_over:
                actions = position.legal_actions
                position = position.play(actions[next(draws) * len(actions) >> 32])
            ranks = position.ranks()
            halves = [each + playouts.half_points(ranks, seat) for seat, each in enumerate(halves)]
        return tuple(each / (2 * (len(halves) - 1) * n) for each in halves)

    def key(self) -> bytes:
        """Return bytes that are the same for positions that differ only in their penguins' order.

        Positions that differ in anything else, be it the catch or the seat on turn, have others.
        """
        key = bytes([*self.floes, self.seat, self.is_over])
        for penguins, unplaced, fish, floes, forfeited in self.players:
            key += pack("<2i3B", fish, floes, unplaced, forfeited, len(penguins))
            key += bytes(sorted(penguins))
        return key

    def __str__(self) -> str:
        from arena.rules.position_text import text_of

        return text_of(self)

    def _repr_svg_(self) -> str:
        from arena.rules.picture import svg

        return svg(self)

    def _objection(self, code: int) -> str:
        """Return why an action is illegal here, in words for the bot's author."""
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


def rendered_actions(position: Position, slides: Slides[T]) -> list[T]:
    """Return the legal actions in order, as a few batches in the form that `slides` renders."""
    if position.is_over:
        return []
    player, free = position.players[position.seat], position._free
    if player.unplaced:
        placements = [action for cell, action in _starting_floes(position.floes) if free & cell]
        return [slides.render(tuple(placements))]
    return slides(player.penguins, free)


def _next_turn(floes: bytes, players: list[Player], first: int, free: int) -> Position:
    """Give the turn to the first seat from `first` on that can act, or else end the game."""
    count = len(players)
    for seat in range(first, first + count):
        penguins, unplaced, _, _, forfeited = players[seat % count]
        if forfeited:
            continue
        if unplaced and any(free & cell for cell, _ in _starting_floes(floes)):
            return Position(floes, tuple(players), seat % count, False, free)
        for penguin in () if unplaced else penguins:
            if free & NEXT_TO[penguin]:
                return Position(floes, tuple(players), seat % count, False, free)
    return _end(floes, players, free)


def _unless_decided(floes: bytes, players: list[Player], seat: int, free: int) -> Position:
    """End the game if all seats but one have forfeited, or else give the turn as usual."""
    if sum(not player.forfeited for player in players) < 2:
        return _end(floes, players, free)
    return _next_turn(floes, players, seat, free)


def _end(floes: bytes, players: list[Player], free: int) -> Position:
    """Return the final position, in which each seat also takes the floes under its penguins."""
    final = tuple(
        player._replace(
            fish=player.fish + sum(floes[cell] for cell in player.penguins),
            floes=player.floes + len(player.penguins),
        )
        for player in players
    )
    return Position(floes, final, 0, True, free)


@lru_cache(1024)
def _starting_floes(floes: bytes) -> list[tuple[int, Action]]:
    return [start for start, fish in zip(_STARTS, floes, strict=True) if fish == 1]
