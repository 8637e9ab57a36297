"""The runner's cache of versions: fetched by their hash, unpacked, and built once."""

import asyncio
import errno
import shlex
import shutil
import uuid
from collections import Counter, defaultdict
from collections.abc import AsyncIterable, Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import IO

from arena.common.errors import ArenaError, Invalid, OverLimit, Unavailable
from arena.common.settings import RunnerSettings
from arena.common.text import duration
from arena.programs import archives, uploads
from arena.programs.manifest import RUN_BOT_PY, read_manifest
from arena.programs.program import Program
from arena.runner.faults import BotFault, failure_report, start_sandbox
from arena.runner.sandbox.factory import SandboxFactory, SandboxSpec
from arena.runner.waiting import wait_at_most
from arena.system.offload import offload

Fetch = Callable[[str], AsyncIterable[bytes]]

_BUILD_MB, _BUILD_SCRATCH_MB, _BUILD_PROCESSES = 2048, 1024, 256
# Or these tools would wait for a network until the build's time is up.
_OFFLINE = {
    "npm_config_offline": "true",
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "GOTOOLCHAIN": "local",
    "PIP_NO_INDEX": "1",
}


class BuildCache:
    """A folder for each version, of which those used longest ago are removed to make room.

    A version's folder holds `bot`, any `bot.toml`, and a file `size` once it is complete. Versions
    that are counted in `in_use` are never removed.
    """

    def __init__(self, folder: Path, factory: SandboxFactory, settings: RunnerSettings) -> None:
        self.in_use: Counter[str] = Counter()
        self._folder, self._factory, self._settings = folder, factory, settings
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @contextmanager
    def holding(self, digest: str) -> Iterator[None]:
        """Count the version as in use for the length of a `with` block."""
        self.in_use[digest] += 1
        try:
            yield
        finally:
            self.in_use[digest] -= 1

    async def program(
        self, digest: str, fetch: Fetch, core: int, packages: Path | None = None
    ) -> Program:
        """Return the version, ready to run, after fetching and building it if necessary.

        The build can import the Python packages in the folder `packages`.
        Raises BotFault if it does not build, and Interrupted if its build was killed from outside.
        """
        if not digest.isalnum():
            raise Unavailable(f"{digest[:80]!r} is not a digest.")
        home = self._folder / digest
        async with self._locks[digest]:
            if not (home / "size").exists():
                for stale in self._make_room(home):
                    await asyncio.to_thread(shutil.rmtree, stale, ignore_errors=True)
                await self._install(digest, home, fetch, core, packages)
        (home / "size").touch()
        return _program(home)

    def fetched(self, digest: str) -> Program | None:
        """Return the commands of a version that has been unpacked, even if its build failed."""
        with suppress(BotFault):
            return _program(self._folder / digest)
        return None

    def files_of(self, digest: str) -> Path:
        """Return the folder with a fetched version's files, as built or else as uploaded."""
        home = self._folder / digest
        return home / ("bot" if (home / "size").exists() else "source")

    def digests(self) -> list[str]:
        """Return the name of each folder, built or not."""
        return [home.name for home in self._folder.glob("*")]

    async def delete(self, digests: Collection[str]) -> None:
        """Delete the folders of these versions, unless they are in use."""
        for digest in set(digests).intersection(self.digests()):
            async with self._locks[digest]:
                if not self.in_use[digest]:
                    home = self._folder / digest
                    (home / "size").unlink(missing_ok=True)  # so that no remains count as complete
                    await asyncio.to_thread(shutil.rmtree, home, ignore_errors=True)

    async def _install(
        self, digest: str, home: Path, fetch: Fetch, core: int, packages: Path | None
    ) -> None:
        with (archive := home / "archive").open("wb") as file:
            async for piece in fetch(digest):
                await asyncio.to_thread(file.write, piece)
        await _unpack(archive, home / "source", digest)
        if (home / "source/bot.toml").is_file():  # kept apart, where no build can change it
            shutil.copyfile(home / "source/bot.toml", home / "bot.toml")
        if command := _program(home).build:
            with archive.open("wb") as file:
                await self._build(command, home / "source", file, core, packages)
            await _unpack(archive, home / "bot", "")
        else:
            (home / "source").rename(home / "bot")
        await asyncio.to_thread(_finish, home)

    async def _build(
        self, command: str, source: Path, result: IO[bytes], core: int, packages: Path | None
    ) -> None:
        """Build a copy of the source in a sandbox's scratch folder, and write that as a tar."""
        copy = '"$TMPDIR/bot"'
        script = (
            f"cp -R . {copy} && cd {copy} && sh -c {shlex.quote(command)} >&2 && exec tar -cf - ."
        )
        spec = SandboxSpec(
            script,
            source,
            _BUILD_MB,
            _BUILD_SCRATCH_MB,
            _BUILD_PROCESSES,
            None,
            _OFFLINE,
            result,
            packages=packages,
        )
        sandbox, limit = await start_sandbox(self._factory, spec, core), self._settings.build_time
        try:
            if await wait_at_most(sandbox.ended, limit / 1000) and sandbox.ended.result():
                await sandbox.check_not_interrupted()
        finally:
            sandbox.kill()
        if not sandbox.ended.done() or sandbox.ended.result():
            how = (
                sandbox.ending()
                if sandbox.ended.done()
                else f"It took more than {duration(limit)}."
            )
            advice = "Builds have no network. `arena bot submit --build` builds on your machine."
            raise BotFault(
                failure_report(f"Its build failed. {how}", command, sandbox.take_output(), advice)
            )

    def _make_room(self, home: Path) -> list[Path]:
        """Make an empty folder for a version, and return the folders that can be deleted.

        Those are the unfinished ones, and the ones used longest ago that no longer fit.
        """
        sizes = sorted(self._folder.glob("*/size"), key=lambda file: -file.stat().st_mtime)
        totals = accumulate(int(file.read_text() or 0) for file in sizes)
        room = self._settings.cache_mb * 2**20
        kept = {file.parent for file, total in zip(sizes, totals, strict=True) if total <= room}
        stale = [
            other.rename(self._folder / uuid.uuid4().hex)
            for other in list(self._folder.glob("*"))
            if other == home or not (other in kept or self.in_use[other.name])
        ]
        home.mkdir(parents=True)
        return stale


