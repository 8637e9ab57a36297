"""The factory that finds out what kind of sandbox this machine allows, and makes them."""

import asyncio
import json
import logging
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from arena.common.errors import Unavailable
from arena.common.settings import RunnerSettings
from arena.runner.sandbox import advice, inside, seccomp
from arena.runner.sandbox.cgroups import Cgroup
from arena.runner.sandbox.keeper import Keeper
from arena.runner.sandbox.mounts import Mounts, bind
from arena.runner.sandbox.sandbox import Sandbox
from arena.system import conda

log = logging.getLogger(__name__)

Setup = Callable[[int], None]
"""A blocking function that lets a sandbox go on, given the id of its first process."""

_SOCKET = Path("/run/arena.sock")
_PACKAGES = Path("/packages")
_SETUP_SECONDS = 60
_PROBES = 3  # one may be killed from outside, and the runner never asks again
_SIGNS_OF_ITS_END = ProcessLookupError, FileNotFoundError, BrokenPipeError


@dataclass(frozen=True, slots=True)
class SandboxSpec:
    """A shell command to run in a sandbox, with its limits and its environment."""

    command: str
    code: Path
    """The folder to run in, which is read-only."""
    megabytes: int
    scratch_mb: int
    processes: int
    socket: Path | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    stdout: IO[bytes] | None = None
    """A file for standard output, which otherwise joins the sandbox's output."""
    stdin: IO[bytes] | None = None
    packages: Path | None = None
    """A folder of Python packages, which is read-only and goes before the arena's own."""


