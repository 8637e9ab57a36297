"""Reading the sheets of an xlsx, xls or ods file as text.

A tiny workbook can unpack to gigabytes, or name a cell so far away that the library allocates as
much. So it is read in a process of its own, which has limited time and memory.
"""

import io
import json
import subprocess
import sys
from contextlib import suppress

from arena.common.errors import Invalid, OverLimit
from arena.system.children import clean_environment, python

MARKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how xlsx and ods files start, and how xls files do

_SECONDS = 30
_MEMORY = 2**29
_MOST_CELLS = 2_000_000
_MOST_CHARACTERS = 20_000_000
_UNREADABLE = 3  # the exit status for a file that is no workbook

Grid = list[list[str]]


def read_sheets(data: bytes, file_name: str) -> dict[str, Grid]:
    """Return the rows of each visible sheet, by its name. Raises Invalid or OverLimit."""
    with suppress(subprocess.TimeoutExpired):
        done = subprocess.run(
            python(__name__),
            input=data,
            capture_output=True,
            timeout=_SECONDS,
            env=clean_environment(),
        )
        if done.returncode == 0:
            return dict(json.loads(done.stdout))
        if done.returncode == _UNREADABLE:
            raise Invalid(
                f"{file_name} is no xlsx, xls or ods file that can be read. It may be damaged, "
                "have a password, or have a cell very far from the others. "
                "In the spreadsheet, save it as CSV."
            )
    raise OverLimit(f"{file_name} is too large when unpacked. Save the roster's sheet as CSV.")


def _sheets(data: bytes) -> dict[str, Grid]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book, sheets, cells = CalamineWorkbook.from_filelike(io.BytesIO(data)), {}, 0
    for about in book.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible:
            continue
        sheet = book.get_sheet_by_name(about.name)
        last_row, last_column = sheet.end or (0, 0)
        if (cells := cells + (last_row + 1) * (last_column + 1)) > _MOST_CELLS:
            raise MemoryError
        rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
        # A team's name is often one cell, merged down over the rows of its members.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            for row in rows[top + 1 : bottom + 1]:
                if any(row) and left < len(row):
                    row[left] = rows[top][left]
        sheets[about.name] = rows
    if sum(len(c) for rows in sheets.values() for row in rows for c in row) > _MOST_CHARACTERS:
        raise MemoryError
    return sheets


def _text(value: object) -> str:
    """Return a cell as text. Workbooks hold an id such as 1234 as the number 1234.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _main() -> None:
    from python_calamine import CalamineError

    if sys.platform == "linux":  # other systems do not enforce this limit
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # it is lower already
            resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    try:
        print(json.dumps(_sheets(sys.stdin.buffer.read())))
    except CalamineError:
        sys.exit(_UNREADABLE)


if __name__ == "__main__":
    _main()
