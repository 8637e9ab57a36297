"""Deciding which columns of a roster name the bot, its authors, its title and its tags."""

import re
from dataclasses import dataclass

from arena.client.spreadsheet import Table, heading_key
from arena.common.errors import Invalid

_QUESTION = "(?:whatis|whats)?(?:the|your)?(?:{0}s?name|nameof(?:the|your)?{0})"
# The headings of each kind of column, as `heading_key` gives them, in order of preference.
_KINDS = {
    "bot": ["bot", "botname"],
    "bot question": [_QUESTION.format("bot")],
    "team": ["team", _QUESTION.format("team"), "groupname"],
    "username": ["username"],
    "login": ["sisloginid", "login(id|name)?", "github(username|login|handle)?", "netid"],
    "email": ["(your)?email(address)?"],
    "name": ["name"],
    "author": ["authors?", "student", "studentname", "owner", "fullname"],
    "person": ["(whatis|whats)?your(full)?name", "(team)?members?(name)?"],
    "first name": ["firstname", "givenname"],
    "last name": ["lastname", "surname", "familyname"],
    "title": ["title", "bottitle"],
    "tags": ["tags", "tag"],
}
_NAMING = ("bot", "bot question", "team", "username", "login", "name", "email")


@dataclass(frozen=True, slots=True)
class Columns:
    """The places of the columns that an import uses, counted from 0."""

    name: int
    kind: str
    """What the column of names holds, such as "team" or "email". It is "" if that is unknown."""
    author: tuple[int, ...]
    """The columns that together give one person's name."""
    title: int | None
    tags: int | None
    passed_over: int | None
    """A column of teams or logins that might have been meant to name the bots."""


def count_known(headings: list[str], name_column: str = "") -> int:
    """Return how many kinds of column these headings have, or 0 if none could name the bots."""
    known = _known(headings)
    if name_column:
        return 0 if _find(headings, name_column) is None else len(known) + 1
    return len(known) if known.keys() & _NAMING else 0


def choose(table: Table, file_name: str, name_column: str, author_column: str) -> Columns:
    """Return the columns to use. Raises Invalid if one is missing, or none names the bots."""
    known = _known(table.headings)
    if author_column:
        known["author"] = _require(table, file_name, author_column)
    if name_column:
        name = _require(table, file_name, name_column)
    else:
        free = {k: at for k, at in known.items() if not author_column or at != known["author"]}
        if not (naming := _naming_kind(table, free, "author" in known)):
            raise Invalid(
                f"{file_name} has no row of headings in which a column clearly names the bots. "
                f"{listed(table)} Choose one with --name-column, or start the file with a row "
                "like: name,author"
            )
        name = known[naming]
    kind = next((kind for kind, place in known.items() if place == name), "")
    people = [("author",), ("person",), ("name",), ("first name", "last name")]
    people += [("first name",), ("last name",)]
    found = (tuple(known[k] for k in kinds) for kinds in people if known.keys() >= set(kinds))
    author = next((places for places in found if author_column or name not in places), ())
    rivals = {"name": ("team", "username", "login"), "username": ("team",)}.get(kind, ())
    rival = next((known[k] for k in rivals if k in known and not name_column), None)
    return Columns(name, kind, author, known.get("title"), known.get("tags"), rival)


def _naming_kind(table: Table, known: dict[str, int], has_author: bool) -> str:
    """Return the kind of the column that names the bots, or "" if there is none."""
    # A column that nobody has filled in names nothing, like the groups of a course without any.
    kinds = [k for k in _NAMING if k in known and any(r.cells[known[k]] for r in table.rows)]
    kinds = kinds or [kind for kind in _NAMING if kind in known]
    if "bot" not in kinds and "name" in kinds:
        if has_author or not _holds_people(table, known["name"], kinds):
            return "name"
        kinds.remove("name")
    elif "username" in kinds and "team" in kinds:
        kinds.remove("team")  # such rosters have always been imported by the username
    return kinds[0] if kinds else ""


def _holds_people(table: Table, place: int, kinds: list[str]) -> bool:
    """Return whether the column "name", with no author beside it, has people's names."""
    if "username" in kinds or "bot question" in kinds:
        return True
    names = [row.cells[place] for row in table.rows if row.cells[place]]
    has_rival = "team" in kinds or "login" in kinds
    people = [n for n in names if " " in n or (has_rival and n.isalpha() and n.istitle())]
    return len(kinds) > 1 and 2 * len(people) > len(names)


def _known(headings: list[str]) -> dict[str, int]:
    keys, known = list(map(heading_key, headings)), dict[str, int]()
    for kind, patterns in _KINDS.items():
        places = (at for p in patterns for at, key in enumerate(keys) if re.fullmatch(p, key))
        if (place := next((at for at in places if at not in known.values()), None)) is not None:
            known[kind] = place
    return known


def _find(headings: list[str], wanted: str) -> int | None:
    for form in (str.strip, heading_key):
        if form(wanted) and form(wanted) in (forms := list(map(form, headings))):
            return forms.index(form(wanted))
    return None


def _require(table: Table, file_name: str, heading: str) -> int:
    if (place := _find(table.headings, heading)) is None:
        raise Invalid(f"{file_name} has no column {heading!r}. {listed(table)}")
    return place


def listed(table: Table) -> str:
    """Return a sentence that lists the table's headings."""
    return f"The headings are {', '.join(repr(each[:60]) for each in table.headings[:40] if each)}."
