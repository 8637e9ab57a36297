"""The regions that the ice has broken into, and whose alone they are."""

from dataclasses import dataclass

from arena.rules.ice import around, cells_of, sheets
from arena.rules.position import Position
from arena.rules.slides import mask


@dataclass(frozen=True, slots=True)
class Region:
    """Free floes that hang together, with water, penguins or the edge all around."""

    cells: frozenset[int]
    fish: int
    seats: frozenset[int]
    """Those that can still get onto it."""

    @property
    def owner(self) -> int | None:
        """The seat whose alone it is, if there is one."""
        return min(self.seats) if len(self.seats) == 1 else None


def regions(position: Position) -> list[Region]:
    """Every free floe is in one of them."""
    found, reaches = [], _reaches(position)
    for sheet in sheets(position._free):
        cells = frozenset(cells_of(sheet))
        seats = frozenset(seat for seat, reach in enumerate(reaches) if reach & sheet)
        found.append(Region(cells, sum(position.floes[cell] for cell in cells), seats))
    return found


def own_ice(position: Position, seat: int) -> int:
    """The regions that are a seat's alone, as a mask."""
    return mask(c for region in regions(position) if region.owner == seat for c in region.cells)


def _reaches(position: Position) -> list[int]:
    """For each seat, the cells that it could step onto or be placed on."""
    if position.is_over:
        return []
    starts = mask(cell for cell, fish in enumerate(position.floes) if fish == 1)
    return [
        0 if player.forfeited else around(mask(player.penguins)) | starts * bool(player.unplaced)
        for player in position.players
    ]
