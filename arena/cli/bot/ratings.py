"""`arena bot history` and `head-to-head`, which show one bot's rating in detail."""

from typing import Annotated

import typer

from arena.cli.options import BotName, Json, expand
from arena.cli.output import print_list
from arena.cli.ratings import Players
from arena.client.connection import Connection
from arena.client.ratings import opponent_records, rating_history

Version = Annotated[
    str | None,
    typer.Option(metavar="VERSION", help="Which version. Default: the one on the leaderboard."),
]


@expand
def history(
    name: BotName,
    connection: Connection,
    players: Players = 2,
    version: Version = None,
    json: Json = False,
) -> None:
    """Show how a bot's running Elo has moved."""
    with connection.reader() as client:
        rows = rating_history(client, name, version, players)
    if not json:
        rows = [row | {"running_elo": round(row["running_elo"])} for row in rows]
    print_list(rows, json, ("games", "running_elo", "end_time"), "No rated games yet.")


@expand
def head_to_head(
    name: BotName,
    connection: Connection,
    players: Players = 2,
    version: Version = None,
    json: Json = False,
) -> None:
    """Show a bot's wins, draws and losses against each opponent."""
    with connection.reader() as client:
        rows = opponent_records(client, name, version, players)
    print_list(rows, json, ("bot", "version", "wins", "draws", "losses"), "No rated games yet.")
