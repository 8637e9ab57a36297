"""`arena game void`, which takes a game out of the results."""

from typing import Annotated

import typer

from arena.cli.options import GameId, Json, expand
from arena.cli.output import print_json, say
from arena.client.connection import Connection
from arena.client.games import game_summary_json
from arena.v1.games_pb2 import VoidGameRequest


@expand
def void(
    id: GameId,
    connection: Connection,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for everyone to read.")] = "",
    force: Annotated[
        bool, typer.Option("--force", help="Void it even if a version that played is offline.")
    ] = False,
    json: Json = False,
) -> None:
    """Strike a game and replay it. Standings and ratings follow."""
    with connection.client() as client:
        game = client.call(
            client.games.VoidGame, VoidGameRequest(id=id, reason=reason, force=force)
        ).game
    if json:
        print_json(game_summary_json(game))
    else:
        say(f"Game {id} is void. It is played again, unless its tournament was cancelled.")
