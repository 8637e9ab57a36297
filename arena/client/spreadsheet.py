"""Finding the table in a CSV file or a workbook, as spreadsheets and people save them."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from arena.client import workbooks
from arena.client.workbooks import Grid
from arena.common.errors import Invalid, OverLimit
from arena.common.text_files import decode

MOST_BYTES = 10 * 2**20

_DELIMITERS = ",;\t|"
_ROWS_BEFORE_HEADINGS = 30
_END = "\x04"  # a last line of our own, which a quote that is left open swallows


@dataclass(frozen=True, slots=True)
class Row:
    """A row below the headings."""

    number: int
    """As a spreadsheet shows it."""
    cells: list[str]
    """One for each heading."""
    fault: str = ""
    """Why the cells cannot be trusted, if they cannot."""


@dataclass(slots=True)
class Table:
    """The headings of a file, and the rows below them that are not blank."""

    headings: list[str]
    rows: list[Row] = field(default_factory=list)
    encoding: str = ""
    """The encoding of a text file that is not Unicode."""
    notes: list[str] = field(default_factory=list)
    """Sentences that say which parts of the file were left out."""


def heading_key(heading: str) -> str:
    """Return a heading in lower case, without punctuation, spaces or a remark in brackets."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", heading[:1000].lower())


def read_table(
    data: bytes, file_name: str, count_known: Callable[[list[str]], int], encoding: str = ""
) -> Table:
    """Return the table in a file. Raises Invalid or OverLimit.

    Every sheet or delimiter is tried. The headings are the early row in which `count_known` finds
    the most columns that it knows, and of those the first that has the most cells.
    """
    if len(data) > MOST_BYTES:
        raise OverLimit(f"{file_name} is larger than {MOST_BYTES // 2**20} MB.")
    if is_workbook := data.startswith(workbooks.MARKS):
        grids, encoding = workbooks.read_sheets(data, file_name), ""
    else:
        text, encoding = decode(data, encoding)
        if "\0" in text:
            raise Invalid(f"{file_name} is not text: it has a NUL character. Save it as CSV.")
        grids = {each: _split(text, each, file_name) for each in _DELIMITERS}
    candidates = [
        ((count_known(cells), sum(map(bool, cells)), len(cells), -place), key)
        for key, grid in grids.items()
        for place, cells in enumerate(map(_tidy, grid[:_ROWS_BEFORE_HEADINGS]))
        if any(cells) and cells != [_END]
    ]
    if not candidates:
        raise Invalid(f"{file_name} is empty.")
    rank, key = max(candidates, key=lambda candidate: candidate[0])
    grid, place = list(map(_tidy, grids[key])), -rank[-1]
    width = max(column for column, cell in enumerate(grid[place], 1) if cell)
    table = Table(grid[place][: None if is_workbook else width])
    table.encoding = "" if encoding.startswith("utf") else encoding
    if is_workbook and sum(map(bool, grids.values())) > 1:
        table.notes.append(f"Only the sheet {key!r} was read.")
    if any(map(any, grid[:place])):
        table.notes.append(f"Skipped what stands above the headings in row {place + 1}.")
    table.rows.extend(_rows(table, grid, place, "" if is_workbook else key))
    return table


def _rows(table: Table, grid: Grid, place: int, delimiter: str) -> Iterator[Row]:
    """Yield the rows below the one at `place`, and note in the table which are skipped."""
    width, keys = len(table.headings), list(map(heading_key, grid[place]))
    for number, cells in enumerate(grid[place + 1 :], place + 2):
        if not any(cells) or cells == [_END]:
            continue
        if cells[0].startswith(("#", "```")) and not any(cells[1:]):
            table.notes.append(f"Skipped row {number}: it is a comment.")
        elif heading_key(cells[0]) == keys[0] and list(map(heading_key, cells)) == keys:
            table.notes.append(f"Skipped row {number}: it repeats the headings.")
        else:
            fault = delimiter and _fault(cells, width, delimiter)
            yield Row(number, (cells + [""] * width)[:width], fault)


def _fault(cells: list[str], width: int, delimiter: str) -> str:
    # A cell of notes may have several lines, but none of them should look like a row.
    later_lines = [line for cell in cells for line in cell.split("\n")[1:]]
    if any(line == _END or line.count(delimiter) >= width - 1 for line in later_lines):
        return "A cell runs over several lines. Look for a quote that is not closed."
    if any(cells[width:]):
        return f"It has more cells than headings. Put text with {delimiter!r} in quotes."
    return ""


def _split(text: str, delimiter: str, file_name: str) -> Grid:
    lines = io.StringIO(f"{text}\n{_END}")
    try:
        return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise Invalid(f"{file_name} is not CSV: {error}.") from None


def _tidy(cells: list[str]) -> list[str]:
    return [re.sub("[\ufeff\u200b\x1a]", "", cell).strip() for cell in cells]
