"""The faults that strike the arena's processes and connections."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Protocol, TypeVar

import psutil

from arena.v1.games_pb2 import ListRunningGamesRequest
from benchmarks.chaos.bots import MOVE_MS, OUTSIDE
from benchmarks.chaos.testbed import Testbed

Fault = Callable[[], None]
T = TypeVar("T")


class Wait(Protocol):
    """A way to wait that keeps the tournaments going meanwhile."""

    def __call__(self, what: str, condition: Callable[[], T], /) -> T:
        """Return the condition's first true value. `what` names it in the report of a stall."""


class Faults:
    """Each fault is a method, which first waits until games are running for it to strike."""

    def __init__(self, testbed: Testbed, wait: Wait, random: Random) -> None:
        self._arena, self._wire, self._runner = testbed.arena, testbed.wire, testbed.runner
        self._wait, self._random = wait, random

    @property
    def weights(self) -> dict[Fault, int]:
        """How often each fault strikes. Those that take many seconds are the rarer ones."""
        return {
            self.kill_server: 7,
            self.terminate_everything: 7,
            self.freeze_server: 10,
            self.freeze_server_past_its_lease: 1,
            self.kill_redis: 11,
            self.cut_streams: 9,
            self.kill_runner: 9,
            self.terminate_runner: 9,
            self.kill_sandbox: 18,
            self.kill_results_worker: 14,
        }

    def await_games(self) -> list[psutil.Process]:
        """Wait until hosted and outside games are being played, and return the busy runners."""
        return self._wait("hosted and outside games", self._playing_runners)

    def kill_server(self) -> None:
        """Kill the server with SIGKILL, and start it again."""
        self.await_games()
        self._arena.kill()
        self._arena.start()

    def terminate_everything(self) -> None:
        """Stop the server and all its descendants at once, as systemd does, and start it again."""
        own = self._arena.child("arena runner")
        self._wait("a game on the server's own runner", lambda: own in self._playing_runners())
        everyone = [psutil.Process(self._arena.process.pid), *self._arena.children()]
        for process in everyone:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
                process.resume()
        self._arena.process.communicate(timeout=60)
        if status := self._arena.process.returncode:
            raise RuntimeError(f"The server ended with status {status} after SIGTERM.")
        self._arena.start()

    def freeze_server(self) -> None:
        """Freeze the server for up to twice the move time."""
        self._freeze_server(self._random.uniform(0.2, 2 * MOVE_MS / 1000))

    def freeze_server_past_its_lease(self) -> None:
        """Freeze the server for so long that its lease ends and its clients give up on it."""
        self._freeze_server(12)

    def kill_redis(self) -> None:
        """Kill the server's Redis, and leave it to the server to start it again."""
        self._kill_child("redis-server")

    def kill_results_worker(self) -> None:
        """Kill the results worker, and leave it to the server to start it again."""
        self._kill_child("arena.results.worker")

    def cut_streams(self) -> None:
        """Cut the outside bots and the second runner off briefly, and wait for the bots."""
        self.await_games()
        self._wire.refusing = True
        self._wire.cut()
        time.sleep(self._random.uniform(0.05, 0.4 * MOVE_MS / 1000))
        self._wire.refusing = False
        self._wait("the outside bots to reconnect", self._are_bots_online)
        time.sleep(MOVE_MS / 1000)  # two cuts within one turn could add up to more than its time

    def kill_runner(self) -> None:
        """Send SIGKILL to one of the runners while it plays a game."""
        self._end_runner(signal.SIGKILL)

    def terminate_runner(self) -> None:
        """Send SIGTERM to one of the runners while it plays a game."""
        self._end_runner(signal.SIGTERM)

    def kill_sandbox(self) -> None:
        """Send SIGKILL to all the processes of a sandbox whose bot is starting or on turn."""
        self._wait("a hosted bot's turn", self._kill_thawed_sandbox)

    def _freeze_server(self, seconds: float) -> None:
        self.await_games()
        self._arena.process.send_signal(signal.SIGSTOP)
        time.sleep(seconds)
        self._arena.process.send_signal(signal.SIGCONT)

    def _kill_child(self, word: str) -> None:
        child = self._arena.child(word)
        self.await_games()
        child.kill()
        psutil.wait_procs([child], timeout=60)

    def _are_bots_online(self) -> bool:
        return {bot.name for bot in self._arena.bots() if bot.online}.issuperset(OUTSIDE)

    def _end_runner(self, number: int) -> None:
        lot = self._random.choice([0, -1])  # drawn apart, so that timing does not affect the seed
        runner = self.await_games()[lot]
        if runner.pid == self._runner.process.pid:
            self._runner.stop(number)
            self._runner.start()
        else:  # the server starts its own again
            runner.send_signal(number)
            psutil.wait_procs([runner], timeout=60)

    def _kill_thawed_sandbox(self) -> bool:
        """Kill a sandbox that is not frozen, and return whether there was one."""
        for runner in self._playing_runners():
            for sandbox in runner.children():
                with suppress(psutil.NoSuchProcess, ProcessLookupError):
                    if sandbox.status() == psutil.STATUS_SLEEPING:
                        os.killpg(sandbox.pid, signal.SIGKILL)
                        return True
        return False

    def _playing_runners(self) -> list[psutil.Process]:
        """Return the runners that are amid a game, or none unless outside games run too."""
        request = ListRunningGamesRequest(page_size=200)
        names = {
            game.runner for game in self._arena.call("games", "ListRunningGames", request).games
        }
        if "" not in names:
            return []
        ours = [
            *psutil.Process(self._arena.process.pid).children(),
            psutil.Process(self._runner.process.pid),
        ]
        return [each for each in ours if any(name.endswith(f":{each.pid}") for name in names)]
