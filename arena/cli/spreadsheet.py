"""Reading a table as spreadsheets and people save it."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from arena.errors import Invalid
from arena.reading import read_text

_DELIMITERS = ",;\t|"
_ROWS_BEFORE_HEADER = 30

Header = dict[str, int]  # what each known column is, and its place


def read_table(
    path: Path, recognise: Callable[[list[str]], Header], example: str
) -> Iterator[tuple[int, dict[str, str] | None]]:
    """Each row that is not blank, by its number in a spreadsheet, or None if it has extra cells.

    The header is the early row, and the delimiter the one, in which most columns are recognised.
    """
    text = read_text(path)
    if "\0" in text or text.startswith("PK\x03\x04"):
        raise Invalid(f"{path} is not text. In the spreadsheet, save it as CSV.")
    candidates = [
        (len(header), len(cells), -place, header, rows)
        for rows in (_rows(text, delimiter, path) for delimiter in _DELIMITERS)
        for place, cells in enumerate(rows[:_ROWS_BEFORE_HEADER])
        if (header := recognise(_headings(cells)))
    ]
    if not candidates:
        raise Invalid(f"{path} has no row of headings. Start it with one like: {example}")
    _, _, up, header, rows = max(candidates, key=lambda candidate: candidate[:3])
    headings = rows[-up]
    for number, cells in enumerate(rows[1 - up :], 2 - up):
        if not any(cells) or cells[0].startswith("#") or _headings(cells) == _headings(headings):
            continue
        row = {key: cells[place] if place < len(cells) else "" for key, place in header.items()}
        yield number, None if any(cells[len(headings) :]) else row


def _rows(text: str, delimiter: str, path: Path) -> list[list[str]]:
    try:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        return [[_tidy(cell) for cell in cells] for cells in reader]
    except csv.Error as error:
        raise Invalid(f"{path} is not CSV: {error}.") from None


def _tidy(cell: str) -> str:
    return cell.replace("\ufeff", "").replace("\u200b", "").replace("\x1a", "").strip()


def _headings(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
