"""Saying what a running stage is waiting for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from arena.common.text import duration
from arena.scheduler.stage_run import StageRun

_MOST_NAMES = _MOST_CAUSES = 5


def waiting_for(run: StageRun, arena_is_full: bool) -> str:
    """Return sentences that say what keeps the stage's pending games from starting.

    The result is empty while games are being played and nothing but busy bots is in the way.
    """
    if run.is_paused:
        return "The organiser has paused it."
    causes = [*_held_games(run), *_absences(run), *_other_tournaments(run)]
    if run.last_fault and not run.attempts.held:
        causes.append(f"Its last game did not count. {run.last_fault}")
    if not any(live.board or live.game.walkover for live in run.live.values()):
        if run.live:
            causes.append("Waiting for a runner to build and start its bots.")
        elif not run.is_blocked():
            causes += list(_busy(run, arena_is_full)) or ["Waiting for its turn with its bots."]
    return " ".join(causes)


def _held_games(run: StageRun) -> Iterator[str]:
    if held := list(run.attempts.held.values()):
        id, first = run.tournament.id, held[0]
        others = f", and so are {len(held) - 1} more" if held[1:] else ""
        yield (
            f"A game of {' and '.join(first.bots)} failed on runners several times and is held for "
            f"the organiser{others}. {first.reason} Play it again with "
            f"`arena tournament resume {id}`, or use `arena tournament withdraw {id} BOT`."
        )


def _absences(run: StageRun) -> Iterator[str]:
    """Yield a sentence for each cause of absence, naming the bots that it applies to."""
    absent = [bot for bot in run.absent() if bot not in run.pending.no_shows]
    by_cause = defaultdict(list)
    for bot in absent:
        by_cause[run.entrants.why_away(bot)].append(bot)
    for cause, bots in list(by_cause.items())[:_MOST_CAUSES]:
        yield cause.replace("{}", _listed(bots), 1)
    if not all(map(run.entrants.is_run_by_arena, absent)):
        yield f"A bot that stays away for {duration(run.tournament.patience_ms)} is a no-show."


def _other_tournaments(run: StageRun) -> Iterator[str]:
    by_tournament = defaultdict(list)
    for bot in run.playing:
        if id := run.entrants.gives_way_to(bot):
            by_tournament[id].append(bot)
    for id, bots in by_tournament.items():
        yield f"Waiting for tournament {id}, which goes first and needs {_listed(bots)}."


def _busy(run: StageRun, arena_is_full: bool) -> Iterator[str]:
    if arena_is_full:
        yield "The arena is playing as many games as --max-running-games allows."
    entrants, busy = run.entrants, []
    for bot in run.playing:
        if entrants.free_slots(bot) == 0 and not entrants.gives_way_to(bot):
            busy.append(bot)
    if any(map(entrants.submission, busy)):
        yield "Waiting for a free core on a runner."
    if outside := [bot for bot in busy if not entrants.submission(bot)]:
        yield f"Waiting for other games of {_listed(outside)} to end."


def _listed(bots: Sequence[str]) -> str:
    more = f" and {len(bots) - _MOST_NAMES} more" if len(bots) > _MOST_NAMES else ""
    return ", ".join(bots[:_MOST_NAMES]) + more
