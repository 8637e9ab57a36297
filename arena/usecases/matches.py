"""What a bot's owner may start without the admin: a small, unrated tournament, called a match."""

from collections.abc import Iterable

from arena.common.entrant_names import bot_of
from arena.common.errors import Denied, OverLimit
from arena.v1.tournaments_pb2 import Tournament

MOST_GAMES = 100

_MOST_BOTS, _MOST_AT_ONCE = 8, 2
_MOVE_MS, _BANK_MS, _PATIENCE_MS = 5000, 60_000, 120_000


def check_allowed(owner: str, requested: Tournament) -> None:
    """Raise Denied unless the request is for an unrated match in which the owner's bot plays."""
    named = [*requested.bots, requested.gauntlet.bot]
    if not requested.unrated or owner not in (bot_of(name.lower()) for name in named):
        raise Denied(
            f"This needs the admin token. With its own, {owner} can start only an unrated match "
            "in which it plays: see `arena bot match`."
        )
    if requested.hosted_only or requested.HasField("versions_as_of") or requested.hidden:
        raise Denied("Only the admin can ask for hosted_only, versions_as_of or hidden.")


def check_size(spec: Tournament) -> None:
    """Raise OverLimit if the match has too many bots or too much time."""
    control = spec.time_control
    if not (
        0 < len(spec.bots) <= _MOST_BOTS
        and 0 < control.move_time_ms <= _MOVE_MS
        and control.bank_ms <= _BANK_MS
        and spec.patience_ms <= _PATIENCE_MS
    ):
        raise OverLimit(
            f"A match names up to {_MOST_BOTS} bots, with at most {_MOVE_MS}ms a move, "
            f"{_BANK_MS}ms of bank and {_PATIENCE_MS}ms of patience."
        )


def check_room(owner: str, running: Iterable[Tournament]) -> None:
    """Raise OverLimit if the owner has as many matches running as are allowed."""
    ids = [tournament.id for tournament in running if tournament.owner == owner]
    if len(ids) >= _MOST_AT_ONCE:
        raise OverLimit(f"{owner}'s matches {' and '.join(ids)} are running. Let one end first.")
