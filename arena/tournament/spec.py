"""A tournament's spec: the options that a caller may choose, with their limits and defaults."""

from google.protobuf.unknown_fields import UnknownFieldSet

from arena.common.entrant_names import checked_entrant, version_of
from arena.common.errors import Invalid
from arena.common.text import checked_length, checked_name
from arena.competition.pairing import SEAT_ORDERS
from arena.tournament.formats import setup_of
from arena.v1 import tournaments_pb2
from arena.v1.tournaments_pb2 import Tournament

MOST_ENTRANTS = 2000
LONGEST_TURN_MS = 24 * 3600 * 1000
ENDED = (tournaments_pb2.TOURNAMENT_STATE_FINISHED, tournaments_pb2.TOURNAMENT_STATE_CANCELLED)


def checked_spec(requested: Tournament) -> Tournament:
    """Return only what a caller may choose, with defaults filled in. Raises Invalid."""
    tournament = Tournament(
        title=checked_length(requested.title, "title"),
        bots=map(checked_entrant, requested.bots[: MOST_ENTRANTS + 1]),
        tag=requested.tag and checked_name(requested.tag, "tag"),
        players=requested.players or 2,
        boards=requested.boards or 5,
        time_control=requested.time_control,
        seed=requested.seed if requested.HasField("seed") else None,
        patience_ms=requested.patience_ms if requested.HasField("patience_ms") else 120_000,
        unrated=requested.unrated,
        hidden=requested.hidden,
        games_at_once=requested.games_at_once,
        finish_within_ms=requested.finish_within_ms,
        hosted_only=requested.hosted_only or requested.HasField("versions_as_of"),
    )
    if requested.HasField("versions_as_of"):
        as_of = requested.versions_as_of
        if not (0 < as_of.seconds < 2**37 and 0 <= as_of.nanos < 10**9):
            raise Invalid("versions_as_of is not a time since 1970.")
        tournament.versions_as_of.CopyFrom(as_of)
    named = [*tournament.bots, requested.gauntlet.bot]
    if not tournament.unrated and (versions := list(filter(version_of, named))):
        raise Invalid(
            f"A version such as {versions[0][:100]} can play only in an unrated tournament. "
            "Add --unrated, or name the bot alone."
        )
    if tournament.players not in SEAT_ORDERS:
        raise Invalid(f"A table seats 2, 3 or 4 players, not {tournament.players}.")
    control = tournament.time_control
    if not (control.move_time_ms or requested.finish_within_ms):
        if requested.HasField("time_control"):
            raise Invalid("The move time must be at least 1ms.")
        control.move_time_ms = 1000
    if max(control.move_time_ms, control.bank_ms) > LONGEST_TURN_MS:
        raise Invalid("The move time and the bank can each be at most 24h.")
    # A request from a later version may name a format, which arrives here as unknown bytes.
    unknown = UnknownFieldSet(requested)
    has_message = any(isinstance(unknown[n].data, bytes) for n in range(len(unknown)))
    default = "" if has_message else "round_robin"
    setup_of(requested, default).copy_options(tournament)
    return tournament
