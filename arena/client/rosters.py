"""Reading a roster, which lists bots or their authors, as course systems and people write it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from arena.client import roster_columns
from arena.client.roster_columns import Columns
from arena.client.spreadsheet import Row, Table, heading_key, read_table
from arena.common.errors import Invalid
from arena.common.profiles import checked_bot, tags
from arena.common.roster_limits import MOST_MEMBERS
from arena.v1 import bots_pb2 as pb

_LONGEST_AUTHOR = 100
_PERSONAL = ("username", "login", "email")  # kinds of column in which no two people are the same
_TOTALS = ("total", "totals", "sum")


@dataclass(frozen=True, slots=True)
class RosterOptions:
    """What the organiser says about a roster. What is empty is worked out from the file."""

    tags: Sequence[str] = ()
    """Every bot gets these too."""
    name_column: str = ""
    author_column: str = ""
    encoding: str = ""


@dataclass(frozen=True, slots=True)
class Roster:
    """A roster as it was read."""

    headings: list[str]
    bots: list[pb.ImportedBot]
    """In the file's order, each with a row for each of its members."""
    notes: list[str]
    """Sentences to show the organiser: the columns, the encoding and the rows that were skipped."""
    has_people: bool
    """Whether it has any column besides the bots' names, titles and tags."""
    encoding: str = ""
    """The encoding of a text file that is not Unicode."""


def read_roster(data: bytes, file_name: str, options: RosterOptions | None = None) -> Roster:
    """Return the roster in a CSV file or a workbook. This can take seconds.

    Raises OverLimit, or Invalid with a message that lists every bad row.
    """
    options = options or RosterOptions()
    extra_tags = tags(options.tags)
    count_known = partial(roster_columns.count_known, name_column=options.name_column)
    table = read_table(data, file_name, count_known, options.encoding)
    columns = roster_columns.choose(table, file_name, options.name_column, options.author_column)
    notes = [*_column_notes(table, columns), *_encoding_notes(table, columns), *table.notes]
    teams, faults = dict[str, list[Row]](), []
    for row in table.rows:
        if why := _why_skipped(table, columns, row):
            notes.append(f"Skipped row {row.number}: {why}.")
            continue
        try:
            name = _bot(columns, [row], extra_tags).name
            _check_joins(columns, row, teams.setdefault(name, []), name)
            teams[name].append(row)
        except Invalid as error:
            faults.append(f"Row {row.number}: {error}")
    if faults:
        heading = table.headings[columns.name]
        top = f"Nothing was imported from {file_name}. The bots' names were taken from {heading!r}"
        others = f", but --name-column can choose another. {roster_columns.listed(table)}"
        raise Invalid("\n".join([top + (others if len(table.headings) > 1 else "."), *faults]))
    if not teams:
        raise Invalid(f"{file_name} has headings but no bots.")
    bots = [
        pb.ImportedBot(
            bot=_bot(columns, rows, extra_tags),
            rows=[pb.RosterRow(cells=row.cells, author=_author(columns, row)) for row in rows],
        )
        for rows in teams.values()
    ]
    for name, rows in teams.items():
        written, numbers = rows[0].cells[columns.name], ", ".join(str(r.number) for r in rows)
        if len(rows) > 1:
            notes.append(f"{name} is a team, in rows {numbers}.")
        if written.lower().partition("@")[0] != name:
            notes.append(f"{written!r} is registered as {name}.")
    has_people = bool({*range(len(table.headings))} - {columns.name, columns.title, columns.tags})
    return Roster(table.headings, bots, notes, has_people, table.encoding)


def _why_skipped(table: Table, columns: Columns, row: Row) -> str:
    """Return why a row that a course system adds to its exports names no bot, or else ""."""
    if row.fault:
        return ""
    name, keys = row.cells[columns.name], list(map(heading_key, table.headings))
    if {"student", "id"}.issubset(keys) and {"section", "sisloginid"} & {*keys}:
        student, id = row.cells[keys.index("student")], row.cells[keys.index("id")]
        if student == "Points Possible" or not (student or id or name):
            return "it is one of Canvas's rows about the assignments"
        if student in ("Student, Test", "Test Student"):
            return "it is Canvas's test student"
    if not name and keys[columns.name] == "githubusername":
        return f"{next(filter(None, row.cells), '')!r} has not linked a GitHub account"
    return ""


