"""`arena bot import`, which registers a roster of bots and saves their tokens in a file."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import Json, expand
from arena.cli.output import print_json, say, warn
from arena.client.connection import Connection
from arena.client.rosters import read_roster, read_token_file, write_token_file
from arena.common.profiles import tags
from arena.v1 import bots_pb2 as pb


@expand
def import_(
    roster: Annotated[
        Path, typer.Argument(metavar="FILE", help="CSV with the columns name, author, title, tags.")
    ],
    connection: Connection,
    tag: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="Give every bot this tag too.")
    ] = None,
    tokens: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Where to write the tokens. Default: beside the CSV file."
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Register a whole class, or nobody if a row is bad. It is safe to repeat."""
    bots = read_roster(roster, tags(tag or ()))
    tokens = tokens or roster.with_name(f"{roster.stem}-tokens.csv")
    saved = read_token_file(tokens) if tokens.exists() else {}
    write_token_file(tokens, saved)  # a file that cannot be written must stop it before any change
    rows = [pb.ImportedBot(bot=bot, token=saved.get(bot.name, {}).get("token", "")) for bot in bots]
    with connection.client() as client:
        done = client.call(client.bots.ImportBots, pb.ImportBotsRequest(bots=rows)).bots
    for row in done:
        name, kept = row.bot.name, saved.get(row.bot.name, {}).get("token", "")
        saved[name] = {"name": name, "author": row.bot.author, "token": row.token or kept}
    write_token_file(tokens, saved)

    created = [row.bot.name for row in done if row.created]
    known = [row.bot.name for row in done if not row.created]
    lacking = [row.bot.name for row in done if not row.token]
    if json:
        print_json(
            {"created": created, "existing": known, "without_token": lacking, "file": str(tokens)}
        )
    else:
        say(f"Registered {len(created)} bots; {len(known)} were there. Tokens are in {tokens}")
    if lacking:
        warn(
            f"The file has no working token for {', '.join(lacking)}: someone holds one already.\n"
            "To replace it, run `arena bot rotate-token NAME`."
        )
