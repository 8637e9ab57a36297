"""A position as one line of text: the rows, the seat on turn, and a word for each seat."""

import re
from dataclasses import replace

from arena.rules.board import NAMES, ROW_LENGTHS, rows
from arena.rules.python_position import PENGUINS, Player, Position

_LONGEST = 1000  # characters, where a real position has fewer than 200
_OVER, _UNPLACED = "over", "-"
_PLAYER = re.compile(r"([^:]*):([0-9]{1,3}):([0-9]{1,3})(:forfeited)?")


def text_of(position: Position) -> str:
    """Return the line that `parse` reads."""
    board = "/".join("".join(str(fish or ".") for fish in row) for row in rows(position.floes))
    seat = _OVER if position.is_over else str(position.seat)
    return " ".join([board, seat, *map(_player_text, position.players)])


def _player_text(player: Player) -> str:
    penguins = [NAMES[cell] for cell in player.penguins] + [_UNPLACED] * player.unplaced
    return f"{','.join(penguins)}:{player.fish}:{player.floes}{':forfeited' * player.forfeited}"


def parse(text: str) -> Position:
    """Return the position that a line describes. Raises ValueError, which names the wrong part."""
    if len(text) > _LONGEST:
        raise ValueError(f"a position has at most {_LONGEST:,} characters")
    words = text.lower().split()
    if len(words) - 2 not in PENGUINS:
        raise ValueError(
            f"{text!r:.60} is not a position: it needs the rows, the seat on turn and 2 to 4 "
            "players, with spaces between, as str(position) writes them"
        )
    floes, seat, players = _floes(words[0]), words[1], tuple(map(_player, words[2:]))
    cells = [cell for player in players for cell in player.penguins]
    for cell in cells:
        if not floes[cell]:
            raise ValueError(f"a penguin is on {NAMES[cell]}, which is water")
        if cells.count(cell) > 1:
            raise ValueError(f"two penguins are on {NAMES[cell]}")
    if seat in map(str, range(len(players))):
        return Position.of(floes, players, int(seat))
    if seat != _OVER:
        last = len(players) - 1
        raise ValueError(f"the seat on turn must be 0 to {last} or {_OVER!r}, not {seat!r:.20}")
    if not (end := Position.of(floes, players, 0)).is_over:
        raise ValueError(f"the game is not over: seat {end.seat} can still act")
    return replace(end, players=players)  # their catch has the floes under the penguins already


def _floes(word: str) -> bytes:
    written = word.replace(".", "0").split("/")
    if len(written) != len(ROW_LENGTHS):
        raise ValueError(f"a position has eight rows with / between, not {len(written)}")
    for number, (row, length) in enumerate(zip(written, ROW_LENGTHS, strict=True), 1):
        if len(row) != length or row.strip("0123"):
            raise ValueError(f"row {number} must have {length} cells, each 1, 2, 3 or . for water")
    return bytes(map(int, "".join(written)))


def _player(word: str) -> Player:
    if not (parts := _PLAYER.fullmatch(word)):
        raise ValueError(f"{word!r:.40} is not a player: write PENGUINS:FISH:FLOES, like c3,e5:7:4")
    penguins = parts[1].split(",") if parts[1] else []
    if len(penguins) > (most := max(PENGUINS.values())):
        raise ValueError(f"a player has at most {most} penguins, not {len(penguins)}")
    placed = [name for name in penguins if name != _UNPLACED]
    for name in placed:
        if name not in NAMES:
            raise ValueError(f"{name!r:.20} is not a cell, nor {_UNPLACED} for an unplaced penguin")
    cells, unplaced = tuple(map(NAMES.index, placed)), len(penguins) - len(placed)
    return Player(cells, unplaced, int(parts[2]), int(parts[3]), bool(parts[4]))
