"""Who plays in a tournament, and in what order of seeding."""

import hashlib
import time
from collections import Counter
from collections.abc import Collection, Mapping

from arena.accounts.registry import Registry
from arena.common.errors import Invalid, NotFound, OverLimit, WrongState
from arena.competition.elo import START
from arena.tournament.spec import MOST_ENTRANTS
from arena.v1.tournaments_pb2 import Tournament

_WEEK = 7 * 24 * 3600


def check_named(tournament: Tournament, registry: Registry) -> None:
    """Refuse a list of entrants that could never play."""
    bots = list(tournament.bots)
    if bots and tournament.tag:
        raise Invalid("Name the entrants either by --bots or by --tag, not both.")
    if repeated := [name for name, times in Counter(bots).items() if times > 1]:
        raise Invalid(f"Each bot can enter only once. Repeated: {', '.join(repeated)}.")
    bots += {tournament.gauntlet.bot} - {"", *bots}
    if unknown := [name for name in bots if name not in registry.bots]:
        raise NotFound(f"Not registered: {', '.join(unknown)}. See `arena bot list`.")
    for name in bots:
        if not registry.can_enter(name):
            why = "it is retired" if registry.bots[name].retired else "--no-house-bots is set"
            raise WrongState(f"{name} cannot play: {why}.")
    if tournament.bots:
        _check_enough(tournament, len(bots), "")


def choose(
    tournament: Tournament, registry: Registry, online: Collection[str], hosted: Collection[str]
) -> list[str]:
    """The entrants as things stand now. A gauntlet's own bot comes first."""
    able = [registry.bots[name] for name in sorted(registry.bots) if registry.can_enter(name)]
    if tournament.bots:
        bots = [name for name in tournament.bots if registry.can_enter(name)]
        who = " Some of those named can no longer play."
    elif tournament.tag:
        bots = [bot.name for bot in able if tournament.tag in bot.tags]
        who = f" The entrants are the bots with the tag {tournament.tag}."
    elif tournament.hosted_only:
        bots = [bot.name for bot in able if bot.name in hosted]
        who = " Without --bots or --tag, the entrants are the bots with a submitted version."
    else:
        recent = {bot.name for bot in able if bot.last_seen_time.seconds > time.time() - _WEEK}
        active = {*recent, *online, *hosted}
        bots = [bot.name for bot in able if not bot.house and bot.name in active]
        who = (
            " Without --bots or --tag, the entrants are the bots that are hosted or were online "
            "in the last week."
        )
    if challenger := tournament.gauntlet.bot:
        if not registry.can_enter(challenger):
            raise WrongState(f"{challenger} can no longer play.")
        bots = [challenger, *(name for name in bots if name != challenger)]
    _check_enough(tournament, len(bots), who)
    return bots


def seeded(bots: Collection[str], ratings: Mapping[str, float], salt: str) -> list[str]:
    """Strongest first. A lot decides between equal ratings, never the name."""
    return sorted(
        bots,
        key=lambda b: (-ratings.get(b, START), hashlib.sha256(f"{salt} {b}".encode()).digest()),
    )


def _check_enough(tournament: Tournament, entrants: int, who: str) -> None:
    players, groups, playoff = (
        tournament.players,
        tournament.bracket.groups,
        tournament.bracket.playoff,
    )
    if entrants > MOST_ENTRANTS:
        raise OverLimit(f"A tournament can have at most {MOST_ENTRANTS} entrants.")
    for what, needed in (
        (f"Tables of {players} need", players),
        (f"{groups} groups at tables of {players} need", groups * players),
        (f"A playoff of {playoff} needs", playoff),
    ):
        if entrants < needed:
            raise Invalid(f"{what} at least {needed} bots, not {entrants}.{who}")
