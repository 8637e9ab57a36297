"""Waiting for a tournament to end, and the report with which tournament commands finish."""

from arena.cli.output import print_json, progress_bar, say, warn
from arena.cli.polling import poll
from arena.cli.tournament import standings
from arena.client.connection import Connection
from arena.client.tournaments import get_tournament, tournament_json
from arena.common.errors import ArenaError
from arena.tournament.spec import ENDED
from arena.v1 import tournaments_pb2 as pb


def wait_for_end(connection: Connection, id: str) -> pb.Tournament:
    """Wait for a tournament to end and return it, with a progress bar on a terminal.

    The wait survives a server that is away for up to two minutes.
    """
    looks = poll(connection, lambda client: get_tournament(client, id), 0.2)
    with progress_bar() as show:
        while not (now := next(looks)) or now.state not in ENDED:
            if now:
                show(now.games_done, now.games_total, now.waiting_for)
            else:
                show(None, None, "Waiting for the arena.")
    return now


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
