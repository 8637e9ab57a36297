"""Files of game records, as `arena play --export` and an arena's exports write them."""

import os
from collections.abc import Iterable
from pathlib import Path

from arena.common.errors import Invalid
from arena.common.text_files import json_line, json_values, read_text
from arena.rules.record import BadRecord, Record, from_json, is_record, to_json, verify


def read_records(path: str | os.PathLike[str]) -> list[Record]:
    """Return the games in a file, each checked against the rules.

    Raises BadRecord, which names the line at fault, and OSError.
    """
    records = []
    try:
        for line, value in json_values(read_text(Path(path))):
            try:
                if is_record(value):
                    verify(record := from_json(value))
                    records.append(record)
            except BadRecord as error:
                raise Invalid(f"Game {len(records) + 1} (line {line}): {error}.") from None
    except Invalid as error:
        raise BadRecord(f"{path}: {error}") from None
    return records


def write_records(path: str | os.PathLike[str], records: Iterable[Record]) -> None:
    """Replace the file with one that has a line for each record, written as the records come."""
    records = iter(records)  # so that a wrong argument costs no file
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        file.writelines(json_line(to_json(record)) for record in records)
