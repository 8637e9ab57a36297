"""`arena tournament`."""

import json as jsonlib
import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import islice
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from arena.cli import games, options
from arena.cli.options import Json, Limit, expand
from arena.cli.output import moment, print_csv, print_json, print_list, print_table, say, warn
from arena.cli.terms import Terms
from arena.client.calls import Client
from arena.client.connection import Connection
from arena.errors import ArenaError, Unavailable
from arena.records import record_of
from arena.rules import record
from arena.text import duration
from arena.v1 import tournaments_pb2 as pb
from arena.v1.games_pb2 import Game, ListGamesRequest

app = options.group("Start tournaments and read their results.")

Id = Annotated[str, typer.Argument(metavar="ID", help="From `arena tournament list`.")]
Wait = Annotated[bool, typer.Option("--wait", help="Wait until it has ended.")]

_OUTAGE = 120  # seconds for which a wait outlasts the server


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


@app.command()
@expand
def create(
    bots: Annotated[str, typer.Option(help="The entrants' names, with commas between.")],
    terms: Terms,
    connection: Connection,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count the games.")] = False,
    wait: Wait = False,
    json: Json = False,
) -> None:
    """Start a round robin. Entrants need not be online yet."""
    with connection.client() as client:
        tournament = start(client, bots.replace(",", " ").split(), terms, dry_run)
    if dry_run and not json:
        say(f"That makes {tournament.games_total:,} games. Nothing was created.")
        return
    _report(connection, tournament, wait and not dry_run, json)


@app.command()
@expand
def show(id: Id, connection: Connection, wait: Wait = False, json: Json = False) -> None:
    """Show a tournament's progress and standings."""
    with connection.reader() as client:
        tournament = _get(client, id)
    _report(connection, tournament, wait, json)


@app.command("list")
@expand
def list_(connection: Connection, limit: Limit = 0, json: Json = False) -> None:
    """List tournaments, newest first."""
    with connection.reader() as client:
        pages = client.pages(client.tournaments.ListTournaments, pb.ListTournamentsRequest())
        found = (tournament for page in pages for tournament in page.tournaments)
        rows = [as_json(tournament) for tournament in islice(found, limit or None)]
    columns = ("id", "title", "state", "players", "games_done", "games_total", "created")
    print_list(rows, json, columns, "No tournaments yet. Start one: `arena tournament create`.")


@app.command()
@expand
def cancel(id: Id, connection: Connection, json: Json = False) -> None:
    """Stop a tournament. Its finished games stand."""
    with connection.client() as client:
        request = pb.CancelTournamentRequest(id=id)
        tournament = client.call(client.tournaments.CancelTournament, request).tournament
    _report(connection, tournament, False, json)


@app.command()
@expand
def export(
    id: Id,
    connection: Connection,
    format: Annotated[Format, typer.Option(help="Game records, or a row a seat.")] = Format.JSONL,
    json: Annotated[bool, typer.Option("--json", help="Print the records as one list.")] = False,
) -> None:
    """Write a tournament's played games to standard output."""
    if json and format is Format.CSV:
        raise options.UsageError("Choose either --json or --format csv.")
    with connection.reader() as client:
        _get(client, id)
        replays = format is Format.JSONL
        request = ListGamesRequest(tournament_id=id, oldest_first=True, with_replays=replays)
        found = (g for page in client.pages(client.games.ListGames, request) for g in page.games)
        if format is Format.CSV:
            print_csv((row for game in found for row in games.seat_rows(game)), games.SEAT_COLUMNS)
        elif json:
            print_json(list(_records(found)))
        else:
            for line in _records(found):
                print(jsonlib.dumps(line, separators=(",", ":")))


def start(client: Client, bots: Sequence[str], terms: Terms, dry: bool = False) -> pb.Tournament:
    request = pb.CreateTournamentRequest(
        tournament=terms.tournament(bots), request_id=uuid.uuid4().hex, validate_only=dry
    )
    return client.call(client.tournaments.CreateTournament, request).tournament


