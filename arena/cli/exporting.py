"""`arena tournament export`."""

import json as jsonlib
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, Any

import typer

from arena.cli import games, proof, standings
from arena.cli.following import get
from arena.cli.options import TournamentId, UsageError, expand
from arena.cli.output import fields, print_csv, print_json, warn
from arena.client.calls import Client
from arena.client.connection import Connection
from arena.errors import WrongState
from arena.records import record_of
from arena.rules import record
from arena.terms import ENDED
from arena.v1.games_pb2 import Game, ListGamesRequest
from arena.v1.tournaments_pb2 import Standing, Tournament


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


class Table(StrEnum):
    GAMES = "games"
    STANDINGS = "standings"
    CROSS = "cross"


@expand
def export(
    id: TournamentId,
    connection: Connection,
    format: Annotated[Format | None, typer.Option(help="Game records, or a table.")] = None,
    table: Annotated[Table | None, typer.Option(help="Which CSV table. Default: games.")] = None,
    full: Annotated[
        bool, typer.Option("--full", help="All that `arena verify` can check.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the records as one list.")] = False,
) -> None:
    """Print game records, or a table for a spreadsheet."""
    as_csv = table or format is Format.CSV
    if as_csv and (json or full or format is Format.JSONL):
        raise UsageError("CSV tables do not go with --json, --full or --format jsonl.")
    with connection.reader() as client:
        tournament = get(client, id)
        if as_csv:
            _print_table(client, tournament, table or Table.GAMES)
            return
        if full and tournament.state not in ENDED:
            raise WrongState(f"--full needs the seed, which is secret until tournament {id} ends.")
        found = _games(client, id, with_replays=True)
        lines = proof.lines(tournament, found) if full else _records(found)
        if json:
            print_json(list(lines))
        else:
            for line in lines:
                print(jsonlib.dumps(line, separators=(",", ":")))


def _games(client: Client, id: str, with_replays: bool) -> Iterator[Game]:
    request = ListGamesRequest(tournament_id=id, oldest_first=True, with_replays=with_replays)
    return (game for page in client.pages(client.games.ListGames, request) for game in page.games)


def _records(found: Iterator[Game]) -> Iterator[dict[str, Any]]:
    trimmed = 0
    for game in found:
        if game.walkover or game.HasField("void_reason"):
            continue
        if game.HasField("replay"):
            yield record.to_json(record_of(game))
        else:
            trimmed += 1
    if trimmed:
        warn(f"{trimmed} games are left out: their replays were trimmed. --full has results.")


def _print_table(client: Client, tournament: Tournament, table: Table) -> None:
    if table is Table.GAMES:
        found = _games(client, tournament.id, with_replays=False)
        counted = (game for game in found if not game.HasField("void_reason"))
        print_csv((row for game in counted for row in games.seat_rows(game)), games.SEAT_COLUMNS)
    elif table is Table.STANDINGS:
        columns = ["place", "bot", "author", "title", "group", "withdrawn"]
        columns += [key for key in fields(Standing()) if key not in columns]
        print_csv(_standing_rows(client, tournament), columns)
    else:
        rows = standings.cross_table(client, tournament)
        against = [f"v {row['bot']}" for row in rows]
        cells = (row | dict(zip(against, row["scores"], strict=True)) for row in rows)
        print_csv(cells, ["place", "bot", *against])


def _standing_rows(client: Client, tournament: Tournament) -> Iterator[dict[str, Any]]:
    bots = {bot.name: bot for bot in client.all_bots()}
    group_of = {
        line.bot: standings.group_name(number)
        for number, group in enumerate(tournament.groups)
        for line in group.standings
    }
    for line in tournament.standings:
        yield fields(line) | {
            "author": bots[line.bot].author,
            "title": bots[line.bot].title,
            "group": group_of.get(line.bot),
            "withdrawn": "yes" if line.bot in tournament.withdrawn_bots else "no",
        }
