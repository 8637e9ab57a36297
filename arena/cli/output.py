"""Printing: JSON for scripts, tables for people, CSV for spreadsheets. Users' text stays inert."""

import csv
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp
from rich import box
from rich.console import Console
from rich.table import Table

from arena.text import inert

Row = Mapping[str, Any]


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def say(text: str = "") -> None:
    print(inert(text), flush=True)


def warn(text: str) -> None:
    for line in text.split("\n"):
        print(inert(line), file=sys.stderr, flush=True)


def print_table(rows: Sequence[Row], columns: Iterable[str], empty: str = "") -> None:
    """Show the rows' values for these keys, with the keys as headings."""
    if not rows:
        say(empty)
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    columns = list(columns)
    for key in columns:
        numeric = any(type(row[key]) in (int, float) for row in rows)
        heading = key.replace("_", " ").capitalize()
        table.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(_cell(row[key]) for key in columns))
    width = None if sys.stdout.isatty() else 1000
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


def print_list(rows: Sequence[Row], as_json: bool, columns: Iterable[str], empty: str) -> None:
    if as_json:
        print_json(rows)
    else:
        print_table(rows, columns, empty)


def print_csv(rows: Iterable[Row], columns: Sequence[str]) -> None:
    # The byte-order mark tells spreadsheets that this is UTF-8.
    sys.stdout.reconfigure(encoding="utf-8-sig", newline="")  # type: ignore[union-attr]
    writer = csv.writer(sys.stdout)
    writer.writerow(columns)
    writer.writerows([_csv_cell(row[key]) for key in columns] for row in rows)


def moment(time: Timestamp) -> str | None:
    return Timestamp(seconds=time.seconds).ToJsonString() if time.seconds else None


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.2f}".rstrip("0").rstrip(".")
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return "" if value is None else inert(str(value))


def _csv_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = inert(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
