"""Finding out what kind of sandbox this machine can make, and making them."""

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
from arena.common.settings import Hosting
from arena.runner.sandbox import inside, seccomp
from arena.runner.sandbox.cgroups import Cgroup
from arena.runner.sandbox.mounts import System, bind
from arena.runner.sandbox.sandbox import Box
from arena.system import conda
from arena.system.children import spawn

log = logging.getLogger(__name__)

Setup = Callable[[], None]

_SOCKET = Path("/run/arena.sock")
_SETUP_SECONDS = 60
_SIGNS_OF_ITS_END = ProcessLookupError, FileNotFoundError, BrokenPipeError
_ADVICE = "The organiser can run a runner on a Linux machine that allows user namespaces."


@dataclass(frozen=True, slots=True)
class Order:
    """What to run, and within what."""

    command: str
    code: Path
    """The folder to run in, which is read-only."""
    megabytes: int
    scratch_mb: int
    processes: int
    socket: Path | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    stdout: IO[bytes] | None = None
    """Otherwise it joins the output."""


class Maker:
    def __init__(self, hosting: Hosting, hidden: Sequence[Path], scratch: Path) -> None:
        """`scratch` is where boxes with no sandbox get their folders."""
        self._hosting, self._scratch = hosting, scratch
        self._system = System(hosting.toolchain_folders, hidden)
        self._bwrap = ""
        self._cgroup = Cgroup.own() if hosting.cgroups and not hosting.unsafe_no_sandbox else None

    @property
    def mode(self) -> str:
        if self._hosting.unsafe_no_sandbox:
            return "none"
        return "cgroups" if self._cgroup else "rlimits"

    async def prepare(self, code: Path, core: int) -> None:
        """Try a sandbox out. Raises Unavailable with why there can be none."""
        if not self._hosting.unsafe_no_sandbox:
            self._bwrap = await _find_bubblewrap()
        order = Order('"$ARENA_PYTHON" -c "import fishbot"', code, 256, 1, 64)
        try:
            box = await self.start(order, core)
            await asyncio.wait([box.ended])
            if box.ended.result():
                raise Unavailable(f"Python does not run in it: {box.take_output()[-300:]}")
        except (Unavailable, OSError) as error:
            raise Unavailable(f"No sandbox can be made here. {error} {_ADVICE}") from None

    async def start(self, order: Order, core: int) -> Box:
        """Returns once the command runs. Raises Unavailable or OSError, which are not its fault."""
        with ExitStack() as files:
            entered, tell = _pipe(files)
            command = [sys.executable, "-I", "-S", inside.__file__, str(tell.fileno())]
            command += [order.command, *self._limits(order)]
            launch = self._launch_bare if self.mode == "none" else self._launch_boxed
            box, setup = launch(order, command, tell, files)
            try:
                async with asyncio.timeout(_SETUP_SECONDS):
                    box.pin(core)
                    try:
                        await asyncio.to_thread(setup)
                    except OSError as error:  # if it has ended, its output says why
                        if not (isinstance(error, _SIGNS_OF_ITS_END) or box.ended.done()):
                            raise
                    if await asyncio.to_thread(entered.read, 1):
                        if self.mode == "rlimits":
                            box.watch_memory()
                        return box
                    await asyncio.wait([box.ended])
                    raise Unavailable(box.take_output()[-300:] or box.ending())
            except BaseException:
                box.kill()
                raise

    def _limits(self, order: Order) -> Iterator[str]:
        yield from ("CORE=0", "NOFILE=512", f"FSIZE={order.scratch_mb * 2**20}")
        if self.mode == "rlimits":
            # Runtimes reserve far more than they use, so this only bounds one sudden grab.
            yield f"DATA={(2 * order.megabytes + 1024) * 2**20}"
            if _kernel() >= (5, 14):  # before that it counted all the user's processes
                yield f"NPROC={order.processes}"

    def _launch_bare(
        self, order: Order, command: list[str], tell: IO[bytes], files: ExitStack
    ) -> tuple[Box, Setup]:
        scratch = Path(tempfile.mkdtemp(dir=self._scratch))
        env = self._environment(order, scratch, order.socket)
        process = _spawn(command, order, env, [tell], cwd=order.code)
        box = Box(process, order.megabytes, None)
        box.ended.add_done_callback(lambda _: shutil.rmtree(scratch, ignore_errors=True))
        return box, lambda: None

    def _launch_boxed(
        self, order: Order, command: list[str], tell: IO[bytes], files: ExitStack
    ) -> tuple[Box, Setup]:
        """Bubblewrap waits for its arguments, and so starts nothing before it has its limits."""
        as_root = os.geteuid() == 0
        their_args, args = _pipe(files)
        their_filter, filter_ = _pipe(files)
        info, their_info = _pipe(files)
        their_block, block = _pipe(files)
        with filter_:
            filter_.write(seccomp.program())
        words = [*self._arguments(order), "--seccomp", str(their_filter.fileno())]
        env = self._environment(order, Path("/tmp"), _SOCKET)
        theirs = [tell, their_args, their_filter]
        if as_root:  # bubblewrap would map the bot to root, so the map is written here
            words += ["--info-fd", str(their_info.fileno())]
            words += ["--userns-block-fd", str(their_block.fileno())]
            words += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
            theirs += [their_info, their_block]
            env["ARENA_DROP_ROOT"] = "1"
        cgroup = self._cgroup and self._cgroup.child(order.megabytes, order.processes)
        try:
            launcher = [self._bwrap, "--args", str(their_args.fileno()), *command]
            process = _spawn(launcher, order, env, theirs)
        except OSError:
            if cgroup:
                cgroup.remove()
            raise

        def setup() -> None:
            if cgroup:
                cgroup.admit(process.pid)
            with args:
                args.write(b"".join(os.fsencode(word) + b"\0" for word in words))
            if as_root and (said := _read_info(info)):
                for kind in ("uid_map", "gid_map"):
                    both = f"0 0 1\n{inside.NOBODY} {inside.NOBODY} 1\n"
                    Path(f"/proc/{said['child-pid']}/{kind}").write_text(both)
                block.write(b"!")

        return Box(process, order.megabytes, cgroup), setup

    def _arguments(self, order: Order) -> Iterator[str]:
        yield from ("--unshare-all", "--unshare-user", "--die-with-parent", "--cap-drop", "ALL")
        yield from ("--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev")
        for folder, megabytes in (("/tmp", order.scratch_mb), ("/dev/shm", 8)):
            yield from ("--perms", "1777", "--size", str(megabytes * 2**20), "--tmpfs", folder)
        yield from self._system.arguments()
        yield from ("--ro-bind", str(order.code), "/bot", "--chdir", "/bot")
        if order.socket:
            yield from bind(order.socket, _SOCKET)
        yield from ("--remount-ro", "/dev", "--remount-ro", "/")

    def _environment(self, order: Order, scratch: Path, socket: Path | None) -> dict[str, str]:
        env = {**self._system.environment, "HOME": str(scratch), "TMPDIR": str(scratch)}
        if order.socket:
            env["ARENA_ADDR"] = f"unix:{socket}"
        return env | dict(order.environment)


