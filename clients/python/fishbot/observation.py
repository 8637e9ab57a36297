"""A position as arrays, for bots that learn. It needs numpy, but not the extra `rl`."""

from typing import TYPE_CHECKING, TypedDict

from arena.rules.board import CELLS, FISH, ROW_LENGTHS
from arena.rules.position import PENGUINS, Position

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

ACTION_COUNT = 100 * len(CELLS)  # an action's number is its index

# Each pair of rows starts a column further left, so that a direction is the same step everywhere.
_ROWS, _COLUMNS = 8, 11
_PLACES = [
    row * _COLUMNS + 3 - row // 2 + column
    for row, length in enumerate(ROW_LENGTHS)
    for column in range(length)
]
_FLOE_PLANES, _SEAT_PLANES = 3, 6
_ALL_FISH = sum(FISH)


class Observation(TypedDict):
    """What one seat sees, in the form of PettingZoo's board games."""

    observation: "NDArray[np.float32]"
    action_mask: "NDArray[np.int8]"


def shape(players: int) -> tuple[int, int, int]:
    """Return the rows, columns and planes of an observation at a table of this size."""
    return _ROWS, _COLUMNS, _FLOE_PLANES + _SEAT_PLANES * players


def observe(position: Position, seat: int | None = None) -> Observation:
    """Return the planes and the action mask for a seat, by default the one on turn.

    Three planes mark the floes of one, two and three fish. Six follow for each seat, from `seat` on
    in the order of play: its penguins, fish, floes, unplaced penguins, forfeit and turn.
    """
    import numpy as np  # `from fishbot import *` must not load it

    players, seat = position.players, position.seat if seat is None else seat
    if seat not in range(count := len(players)):
        raise ValueError(f"The seat must be from 0 to {count - 1}, not {seat!r:.20}.")
    acting = None if position.is_over else position.seat
    cells = np.zeros((len(CELLS), shape(count)[2]), np.float32)
    cells[:, :_FLOE_PLANES] = np.frombuffer(position.floes, np.uint8)[:, None] == (1, 2, 3)
    for plane, shown in enumerate((*range(seat, count), *range(seat))):
        penguins, unplaced, fish, floes, forfeited = players[shown]
        first = _FLOE_PLANES + _SEAT_PLANES * plane
        cells[penguins, first] = 1
        shares = fish / _ALL_FISH, floes / len(CELLS), unplaced / PENGUINS[count]
        cells[:, first + 1 : first + _SEAT_PLANES] = *shares, forfeited, shown == acting
    planes = np.zeros((_ROWS * _COLUMNS, cells.shape[1]), np.float32)
    planes[_PLACES] = cells
    mask = np.zeros(ACTION_COUNT, np.int8)
    if seat == acting:
        mask[list(position.legal_actions)] = 1
    return {"observation": planes.reshape(shape(count)), "action_mask": mask}
