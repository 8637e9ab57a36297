"""`arena verify`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from arena.cli.options import Json
from arena.cli.output import print_json, say
from arena.cli.reading import json_values, read_text
from arena.errors import Invalid
from arena.rules import record

app = typer.Typer()


@app.command()
def verify(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Game records, or - for stdin.")],
    json: Json = False,
) -> None:
    """Replay game records and check their results. It needs no server."""
    games = 0
    try:
        values = json_values(read_text(file))
        quiet = not sys.stderr.isatty()
        for line, value in track(
            values, "Replaying", console=Console(stderr=True), transient=True, disable=quiet
        ):
            if not (isinstance(value, dict) and "kind" in value and "plies" not in value):
                _check(value, games + 1, line)
                games += 1
        if not games:
            raise Invalid(f"{file} holds no game records. `arena tournament export` writes them.")
    except Invalid as error:
        if json:
            print_json({"ok": False, "games": games, "error": str(error)})
        raise
    if json:
        print_json({"ok": True, "games": games, "error": None})
    else:
        say("The game holds." if games == 1 else f"All {games:,} games hold.")


def _check(value: object, number: int, line: int) -> None:
    try:
        record.verify(record.from_json(value))
    except record.BadRecord as error:
        id = f"id {value['id']!s:.40}, " if isinstance(value, dict) and value.get("id") else ""
        raise Invalid(f"Game {number} ({id}line {line}): {error}.") from None
