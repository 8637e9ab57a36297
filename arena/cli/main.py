"""The command's entry point: its subcommands, and its errors as exit statuses."""

import os
import sys

import typer

from arena import __version__
from arena.cli import options, play, ratings, schedule, verify
from arena.cli.bot import profiles
from arena.cli.game import browse, repro, review
from arena.cli.output import warn
from arena.cli.server import admin, serve, web
from arena.cli.tournament import control
from arena.common.errors import ArenaError

app = options.group("A tournament server and bot arena for Hey, That's My Fish!")
for commands in (serve.app, web.app, play.app, ratings.app, verify.app, admin.app):
    app.add_typer(commands)
app.add_typer(profiles.app, name="bot")
app.add_typer(control.app, name="tournament")
app.add_typer(schedule.app, name="schedule")
browse.app.command()(review.review)
browse.app.command()(repro.repro)
app.add_typer(browse.app, name="game")


@app.callback(invoke_without_command=True)
def _root(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    if version:
        print(__version__)
        raise typer.Exit


def main() -> None:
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
