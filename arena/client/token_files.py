"""The CSV files that keep the tokens of imported bots."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from arena.client.exports import csv_lines
from arena.client.spreadsheet import heading_key, read_table
from arena.common.errors import Invalid
from arena.system.data_folder import write_secret

_COLUMNS = ["name", "author", "token"]


def read_token_file(path: Path) -> dict[str, dict[str, str]]:
    """Return the rows of a file of tokens by bot name, or raise Invalid if it is another file."""
    other = Invalid(f"{path} exists and is not a file of tokens. Name another with --tokens.")
    try:
        table = read_table(path.read_bytes(), str(path), _has_columns)
    except Invalid:
        raise other from None
    if not _has_columns(table.headings) or any(row.fault for row in table.rows):
        raise other
    return {row.cells[0]: dict(zip(_COLUMNS, row.cells, strict=True)) for row in table.rows}


def write_token_file(path: Path, saved: dict[str, dict[str, str]]) -> None:
    """Write each bot's name, author and token to a CSV file that only this user can read."""
    write_secret(path, token_sheet(saved.values()).rstrip("\n"))


def token_sheet(rows: Iterable[Mapping[str, str]]) -> str:
    """Return the text of a file of tokens. Each row has a bot's name, author and token."""
    return "\ufeff" + "".join(csv_lines(rows, _COLUMNS)).replace("\r\n", "\n")


def _has_columns(headings: list[str]) -> bool:
    return list(map(heading_key, headings)) == _COLUMNS