def _bot(columns: Columns, rows: list[Row], extra_tags: list[str]) -> pb.Bot:
    """Return the checked bot of one row, or of the rows of a team. Raises Invalid."""

    def cells(place: int | None) -> list[str]:
        return [] if place is None else [row.cells[place] for row in rows if row.cells[place]]

    if rows[0].fault:
        raise Invalid(rows[0].fault)
    used = columns.name, *columns.author, columns.title, columns.tags
    if any("\n" in cell for place in used for cell in cells(place)):
        raise Invalid("A cell runs over several lines. Look for a quote that is not closed.")
    if not (written := rows[0].cells[columns.name]):
        raise Invalid("The bot's name is missing.")
    if written.lower().rstrip(":") in _TOTALS:
        raise Invalid("It looks like a row of totals. Remove it.")
    authors = [author for row in rows if (author := _author(columns, row))]
    author = ("; " if any("," in each for each in authors) else ", ").join(authors)
    if len(authors) > 1 and len(author) > _LONGEST_AUTHOR:
        author = author[: _LONGEST_AUTHOR - 1] + "…"
    return checked_bot(
        pb.Bot(
            name=written if columns.kind in ("bot", "name") else _as_name(written, columns),
            author=author,
            title=next(iter(cells(columns.title)), ""),
            tags=re.findall(r"[^\s,;]+", " ".join(cells(columns.tags))) + extra_tags,
        )
    )


def _as_name(text: str, columns: Columns) -> str:
    """Return a login, an e-mail address or a team's name in the letters that a bot's name has."""
    if columns.kind == "email" and "@" not in text:
        raise Invalid(f"{text[:40]!r} is not an e-mail address.")
    text = re.sub(r"(?<=\S)@\S+\.\S+$", "", text)
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    words = re.findall(r"[\w-]+", re.sub("['\u2019]", "", plain))
    return "-".join(words) or text


def _author(columns: Columns, row: Row) -> str:
    return " ".join(filter(None, (row.cells[place] for place in columns.author)))


def _check_joins(columns: Columns, row: Row, team: list[Row], name: str) -> None:
    """Raise Invalid unless the row is that of a further member of the team with these rows."""
    for member in team:
        author, other = _author(columns, row), _author(columns, member)
        if columns.kind == "team" and not (author or other):
            is_other_person = row.cells != member.cells
        else:
            is_other_person = bool(author and other) and author.casefold() != other.casefold()
        is_same_team = row.cells[columns.name] == member.cells[columns.name]
        if columns.title is not None:
            titles = row.cells[columns.title], member.cells[columns.title]
            is_same_team &= len({*titles} - {""}) < 2
        if columns.kind in _PERSONAL or not (is_same_team and is_other_person):
            raise Invalid(f"{name} is in row {member.number} too.")
    if len(team) == MOST_MEMBERS:
        raise Invalid(f"{name} has more than {MOST_MEMBERS} rows.")


def _column_notes(table: Table, columns: Columns) -> list[str]:
    uses: dict[str, Sequence[int | None]] = {
        "name": [columns.name],
        "author": columns.author,
        "title": [columns.title],
        "tags": [columns.tags],
    }
    used = [
        f"{what} from {' and '.join(headings)}"
        for what, places in uses.items()
        if (headings := [repr(table.headings[at]) for at in places if at is not None])
    ]
    notes = [f"Columns: {', '.join(used)}{'' if columns.author else ', and no author'}."]
    if columns.passed_over is not None:
        other = table.headings[columns.passed_over]
        notes.append(f"To name the bots by {other!r} instead, choose it with --name-column.")
    return notes


def _encoding_notes(table: Table, columns: Columns) -> list[str]:
    notes = []
    if table.encoding:
        names = [_author(columns, row) for row in table.rows]
        texts = [*names, *(cell for row in table.rows for cell in row.cells), *table.headings]
        if sample := next((text for text in texts if not text.isascii()), ""):
            notes.append(
                f"The file was read as {table.encoding}, which gives {sample[:60]!r}. If that is "
                "wrong, name its encoding with --encoding, such as utf-8, cp1250 or gbk."
            )
    if damaged := [str(row.number) for row in table.rows if "\ufffd" in "".join(row.cells)]:
        notes.append(f"Some letters could not be read, in these rows: {', '.join(damaged[:20])}.")
    return notes
