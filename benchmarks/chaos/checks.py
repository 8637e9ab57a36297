"""The checks that the chaos run adds to the audit of games, standings and ratings.

Each yields a line for everything that it finds wrong.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from arena.common.errors import ArenaError
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_NO_SHOW, Ending
from arena.v1.games_pb2 import Game
from arena.v1.submissions_pb2 import SUBMISSION_STATE_PASSED
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_FINISHED, Tournament, TournamentState
from benchmarks.chaos.answers import Answers, Tokens, all_answers, differences
from benchmarks.chaos.bots import BUGGY, EXPIRING
from tests.rig.arena import Arena


def unfinished(tournaments: Iterable[Tournament]) -> Iterator[str]:
    """Yield each tournament that has not finished, with what it waits for."""
    for each in tournaments:
        if each.state != TOURNAMENT_STATE_FINISHED:
            yield (
                f"tournament {each.id} of {', '.join(each.bots)}: "
                f"{TournamentState.Name(each.state)}, {each.games_done} of {each.games_total} "
                f"games, {len(each.held_games)} held, waiting for: {each.waiting_for or 'nothing'}"
            )


def false_forfeits(games: Iterable[Game], tournaments: Iterable[Tournament]) -> Iterator[str]:
    """Yield each forfeit that neither a bug nor a withdrawal explains, even in a void game."""
    withdrawn = _withdrawals(tournaments)
    for game in games:
        for seat, (bot, result) in enumerate(zip(game.bots, game.results, strict=True)):
            if result.ending == ENDING_NO_SHOW:
                explained = (game.tournament_id, bot) in withdrawn
            else:
                explained = bot == EXPIRING or (bot in BUGGY and seat == 0)
            if result.ending != ENDING_FINISHED and not explained:
                yield (
                    f"{bot} in game {game.id} at {game.end_time.ToJsonString()}: "
                    f"{Ending.Name(result.ending)} {result.explanation}"
                )


def unpunished_bugs(games: Iterable[Game]) -> Iterator[str]:
    """Yield each buggy bot that has never forfeited a game that it came to."""
    forfeited = {
        bot
        for game in games
        for bot, result in zip(game.bots, game.results, strict=True)
        if result.ending not in (ENDING_FINISHED, ENDING_NO_SHOW)
    }
    yield from (bot for bot in BUGGY if bot not in forfeited)


def failed_trials(arena: Arena, bots: Iterable[str]) -> Iterator[str]:
    """Yield each submission of those bots that has not passed its trial."""
    for bot in bots:
        for submission in arena.submissions(bot):
            if submission.state != SUBMISSION_STATE_PASSED:
                yield f"submission {submission.number} of {bot}"


def forgotten_changes(
    games: Iterable[Game],
    tournaments: Iterable[Tournament],
    voided: set[str],
    withdrawn: set[tuple[str, str]],
) -> Iterator[str]:
    """Yield each void and each withdrawal that the arena confirmed and no longer shows."""
    for id in sorted(voided - {game.id for game in games if game.HasField("void_reason")}):
        yield f"the void of game {id}"
    for id, bot in sorted(withdrawn - _withdrawals(tournaments)):
        yield f"the withdrawal of {bot} from tournament {id}"


def stale_leaders(arena: Arena) -> Iterator[str]:
    """Yield each hosted bot whose current version has rated games but is off the leaderboard."""
    current = {(bot.name, bot.hosted_version) for bot in arena.bots() if bot.hosted_version}
    for players in (2, 3, 4):
        leaders = arena.ratings(players)
        for bot, version in sorted(current.intersection(arena.version_ratings(players))):
            if leaders[bot].version != version:
                yield f"the leaderboard version of {bot} at tables of {players}"


def changes_over_restart(arena: Arena, tokens: Tokens, answers: Answers) -> Iterator[str]:
    """Kill and start the server, and yield each of its answers that has changed."""
    arena.kill()
    arena.start()
    yield from differences(answers, all_answers(arena, tokens))


def changes_over_restore(
    backup: bytes, folder: Path, tokens: Tokens, answers: Answers
) -> Iterator[str]:
    """Restore the backup into a new arena, and yield each answer that differs there."""
    with Arena(folder, "--no-house-bots") as new:
        try:
            new.restore(backup)
        except ArenaError as error:
            yield f"the last backup does not restore: {error}"
        else:
            yield from differences(answers, all_answers(new, tokens))


def gaps_in_backup(backup: bytes, folder: Path, games: Sequence[Game]) -> Iterator[str]:
    """Restore a backup from amid play, and yield where its games are not the first of `games`."""
    with Arena(folder, "--no-house-bots") as new:
        try:
            count = new.restore(backup).games
        except ArenaError as error:
            yield f"the backup from amid the faults does not restore: {error}"
        else:
            yield from differences(_as_played(games[:count]), _as_played(new.games()[:count]))


def tracebacks(logs: Collection[Path]) -> Iterator[str]:
    """Yield the place of each traceback in the logs."""
    for log in logs:
        for number, line in enumerate(log.read_text().splitlines(), 1):
            if line.lstrip(" +|").startswith(("Traceback", "Exception Group Traceback")):
                yield f"{log}:{number}"


def _withdrawals(tournaments: Iterable[Tournament]) -> set[tuple[str, str]]:
    return {(each.id, bot) for each in tournaments for bot in each.withdrawn_bots}


def _as_played(games: Iterable[Game]) -> Answers:
    """Return the games without their voids, which may have come after a backup."""
    answers = {}
    for number, game in enumerate(games, 1):
        answers[f"game {number} of the backup"] = copy = Game()
        copy.CopyFrom(game)
        copy.ClearField("void_reason")
    return answers
