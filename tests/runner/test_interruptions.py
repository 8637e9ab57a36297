"""Telling a death that a sandbox has brought on itself from one that came from outside."""

import asyncio
import os
import signal
import sys
from contextlib import suppress

import psutil
import pytest

from arena.common.errors import Unavailable
from arena.common.settings import RunnerSettings
from arena.runner.sandbox import oom
from arena.runner.sandbox.factory import SandboxFactory, SandboxSpec
from arena.runner.sandbox.sandbox import Interrupted

SLEEP = "exec sleep 1000"
GRAB = 'exec "$ARENA_PYTHON" -S -c "b\'x\' * (200 << 20)"'


@pytest.fixture(params=["sandbox", "none"])
def factory(request, tmp_path):
    return prepared(tmp_path, unsafe_no_sandbox=request.param == "none")


def prepared(folder, **settings):
    folder.chmod(0o755)
    factory = SandboxFactory(RunnerSettings(**settings), [], folder)
    try:
        asyncio.run(factory.prepare(folder, min(os.sched_getaffinity(0))))
    except Unavailable as error:
        pytest.skip(str(error))
    return factory


def outcome(factory, folder, command, act=None, megabytes=512):
    """How the command's end is explained, once `act` has had its sandbox and its processes."""

    async def main():
        spec = SandboxSpec(command, folder, megabytes, 1, 64)
        sandbox = await factory.start(spec, min(os.sched_getaffinity(0)))
        try:
            if act:
                keeper = psutil.Process(sandbox.groups[0]).parent()
                await act(sandbox, [keeper, *keeper.children(recursive=True)])
            await asyncio.wait([sandbox.ended])
            await sandbox.check_not_interrupted()
            return f"own: {sandbox.ending()}"
        except Interrupted as error:
            return f"outside: {error}"
        finally:
            sandbox.kill()

    return asyncio.run(main())


@pytest.mark.parametrize(
    ("number", "order", "frozen"),
    [
        (signal.SIGTERM, reversed, False),
        (signal.SIGTERM, iter, True),
        (signal.SIGKILL, reversed, True),
    ],
)
def test_a_signal_to_every_process_comes_from_outside(factory, tmp_path, number, order, frozen):
    async def act(sandbox, family):
        if frozen:
            sandbox.freeze()
        for process in order(family):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
            await asyncio.sleep(0.01)

    async def in_background(*args):
        tasks.append(asyncio.create_task(act(*args)))

    tasks = []
    assert outcome(factory, tmp_path, SLEEP, in_background).startswith("outside: ")


def test_a_signal_to_bubblewrap_alone_comes_from_outside(tmp_path):
    async def act(_, family):
        family[1].kill()

    assert outcome(prepared(tmp_path), tmp_path, SLEEP, act).startswith("outside: ")


@pytest.mark.parametrize(
    ("command", "code"), [("exit 143", 143), ("kill -KILL $$", 137), ("kill -TERM 0", 143)]
)
@pytest.mark.long
def test_what_a_command_does_to_itself_is_its_own(factory, tmp_path, command, code):
    assert outcome(factory, tmp_path, command).startswith(f"own: It ended with exit code {code}")


def test_a_commands_process_group_holds_nothing_from_outside_its_sandbox(tmp_path):
    """A runner that is not root shares its user with its bots, which could signal such a member."""

    async def act(sandbox, family):
        keeper, bubblewrap, *inside = (os.getpgid(process.pid) for process in family)
        sandbox.kill()
        assert len({keeper, bubblewrap, *inside}) == 3 and len(set(inside)) == 1

    assert outcome(prepared(tmp_path), tmp_path, SLEEP, act).startswith("own: ")


def test_memory_is_a_commands_own_fault_only_at_its_own_limit(tmp_path):
    factory = prepared(tmp_path)
    if not (own := factory._cgroup) or own.memory == own.pids:
        pytest.skip("needs to make cgroups of version 1")
    assert "own: It was stopped for using" in outcome(factory, tmp_path, GRAB, megabytes=128)
    factory._cgroup = small_machine = own.child(128, 64)
    try:
        assert "outside: The runner's machine ran out" in outcome(factory, tmp_path, GRAB)
    finally:
        small_machine.remove()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's count of kills")
def test_without_cgroups_a_kill_counts_as_the_machines_if_it_ran_out_of_memory(
    tmp_path, monkeypatch
):
    async def act(_, family):
        counts.write_text("oom_kill 8\n")
        family[-1].kill()

    (counts := tmp_path / "vmstat").write_text("oom_kill 7\n")
    monkeypatch.setattr(oom, "_MACHINE", counts)
    factory = prepared(tmp_path, cgroups=False)
    assert "outside: The runner's machine ran out" in outcome(factory, tmp_path, SLEEP, act)
    assert outcome(factory, tmp_path, "kill -KILL $$").startswith("own: ")
