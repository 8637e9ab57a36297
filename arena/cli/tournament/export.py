"""`arena tournament export`, which prints game records or CSV tables."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from arena.cli.options import TournamentId, UsageError, expand
from arena.cli.output import print_json, warn
from arena.client import exports
from arena.client.connection import Connection
from arena.client.exports import CsvTable
from arena.client.tournaments import get_tournament


class ExportFormat(StrEnum):
    """The values of --format."""

    JSONL = "jsonl"
    CSV = "csv"


@expand
def export(
    id: TournamentId,
    connection: Connection,
    format: Annotated[
        ExportFormat | None, typer.Option(help="Default: jsonl, or csv with --table.")
    ] = None,
    table: Annotated[CsvTable | None, typer.Option(help="Which CSV table. Default: games.")] = None,
    full: Annotated[
        bool, typer.Option("--full", help="All that `arena verify` can check.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the records as one list.")] = False,
) -> None:
    """Print game records, or a table for a spreadsheet."""
    as_csv = table or format is ExportFormat.CSV
    if as_csv and (json or full or format is ExportFormat.JSONL):
        raise UsageError("CSV tables do not go with --json, --full or --format jsonl.")
    with connection.reader() as client:
        tournament = get_tournament(client, id)
        if as_csv:
            sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
            sys.stdout.writelines(exports.table(client, tournament, table or CsvTable.GAMES))
            return
        lines = exports.full(client, tournament) if full else exports.records(client, id, warn)
        if json:
            print_json(list(lines))
        else:
            sys.stdout.writelines(exports.json_lines(lines))
