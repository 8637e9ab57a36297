"""Finding the versions of a runner's compilers and interpreters."""

import platform

from arena.common.settings import RunnerSettings
from arena.runner import toolchains
from arena.runner.sandbox.factory import SandboxFactory


def test_known_programs_that_run_are_listed_with_their_versions(tmp_path):
    (tmp_path / "bin").mkdir()
    for name, script in {
        "go": '[ "$1" = version ] && echo go version go1.22.3 linux/amd64',
        "java": "echo 'openjdk version \"17.0.15\" 2025-04-15' >&2",
        "zig": "echo libz.so.1.2 is missing; exit 1",
        "unknown": "echo 1.0",
    }.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    factory = SandboxFactory(RunnerSettings(toolchains=str(tmp_path)), [], tmp_path)
    found = toolchains.versions(factory)
    assert (found["go"], found["java"]) == ("1.22.3", "17.0.15")
    assert found["python"] == platform.python_version()
    assert not {"zig", "unknown"} & set(found)
