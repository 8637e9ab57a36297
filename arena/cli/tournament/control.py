"""`arena tournament`."""

from itertools import islice

from arena.cli import options
from arena.cli.bot import submissions
from arena.cli.options import BotName, DryRun, Json, Limit, TournamentId, Wait, expand
from arena.cli.output import print_json, print_list, print_table
from arena.cli.tournament import export
from arena.cli.tournament.options import GameOptions, TournamentOptions
from arena.cli.tournament.progress import get, report, start
from arena.client import reports
from arena.client.connection import Connection
from arena.v1 import tournaments_pb2 as pb

app = options.group("Start, steer and read tournaments.")


@app.command()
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
        tournament = start(client, tournament_options.tournament(game_options), dry_run)
    report(connection, tournament, wait, json)


@app.command()
@expand
def show(id: TournamentId, connection: Connection, wait: Wait = False, json: Json = False) -> None:
    """Show a tournament's progress and standings."""
    with connection.reader() as client:
        tournament = get(client, id)
    report(connection, tournament, wait, json)


@app.command("list")
@expand
def list_(connection: Connection, limit: Limit = 0, json: Json = False) -> None:
    """List tournaments, newest first."""
    with connection.reader() as client:
        pages = client.pages(client.tournaments.ListTournaments, pb.ListTournamentsRequest())
        found = (tournament for page in pages for tournament in page.tournaments)
        rows = [reports.as_json(tournament) for tournament in islice(found, limit or None)]
    if not json:
        rows = [row | {"games": f"{row['games_done']}/{row['games_total']}"} for row in rows]
    columns = ("id", "title", "state", "players", "games", "created")
    print_list(rows, json, columns, "No tournaments yet. Start one: `arena tournament create`.")


@app.command("cross-table")
@expand
def cross_table(id: TournamentId, connection: Connection, json: Json = False) -> None:
    """Show what each entrant has taken from each other one."""
    with connection.reader() as client:
        rows = reports.cross_table(client, get(client, id))
    if json:
        print_json(rows)
        return
    numbers = [str(n) for n in range(1, len(rows) + 1)]
    shown = [
        {"#": n, "bot": row["bot"], **dict(zip(numbers, row["scores"], strict=True))}
        for n, row in enumerate(rows, 1)
    ]
    print_table(shown, ["#", "bot", *numbers])


app.command()(export.export)
app.command("download")(submissions.download_tournament)


@app.command()
@expand
def pause(id: TournamentId, connection: Connection, json: Json = False) -> None:
    """Start no more games. The running ones end as usual."""
    with connection.client() as client:
        done = client.call(client.tournaments.PauseTournament, pb.PauseTournamentRequest(id=id))
    report(connection, done.tournament, False, json)


@app.command()
@expand
def resume(id: TournamentId, connection: Connection, json: Json = False) -> None:
    """Carry a paused tournament on."""
    with connection.client() as client:
        done = client.call(client.tournaments.ResumeTournament, pb.ResumeTournamentRequest(id=id))
    report(connection, done.tournament, False, json)


@app.command()
@expand
def cancel(id: TournamentId, connection: Connection, json: Json = False) -> None:
    """Stop a tournament for good. Its finished games stand."""
    with connection.reader() as client:
        owner = get(client, id).owner
    with connection.acting_for(owner) as client:
        done = client.call(client.tournaments.CancelTournament, pb.CancelTournamentRequest(id=id))
    report(connection, done.tournament, False, json)


@app.command()
@expand
def withdraw(id: TournamentId, name: BotName, connection: Connection, json: Json = False) -> None:
    """Take a bot out for good. Its played games stand, and it forfeits the others."""
    with connection.client() as client:
        done = client.call(client.tournaments.WithdrawBot, pb.WithdrawBotRequest(id=id, bot=name))
    report(connection, done.tournament, False, json)