class SandboxFactory:
    """Starts commands under bubblewrap, with the limits that this machine can enforce."""

    def __init__(self, settings: RunnerSettings, hidden: Sequence[Path], scratch: Path) -> None:
        """Take the folders to hide from bots, and one for scratch folders when isolation is off."""
        self._settings, self._scratch = settings, scratch
        self._mounts = Mounts(settings.toolchain_folders, hidden)
        self._bwrap = ""
        self._cgroup = Cgroup.own() if settings.cgroups and not settings.unsafe_no_sandbox else None

    @property
    def mode(self) -> str:
        """Return how limits are enforced: "cgroups", "rlimits", or "none" if isolation is off."""
        if self._settings.unsafe_no_sandbox:
            return "none"
        return "cgroups" if self._cgroup else "rlimits"

    @property
    def path(self) -> str:
        """Return the PATH of a sandbox."""
        return self._mounts.environment["PATH"]

    async def prepare(self, code: Path, core: int) -> None:
        """Find bubblewrap and try a sandbox out. Raises Unavailable with why there can be none."""
        if not self._settings.unsafe_no_sandbox:
            self._bwrap = await _find_bubblewrap()
        for _ in range(_PROBES):
            try:
                return await self.try_out(code, core)
            except (Unavailable, OSError) as error:
                why = str(error)
        remedy = advice.remedy(why, os.geteuid() == 0, self._bwrap)
        raise Unavailable(f"No sandbox can be made here. {why} {remedy}")

    async def try_out(self, code: Path, core: int, packages: Path | None = None) -> None:
        """Load the SDK in a sandbox. Raises Unavailable or OSError if that fails."""
        # The SDK loads gRPC only to play, and packages can bring another gRPC or protobuf.
        module = "fishbot.running" if packages else "fishbot"
        command = f'"$ARENA_PYTHON" -c "import {module}"'
        sandbox = await self.start(SandboxSpec(command, code, 256, 1, 64, packages=packages), core)
        try:
            await asyncio.wait([sandbox.ended])
        finally:
            sandbox.kill()
        if sandbox.ended.result():
            what = "The SDK does not load with them" if packages else "Python does not run in it"
            raise Unavailable(f"{what}: {sandbox.take_output()[-300:]}")

    def programs(self) -> set[str]:
        """Return the names of the programs on a sandbox's PATH. This reads folders, and blocks."""
        return self._mounts.programs()

    async def start(self, spec: SandboxSpec, core: int) -> Sandbox:
        """Start the command on that core, and return its sandbox once the command runs.

        Raises Unavailable or OSError, which are never the command's fault.
        """
        with ExitStack() as files:
            entered, their_entered = _pipe(files)
            command = [sys.executable, "-I", "-S", inside.__file__, str(their_entered.fileno())]
            command += [spec.command, *self._limits(spec)]
            launch = (
                self._launch_without_isolation
                if self.mode == "none"
                else self._launch_in_bubblewrap
            )
            sandbox, setup = launch(spec, command, their_entered, files)
            try:
                async with asyncio.timeout(_SETUP_SECONDS):
                    try:
                        if pid := await sandbox.launched():
                            sandbox.pin(core)
                            await asyncio.to_thread(setup, pid)
                    except OSError as error:  # if it has ended, its output says why
                        if not (isinstance(error, _SIGNS_OF_ITS_END) or sandbox.ended.done()):
                            raise
                    if await asyncio.to_thread(entered.read, 1):
                        if self.mode == "rlimits":
                            sandbox.watch_memory()
                        return sandbox
                    await asyncio.wait([sandbox.ended])
                    raise Unavailable(sandbox.take_output()[-300:] or sandbox.ending())
            except BaseException:
                sandbox.kill()
                raise

    def _limits(self, spec: SandboxSpec) -> Iterator[str]:
        yield from ("CORE=0", "NOFILE=512", f"FSIZE={spec.scratch_mb * 2**20}")
        if self.mode == "rlimits":
            # Runtimes reserve far more than they use, so this only bounds one sudden grab.
            yield f"DATA={(2 * spec.megabytes + 1024) * 2**20}"
            if _kernel() >= (5, 14):  # before that it counted all the user's processes
                yield f"NPROC={spec.processes}"

    def _launch_without_isolation(
        self, spec: SandboxSpec, command: list[str], their_entered: IO[bytes], files: ExitStack
    ) -> tuple[Sandbox, Setup]:
        scratch = Path(tempfile.mkdtemp(dir=self._scratch))
        env = self._environment(spec, scratch, spec.socket, spec.packages)
        keeper = Keeper(command, spec.code, env, spec.stdin, spec.stdout, [their_entered])
        sandbox = Sandbox(keeper, spec.megabytes, None)
        sandbox.ended.add_done_callback(lambda _: shutil.rmtree(scratch, ignore_errors=True))
        return sandbox, lambda _: None

    def _launch_in_bubblewrap(
        self, spec: SandboxSpec, command: list[str], their_entered: IO[bytes], files: ExitStack
    ) -> tuple[Sandbox, Setup]:
        """Start bubblewrap, and return its sandbox and the blocking function that lets it go on.

        Bubblewrap waits for its arguments, and so starts nothing before it has its limits.
        """
        as_root = os.geteuid() == 0
        their_args, args = _pipe(files)
        their_filter, filter_ = _pipe(files)
        info, their_info = _pipe(files)
        their_block, block = _pipe(files)
        with filter_:
            filter_.write(seccomp.program())
        words = [*self._arguments(spec), "--seccomp", str(their_filter.fileno())]
        env = self._environment(spec, Path("/tmp"), _SOCKET, _PACKAGES)
        words += ["--info-fd", str(their_info.fileno())]
        theirs = [their_entered, their_args, their_filter, their_info]
        if as_root:  # bubblewrap would map the bot to root, so the map is written here
            words += ["--userns-block-fd", str(their_block.fileno())]
            words += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
            theirs.append(their_block)
            env["ARENA_DROP_ROOT"] = "1"
        cgroup = self._cgroup and self._cgroup.child(spec.megabytes, spec.processes)
        try:
            launcher = [self._bwrap, "--args", str(their_args.fileno()), *command]
            keeper = Keeper(launcher, Path("/"), env, spec.stdin, spec.stdout, theirs)
        except OSError:
            if cgroup:
                cgroup.remove()
            raise
        sandbox = Sandbox(keeper, spec.megabytes, cgroup)

        def setup(pid: int) -> None:
            if cgroup:
                cgroup.admit(pid)
            with args:
                args.write(b"".join(os.fsencode(word) + b"\0" for word in words))
            if not (said := _read_info(info)):
                return
            sandbox.groups.append(said["child-pid"])
            if as_root:
                for kind in ("uid_map", "gid_map"):
                    both = f"0 0 1\n{inside.NOBODY} {inside.NOBODY} 1\n"
                    Path(f"/proc/{said['child-pid']}/{kind}").write_text(both)
                block.write(b"!")

        return sandbox, setup

    def _arguments(self, spec: SandboxSpec) -> Iterator[str]:
        yield from ("--unshare-all", "--unshare-user", "--die-with-parent", "--cap-drop", "ALL")
        yield "--new-session"  # or a signal to the command's process group would reach bubblewrap
        yield from ("--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev")
        for folder, megabytes in (("/tmp", spec.scratch_mb), ("/dev/shm", 8)):
            yield from ("--perms", "1777", "--size", str(megabytes * 2**20), "--tmpfs", folder)
        yield from self._mounts.arguments()
        yield from ("--ro-bind", str(spec.code), "/bot", "--chdir", "/bot")
        if spec.socket:
            yield from bind(spec.socket, _SOCKET)
        if spec.packages:
            yield from bind(spec.packages, _PACKAGES)
        yield from ("--remount-ro", "/dev", "--remount-ro", "/")

    def _environment(
        self, spec: SandboxSpec, scratch: Path, socket: Path | None, packages: Path | None
    ) -> dict[str, str]:
        env = {**self._mounts.environment, "HOME": str(scratch), "TMPDIR": str(scratch)}
        if spec.socket:
            env["ARENA_ADDR"] = f"unix:{socket}"
        if spec.packages:
            env["PYTHONPATH"] = f"{packages}{os.pathsep}{env['PYTHONPATH']}"
        return env | dict(spec.environment)


def _pipe(files: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
    read, write = os.pipe()
    ends = os.fdopen(read, "rb", buffering=0), os.fdopen(write, "wb", buffering=0)
    return files.enter_context(ends[0]), files.enter_context(ends[1])


def _read_info(pipe: IO[bytes]) -> dict[str, int]:
    data = b""
    while b"}" not in data and (more := pipe.read(4096)):
        data += more
    return dict(json.loads(data or "{}"))


def _kernel() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", platform.release())[:2]))


async def _find_bubblewrap() -> str:
    if sys.platform != "linux":
        raise Unavailable(
            f"The sandbox needs Linux, and this is {platform.system()}. {advice.ELSEWHERE}"
        )
    if (path := shutil.which("bwrap")) and b"--size" in await asyncio.to_thread(_help, path):
        return path
    if cached := conda.cached("bubblewrap", "bwrap"):
        return str(cached)
    log.warning("This machine has no recent bubblewrap. Fetching one from conda-forge, once.")
    try:
        return str(await conda.fetch("bubblewrap", ">=0.8", "bwrap"))
    except Unavailable as error:
        raise Unavailable(
            f"There is no bwrap 0.7 or later on PATH, and fetching one failed ({error}). "
            "Install it with `apt install bubblewrap`."
        ) from None


def _help(program: str) -> bytes:
    with suppress(OSError):
        return subprocess.run([program, "--help"], capture_output=True, check=False).stdout
    return b""
