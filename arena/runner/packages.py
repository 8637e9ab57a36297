"""The Python packages of a runner's bots: installing the organiser's list, and who needs which.

The list comes from the server's flag alone. A bot's files only decide whether it sees the result.
"""

import asyncio
import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.utils import canonicalize_name

from arena.common.errors import Unavailable
from arena.programs import requirements
from arena.runner.faults import BotFault, VersionCannotRun
from arena.runner.sandbox.factory import SandboxFactory
from arena.system.children import clean_environment, python, spawn
from arena.v1.runners_pb2 import JobSeat

_PYTHON = f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}"  # what wheels depend on
_INSTALL_MINUTES = 20
# Only wheels are taken, so that no package's code runs outside a sandbox.
_PIP = (
    *("install", "--only-binary=:all:", "--no-cache-dir", "--no-input", "--quiet", "--retries=1"),
    *("--disable-pip-version-check", "--no-warn-conflicts", "--root-user-action=ignore"),
)


@dataclass(frozen=True, slots=True)
class _Installed:
    """One list of packages as pip has installed it, with the packages that those need."""

    folder: Path | None = None
    versions: dict[str, str] = field(default_factory=dict)
    modules: dict[str, set[str]] = field(default_factory=dict)
    """The names under which each package is imported."""


class BotPackages:
    """A folder for each list of packages. The last one that was installed whole is in use.

    Earlier folders stay until the runner starts again, since bots may be running with them.
    """

    def __init__(self, home: Path, factory: SandboxFactory) -> None:
        """Take up the folder that was in use before, and delete all others. This blocks."""
        self._home, self._factory = home, factory
        self._own = _versions(distributions())
        whole = home.glob(f"{_PYTHON}-*")
        self._installed = _read(max(whole, key=lambda folder: folder.stat().st_mtime, default=None))
        for folder in set(home.glob("*")) - {self._installed.folder}:
            shutil.rmtree(folder, ignore_errors=True)

    @property
    def versions(self) -> dict[str, str]:
        """Return the version of each package that a new bot can import, by its name."""
        return self._own | self._installed.versions

    async def install(self, listed: Sequence[str], core: int) -> None:
        """Put these requirements into use, after installing them on that core if they are new.

        Raises Unavailable or OSError, and then the earlier packages stay in use.
        """
        if not listed:
            self._installed = _Installed()
            return
        digest = hashlib.sha256("\n".join(sorted(listed)).encode()).hexdigest()[:16]
        if not (folder := self._home / f"{_PYTHON}-{digest}").exists():
            work = self._home / "unfinished"
            try:
                await asyncio.to_thread(_make_empty, work)
                await _run_pip(listed, work, core)
                await self._factory.try_out(work / "code", core, work / "packages")
                (work / "packages").rename(folder)
            finally:
                await asyncio.to_thread(shutil.rmtree, work, ignore_errors=True)
        folder.touch()
        self._installed = await asyncio.to_thread(_read, folder)

    def used_by(self, seat: JobSeat) -> dict[str, str]:
        """Return the versions of the installed packages that a trial's seat requires or imports.

        Raises BotFault if one of its requirements is not met.
        """
        required, installed = requirements.applying(seat.requirements), self._installed
        if unmet := requirements.unmet(required, self.versions):
            raise BotFault(
                f"Its requirements.txt asks for what this arena does not have: {', '.join(unmet)}."
                "\n`arena bot packages` lists what it has. Keep in that file only what the bot "
                "needs to play, or ask the organiser for more."
            )
        names = set(map(requirements.name_of, required))
        return {
            name: version
            for name, version in installed.versions.items()
            if name in names or not installed.modules[name].isdisjoint(seat.imports)
        }

    def folder_for(self, seat: JobSeat) -> Path | None:
        """Return the folder to show to a seat, unless it uses none. Raises VersionCannotRun."""
        if not seat.packages:
            return None
        if lacking := sorted(set(seat.packages).difference(self.versions)):
            raise VersionCannotRun(seat, BotFault(""), lacking)
        return self._installed.folder

    def changed_for(self, seat: JobSeat) -> list[str]:
        """Return the packages of a seat's trial that are here only in another version."""
        here = self.versions
        return sorted(f"{name}=={v}" for name, v in seat.packages.items() if here.get(name) != v)


async def _run_pip(listed: Sequence[str], work: Path, core: int) -> None:
    """Install into the folder `packages`, and write nowhere outside `work`. Raises Unavailable."""
    command = python("pip", *_PIP, f"--target={work / 'packages'}", "--", *listed)
    env = clean_environment() | {"TMPDIR": str(work)}
    pip = spawn(
        command,
        cwd=work / "code",
        env=env,
        umask=0o022,  # a bot may run as another user
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    try:
        if hasattr(os, "sched_setaffinity"):
            with suppress(OSError):
                os.sched_setaffinity(pip.pid, {core})
        async with asyncio.timeout(60 * _INSTALL_MINUTES):
            output, _ = await asyncio.to_thread(pip.communicate)
    except TimeoutError:
        raise Unavailable(f"pip took more than {_INSTALL_MINUTES} minutes.") from None
    finally:
        pip.kill()
    if pip.returncode:
        said = " ".join(output.decode(errors="replace").split())
        said = said if len(said) <= 900 else f"{said[:450]} … {said[-450:]}"
        raise Unavailable(f"pip ended with status {pip.returncode}. {said}")


def _make_empty(work: Path) -> None:
    shutil.rmtree(work, ignore_errors=True)
    for name in ("packages", "code"):
        (work / name).mkdir(parents=True)
        (work / name).chmod(0o755)


def _read(folder: Path | None) -> _Installed:
    if not folder:
        return _Installed()
    found = list(distributions(path=[str(folder)]))
    modules = {
        str(canonicalize_name(each.name)): {
            file.parts[0].partition(".")[0]
            for file in each.files or ()
            if file.suffix in (".py", ".so")
        }
        for each in found
    }
    return _Installed(folder, _versions(found), modules)


def _versions(found: Iterable[Distribution]) -> dict[str, str]:
    """Return each package's version. Of two with one name the first counts, as in an import."""
    facts = [each.metadata for each in found]
    named = (each for each in reversed(facts) if each and "Name" in each and "Version" in each)
    return {canonicalize_name(each["Name"]): each["Version"] for each in named}
