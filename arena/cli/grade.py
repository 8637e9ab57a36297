"""`arena grade`, which plays what a class handed in against reference bots and prints the sheet."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import DryRun, Json, UsageError, deadline_option, expand
from arena.cli.output import print_json, warn
from arena.cli.tournament.progress import report, wait_for_end
from arena.cli.tournament.standings import forecast
from arena.client import grades
from arena.client.connection import Connection
from arena.client.grades import GradingOptions
from arena.client.rosters import RosterOptions, read_roster
from arena.client.tournament_options import split_names
from arena.client.tournaments import create_tournament
from arena.common.text_files import read_bytes
from arena.v1.tournaments_pb2 import Tournament

Extensions = Annotated[
    list[str] | None,
    typer.Option(metavar="BOT=TIME", help="A later deadline for one bot. It can be repeated."),
]


@expand
def grade(
    options: GradingOptions,
    connection: Connection,
    extend: Extensions = None,
    roster: Annotated[
        Path | None, typer.Option(metavar="FILE", help="List this roster's students and columns.")
    ] = None,
    name_column: Annotated[str, typer.Option(metavar="HEADING", help="As for an import.")] = "",
    author_column: Annotated[str, typer.Option(metavar="HEADING", help="As for an import.")] = "",
    encoding: Annotated[str, typer.Option(metavar="CODEC", help="As for an import.")] = "",
    resume: Annotated[
        str, typer.Option(metavar="ID", help="Start nothing, and print this grading's sheet.")
    ] = "",
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Play what was handed in by a deadline against reference bots, and print a CSV sheet."""
    if resume and (options != GradingOptions() or extend or dry_run):
        raise UsageError("--resume goes only with --json, --roster and the flags for reading that.")
    request, students = None if resume else _request(options, extend or []), None
    if roster:
        reading = RosterOptions((), name_column, author_column, encoding)
        students = read_roster(read_bytes(roster), str(roster), reading)
        warn("\n".join(students.notes))
    with connection.client() as client:
        if request:
            tournament = create_tournament(client, request, dry_run)
        else:
            tournament = grades.get_grading(client, resume)
    if dry_run:
        report(connection, tournament, wait=False, json=json)
        return
    tournament = _wait(connection, tournament, announce=not resume)
    with connection.client() as client:
        sheet = grades.GradeSheet(tournament, grades.list_grades(client, tournament.id), students)
    if json:
        print_json(sheet.json())
    else:
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
        sys.stdout.writelines(sheet.csv(None))
    warn("\n".join(sheet.notes()))


def _request(options: GradingOptions, extend: list[str]) -> Tournament:
    bots, references = split_names(options.bots), split_names(options.against)
    if not (references and options.as_of and bool(options.tag) != bool(bots)):
        raise UsageError("Give --against, --as-of, and either --tag or --bots.")
    deadline, extensions = deadline_option(options.as_of), dict[str, datetime]()
    for text in extend:
        bot, _, time = (part.strip() for part in text.partition("="))
        if not (bot and time):
            raise UsageError(f'Write an extension like "ada=2030-06-03 23:59", not {text!r}.')
        if bot.lower() in extensions:
            raise UsageError(f"{bot} has two extensions.")
        extensions[bot.lower()] = deadline_option(time, what=f"The deadline of {bot}")
    return options.request(deadline, extensions)


def _wait(connection: Connection, tournament: Tournament, announce: bool) -> Tournament:
    id = tournament.id
    if announce:
        warn(f"Grading {id} has started. {forecast(tournament)}")
    try:
        return wait_for_end(connection, id)
    except BaseException:
        warn(f"Grading {id} goes on. `arena grade --resume {id}` prints its sheet.")
        raise
