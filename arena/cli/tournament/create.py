"""`arena tournament create`. Its flags are declared in `client/tournament_options.py`."""

from arena.cli.options import DryRun, Json, Wait, expand
from arena.cli.tournament.options import requested_tournament
from arena.cli.tournament.progress import report
from arena.client.connection import Connection
from arena.client.tournament_options import GameOptions, TournamentOptions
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
    spec = requested_tournament(tournament_options, game_options)
    with connection.client() as client:
        tournament = create_tournament(client, spec, dry_run)
    report(connection, tournament, wait, json)
