"""Waiting for a tournament to end, and the report with which tournament commands finish."""

import time

from arena.cli.output import print_json, progress_bar, say, warn
from arena.cli.tournament import standings
from arena.client.connection import Connection
from arena.client.tournaments import get_tournament, tournament_json
from arena.common.errors import ArenaError, TimedOut, Unavailable
from arena.tournament.spec import ENDED
from arena.v1 import tournaments_pb2 as pb

_LONGEST_OUTAGE = 120  # seconds for which a wait outlasts the server


def wait_for_end(connection: Connection, id: str) -> pb.Tournament:
    """Wait for a tournament to end and return it, with a progress bar on a terminal.

    The wait survives a server that is away for up to two minutes.
    """
    seen = time.monotonic()
    with progress_bar() as show:
        while True:
            try:
                with connection.reader() as client:
                    while (now := get_tournament(client, id)).state not in ENDED:
                        show(now.games_done, now.games_total, now.waiting_for)
                        seen = time.monotonic()
                        time.sleep(0.2)
                    return now
            except (Unavailable, TimedOut):
                if time.monotonic() - seen > _LONGEST_OUTAGE:
                    raise
                show(None, None, "Waiting for the arena.")
                time.sleep(0.5)


def report(connection: Connection, tournament: pb.Tournament, wait: bool, json: bool) -> None:
    """Print a tournament, or the forecast of a dry run, which has no id.

    With `wait`, wait for its end first, and raise ArenaError if it was cancelled.
    """
    id = tournament.id
    if wait and id:
        try:
            tournament = wait_for_end(connection, id)
        except KeyboardInterrupt:
            warn(f"Tournament {id} plays on. See `arena tournament show {id}`.")
            raise
    if json:
        print_json(tournament_json(tournament))
    elif id:
        standings.print_tournament(tournament)
    else:
        standings.print_forecast(tournament)
        say("Nothing was created.")
    if wait and tournament.state == pb.TOURNAMENT_STATE_CANCELLED:
        raise ArenaError(f"Tournament {id} was cancelled.")
