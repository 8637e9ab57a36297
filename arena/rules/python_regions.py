"""The regions that the ice has broken into, and the seats that can still reach each."""

from dataclasses import dataclass
from typing import NamedTuple

from arena.rules.ice import around, cells_of, sheets, spread
from arena.rules.python_position import Position
from arena.rules.slides import mask


@dataclass(frozen=True, slots=True)
class Region:
    """A connected set of free floes, with water, penguins or the edge all around."""

    cells: frozenset[int]
    fish: int
    seats: frozenset[int]
    """The seats that can still get onto the region."""

    @property
    def owner(self) -> int | None:
        """Return the only seat that can reach the region, or None if none or several can."""
        return min(self.seats) if len(self.seats) == 1 else None


class Territory(NamedTuple):
    """One seat's fish, and those that it is well placed to get. No fish is in two of the counts."""

    caught: int
    """The fish that the seat has, with those under its penguins."""
    own: int
    """The fish in the regions that only this seat can reach."""
    nearer: int
    """The other fish to which one of its penguins is nearer than every rival's."""


def regions(position: Position) -> list[Region]:
    """Return the position's regions. Every free floe is in exactly one of them."""
    found, reaches = [], _reaches(position)
    for sheet in sheets(position._free):
        cells = frozenset(cells_of(sheet))
        seats = frozenset(seat for seat, reach in enumerate(reaches) if reach & sheet)
        found.append(Region(cells, sum(position.floes[cell] for cell in cells), seats))
    return found


def own_ice(position: Position, seat: int) -> int:
    """Return the cells of the regions that only this seat can reach, as a mask."""
    return mask(c for region in regions(position) if region.owner == seat for c in region.cells)


def territory(position: Position) -> tuple[Territory, ...]:
    """Return for each seat the fish that it has, and those that it is well placed to get."""
    if position.is_over:
        return tuple(Territory(player.fish, 0, 0) for player in position.players)
    free, floes = position._free, position.floes
    owned = _exclusive([spread(reach & free, free) for reach in _reaches(position)])
    return tuple(
        Territory(
            player.fish + sum(floes[cell] for cell in player.penguins),
            sum(floes[cell] for cell in cells_of(own)),
            sum(floes[cell] for cell in cells_of(nearer & ~own)),
        )
        for player, own, nearer in zip(position.players, owned, _nearer_ice(position), strict=True)
    )


def _nearer_ice(position: Position) -> list[int]:
    """Return for each seat the floes that its penguins reach in fewer steps than any others."""
    fronts = [0 if player.forfeited else mask(player.penguins) for player in position.players]
    nearer, unreached = [0] * len(fronts), position._free
    while any(fronts):
        fronts = [around(front) & unreached for front in fronts]
        for seat, alone in enumerate(_exclusive(fronts)):
            nearer[seat] |= alone
            unreached &= ~fronts[seat]
    return nearer


def _exclusive(areas: list[int]) -> list[int]:
    """Return each area without the cells that another has too."""
    once = twice = 0
    for area in areas:
        twice |= once & area
        once |= area
    return [area & ~twice for area in areas]


def _reaches(position: Position) -> list[int]:
    """Return for each seat the cells that it could step onto or be placed on."""
    if position.is_over:
        return []
    starts = mask(cell for cell, fish in enumerate(position.floes) if fish == 1)
    return [
        0 if player.forfeited else around(mask(player.penguins)) | starts * bool(player.unplaced)
        for player in position.players
    ]
