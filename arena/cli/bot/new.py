"""`arena bot new`, which writes a starter project."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import Json
from arena.cli.output import print_json, say
from arena.workshop.starters import Language, write_project


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put the project.")],
    language: Annotated[
        Language, typer.Option(case_sensitive=False, help="What to write it in.")
    ] = Language.PYTHON,
    json: Json = False,
) -> None:
    """Write a working bot to start from."""
    files = write_project(folder, language)
    if json:
        print_json({"folder": str(folder), "language": language, "files": list(map(str, files))})
    else:
        say(f"Wrote a bot in {folder}. Its README.md says what to edit.")
        say(f"Try it with `arena bot check {folder}`, and play with `arena bot run NAME {folder}`.")
        say("The README also says how to submit it, for the arena to run.")
