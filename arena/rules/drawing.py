"""Plain-text drawings of positions, for terminals and logs."""

from arena.rules.board import CELLS, rows
from arena.rules.position import Position

SEAT_LETTERS = "ABCD"


def draw(position: Position) -> str:
    """Return the board and each seat's catch as lines of text.

    A digit is the fish on a floe, a dot is water, and [A] is a penguin of seat 0.
    """
    marks = [f" {fish or '.'} " for fish in position.floes]
    for letter, player in zip(SEAT_LETTERS, position.players, strict=False):
        for cell in player.penguins:
            marks[cell] = f"[{letter}]"
    lines = ["    " + "   ".join("abcdefgh")]
    for row, cells in enumerate(rows(CELLS)):
        lines.append(f"{row + 1}  {'  ' * (row % 2)}{' '.join(marks[c] for c in cells)}".rstrip())
    return "\n".join([*lines, *catches(position)])


def catches(position: Position) -> list[str]:
    """Return a line for each seat, with its catch and whether it is on turn or has forfeited."""
    lines = []
    for seat, player in enumerate(position.players):
        state = ", forfeited" if player.forfeited else ""
        if seat == position.seat and not position.is_over:
            state = ", to place" if player.unplaced else ", to move"
        catch = f"{player.fish} fish on {player.floes} floes"
        lines.append(f"[{SEAT_LETTERS[seat]}] seat {seat}: {catch}{state}")
    return lines
