"""The course of a chaos run: its faults, the end of its tournaments, and its audit."""

import subprocess
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import TypeVar

from arena.common.errors import ArenaError, Unavailable
from arena.v1.game_pb2 import ENDING_FINISHED
from arena.v1.games_pb2 import ListGamesRequest, VoidGameRequest
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_PAUSED
from benchmarks.chaos import checks
from benchmarks.chaos.answers import all_answers
from benchmarks.chaos.bots import BUGGY, PUNCTUAL_CODE, SPARE
from benchmarks.chaos.deck import deal
from benchmarks.chaos.faults import Faults
from benchmarks.chaos.impatience import ImpatientCallers
from benchmarks.chaos.organiser import Organiser
from benchmarks.chaos.report import Report
from benchmarks.chaos.testbed import Testbed, open_testbed
from benchmarks.chaos.workload import Workload
from tests.rig.audit import audit

T = TypeVar("T")
Progress = Callable[[str], None]

_PATIENCE = 90  # seconds after which a wait counts as a stall
_TEND_EVERY = 0.5  # seconds
_LEAD = 4  # faults by which the bulk of the games is created ahead of time
_RESTART = "answers changed by a restart"
_STALLS = (TimeoutError, subprocess.TimeoutExpired, RuntimeError, ArenaError)


def run(
    folder: Path, games: int, faults: int, seed: int, progress: Progress = lambda line: None
) -> Report:
    """Play at least `games` games through `faults` faults in a new arena, and return the report."""
    started, report = time.monotonic(), Report()
    try:
        progress("Starting the arena, and trying its hosted bots")
        with open_testbed(folder) as testbed:
            ChaosRun(testbed, seed, report, progress).run(games, faults)
    except _STALLS as error:
        report.add("errors that ended the run", [f"{type(error).__name__}: {error}"])
    report.add("tracebacks in the logs", checks.tracebacks(sorted(folder.glob("*/log"))))
    report.seconds = time.monotonic() - started
    return report


