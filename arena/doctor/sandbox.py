"""The checks of the sandbox and of the toolchains in it, made by running real sandboxes."""

import asyncio
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from arena.common.errors import Unavailable
from arena.common.settings import RunnerSettings
from arena.doctor.findings import Finding, install, ok, problem, warning
from arena.runner.sandbox.factory import SandboxFactory, SandboxSpec
from arena.system import conda
from arena.system.cores import allowed_cores


class _Toolchain(NamedTuple):
    language: str
    tool: str
    package: str
    file: str
    source: str
    command: str
    """Builds and runs the file, which is in the current folder."""


_MAIN = "int main() { return 0; }"
_JAVA = "class A { public static void main(String[] words) {} }"
_TOOLCHAINS = (
    _Toolchain("C", "cc", "gcc", "a.c", _MAIN, "cc a.c -lm && ./a.out"),
    _Toolchain("C++", "c++", "g++", "a.cpp", _MAIN, "c++ a.cpp && ./a.out"),
    # Linking a program would first compile Go's runtime, which takes many seconds.
    _Toolchain("Go", "go", "golang-go", "a.go", "package a", "GOTOOLCHAIN=local go build a.go"),
    _Toolchain("Java", "java", "default-jdk-headless", "A.java", _JAVA, "java -Xint A.java"),
    _Toolchain("JavaScript", "node", "nodejs", "a.js", "0", "node a.js"),
    _Toolchain("Rust", "rustc", "cargo", "a.rs", "fn main() {}", "rustc a.rs && ./a"),
)
_BUILD_SECONDS = 8
_NOT_FOUND = 127
# The kernel's settings that forbid user namespaces, each with that value and one that allows them.
_SWITCHES = (
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "15000"),
)


async def check_hosting(settings: RunnerSettings, data: Path) -> dict[str, list[Finding]]:
    """Return the findings on the sandbox and, if one can be made, on each toolchain."""
    try:
        async with _tried_factory(settings, data) as (factory, code):
            tries = zip(_TOOLCHAINS, cycle(allowed_cores()))
            found = await asyncio.gather(
                *(_check_toolchain(each, factory, code, core) for each, core in tries)
            )
    except conda.DownloadNeeded:
        return {"sandbox": [await asyncio.to_thread(_without_bubblewrap)]}
    except (Unavailable, OSError) as error:
        return {"sandbox": [problem(str(error), _allow_sandboxes())]}
    python = ok("Python bots can be run.")  # trying the sandbox out has imported the SDK in it
    return {"sandbox": [_check_mode(factory.mode, settings)], "toolchains": [python, *found]}


@asynccontextmanager
async def _tried_factory(
    settings: RunnerSettings, data: Path
) -> AsyncIterator[tuple[SandboxFactory, Path]]:
    """Yield a factory whose sandboxes work, and a folder with a program in each language."""
    with tempfile.TemporaryDirectory() as scratch:
        code = _write_programs(Path(scratch, "code"))
        factory = SandboxFactory(settings, [data], Path(scratch))
        with conda.no_downloads():
            await factory.prepare(code, allowed_cores()[0])
        yield factory, code


def _write_programs(folder: Path) -> Path:
    """Make the folder, which the sandbox's user must be able to read whatever the umask."""
    folder.mkdir()
    folder.chmod(0o755)
    for toolchain in _TOOLCHAINS:
        (folder / toolchain.file).write_text(toolchain.source)
        (folder / toolchain.file).chmod(0o644)
    return folder


def _check_mode(mode: str, settings: RunnerSettings) -> Finding:
    if mode == "cgroups":
        return ok("A sandbox works, and cgroups limit its memory and processes.")
    if mode == "none":
        return warning(
            "With --unsafe-no-sandbox, submitted code has all of this user's rights.",
            "env -u ARENA_UNSAFE_NO_SANDBOX arena serve",
        )
    scope = f"systemd-run {'--user ' if os.geteuid() else ''}--scope -p Delegate=yes"
    return warning(
        "A sandbox works, but from this shell only in rlimits mode, in which a bot can exceed its "
        "memory limit for a moment.",
        f"{scope} arena serve" if settings.cgroups else "arena serve --cgroups",
    )


async def _check_toolchain(
    toolchain: _Toolchain, factory: SandboxFactory, code: Path, core: int
) -> Finding:
    language, fix = toolchain.language, _offer(toolchain)
    command = f'cp {toolchain.file} "$TMPDIR" && cd "$TMPDIR" && {toolchain.command}'
    sandbox = await factory.start(SandboxSpec(command, code, 2048, 256, 256), core)
    ended, _ = await asyncio.wait([sandbox.ended], timeout=_BUILD_SECONDS)
    sandbox.kill()
    await asyncio.wait([sandbox.ended])
    if not ended:
        late = (
            f"A tiny {language} program was not built in {_BUILD_SECONDS} s. Is the machine busy?"
        )
        return warning(late, "arena doctor")
    if sandbox.ended.result() == _NOT_FOUND:
        return warning(f"{language} bots cannot be hosted: a sandbox has no {toolchain.tool}.", fix)
    if sandbox.ended.result():
        said = " ".join(sandbox.take_output().split())[-300:] or sandbox.ending()
        return warning(f"{language} bots cannot be hosted: {said}", install(toolchain.package))
    return ok(f"{language} bots can be built and run.")


def _offer(toolchain: _Toolchain) -> str:
    """Return the command that gives sandboxes a toolchain, which the machine may have already."""
    if found := shutil.which(toolchain.tool):
        tool = Path(found).resolve()
        if tool.parts[-2:] == ("bin", toolchain.tool):  # and so not a version manager's stand-in
            return f"arena serve --toolchains {shlex.quote(str(tool.parents[1]))}"
    return install(toolchain.package)


def _without_bubblewrap() -> Finding:
    lack = "This machine has no recent bubblewrap, so no sandbox was tried."
    if conda.is_reachable():
        return warning(f"{lack} The first start fetches one.", install("bubblewrap"))
    return problem(f"{lack} None can be fetched.", install("bubblewrap"))


def _allow_sandboxes() -> str:
    """Return the command that lets this machine make sandboxes, or else one that needs none."""
    for name, forbids, allows in _SWITCHES if sys.platform == "linux" else ():
        with suppress(OSError):
            if Path("/proc/sys", *name.split(".")).read_text().strip() == forbids:
                return f"sudo sysctl -w {name}={allows}"
    return "arena serve --no-runner"
