"""`arena tournament show`, `list` and `cross-table`."""

from itertools import islice

from arena.cli.options import Json, Limit, TournamentId, Wait, expand
from arena.cli.output import print_json, print_list, print_table, say
from arena.cli.tournament.progress import report
from arena.client.connection import Connection
from arena.client.tournaments import cross_table_rows, get_tournament, tournament_json
from arena.v1 import tournaments_pb2 as pb


@expand
def show(id: TournamentId, connection: Connection, wait: Wait = False, json: Json = False) -> None:
    """Show a tournament's progress and standings."""
    with connection.reader() as client:
        tournament = get_tournament(client, id)
    report(connection, tournament, wait, json)


@expand
def list_(connection: Connection, limit: Limit = 0, json: Json = False) -> None:
    """List tournaments, newest first."""
    with connection.reader() as client:
        pages = client.pages(client.tournaments.ListTournaments, pb.ListTournamentsRequest())
        found = (tournament for page in pages for tournament in page.tournaments)
        rows = [tournament_json(tournament) for tournament in islice(found, limit or None)]
    if not json:
        rows = [row | {"games": f"{row['games_done']}/{row['games_total']}"} for row in rows]
        rows = [row | {"state": row["state"] + ", hidden" * row["hidden"]} for row in rows]
    columns = ("id", "title", "state", "players", "games", "created")
    print_list(rows, json, columns, "No tournaments yet. Start one: `arena tournament create`.")
    for row in rows:
        if row["waiting_for"] and row["state"].startswith("running") and not json:
            say(f"Tournament {row['id']}: {row['waiting_for']}")


@expand
def cross_table(id: TournamentId, connection: Connection, json: Json = False) -> None:
    """Show what each entrant has taken from each other one."""
    with connection.reader() as client:
        rows = cross_table_rows(client, get_tournament(client, id))
    if json:
        print_json(rows)
        return
    numbers = [str(n) for n in range(1, len(rows) + 1)]
    shown = [
        {"#": n, "bot": row["bot"], **dict(zip(numbers, row["scores"], strict=True))}
        for n, row in enumerate(rows, 1)
    ]
    print_table(shown, ["#", "bot", *numbers])