class ChaosRun:
    """Keeps an arena busy while faults strike in a seeded order, and fills in the report."""

    def __init__(self, testbed: Testbed, seed: int, report: Report, progress: Progress) -> None:
        self._testbed, self._arena = testbed, testbed.arena
        self._report, self._progress, self._random = report, progress, Random(seed)
        self._workload = workload = Workload(testbed.arena, seed)
        self._organiser = Organiser(testbed, workload, Random(f"organiser {seed}"))
        self._callers = ImpatientCallers(testbed, self._random)
        self._faults = Faults(testbed, self._wait, self._random)
        self._games_wanted, self._striking, self._tended = 0, True, 0.0

    def run(self, games: int, faults: int) -> None:
        """Play through the faults and audit the arena. After a stall, only play is checked."""
        try:
            with self._organiser:
                self._strike(games, faults)
                self._finish(games)
        finally:
            self._progress("Checking the games")
            self._check_play()
        self._check_at_rest()

    def give_up_on_slow_redis(self) -> None:
        """Let callers give up while Redis is slow, and compare the answers across a restart."""
        self._wait("the organiser's chores to end", self._organiser.is_idle)
        self._wait("a trial to end", lambda: self._testbed.has_verdicts(SPARE))
        self._faults.await_games()
        self._callers.prepare()
        self._callers.give_up()
        self._report.add(_RESTART, self._callers.changes_over_restart())
        self._callers.replace_deleted_version()
        for tournament in self._arena.tournaments(unfinished=True):
            if tournament.state == TOURNAMENT_STATE_PAUSED:
                self._organiser.resume(tournament.id)

    def _strike(self, games: int, count: int) -> None:
        """Strike with each fault once its share of the games is done, beside one chore."""
        faults = deal(self._faults.weights | {self.give_up_on_slow_redis: 5}, count, self._random)
        chores = deal(self._organiser.weights, count, self._random)
        for done, (fault, chore) in enumerate(zip(faults, chores, strict=True)):
            self._games_wanted = min(games, games * (done + _LEAD) // count)
            while self._workload.games_done < games * done // count:
                self._await_progress()
            self._faults.await_games()
            self._organiser.begin(chore)
            time.sleep(self._random.uniform(0, 0.2))
            fault()
            self._report.faults[fault.__name__] += 1
            played = self._workload.games_done
            self._progress(f"{done + 1} of {count} faults, {played:,} games: {fault.__name__}")

    def _finish(self, games: int) -> None:
        """Wait until there are enough games, and every chore, trial and tournament has ended."""
        self._progress("Finishing the tournaments")
        self._games_wanted = games
        self._wait("the organiser's chores to end", self._organiser.is_idle)
        self._striking, self._tended = False, 0  # the last chore may have reopened a tournament
        self._wait("a trial to end", lambda: self._testbed.has_verdicts(SPARE))
        while self._workload.unfinished or self._workload.games_done < games:
            self._await_progress()
        self._empty_ladders()

    def _empty_ladders(self) -> None:
        """See that the ladders still play on runners, and then leave them with no bots."""
        arena = self._arena

        def latest_on_a_runner() -> str:
            found = arena.call("games", "ListGames", ListGamesRequest(ladder=True)).games
            return next((str(game.id) for game in found if game.runner), "")

        before = latest_on_a_runner()
        self._wait("a ladder game on a runner", lambda: latest_on_a_runner() not in ("", before))
        for ladder in arena.ladders():
            arena.start_ladder(players=ladder.players, tag="nobody")
        self._wait("the ladders' games to end", lambda: not arena.metrics()["arena_games_running"])
        last = arena.call("games", "ListGames", ListGamesRequest(ladder=True)).games[0]
        arena.call("games", "VoidGame", VoidGameRequest(id=last.id))  # which waits for the ratings

    def _await_progress(self) -> None:
        workload = self._workload
        before = workload.games_done, len(workload.unfinished)
        self._wait(
            "another game", lambda: (workload.games_done, len(workload.unfinished)) != before
        )

    def _wait(self, what: str, condition: Callable[[], T]) -> T:
        """Keep the tournaments going until the condition holds. Raises TimeoutError on a stall."""
        until = time.monotonic() + _PATIENCE
        while time.monotonic() < until:
            with suppress(Unavailable):
                if time.monotonic() > self._tended + _TEND_EVERY:
                    self._tend()
                if value := condition():
                    return value
            time.sleep(0.05)
        raise TimeoutError(f"The run waited {_PATIENCE} s for {what}.")

    def _tend(self) -> None:
        self._workload.refresh()
        self._organiser.resume_held_games()
        self._workload.grow_to(self._games_wanted)
        if self._striking:
            self._workload.keep_busy()
        self._tended = time.monotonic()

    def _check_play(self) -> None:
        """Count what was done, and make the checks that hold even while games are running."""
        report, organiser = self._report, self._organiser
        report.chores, report.held_games = organiser.done, organiser.held
        report.abandoned_calls = self._callers.abandoned
        with suppress(Unavailable):  # then the stall that led here is the better report
            games, tournaments = self._arena.games(), self._arena.tournaments()
            standing = [game for game in games if not game.HasField("void_reason")]
            report.games, report.void_games = len(standing), len(games) - len(standing)
            report.hosted_games = sum(bool(game.runner) for game in standing)
            report.ladder_games = sum(game.HasField("ladder_seed") for game in standing)
            report.tournaments = len(tournaments)
            report.buggy_forfeits = Counter(
                bot
                for game in standing
                for bot, result in zip(game.bots, game.results, strict=True)
                if bot in BUGGY and result.ending != ENDING_FINISHED
            )
            report.add("forfeits by punctual bots", checks.false_forfeits(games, tournaments))
            report.add("unfinished tournaments", checks.unfinished(tournaments))
            report.add("buggy bots that never forfeited", checks.unpunished_bugs(games))
            report.add(
                "failed trials of punctual bots", checks.failed_trials(self._arena, PUNCTUAL_CODE)
            )
            report.add("failed calls of the organiser", organiser.errors)
            report.add(
                "confirmed changes that were forgotten",
                checks.forgotten_changes(games, tournaments, organiser.voided, organiser.withdrawn),
            )

    def _check_at_rest(self) -> None:
        """Audit the standings and ratings, and compare answers after a restart and a restore."""
        arena, report = self._arena, self._report
        folder, tokens = self._testbed.folder, self._testbed.tokens
        self._progress("Replaying the games, and computing the standings and ratings")
        found = audit(arena, list({*self._workload.sizes, *(t.id for t in arena.tournaments())}))
        report.add("games lost", ["a game without a result"] * found.lost)
        report.add("games counted twice", ["a game with a second result"] * found.counted_twice)
        wrong = [*found.mismatches, *checks.stale_leaders(arena)]
        report.add("wrong standings, ratings or boards", wrong)
        self._progress("Comparing the answers after a restart and after a restore")
        answers, backup = all_answers(arena, tokens), arena.backup()
        report.add(_RESTART, checks.changes_over_restart(arena, tokens, answers))
        changed = list(checks.changes_over_restore(backup, folder / "restored", tokens, answers))
        if earlier := self._organiser.backup:
            changed += checks.gaps_in_backup(earlier, folder / "restored-earlier", arena.games())
        report.add("answers changed by a restore", changed)
