"""The regions that the ice has broken into, and the seats that can still reach each."""

from dataclasses import dataclass

from arena.rules.ice import around, cells_of, sheets
from arena.rules.position import Position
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


def _reaches(position: Position) -> list[int]:
    """Return for each seat the cells that it could step onto or be placed on."""
    if position.is_over:
        return []
    starts = mask(cell for cell, fish in enumerate(position.floes) if fish == 1)
    return [
        0 if player.forfeited else around(mask(player.penguins)) | starts * bool(player.unplaced)
        for player in position.players
    ]
