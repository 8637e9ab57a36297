"""Starting processes beside gRPC's threads, which its fork handlers would abort now and then."""

import os
import subprocess
import sys

import pytest

from tests.commands import endings
from tests.hosted.hosts import FINISHED, python_bot

FORK_SUPPORT = "GRPC_ENABLE_FORK_SUPPORT"
SPAWN_AS_ON_MACOS = """
import {first}
import subprocess, sys, threading
from arena.client.calls import Client
from arena.v1.arena_pb2 import GetArenaRequest
from fishbot.channel import Target

subprocess._USE_VFORK = False
done = threading.Event()

def call():
    with Client(Target(sys.argv[1]), sys.argv[2]) as client:
        while not done.is_set():
            client.call(client.arena.GetArena, GetArenaRequest())

threading.Thread(target=call).start()
children = [subprocess.run(["true"], capture_output=True) for _ in range(200)]
done.set()
print(sum(bool(child.returncode or child.stderr) for child in children))
"""


@pytest.fixture(autouse=True)
def as_in_a_new_terminal(monkeypatch):
    monkeypatch.delenv(FORK_SUPPORT, raising=False)


@pytest.mark.long
@pytest.mark.parametrize("first", ["arena.cli.main", "fishbot", "grpc"])
def test_no_child_is_disturbed_when_subprocess_forks(arena, first):
    code = SPAWN_AS_ON_MACOS.format(first=first)
    command = [sys.executable, "-c", code, arena.address, arena.admin_token]
    assert subprocess.check_output(command, text=True, timeout=120) == "0\n"


def test_an_authors_own_choice_of_fork_support_stands():
    code = f"import fishbot, os; print(os.environ[{FORK_SUPPORT!r}])"
    env = os.environ | {FORK_SUPPORT: "1"}
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == "1\n"


@pytest.mark.long
@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_a_bot_can_think_in_a_pool_of_processes(arena, run_bot, tmp_path, method):
    load = "import multiprocessing\ndef twice(n): return 2 * n"
    think = (
        "if turn.position.players[0].unplaced == 4:\n"
        f"    with multiprocessing.get_context({method!r}).Pool(2) as pool:\n"
        "        print(pool.map(twice, [1, 2]), flush=True)"
    )
    bot, _, output = run_bot(python_bot(tmp_path, load=load, think=think) / "bot.py")
    assert endings(arena, arena.create([bot, "house-random"], move_ms=30_000), bot) == FINISHED
    assert "[2, 4]" in output()
