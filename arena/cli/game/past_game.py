"""The GAME argument of `review` and `repro`: a game in the arena, or in a file of records."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import UsageError
from arena.cli.output import warn
from arena.client.connection import Connection
from arena.client.games import get_game
from arena.common.errors import Invalid, NotFound
from arena.common.records import record_of
from arena.common.text_files import json_values, read_text
from arena.rules import record
from arena.rules.record import Record
from arena.v1.game_pb2 import TimeControl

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
    """Return the record of the game that `source` names, and its time control if that is known.

    `source` is a game's id, a file of records, or - for standard input. `pick` chooses among a
    file's games. Every seat of the record has a name.
    """
    if source == "-" or Path(source).exists() or not re.fullmatch(r"[\w-]+", source):
        played = _read(Path(source), pick)
        seats = tuple(f"seat {seat}" for seat in range(played.players))
        return replace(played, bots=played.bots or seats), None
    if pick is not None:
        raise UsageError(f"--game picks from a file, and there is no file {source}.")
    with connection.reader() as client:
        game = get_game(client, source)
    return record_of(game), game.time_control


def _read(file: Path, pick: str | None) -> Record:
    values = json_values(read_text(file))
    games = [(line, v) for line, v in values if record.is_record(v)]
    if not games:
        raise Invalid(f"{file} holds no game records. `arena play --export FILE` writes them.")
    by_place = {str(place): game for place, game in enumerate(games, 1)}
    by_id = {str(v["id"]): (line, v) for line, v in games if isinstance(v, dict) and "id" in v}
    if not (picked := by_place["1"] if pick is None else (by_place | by_id).get(pick)):
        raise NotFound(f"{file} has no game {pick}. Give an id, or a place from 1 to {len(games)}.")
    try:
        record.verify(played := record.from_json(picked[1]))
    except record.BadRecord as error:
        raise Invalid(f"The game on line {picked[0]} of {file} is not valid: {error}.") from None
    if pick is None and len(games) > 1:
        warn(f"This is the first of {len(games):,} games in {file}. Pick another with --game.")
    return played
