"""`arena bot import`, which registers a roster of bots and saves their tokens in a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import Json, expand
from arena.cli.output import print_json, print_table, say, warn
from arena.client.connection import Connection
from arena.client.roster_requests import import_request, skip_notes
from arena.client.rosters import RosterOptions, read_roster
from arena.client.token_files import read_token_file, write_token_file
from arena.common.text_files import read_bytes
from arena.v1 import bots_pb2 as pb


@expand
def import_(
    roster: Annotated[
        Path, typer.Argument(metavar="FILE", help="A class list as CSV, xlsx, xls or ods.")
    ],
    connection: Connection,
    tag: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="Give every bot this tag too.")
    ] = None,
    tokens: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to write the tokens. Default: beside the roster."),
    ] = None,
    name_column: Annotated[
        str, typer.Option(metavar="HEADING", help="The column that names the bots.")
    ] = "",
    author_column: Annotated[
        str, typer.Option(metavar="HEADING", help="The column with the authors.")
    ] = "",
    encoding: Annotated[
        str, typer.Option(metavar="CODEC", help="Of a CSV file that is not Unicode, like cp1250.")
    ] = "",
    update: Annotated[
        bool,
        typer.Option(
            "--update", help="Hand over known bots that get another author and a new tag."
        ),
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it would do.")] = False,
    json: Json = False,
) -> None:
    """Register a whole class, or nobody if a row is bad. It is safe to repeat."""
    options = RosterOptions(tag or (), name_column, author_column, encoding)
    found = read_roster(read_bytes(roster), str(roster), options)
    tokens = tokens or roster.with_name(f"{roster.stem}-tokens.csv")
    saved = read_token_file(tokens) if tokens.exists() else {}
    request, notes = import_request(found, {name: row["token"] for name, row in saved.items()})
    request.update = update
    for note in notes:
        (warn if json else say)(note)
    with connection.client() as client:
        request.validate_only = True
        done = client.call(client.bots.ImportBots, request).bots
        if not dry_run:
            write_token_file(tokens, saved)  # if that cannot be done, nothing may change
            request.validate_only = False
            done = client.call(client.bots.ImportBots, request).bots
            for each in done:
                if each.skip_reason:
                    continue
                name, kept = each.bot.name, saved.get(each.bot.name, {}).get("token", "")
                saved[name] = {"name": name, "author": each.bot.author, "token": each.token or kept}
            write_token_file(tokens, saved)
    for note in (skips := skip_notes(found, done)):
        (warn if json else say)(note)
    _report(done, None if dry_run else tokens, notes + skips, json)


def _report(
    done: Sequence[pb.ImportedBot], tokens: Path | None, notes: list[str], json: bool
) -> None:
    """Print the outcome. A dry run has no file of tokens."""
    skipped = [each.bot.name for each in done if each.skip_reason]
    done = [each for each in done if not each.skip_reason]
    created = [each.bot.name for each in done if each.created]
    known = [each.bot.name for each in done if not each.created]
    handed_over = [each.bot.name for each in done if each.handed_over]
    lacking = [each.bot.name for each in done if tokens and not each.token]
    rows = [
        {
            "name": each.bot.name,
            "author": each.bot.author,
            "title": each.bot.title,
            "tags": list(each.bot.tags),
            "new": each.created,
        }
        for each in done
    ]
    if json:
        print_json(
            {
                "created": created,
                "existing": known,
                "handed_over": handed_over,
                "skipped": skipped,
                "without_token": lacking,
                "file": tokens and str(tokens),
                "bots": rows,
                "notes": notes,
            }
        )
    else:
        if handed_over:
            say(f"For new authors, with a new token and no code: {', '.join(handed_over)}.")
        if tokens:
            say(f"Registered {len(created)} bots; {len(known)} were there. Tokens are in {tokens}")
        else:
            print_table(rows, rows[0] if rows else ())
            say("Nothing was imported.")
    if lacking:
        warn(
            f"The file has no working token for {', '.join(lacking)}: someone holds one already.\n"
            "To replace it, run `arena bot rotate-token NAME`."
        )
