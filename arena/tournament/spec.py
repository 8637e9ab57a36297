"""The terms of a tournament: what may be asked for, and what is meant when it is left out."""

from arena.common.errors import Invalid
from arena.common.text import fold_name, limited
from arena.competition.pairing import SEAT_ORDERS
from arena.v1 import tournaments_pb2
from arena.v1.tournaments_pb2 import Tournament

MOST_ENTRANTS = 2000
LONGEST_TURN_MS = 24 * 3600 * 1000
ENDED = (tournaments_pb2.TOURNAMENT_STATE_FINISHED, tournaments_pb2.TOURNAMENT_STATE_CANCELLED)


def checked_spec(requested: Tournament) -> Tournament:
    """What a caller may choose, checked and with its defaults."""
    tournament = Tournament(
        title=limited(requested.title, "title"),
        bots=map(fold_name, requested.bots[: MOST_ENTRANTS + 1]),
        tag=requested.tag and fold_name(requested.tag, "tag"),
        players=requested.players or 2,
        boards=requested.boards or 5,
        time_control=requested.time_control,
        seed=requested.seed if requested.HasField("seed") else None,
        patience_ms=requested.patience_ms if requested.HasField("patience_ms") else 120_000,
        unrated=requested.unrated,
        games_at_once=requested.games_at_once,
        finish_within_ms=requested.finish_within_ms,
        hosted_only=requested.hosted_only or requested.HasField("versions_as_of"),
    )
    if requested.HasField("versions_as_of"):
        as_of = requested.versions_as_of
        if not (0 < as_of.seconds < 2**37 and 0 <= as_of.nanos < 10**9):
            raise Invalid("versions_as_of is not a time since 1970.")
        tournament.versions_as_of.CopyFrom(as_of)
    if tournament.players not in SEAT_ORDERS:
        raise Invalid(f"A table seats 2, 3 or 4 players, not {tournament.players}.")
    control = tournament.time_control
    if not (control.move_time_ms or requested.finish_within_ms):
        if requested.HasField("time_control"):
            raise Invalid("The move time must be at least 1ms.")
        control.move_time_ms = 1000
    if max(control.move_time_ms, control.bank_ms) > LONGEST_TURN_MS:
        raise Invalid("The move time and the bank can each be at most 24h.")
    match requested.WhichOneof("format"):
        case "bracket":
            asked, bracket = requested.bracket, tournament.bracket
            bracket.groups, bracket.playoff = asked.groups or 1, asked.playoff
            bracket.extra_boards = asked.extra_boards if asked.HasField("extra_boards") else 3
            if not (bracket.playoff != 1 and bracket.playoff <= 256 and bracket.extra_boards <= 20):
                raise Invalid("A playoff has 2 to 256 bots, and at most 20 extra boards.")
        case "gauntlet":
            tournament.gauntlet.bot = fold_name(requested.gauntlet.bot)
        case _:
            tournament.round_robin.SetInParent()
    return tournament
