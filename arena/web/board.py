"""Positions in the form that the board's template and the replay script draw."""

from typing import NamedTuple, TypedDict

from arena.client.replays import positions
from arena.common.records import FORFEIT
from arena.rules.board import NAMES, ROW_LENGTHS
from arena.rules.position import Player, Position
from arena.rules.regions import regions
from arena.v1.games_pb2 import Game
from arena.v1.submissions_pb2 import FailedTurn


class Cell(NamedTuple):
    """A cell's name, and its centre in the coordinates of the board's drawing."""

    name: str
    x: int
    y: int


_CENTRES = [
    (100 * column + 50 * (row % 2), 87 * row)
    for row, length in enumerate(ROW_LENGTHS)
    for column in range(length)
]
CELLS = [Cell(name, *centre) for name, centre in zip(NAMES, _CENTRES, strict=True)]


class Frame(TypedDict):
    """One position of a replay, as JSON values."""

    floes: str
    """A digit for each cell: its fish, or 0 for water."""
    owners: str
    """A character for each cell: the only seat that can reach it, or a dash."""
    penguins: list[tuple[int, ...]]
    fish: list[int]
    taken: list[int]
    """The floes that each seat has taken."""
    out: list[int]
    turn: int | None
    move: tuple[int, int] | None
    """The source and target of the action that led here."""


def frames(game: Game) -> list[Frame]:
    """Return a frame for the start of the game, and one after each ply."""
    return list(map(_frame, positions(game), [FORFEIT, *game.replay.actions]))


def frame_at(game: Game, ply: int) -> Frame:
    """Return the frame after one ply, where 0 is the start."""
    return _frame(positions(game)[ply], [FORFEIT, *game.replay.actions][ply])


def snapshot(game: Game) -> Frame:
    """Return one frame to stand for a game: the latest of a running game, else the middle one."""
    return frame_at(game, (len(game.replay.actions) + 1) // 2 if game.results else -1)


def turn_frame(turn: FailedTurn) -> Frame:
    """Return the frame of the position in which a version failed its trial."""
    players = [
        Player(tuple(each.penguins), each.unplaced, each.fish, each.floes, each.forfeited)
        for each in turn.position.players
    ]
    return _frame(Position.of(turn.position.floes[:], players, turn.seat), FORFEIT)


def _frame(position: Position, action: int) -> Frame:
    owners = ["-"] * len(CELLS)
    for region in regions(position):
        if region.owner is not None:
            for cell in region.cells:
                owners[cell] = str(region.owner)
    players = position.players
    return Frame(
        floes="".join(map(str, position.floes)),
        owners="".join(owners),
        penguins=[player.penguins for player in players],
        fish=[player.fish for player in players],
        taken=[player.floes for player in players],
        out=[seat for seat, player in enumerate(players) if player.forfeited],
        turn=None if position.is_over else position.seat,
        move=None if action == FORFEIT else divmod(action, 100),
    )
