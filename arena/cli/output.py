"""The commands' output: JSON for scripts, and text and tables for people.

Control characters in users' text are spelled out, so that they cannot steer a terminal. Rich is
slow to load, so it is imported only for a table or a progress bar.
"""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from arena.common.text import escape_controls

Row = Mapping[str, Any]


def print_json(value: object) -> None:
    """Print one indented JSON value. NaN and infinity raise ValueError, since JSON has neither."""
    print(json.dumps(value, indent=2, allow_nan=False))


def say(text: str = "") -> None:
    """Print one line on standard output, with its control characters spelled out."""
    print(escape_controls(text), flush=True)


def warn(text: str) -> None:
    """Print text on standard error, with control characters other than line ends spelled out."""
    for line in text.split("\n"):
        print(escape_controls(line), file=sys.stderr, flush=True)


def print_table(rows: Sequence[Row], columns: Iterable[str], empty: str = "") -> None:
    """Print a table whose columns are these keys of the rows, or `empty` if there are no rows."""
    if not rows:
        say(empty)
        return
    from rich import box
    from rich.console import Console, JustifyMethod
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    columns = list(columns)
    for key in columns:
        numeric = any(type(row[key]) in (int, float) for row in rows)
        heading = (key[0].upper() + key[1:]).replace("_", " ").replace(" elo", " Elo")
        # Only text with spaces in it wraps, so that no id, name or time is cut in two.
        words = any(" " in _cell(row[key]) for row in rows)
        widest = max(len(word) for row in rows for word in [*_cell(row[key]).split(), ""])
        justify: JustifyMethod = "right" if numeric else "left"
        table.add_column(
            heading, justify=justify, overflow="fold", min_width=None if words else widest
        )
    for row in rows:
        table.add_row(*(_cell(row[key]) for key in columns))
    width = None if sys.stdout.isatty() else 100_000
    Console(markup=False, emoji=False, highlight=False, width=width).print(table, crop=False)


def print_list(rows: Sequence[Row], as_json: bool, columns: Iterable[str], empty: str) -> None:
    """Print the whole rows as JSON, or else these columns of them as a table."""
    if as_json:
        print_json(rows)
    else:
        print_table(rows, columns, empty)


@contextmanager
def progress_bar() -> Iterator[Callable[[int | None, int | None, str], None]]:
    """Show a progress bar while the block runs, if standard error is a terminal.

    Yields a function that takes the number done, the total and a remark. None leaves a number as it
    was.
    """
    if not sys.stderr.isatty():
        yield lambda done, total, text: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    remark = TextColumn("{task.description}", markup=False)
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), remark
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total, text: bar.update(
            task, completed=done, total=total, description=text
        )


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.2f}".rstrip("0").rstrip(".")
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return "" if value is None else escape_controls(str(value))
