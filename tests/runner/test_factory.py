"""Making a sandbox, without a runner around it."""

import asyncio
import os
import shutil

import pytest

from arena.common.errors import Unavailable
from arena.common.settings import RunnerSettings
from arena.runner.sandbox.cgroups import Cgroup
from arena.runner.sandbox.factory import SandboxFactory
from tests.rig import wait_for


def test_a_sandbox_that_ends_while_it_is_set_up_is_explained_by_its_output(tmp_path, monkeypatch):
    def admit_too_late(group, pid):
        with (group.pids / "cgroup.procs").open("wb", buffering=0) as file:
            (tmp_path / "go").touch()
            wait_for(lambda: not group.pids.exists())
            file.write(b"%d" % pid)

    script = f"until [ -e {tmp_path}/go ]; do sleep 0.01; done; echo 'No namespaces' >&2; exit 1"
    (tool := tmp_path / "bwrap").write_text(
        f'#!/bin/sh\n[ "$1" = --args ] || {{ echo "bubblewrap 1.0.0 --size"; exit; }}\n{script}'
    )
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(Cgroup, "admit", admit_too_late)
    factory = SandboxFactory(RunnerSettings(), [], tmp_path)
    if factory.mode != "cgroups":
        pytest.skip("this user may not make cgroups")
    with pytest.raises(Unavailable, match="No namespaces"):
        asyncio.run(factory.prepare(tmp_path, min(os.sched_getaffinity(0))))


def test_a_first_sandbox_that_is_killed_does_not_make_the_machine_unfit(tmp_path, monkeypatch):
    if not (real := shutil.which("bwrap")):
        pytest.skip("needs bwrap on PATH")
    once = f'[ "$1" = --args ] && /bin/mkdir {tmp_path}/killed 2>/dev/null && kill -9 $$'
    (tool := tmp_path / "bwrap").write_text(f'#!/bin/sh\n{once}\nexec {real} "$@"')
    tool.chmod(0o755)
    (code := tmp_path / "code").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    factory = SandboxFactory(RunnerSettings(), [], tmp_path)
    asyncio.run(factory.prepare(code, min(os.sched_getaffinity(0))))
    assert (tmp_path / "killed").exists()
