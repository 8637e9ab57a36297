"""The entry point of the `arena` command, which turns errors into messages and exit statuses."""

import os
import sys

import typer

from arena.cli import options
from arena.cli.commands import app
from arena.cli.output import warn
from arena.common.errors import ArenaError


def main() -> None:
    """Run the command line and exit: with 0 for success, 1 for a failure or 2 for wrong usage."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(_run())


def _run() -> int:
    try:
        status = app(prog_name="arena", standalone_mode=False)
        sys.stdout.flush()
        return int(status or 0)
    except typer.TyperException as error:
        context, message = getattr(error, "ctx", None), error.format_message()
        if message.startswith("Usage:"):  # a command that only has subcommands was given none
            warn(message)
        else:
            warn(f"Error: {message}\nSee `{context.command_path if context else 'arena'} --help`.")
        return 2
    except options.UsageError as error:
        warn(f"Error: {error}")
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
