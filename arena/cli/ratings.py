"""`arena ratings`."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from arena.cli.options import Json, expand
from arena.cli.output import print_json, print_table
from arena.client.calls import Client
from arena.client.connection import Connection
from arena.v1.ratings_pb2 import ListRatingsRequest

app = typer.Typer()


@app.command()
@expand
def ratings(
    connection: Connection,
    players: Annotated[int, typer.Option(min=2, max=4, help="The table size.")] = 2,
    json: Json = False,
) -> None:
    """Show the leaderboard for one table size."""
    with connection.reader() as client:
        rows = leaderboard(client, players)
    if json:
        print_json(rows)
    else:
        print_ratings(rows)


def leaderboard(client: Client, players: int, bot: str = "") -> list[dict[str, Any]]:
    pages = client.pages(client.ratings.ListRatings, ListRatingsRequest(players=players, bot=bot))
    return [
        {field.name: getattr(rating, field.name) for field in rating.DESCRIPTOR.fields}
        for page in pages
        for rating in page.ratings
    ]


def print_ratings(rows: Sequence[dict[str, Any]], first: str = "bot") -> None:
    shown = [{**row, "running_elo": round(row["running_elo"])} for row in rows]
    columns = [first, "version", "running_elo", "games"]
    columns += ["no_shows"] if any(row["no_shows"] for row in rows) else []
    print_table(shown, columns, "No rated games yet.")
