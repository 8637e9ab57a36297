"""`arena serve` and `arena demo`."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Annotated

import typer

from arena.cli import options, ratings
from arena.cli.options import Json, expand
from arena.cli.output import print_json, say, warn
from arena.cli.server import runners
from arena.cli.tournament import progress, standings
from arena.cli.tournament.options import GameOptions
from arena.client import reports
from arena.client.connection import Connection
from arena.common.errors import ArenaError
from arena.common.settings import LogLevel, RunnerSettings, Settings
from arena.system.children import python, spawn
from arena.v1.tournaments_pb2 import CancelTournamentRequest

app = typer.Typer()

_QUICK_BOTS = ("house-random", "house-greedy", "house-territory")


@app.command()
@expand
def serve(settings: Settings, runner_settings: RunnerSettings) -> None:
    """Run an arena until Ctrl-C. Each flag can also be a variable: --port is ARENA_PORT."""
    if sys.platform == "win32":
        raise ArenaError("The server runs on Linux and macOS. On Windows, run it under WSL.")
    from arena.server import process  # the other commands start quicker without it

    process.serve(settings, options.environment(runner_settings))


@app.command()
@expand
def demo(
    settings: Settings,
    runner_settings: RunnerSettings,
    exit: Annotated[bool, typer.Option("--exit", help="Stop the arena afterwards.")] = False,
    json: Json = False,
) -> None:
    """Show an arena at work. The house bots play a round robin, and the results are printed."""
    if not settings.house_bots:
        raise options.UsageError("The demo is played by the house bots. Drop --no-house-bots.")
    if settings.log_level is LogLevel.INFO:
        settings = replace(settings, log_level=LogLevel.WARNING)
    with _arena(settings, runner_settings) as (server, ready):
        connection = Connection(data=settings.data)
        with connection.client() as client:
            tournament = progress.start(client, GameOptions(boards=15).tournament(bots=_QUICK_BOTS))
            warn(f"Playing {tournament.games_total} games among {', '.join(_QUICK_BOTS)}.")
            try:
                tournament = progress.follow(connection, tournament.id)
            except KeyboardInterrupt:
                with suppress(ArenaError):
                    request = CancelTournamentRequest(id=tournament.id)
                    client.call(client.tournaments.CancelTournament, request)
                raise
            rows = ratings.leaderboard(client, players=2)
        if json:
            print_json({"tournament": reports.as_json(tournament), "ratings": rows})
        else:
            standings.print_tournament(tournament)
            say()
            say("Ratings")
            ratings.print_ratings(rows)
        if not exit:
            sys.stdout.flush()
            warn("\nIt stays up until Ctrl-C. Join with `arena bot submit NAME bot.py`.")
            if pages := re.search(r"Pages: (\S+)", ready):
                warn(f"Ratings and replays: {pages[1]}")
            raise typer.Exit(server.wait())


app.add_typer(runners.app)


@contextmanager
def _arena(
    settings: Settings, runner_settings: RunnerSettings
) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    for number in (signal.SIGINT, signal.SIGTERM):  # a background job starts with SIGINT ignored
        signal.signal(number, signal.default_int_handler)
    env = os.environ | options.environment(settings) | options.environment(runner_settings)
    with spawn(python("arena", "serve"), env=env, stdout=subprocess.PIPE) as server:
        try:
            ready = server.stdout and server.stdout.readline()
            if not ready:
                raise typer.Exit(server.wait() or 1)  # it has said why
            warn(ready.decode().strip())
            yield server, ready.decode()
        finally:
            while server.poll() is None:
                server.terminate()
                try:
                    server.wait()
                except KeyboardInterrupt:
                    continue  # a second signal tells it not to wait for its games
