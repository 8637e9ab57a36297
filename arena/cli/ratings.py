"""`arena ratings`, and one bot's rating in detail."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from arena.cli.options import BotName, Json, expand
from arena.cli.output import print_json, print_list, print_table, say
from arena.client.calls import Client
from arena.client.connection import Connection
from arena.client.reports import flat_json
from arena.v1 import ratings_pb2 as pb

app = typer.Typer()

Players = Annotated[int, typer.Option(min=2, max=4, metavar="N", help="Seats at a table.")]
Version = Annotated[
    str | None,
    typer.Option(metavar="VERSION", help="Which version. Default: the one on the leaderboard."),
]
_MARKS = {
    "provisional": ("?", "has played few games"),
    "isolated": ("*", "has not met the main group, even through others"),
}


@app.command()
@expand
def ratings(
    connection: Connection,
    players: Players = 2,
    all_versions: Annotated[
        bool, typer.Option("--all-versions", help="Show bots' earlier versions too.")
    ] = False,
    json: Json = False,
) -> None:
    """Show the leaderboard for one table size."""
    with connection.reader() as client:
        rows = leaderboard(client, players, all_versions=all_versions)
    if json:
        print_json(rows)
    else:
        print_ratings(rows)


@expand
def history(
    name: BotName,
    connection: Connection,
    players: Players = 2,
    version: Version = None,
    json: Json = False,
) -> None:
    """Show how a bot's running Elo has moved."""
    request = pb.GetRatingRequest(bot=name, version=version, players=players)
    with connection.reader() as client:
        rows = [
            flat_json(point) for point in client.call(client.ratings.GetRating, request).history
        ]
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
    request = pb.ListRecordsRequest(bot=name, version=version, players=players)
    with connection.reader() as client:
        pages = client.pages(client.ratings.ListRecords, request)
        rows = [flat_json(record) for page in pages for record in page.records]
    print_list(rows, json, ("bot", "version", "wins", "draws", "losses"), "No rated games yet.")


def leaderboard(
    client: Client, players: int, bot: str = "", all_versions: bool = False
) -> list[dict[str, Any]]:
    request = pb.ListRatingsRequest(players=players, bot=bot, all_versions=all_versions)
    pages = client.pages(client.ratings.ListRatings, request)
    return [flat_json(rating) for page in pages for rating in page.ratings]


def print_ratings(rows: Sequence[dict[str, Any]], first: str = "bot") -> None:
    def marks(row: dict[str, Any]) -> str:
        return "".join(mark for key, (mark, _) in _MARKS.items() if row[key])

    shown = [
        row
        | {"elo": f"{row['elo']:4.0f} ± {row['error']:.0f} {marks(row)}".rstrip()}
        | {"running_elo": round(row["running_elo"])}
        for row in rows
    ]
    columns = [first, "version", "elo", "running_elo", "games"]
    columns += ["no_shows"] if any(row["no_shows"] for row in rows) else []
    print_table(shown, columns, "No rated games yet.")
    for key, (mark, meaning) in _MARKS.items():
        if any(row[key] for row in rows):
            say(f"{mark} {meaning}")
