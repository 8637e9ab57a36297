"""`arena demo`, which starts a server and has the house bots play a tournament in it."""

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
from arena.cli.tournament import progress, standings
from arena.client.connection import Connection, OwnConnection
from arena.client.ladders import LadderOptions
from arena.client.ratings import leaderboard
from arena.client.tournament_options import GameOptions
from arena.client.tournaments import create_tournament, tournament_json
from arena.common.errors import ArenaError
from arena.common.settings import LogLevel, RunnerSettings, Settings
from arena.system.children import python, spawn
from arena.v1.ladder_pb2 import ListLaddersRequest, StopLadderRequest
from arena.v1.tournaments_pb2 import CancelTournamentRequest

_QUICK_BOTS = ("house-random", "house-greedy", "house-territory")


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
        connection = OwnConnection(data=settings.data)
        with connection.client() as client:
            tournament = create_tournament(
                client, GameOptions(boards=15).tournament(bots=_QUICK_BOTS)
            )
            warn(f"Playing {tournament.games_total} games among {', '.join(_QUICK_BOTS)}.")
            try:
                tournament = progress.wait_for_end(connection, tournament.id)
            except KeyboardInterrupt:
                with suppress(ArenaError):
                    request = CancelTournamentRequest(id=tournament.id)
                    client.call(client.tournaments.CancelTournament, request)
                raise
            rows = leaderboard(client, players=2)
        if json:
            print_json({"tournament": tournament_json(tournament), "ratings": rows})
        else:
            standings.print_tournament(tournament)
            say()
            say("Ratings")
            ratings.print_ratings(rows)
        if not exit:
            sys.stdout.flush()
            with _ladder(connection):
                warn("\nIt stays up until Ctrl-C. Join with `arena bot submit NAME bot.py --rate`.")
                if pages := re.search(r"Pages: (\S+)", ready):
                    warn(f"Or write a bot in the browser: {pages[1]}join")
                    if settings.human_games:
                        warn(f"Play against the bots yourself: {pages[1]}play")
                    warn(f"Ratings and replays: {pages[1]}")
                raise typer.Exit(server.wait())


@contextmanager
def _ladder(connection: Connection) -> Iterator[None]:
    """Run a ladder that soon rests while the block runs, unless the arena has one of its own."""
    with connection.client() as client:
        if client.call(client.ladder.ListLadders, ListLaddersRequest()).ladders:
            yield
            return
        client.call(client.ladder.StartLadder, LadderOptions(precision=75).request())
        try:
            yield
        finally:
            with suppress(ArenaError):  # the server may have ended already
                client.call(client.ladder.StopLadder, StopLadderRequest(players=2))


@contextmanager
def _arena(
    settings: Settings, runner_settings: RunnerSettings
) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """Run `arena serve` while the block runs, and yield its process and its "ready" line."""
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
