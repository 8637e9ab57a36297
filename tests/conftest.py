import itertools
import os
import signal
import subprocess
from contextlib import ExitStack

import pytest
from hypothesis import settings

from arena.system.children import clean_environment, python, spawn
from tests.commands import run_arena
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.outside_redis import OutsideRedis
from tests.wire_bots import WireBot

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=1000, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)

# A full review takes seconds, and every replay that a test opens asks for one.
os.environ["ARENA_REVIEW_WORK"] = "100"

_names = (f"bot{n}" for n in itertools.count())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI may skip nothing: {report.longrepr}"
    return report


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="session")
def shared_arena(tmp_path_factory):
    with Arena(tmp_path_factory.mktemp("shared"), "--calls-per-second=10000") as arena:
        yield arena
    assert "Traceback" not in arena.log()


@pytest.fixture
def arena(shared_arena):
    """An arena with house bots that many tests use, each with bots of its own."""
    return shared_arena


@pytest.fixture
def new_arena(tmp_path, stack):
    """Starts arenas for this test alone, without house bots unless it asks for them."""
    made = []

    def start(*flags, **options):
        folder = tmp_path / f"arena{len(made)}"
        made.append(stack.enter_context(Arena(folder, "--no-house-bots", *flags, **options)))
        return made[-1]

    yield start
    for arena in made:
        assert "Traceback" not in arena.log()


@pytest.fixture
def outside_redis(tmp_path, stack):
    return stack.enter_context(OutsideRedis(tmp_path / "redis"))


@pytest.fixture
def name():
    """Gives names that no other test has used."""
    return lambda: next(_names)


@pytest.fixture
def connect(stack, name):
    """Connects a new bot that the test plays by hand, or the same bot again."""

    def connect(arena, again=None, address=None, **hello):
        bot = again.name if again else name()
        token = again.token if again else arena.register(bot)
        return stack.enter_context(WireBot(address or arena.address, bot, token, **hello))

    return connect


@pytest.fixture
def cli(tmp_path):
    """Runs the `arena` command: as the organiser of `on`, or else as a user with a new folder."""

    def run(*args, on=None, **options):
        return run_arena(*args, data=on.data if on else tmp_path / "user", **options)

    return run


@pytest.fixture
def run_bot(arena, name, tmp_path, stack):
    """Starts `arena bot run`, as an author on another machine would, and waits until it plays."""

    def start(bot, *flags, env=None):
        bot_name, output = name(), tmp_path / "output"
        own = {"ARENA_ADDR": f"localhost:{arena.port}", "ARENA_DATA": str(tmp_path / "user")}
        process = spawn(
            python("arena", "bot", "run", bot_name, str(bot), *flags),
            cwd=tmp_path,
            env=clean_environment() | own | (env or {}),
            stdout=stack.enter_context(output.open("wb")),
            stderr=subprocess.STDOUT,
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        wait_for(lambda: "Connected" in output.read_text() or process.poll() is not None)
        return bot_name, process, output.read_text

    return start