def _pipe(files: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
    read, write = os.pipe()
    ends = os.fdopen(read, "rb", buffering=0), os.fdopen(write, "wb", buffering=0)
    return files.enter_context(ends[0]), files.enter_context(ends[1])


def _spawn(
    command: list[str],
    order: Order,
    env: Mapping[str, str],
    theirs: Sequence[IO[bytes]],
    cwd: Path = Path("/"),
) -> subprocess.Popen[bytes]:
    """Both its streams go to the pipe that is its `stderr`, unless the order says otherwise."""
    joined = ["/bin/sh", "-c", 'exec "$@"' + (" >&2" if order.stdout is None else ""), "sh"]
    process = spawn(
        [*joined, *command],
        cwd=cwd,
        env=env,
        stdout=order.stdout or subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        pass_fds=[file.fileno() for file in theirs],
    )
    for file in theirs:
        file.close()
    return process


def _read_info(pipe: IO[bytes]) -> dict[str, int]:
    data = b""
    while b"}" not in data and (more := pipe.read(4096)):
        data += more
    return dict(json.loads(data or "{}"))


def _kernel() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", platform.release())[:2]))


async def _find_bubblewrap() -> str:
    if sys.platform != "linux":
        raise Unavailable(f"The sandbox needs Linux, and this is {platform.system()}. {_ADVICE}")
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