def _program(home: Path) -> Program:
    if (home / "bot.toml").is_file():
        try:
            return replace(read_manifest(home / "bot.toml", "bot.toml"), folder=home / "bot")
        except Invalid as error:
            raise BotFault(str(error)) from None
    return Program(RUN_BOT_PY, "grpc", home / "bot", is_python_file=True)


def _finish(home: Path) -> None:
    shutil.rmtree(home / "source", ignore_errors=True)
    (home / "archive").unlink()
    size = sum(max(4096, path.lstat().st_size) for path in (home / "bot").rglob("*"))
    (home / "size").write_text(str(size))


async def _unpack(archive: Path, folder: Path, digest: str) -> None:
    """Unpack in another process, since a busy runner would cost its bots time."""
    error = await offload(_check_and_unpack, archive, folder, digest)
    if isinstance(error, Invalid | OverLimit):
        raise BotFault(f"{'Its code' if digest else 'What its build made'} cannot be kept. {error}")
    if error:
        raise error


def _check_and_unpack(archive: Path, folder: Path, digest: str) -> ArenaError | OSError | None:
    try:
        if digest and uploads.digest_of(archive) != digest:
            return Unavailable("The code that came does not have the hash that was asked for.")
        archives.unpack(archive, folder)
    except ArenaError as error:
        return error
    except OSError as error:  # a build can write any archive at all
        return Invalid("A path is too long.") if error.errno == errno.ENAMETOOLONG else error
    except (ArithmeticError, LookupError, TypeError) as error:
        return Invalid(f"The archive cannot be read ({error}).")
    return None
