"""Who plays in a tournament, and in what order of seeding."""

import hashlib
import time
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Protocol

from arena.common.entrant_names import bot_of
from arena.common.errors import Invalid, NotFound, OverLimit, WrongState
from arena.common.profiles import why_barred
from arena.competition.elo import START
from arena.tournament.formats import setup_of
from arena.tournament.spec import MOST_ENTRANTS
from arena.v1.bots_pb2 import Bot
from arena.v1.tournaments_pb2 import Tournament

_WEEK = 7 * 24 * 3600


class RegisteredBots(Protocol):
    """The bots that an arena has."""

    bots: dict[str, Bot]

    def can_enter(self, name: str) -> bool:
        """Return whether that bot may enter tournaments."""


def named(tournament: Tournament) -> list[str]:
    """Return the entrants that the spec names, in `bots` or in the options of its format."""
    return list(dict.fromkeys([*tournament.bots, *setup_of(tournament).also_named()]))


def may_enter(entrant: str, tournament: Tournament, registry: RegisteredBots) -> bool:
    """Return whether the entrant can play in the tournament.

    Retiring a bot takes back nothing that it had handed in by a deadline. A grading takes retired
    bots in any case.
    """
    bot = registry.bots[bot_of(entrant)]
    if not bot.retired or bot.house or why_barred(bot):
        return registry.can_enter(bot.name)
    deadline = tournament.versions_as_of.ToNanoseconds()
    return tournament.HasField("grading") or 0 < deadline < bot.retire_time.ToNanoseconds()


def check_named(tournament: Tournament, registry: RegisteredBots) -> None:
    """Raise an ArenaError if the entrants that the spec names could never play."""
    bots = list(tournament.bots)
    if bots and tournament.tag:
        raise Invalid("Name the entrants either by --bots or by --tag, not both.")
    if repeated := [name for name, times in Counter(bots).items() if times > 1]:
        raise Invalid(f"Each bot can enter only once. Repeated: {', '.join(repeated)}.")
    bots = [bot_of(entrant) for entrant in named(tournament)]
    if unknown := [name for name in bots if name not in registry.bots]:
        raise NotFound(f"Not registered: {', '.join(unknown)}. See `arena bot list`.")
    for name in bots:
        if barred := why_barred(registry.bots[name]):
            raise WrongState(barred)
        if not may_enter(name, tournament, registry):
            why = "it is retired" if registry.bots[name].retired else "--no-house-bots is set"
            raise WrongState(f"{name} cannot play: {why}.")
    if tournament.bots:
        _check_enough(tournament, len(bots), "")


def choose(
    tournament: Tournament,
    registry: RegisteredBots,
    online: Collection[str],
    hosted: Collection[str],
    at_other_sizes: Collection[str] = (),
) -> list[str]:
    """Return the entrants as things stand now. A bot that the format names comes first.

    The bots in `at_other_sizes` do not play at the tournament's table size, and are left out.
    """
    able = [registry.bots[n] for n in sorted(registry.bots) if may_enter(n, tournament, registry)]
    if tournament.bots:
        bots = [name for name in tournament.bots if may_enter(name, tournament, registry)]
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
    if unfit := [bot for bot in bots if bot in at_other_sizes]:
        bots = [bot for bot in bots if bot not in at_other_sizes]
        who += f" Bots such as {unfit[0]} do not play at tables of {tournament.players}."
    if first := setup_of(tournament).first_entrant():
        if first in at_other_sizes or not may_enter(first, tournament, registry):
            raise WrongState(f"{first} can no longer play.")
        bots = [first, *(name for name in bots if name != first)]
    _check_enough(tournament, len(bots), who)
    return bots


def seeded(bots: Collection[str], ratings: Mapping[str, float], salt: str) -> list[str]:
    """Return the bots, strongest first. A lot decides between equal ratings, never the name."""
    return sorted(
        bots,
        key=lambda b: (
            -ratings.get(bot_of(b), START),
            hashlib.sha256(f"{salt} {b}".encode()).digest(),
        ),
    )


def _check_enough(tournament: Tournament, entrants: int, who: str) -> None:
    if entrants > MOST_ENTRANTS:
        raise OverLimit(f"A tournament can have at most {MOST_ENTRANTS} entrants.")
    for what, needed in setup_of(tournament).entrants_needed():
        if entrants < needed:
            raise Invalid(f"{what} at least {needed} bots, not {entrants}.{who}")
