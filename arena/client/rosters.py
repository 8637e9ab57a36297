"""Rosters, which are CSV files of bots to register, and the files that keep those bots' tokens."""

import re
from pathlib import Path

from arena.client.exports import csv_lines
from arena.client.spreadsheet import Header, read_table
from arena.common.errors import Invalid
from arena.common.profiles import checked_bot
from arena.system.data_folder import write_secret
from arena.v1 import bots_pb2 as pb

# In order of preference. With a column for the bot, "name" is the student's.
_HEADINGS = {
    "name": ("bot", "botname", "name", "username"),
    "author": ("author", "student", "studentname", "owner", "fullname", "name"),
    "title": ("title", "bottitle"),
    "tags": ("tags", "tag"),
}


def read_roster(path: Path, extra_tags: list[str]) -> list[pb.Bot]:
    """Return the bots in a roster, each with `extra_tags` added to its own.

    Raises Invalid with a message that lists every bad row.
    """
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


def read_token_file(path: Path) -> dict[str, dict[str, str]]:
    """Return the rows of a file of tokens by bot name, or raise Invalid if it is another file."""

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


def write_token_file(path: Path, saved: dict[str, dict[str, str]]) -> None:
    """Write each bot's name, author and token to a CSV file that only this user can read."""
    text = "".join(csv_lines(saved.values(), ("name", "author", "token")))
    write_secret(path, "\ufeff" + text.replace("\r\n", "\n").rstrip("\n"))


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
