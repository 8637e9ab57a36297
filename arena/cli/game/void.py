"""`arena game void`, which takes one game, or one runner's games, out of the results."""

from collections import Counter
from typing import Annotated

import typer

from arena.cli.options import Json, UsageError, expand
from arena.cli.output import print_json, say
from arena.client.connection import Connection
from arena.client.games import game_summary_json
from arena.client.messages import iso_time
from arena.client.times import parse_time
from arena.v1.games_pb2 import VoidGameRequest, VoidRunnerGamesRequest


@expand
def void(
    connection: Connection,
    id: Annotated[str, typer.Argument(metavar="[ID]", help="From `arena game list`.")] = "",
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for everyone to read.")] = "",
    force: Annotated[
        bool, typer.Option("--force", help="Void it even if a version that played is offline.")
    ] = False,
    runner: Annotated[
        str, typer.Option(metavar="NAME", help="Void this runner's games, in place of one game.")
    ] = "",
    since: Annotated[
        str, typer.Option(metavar="TIME", help="With --runner: those that ended from then on.")
    ] = "",
    until: Annotated[
        str, typer.Option(metavar="TIME", help="With --runner: those that ended before then.")
    ] = "",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="With --runner: only say what would be voided.")
    ] = False,
    json: Json = False,
) -> None:
    """Strike a game, or a runner's games, and replay them. Standings and ratings follow."""
    if id and not (runner or since or until or dry_run):
        _void_game(connection, VoidGameRequest(id=id, reason=reason, force=force), json)
    elif runner and since and not id:
        request = VoidRunnerGamesRequest(
            runner=runner, reason=reason, force=force, validate_only=dry_run
        )
        request.start_time.FromDatetime(parse_time(since, ""))
        if until:
            request.end_time.FromDatetime(parse_time(until, ""))
        _void_runner_games(connection, request, json)
    else:
        raise UsageError("Give either a game's ID, or --runner NAME with --since TIME.")


def _void_game(connection: Connection, request: VoidGameRequest, json: bool) -> None:
    with connection.client() as client:
        game = client.call(client.games.VoidGame, request).game
    if json:
        print_json(game_summary_json(game))
    else:
        again = " It is played again, unless its tournament was cancelled."
        say(f"Game {game.id} is void.{again if game.tournament_id else ''}")


def _void_runner_games(connection: Connection, request: VoidRunnerGamesRequest, json: bool) -> None:
    with connection.client() as client:
        done = client.call(client.games.VoidRunnerGames, request)
    if json:
        print_json({"voided": list(done.voided_ids), "refused": dict(done.refusals)})
        return
    span = f"from {iso_time(request.start_time)} to {iso_time(request.end_time) or 'now'}"
    say(f"Games of {request.runner} that ended {span}:")
    if request.validate_only:
        say(f"{len(done.voided_ids):,} would be voided. Nothing was changed.")
    elif done.voided_ids:
        say(f"{len(done.voided_ids):,} voided. Tournaments play theirs again, on any runner.")
    else:
        say("None was voided. `arena game show ID` names the runner of a game.")
    for why, games in Counter(done.refusals.values()).items():
        say(f"{games:,} cannot be voided. {why}")
