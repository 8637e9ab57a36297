"""`arena tournament create`. Its flags are declared in `options.py`."""

from arena.cli.options import DryRun, Json, Wait, expand
from arena.cli.tournament.options import GameOptions, TournamentOptions
from arena.cli.tournament.progress import report
from arena.client.connection import Connection
from arena.client.tournaments import create_tournament


@expand
def create(
    tournament_options: TournamentOptions,
    game_options: GameOptions,
    connection: Connection,
    dry_run: DryRun = False,
    wait: Wait = False,
    json: Json = False,
) -> None:
    """Start a tournament. It is a round robin unless told otherwise; bots can come later."""
    with connection.client() as client:
        tournament = create_tournament(client, tournament_options.tournament(game_options), dry_run)
    report(connection, tournament, wait, json)
