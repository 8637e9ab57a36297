"""A tolerant CSV reader, for files as spreadsheets and people save them."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from arena.common.errors import Invalid
from arena.common.text_files import read_text

_DELIMITERS = ",;\t|"
_ROWS_BEFORE_HEADER = 30
_END = "\x04"  # a last line of our own, which a quote that is left open swallows

Header = dict[str, int]  # what each known column is, and its place


def read_table(
    path: Path, recognise: Callable[[list[str]], Header], example: str
) -> Iterator[tuple[int, dict[str, str] | str]]:
    """Yield the number of each row that is not blank, with its cells by column or else its fault.

    `recognise` finds the known columns among a row's headings, which it gets in lower case and
    without punctuation. The header and the delimiter are those for which it finds the most. If it
    finds none, Invalid is raised with `example` as the headings to use.
    """
    text = read_text(path)
    if "\0" in text or text.startswith("PK\x03\x04"):
        raise Invalid(f"{path} is not text. In the spreadsheet, save it as CSV.")
    candidates = [
        (len(header), len(cells), -place, header, delimiter, rows)
        for delimiter in _DELIMITERS
        for rows in [_rows(f"{text}\n{_END}", delimiter, path)]
        for place, cells in enumerate(rows[:_ROWS_BEFORE_HEADER])
        if (header := recognise(_headings(cells)))
    ]
    if not candidates:
        raise Invalid(f"{path} has no row of headings. Start it with one like: {example}")
    _, _, up, header, delimiter, rows = max(candidates, key=lambda candidate: candidate[:3])
    width = max(place for place, cell in enumerate(rows[-up], 1) if cell)
    for number, cells in enumerate(rows[1 - up :], 2 - up):
        comment = cells and cells[0].startswith("#") and not any(cells[1:])
        if not any(cells) or comment or cells == [_END] or _headings(cells) == _headings(rows[-up]):
            continue
        row = {key: cells[place] if place < len(cells) else "" for key, place in header.items()}
        # A cell of notes may have several lines, but none of them should look like a row.
        later_lines = [line for cell in cells for line in cell.split("\n")[1:]]
        swallowed = any(line == _END or line.count(delimiter) >= width - 1 for line in later_lines)
        if swallowed or "\n" in "".join(row.values()):
            yield number, "A cell runs over several lines. Look for a quote that is not closed."
        elif any(cells[width:]):
            yield number, f"It has more cells than headings. Put text with {delimiter!r} in quotes."
        else:
            yield number, row


def _rows(text: str, delimiter: str, path: Path) -> list[list[str]]:
    try:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        return [[_tidy(cell) for cell in cells] for cells in reader]
    except csv.Error as error:
        raise Invalid(f"{path} is not CSV: {error}.") from None


def _tidy(cell: str) -> str:
    return cell.replace("\ufeff", "").replace("\u200b", "").replace("\x1a", "").strip()


def _headings(cells: list[str]) -> list[str]:
    return [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", cell.lower()) for cell in cells]
