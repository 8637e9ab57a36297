"""`arena ratings`, and the table of ratings that other commands print too."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from arena.cli.options import Json, expand
from arena.cli.output import print_json, print_table, say
from arena.client.connection import Connection
from arena.client.ratings import leaderboard

Players = Annotated[int, typer.Option(min=2, max=4, metavar="N", help="Seats at a table.")]
_MARKS = {
    "provisional": ("?", "has played few games"),
    "isolated": ("*", "has not met the main group, even through others"),
}


@expand
def ratings(
    connection: Connection,
    players: Players = 2,
    all_versions: Annotated[
        bool, typer.Option("--all-versions", help="Show bots' earlier versions too.")
    ] = False,
    tag: Annotated[str, typer.Option(metavar="TAG", help="Only the bots with this tag.")] = "",
    json: Json = False,
) -> None:
    """Show the leaderboard for one table size."""
    with connection.reader() as client:
        rows = leaderboard(client, players, all_versions=all_versions, tag=tag)
    if json:
        print_json(rows)
    else:
        print_ratings(rows)


def print_ratings(rows: Sequence[dict[str, Any]], first: str = "bot") -> None:
    """Print leaderboard rows as a table that starts with the column `first`, and its legend."""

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
