"""The BOT argument of the commands that run a bot on this machine, and that bot's build."""

from typing import Annotated

import typer

from arena.cli.output import warn
from arena.programs.program import Program

BOT_HELP = "A file, folder or zip, 'stdio:COMMAND' or house-NAME. Options follow: BOT@depth=3."
BotArgument = Annotated[str, typer.Argument(metavar="BOT", help=BOT_HELP)]


def build(program: Program) -> None:
    """Run the program's build command, if it has one, with its output on standard error."""
    if program.build:
        warn(f"Building {program.folder}")
        program.run_build(warn)