def follow(connection: Connection, id: str) -> pb.Tournament:
    """Wait for a tournament to end, with a progress bar on a terminal."""
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}"),
    )
    hidden = not sys.stderr.isatty()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=hidden) as bar:
        task, seen = bar.add_task("", total=None), time.monotonic()
        while True:
            try:
                with connection.reader() as client:
                    while (now := _get(client, id)).state == pb.TOURNAMENT_STATE_RUNNING:
                        done, total, seen = now.games_done, now.games_total, time.monotonic()
                        bar.update(task, completed=done, total=total, description=_absent(now))
                        time.sleep(0.2)
                    return now
            except Unavailable:
                if time.monotonic() - seen > _OUTAGE:
                    raise
                bar.update(task, description="Waiting for the arena.")
                time.sleep(0.5)


def as_json(tournament: pb.Tournament) -> dict[str, Any]:
    state = pb.TournamentState.Name(tournament.state).removeprefix("TOURNAMENT_STATE_").lower()
    return {
        "id": tournament.id,
        "title": tournament.title,
        "state": state if tournament.state else "dry_run",
        "bots": list(tournament.bots),
        "players": tournament.players,
        "boards": tournament.boards,
        "move_time_ms": tournament.time_control.move_time_ms,
        "bank_ms": tournament.time_control.bank_ms,
        "patience_ms": tournament.patience_ms,
        "seed": tournament.seed if tournament.HasField("seed") else None,
        "games_total": tournament.games_total,
        "games_done": tournament.games_done,
        "absent_bots": list(tournament.absent_bots),
        "created": moment(tournament.create_time),
        "ended": moment(tournament.end_time),
        "standings": [
            {field.name: getattr(line, field.name) for field in line.DESCRIPTOR.fields}
            for line in tournament.standings
        ],
    }


def print_tournament(tournament: pb.Tournament) -> None:
    shown = as_json(tournament)
    title = f" ({tournament.title})" if tournament.title else ""
    bank = f" and a bank of {duration(shown['bank_ms'])}" if shown["bank_ms"] else ""
    seed = "" if shown["seed"] is None else f", seed {shown['seed']}"
    say(
        f"Tournament {tournament.id}{title}: {shown['state']}, "
        f"{tournament.games_done:,} of {tournament.games_total:,} games"
    )
    say(
        f"Tables of {tournament.players}, {tournament.boards} boards, "
        f"{duration(shown['move_time_ms'])} a move{bank}{seed}"
    )
    if tournament.absent_bots:
        say(_absent(tournament))
    say()
    rows = shown["standings"]
    columns = ["place", "bot", "version", "points", "games"]
    columns += [key for key in ("forfeits", "no_shows") if any(row[key] for row in rows)]
    rates = {round(row["points"] / (row["games"] or 1), 9) for row in rows}
    if tournament.games_done and len(rates) < len(rows):
        columns += ["points_among_tied", "sonneborn_berger"]
    print_table(rows, columns)


def _get(client: Client, id: str) -> pb.Tournament:
    return client.call(client.tournaments.GetTournament, pb.GetTournamentRequest(id=id)).tournament


def _report(connection: Connection, tournament: pb.Tournament, wait: bool, json: bool) -> None:
    if wait:
        try:
            tournament = follow(connection, tournament.id)
        except KeyboardInterrupt:
            warn(
                f"Tournament {tournament.id} plays on. See `arena tournament show {tournament.id}`."
            )
            raise
    if json:
        print_json(as_json(tournament))
    else:
        print_tournament(tournament)
    if wait and tournament.state == pb.TOURNAMENT_STATE_CANCELLED:
        raise ArenaError(f"Tournament {tournament.id} was cancelled.")


def _absent(tournament: pb.Tournament) -> str:
    absent = tournament.absent_bots
    more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
    return f"Not online to play: {', '.join(absent[:5])}{more}." if absent else ""


def _records(found: Iterator[Game]) -> Iterator[dict[str, Any]]:
    trimmed = 0
    for game in found:
        if game.HasField("replay"):
            yield record.to_json(record_of(game))
        elif not game.walkover:
            trimmed += 1
    if trimmed:
        warn(
            f"{trimmed} games are left out: their replays were trimmed. --format csv has them all."
        )
