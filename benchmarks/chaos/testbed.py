"""The processes of a chaos run: a server, a second runner, and bots behind a relay."""

import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import fishbot
from arena.v1.bots_pb2 import Bot, UpdateBotRequest
from arena.v1.game_pb2 import TimeControl
from arena.v1.submissions_pb2 import (
    SUBMISSION_STATE_PASSED,
    SUBMISSION_STATE_PENDING,
    GetSubmissionRequest,
)
from benchmarks.chaos import bots
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.crowd import crowd
from tests.rig.runner import Runner
from tests.rig.wire import Wire


@dataclass
class Testbed:
    """A running arena with its bots. The outside bots and `runner` reach it through `wire`."""

    folder: Path
    arena: Arena
    wire: Wire
    runner: Runner
    tokens: dict[str, list[str]] = field(default_factory=dict)
    """Every token that each bot is known to have had, oldest first."""
    versions: dict[str, dict[str, bots.Code]] = field(default_factory=dict)
    """The code of each punctual hosted bot, by the labels of its versions."""

    def register(self, bot: str) -> str:
        """Register a bot, and return its token."""
        self.tokens[bot] = [self.arena.register(bot)]
        return self.tokens[bot][0]

    def submit(self, bot: str, code: bots.Code) -> str:
        """Upload code for a bot and return its version's label, without waiting for its trial."""
        folder, token = bots.write(code, self.folder / "bots" / bot), self.tokens[bot][-1]
        return fishbot.submit(folder, address=self.arena.address, token=token, wait=False).version

    def has_verdicts(self, bot: str) -> bool:
        """Return whether all the bot's trials have ended."""
        return all(each.state != SUBMISSION_STATE_PENDING for each in self.arena.submissions(bot))


@contextmanager
def open_testbed(folder: Path) -> Iterator[Testbed]:
    """Run an arena in the folder for a `with` block, and yield it once its bots can play."""
    token = secrets.token_hex(16)
    flags = "--runner", "--cores=1", "--drain-time=2s", f"--runner-token={token}"
    with ExitStack() as stack:
        arena = stack.enter_context(Arena(folder / "server", *flags))
        wire = stack.enter_context(Wire(arena.port))
        runner = stack.enter_context(Runner(folder / "runner", wire.address, token))
        testbed = Testbed(folder, arena, wire, runner)
        for names, think_ms in ((bots.QUICK, 0), ([bots.SLOW, *bots.LADDER_ONLY], 10)):
            tokens = {name: testbed.register(name) for name in names}
            stack.enter_context(crowd(wire.address, tokens, capacity=64, think_ms=think_ms))
        _host_bots(testbed)
        _start_ladders(testbed)
        yield testbed


def _host_bots(testbed: Testbed) -> None:
    """Register the hosted bots, and see each of their versions through its trial."""
    for bot in bots.HOSTED:
        testbed.register(bot)
    wait_for(lambda: len(testbed.arena.runners()) == 2, every=0.1)
    # A trial that ends after the bot's expiry fails, so a slow machine needs a later one.
    for seconds in (6, 20, 60):
        testbed.submit(bots.EXPIRING, bots.expiring_bot(expiry := time.time() + seconds))
        if not _failure(testbed, bots.EXPIRING):
            break
    for bot, code in bots.BUGGY_CODE.items():
        testbed.submit(bot, code)
    for bot, versions in bots.PUNCTUAL_CODE.items():
        testbed.versions[bot] = {testbed.submit(bot, code): code for code in versions}
    for bot in bots.HOSTED:
        if failure := _failure(testbed, bot):
            raise RuntimeError(f"{bot} failed its trial. {failure}")
    time.sleep(max(0, expiry - time.time()))


def _start_ladders(testbed: Testbed) -> None:
    """Start ladders that never rest, among some bots of every kind."""
    arena, control = testbed.arena, TimeControl(move_time_ms=bots.MOVE_MS)
    for name in (*bots.LADDER_ONLY, bots.QUICK[3], *bots.PUNCTUAL_CODE, "crash"):
        request = UpdateBotRequest(bot=Bot(name=name, tags=["ladder"]))
        request.update_mask.paths.append("tags")
        arena.call("bots", "UpdateBot", request)
    for players in (2, 3):
        arena.start_ladder(players=players, time_control=control, tag="ladder", precision=5)


def _failure(testbed: Testbed, bot: str) -> str:
    """Wait for the bot's trials, and return the report of the last one if it failed."""
    wait_for(partial(testbed.has_verdicts, bot), every=0.1)
    request = GetSubmissionRequest(bot=bot, number=len(testbed.arena.submissions(bot)))
    last = testbed.arena.call("submissions", "GetSubmission", request).submission
    return "" if last.state == SUBMISSION_STATE_PASSED else str(last.report)
