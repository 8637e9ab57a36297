"""`arena bot import`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import Json, expand
from arena.cli.output import print_json, say, warn
from arena.client.connection import Connection
from arena.client.exports import csv_lines
from arena.client.spreadsheet import Header, read_table
from arena.common.errors import Invalid
from arena.common.profiles import checked_bot, tags
from arena.system.data_folder import write_secret
from arena.v1 import bots_pb2 as pb

# In order of preference. With a column for the bot, "name" is the student's.
_HEADINGS = {
    "name": ("bot", "botname", "name", "username"),
    "author": ("author", "student", "studentname", "owner", "fullname", "name"),
    "title": ("title", "bottitle"),
    "tags": ("tags", "tag"),
}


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
    saved = _read_tokens(tokens) if tokens.exists() else {}
    _write_tokens(tokens, saved)  # a file that cannot be written must stop it before any change
    rows = [pb.ImportedBot(bot=bot, token=saved.get(bot.name, {}).get("token", "")) for bot in bots]
    with connection.client() as client:
        done = client.call(client.bots.ImportBots, pb.ImportBotsRequest(bots=rows)).bots
    for row in done:
        name, kept = row.bot.name, saved.get(row.bot.name, {}).get("token", "")
        saved[name] = {"name": name, "author": row.bot.author, "token": row.token or kept}
    _write_tokens(tokens, saved)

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


def read_roster(path: Path, extra_tags: list[str]) -> list[pb.Bot]:
    """Raises Invalid with every bad row."""
    bots, first_row, faults = [], dict[str, int](), []
    for number, row in read_table(path, _roster_header, "name,author"):
        try:
            bot = _bot(row, extra_tags)
            if first_row.setdefault(bot.name, number) != number:
                raise Invalid(f"{bot.name} is in row {first_row[bot.name]} too.")
            bots.append(bot)
        except Invalid as error:
            faults.append(f"Row {number}: {error}")
    if faults:
        raise Invalid("\n".join([f"Nothing was imported from {path}.", *faults]))
    if not bots:
        raise Invalid(f"{path} has headings but no bots.")
    return bots


def _bot(row: dict[str, str] | str, extra_tags: list[str]) -> pb.Bot:
    if isinstance(row, str):
        raise Invalid(row)
    if row["name"].lower() in ("total", "totals", "sum"):
        raise Invalid("It looks like a row of totals. Remove it.")
    if not row["name"]:
        raise Invalid("The bot's name is missing.")
    words = re.findall(r"[^\s,;]+", row.get("tags", ""))
    author, title = row.get("author", ""), row.get("title", "")
    return checked_bot(
        pb.Bot(name=row["name"], author=author, title=title, tags=words + extra_tags)
    )


def _roster_header(headings: list[str]) -> Header:
    header: Header = {}
    for key, spellings in _HEADINGS.items():
        places = [headings.index(spelling) for spelling in spellings if spelling in headings]
        if free := [place for place in places if place not in header.values()]:
            header[key] = free[0]
    return header if "name" in header else {}


def _read_tokens(path: Path) -> dict[str, dict[str, str]]:
    def header(headings: list[str]) -> Header:
        wanted = ["name", "author", "token"]
        return {key: headings.index(key) for key in wanted} if headings == wanted else {}

    try:
        rows = [row for _, row in read_table(path, header, "")]
    except Invalid:
        rows = ["no headings"]
    if any(isinstance(row, str) for row in rows):
        raise Invalid(f"{path} exists and is not a file of tokens. Name another with --tokens.")
    return {row["name"]: row for row in rows if isinstance(row, dict)}


def _write_tokens(path: Path, saved: dict[str, dict[str, str]]) -> None:
    text = "".join(csv_lines(saved.values(), ("name", "author", "token")))
    write_secret(path, "\ufeff" + text.replace("\r\n", "\n").rstrip("\n"))
