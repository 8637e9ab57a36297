"""The GAME argument of `show`, `review` and `repro`: a game in the arena, or in a file."""

import re
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import UsageError
from arena.cli.output import warn
from arena.client.connection import Connection
from arena.client.games import get_game
from arena.common.records import game_of, record_of
from arena.rules.record import Record
from arena.v1.game_pb2 import TimeControl
from arena.v1.games_pb2 import Game
from arena.workshop.record_file import RecordFile

GameArgument = Annotated[
    str, typer.Argument(metavar="GAME", help="An id from `arena game list`, or a file of records.")
]
GameInFile = Annotated[
    str | None,
    typer.Option("--game", help="Which game of a file: its id, or its place from 1.", metavar="ID"),
]


def fetch(
    source: str, pick: str | None, connection: Connection
) -> tuple[Record, TimeControl | None]:
    """Return the record of what `fetch_game` finds, and its time control if that is known."""
    game = fetch_game(source, pick, connection)
    return record_of(game), game.time_control if game.HasField("time_control") else None


def fetch_game(source: str, pick: str | None, connection: Connection) -> Game:
    """Return the game that `source` names: an id, a file of records, or - for standard input.

    `pick` chooses among a file's games. Such a game has no time control and no end time.
    """
    if source == "-" or Path(source).exists() or not re.fullmatch(r"[\w-]+", source):
        file = RecordFile(Path(source))
        played = file.record(1 if pick is None else file.place_of(pick))
        if pick is None and len(file) > 1:
            warn(f"This is the first of {len(file):,} games in {source}. Pick another with --game.")
        return game_of(played)
    if pick is not None:
        raise UsageError(f"--game picks from a file, and there is no file {source}.")
    with connection.reader() as client:
        return get_game(client, source)
