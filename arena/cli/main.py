"""The entry point of the `arena` command, which turns errors into messages and exit statuses."""

import os
import sys

import typer

from arena import __version__
from arena.cli.commands import app
from arena.cli.output import warn
from arena.common.errors import ArenaError


def main() -> None:
    """Run the command line and exit: with 0 for success, 1 for a failure or 2 for wrong usage."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(_run())


def _dispatch() -> int:
    """Run the command. Typer loads pydantic to parse any flag, so two common calls skip that."""
    if sys.argv[1:] == ["--version"]:
        print(__version__)
        return 0
    if sys.argv[1:] == ["--help"]:
        root = typer.main.get_command(app)
        print(root.get_help(typer.Context(root, info_name="arena")))
        return 0
    from arena.cli.options import UsageError

    try:
        return int(app(prog_name="arena", standalone_mode=False) or 0)
    except UsageError as error:
        warn(f"Error: {error}")
        return 2


def _run() -> int:
    try:
        status = _dispatch()
        sys.stdout.flush()
        return status
    except typer.TyperException as error:
        context, message = getattr(error, "ctx", None), error.format_message()
        if message.startswith("Usage:"):  # a command that only has subcommands was given none
            warn(message)
        else:
            warn(f"Error: {message}\nSee `{context.command_path if context else 'arena'} --help`.")
        return 2
    except ArenaError as error:
        warn(f"Error: {error}")
    except UnicodeEncodeError:
        warn("Error: An argument is not valid UTF-8 text.")
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        warn(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
    return 1
