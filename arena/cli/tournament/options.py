"""Turning a command's flags into the tournament to request."""

from arena.cli.options import deadline_option
from arena.client.tournament_options import GameOptions, TournamentOptions
from arena.v1.tournaments_pb2 import Tournament


def requested_tournament(
    options: TournamentOptions, game_options: GameOptions, time_zone: str = ""
) -> Tournament:
    """Return the tournament, and print its deadline as it was read. Raises UsageError."""
    if options.versions_as_of is not None:
        deadline_option(options.versions_as_of, time_zone)
    return options.tournament(game_options, time_zone)
