"""The organiser, whose chores run beside the faults."""

import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from random import Random
from typing import Self

from arena.common.errors import ArenaError, Unavailable, WrongState
from arena.v1 import games_pb2
from arena.v1 import tournaments_pb2 as pb
from arena.v1.submissions_pb2 import UseVersionRequest
from benchmarks.chaos.bots import PYTHON
from benchmarks.chaos.testbed import Testbed
from benchmarks.chaos.workload import Workload

Chore = Callable[[], bool]
"""An attempt at one of the organiser's changes, which returns whether it found something to do."""


class Organiser:
    """Does chores one after another in a thread, and notes what the arena has confirmed.

    A chore that a fault interrupts, or that comes too late for its tournament, is tried afresh.
    """

    def __init__(self, testbed: Testbed, workload: Workload, random: Random) -> None:
        self.done: Counter[str] = Counter()
        self.errors: list[str] = []
        """The failures of chores that no fault explains."""
        self.voided: set[str] = set()
        self.withdrawn: set[tuple[str, str]] = set()
        """The tournament's id and the bot of each withdrawal."""
        self.held: list[str] = []
        """A line for each time that a game was found held."""
        self.backup = b""
        self._arena, self._workload, self._random = testbed.arena, workload, random
        self._versions = list(testbed.versions[PYTHON])
        self._thread, self._leaving = ThreadPoolExecutor(1), threading.Event()
        self._begun: list[Future[None]] = []
        self._last_refusal = "none"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not all(chore.done() for chore in self._begun):
            self.errors.append(f"A chore was left undone. The last refusal: {self._last_refusal}")
        self._leaving.set()
        self._thread.shutdown(wait=False, cancel_futures=True)

    @property
    def weights(self) -> dict[Chore, int]:
        """How often each chore is done. Voids and backups are rare, since they read every game."""
        return {
            self.void_game: 2,
            self.void_ladder_game: 2,
            self.void_runner_games: 1,
            self.back_up: 1,
            self.withdraw_bot: 4,
            self.pause_and_resume: 10,
            self.change_version: 6,
        }

    def begin(self, chore: Chore) -> None:
        """Have the chore done after those that were begun before, without waiting for it."""
        self._begun.append(self._thread.submit(self._persist, chore))

    def is_idle(self) -> bool:
        """Return whether every chore that was begun has ended."""
        while self._begun and self._begun[0].done():
            self._begun.pop(0).result()
        return not self._begun

    def resume_held_games(self) -> None:
        """Resume each tournament that has held games, and note them."""
        for tournament in self._workload.unfinished:
            if tournament.held_games:
                self.resume(tournament.id)
                self.held += [
                    f"game {game.number} of tournament {tournament.id}: {game.reason}"
                    for game in tournament.held_games
                ]

    def resume(self, id: str) -> bool:
        """Resume a tournament unless it has ended, and return whether the arena answered."""
        try:
            with suppress(WrongState):
                request = pb.ResumeTournamentRequest(id=id)
                self._arena.call("tournaments", "ResumeTournament", request)
        except Unavailable:
            return False
        return True

    def void_game(self) -> bool:
        """Void a game of any tournament so far, which may have finished long ago."""
        return self._void_one(self._latest_games(self._random.choice(list(self._workload.sizes))))

    def void_ladder_game(self) -> bool:
        """Void one of the ladders' latest games."""
        request = games_pb2.ListGamesRequest(ladder=True)
        return self._void_one(list(self._arena.call("games", "ListGames", request).games))

    def void_runner_games(self) -> bool:
        """Void what one runner played in the second up to one of its latest games."""
        id = self._random.choice(list(self._workload.sizes)[-10:])
        if not (games := [game for game in self._latest_games(id) if game.runner]):
            return False
        request = games_pb2.VoidRunnerGamesRequest(runner=games[0].runner, reason="chaos")
        request.start_time.FromMilliseconds(games[0].end_time.ToMilliseconds() - 1000)
        request.end_time.FromMilliseconds(games[0].end_time.ToMilliseconds() + 1)
        voided = self._arena.call("games", "VoidRunnerGames", request).voided_ids
        self.voided.update(voided)
        return bool(voided)

    def back_up(self) -> bool:
        """Make a backup, and keep it in place of the last."""
        self.backup = self._arena.backup()
        return True

    def withdraw_bot(self) -> bool:
        """Withdraw an entrant from a small tournament of punctual bots that has lost none yet."""
        tournament = self._random.choice(self._workload.unfinished or [pb.Tournament()])
        if tournament.title not in ("outside", "hosted") or tournament.withdrawn_bots:
            return False
        request = pb.WithdrawBotRequest(id=tournament.id, bot=self._random.choice(tournament.bots))
        self._arena.call("tournaments", "WithdrawBot", request)
        self.withdrawn.add((request.id, request.bot))
        return True

    def pause_and_resume(self) -> bool:
        """Pause a tournament for up to a second. It is resumed even if the pause got no answer."""
        if not (unfinished := self._workload.unfinished):
            return False
        id = self._random.choice(unfinished).id
        try:
            self._arena.call("tournaments", "PauseTournament", pb.PauseTournamentRequest(id=id))
            self._leaving.wait(self._random.random())
        finally:
            while not (self.resume(id) or self._leaving.wait(0.2)):
                pass
        return True

    def change_version(self) -> bool:
        """Make the other version of the hosted Python bot its current one."""
        current = self._arena.submissions(PYTHON)[0].version
        other = next(version for version in self._versions if version != current)
        self._arena.call("submissions", "UseVersion", UseVersionRequest(bot=PYTHON, version=other))
        return True

    def _persist(self, chore: Chore) -> None:
        while not self._leaving.is_set():
            try:
                if chore():
                    self.done[chore.__name__] += 1
                    return
            except (Unavailable, WrongState) as error:
                self._last_refusal = f"{chore.__name__}: {error}"
            except ArenaError as error:
                self.errors.append(f"{chore.__name__}: {error.status} {error}")
                return
            self._leaving.wait(0.2)

    def _void_one(self, games: list[games_pb2.Game]) -> bool:
        if games:
            request = games_pb2.VoidGameRequest(id=self._random.choice(games).id, reason="chaos")
            self._arena.call("games", "VoidGame", request)
            self.voided.add(request.id)
        return bool(games)

    def _latest_games(self, id: str) -> list[games_pb2.Game]:
        request = games_pb2.ListGamesRequest(tournament_id=id)
        return list(self._arena.call("games", "ListGames", request).games)
