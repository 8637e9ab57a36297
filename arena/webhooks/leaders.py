"""The rule for when a change at the top of the ratings is worth a message."""

from collections.abc import Sequence

from arena.store.webhooks import Leaders
from arena.v1.ratings_pb2 import Rating

_QUIET_SECONDS = 600
_DAY = 86_400


def settled_leader(best: Sequence[Rating]) -> Rating | None:
    """Return the first of a leaderboard's ratings, unless it is too uncertain to name."""
    is_settled = best and best[0].games and not (best[0].provisional or best[0].isolated)
    return best[0] if is_settled else None


def announce(leaders: Leaders, best: Sequence[Rating], now: float) -> bool:
    """Return whether the first of `best` is to be announced now, and if so note it in `leaders`.

    Close rivals swap places all day on a ladder. So a bot that was announced in the last day is
    announced again only with a lead that is larger than its rating's error.
    """
    if not (top := settled_leader(best)) or top.bot == leaders.bot:
        return False
    recent = {bot: time for bot, time in leaders.announced.items() if now - time < _DAY}
    if any(now - time < _QUIET_SECONDS for time in recent.values()):
        return False
    if top.bot in recent and best[1:] and top.elo - best[1].elo <= top.error:
        return False
    leaders.bot, leaders.announced = top.bot, recent | {top.bot: now}
    return True
