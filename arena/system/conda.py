"""Programs that the machine lacks, fetched once from conda-forge into the user's cache.

The fetch runs in a process of its own, so that the server never holds the solver's memory or
threads.
"""

import asyncio
import fcntl
import os
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from http.client import HTTPException
from pathlib import Path

import platformdirs

from arena.common.errors import Unavailable
from arena.system.children import python, spawn

_may_download = ContextVar("may_download", default=True)


class DownloadNeeded(Exception):
    """A package would have been fetched, had that not been forbidden by `no_downloads`."""


@contextmanager
def no_downloads() -> Iterator[None]:
    """Make `fetch` raise DownloadNeeded within the block."""
    token = _may_download.set(False)
    try:
        yield
    finally:
        _may_download.reset(token)


def is_reachable() -> bool:
    """Return whether conda-forge answers within three seconds. Nothing is downloaded."""
    import rattler

    index = f"{rattler.Channel('conda-forge').base_url}noarch/repodata.json.zst"
    try:
        with urllib.request.urlopen(urllib.request.Request(index, method="HEAD"), timeout=3):
            return True
    except (OSError, HTTPException):
        return False


def _prefix(package: str) -> Path:
    return platformdirs.user_cache_path("fish-arena") / package


def cached(package: str, program: str) -> Path | None:
    """Return the path of a package's program if it has been fetched, and otherwise None."""
    prefix = _prefix(package)
    return prefix / "bin" / program if (prefix / "complete").exists() else None


async def fetch(package: str, versions: str, program: str) -> Path:
    """Install a package into the cache, and return its program's path. Raises Unavailable."""
    if not _may_download.get():
        raise DownloadNeeded(package)
    process = spawn(python(__name__, package, versions), stderr=subprocess.PIPE)
    try:
        _, errors = await asyncio.to_thread(process.communicate)
    finally:
        process.kill()
    if path := cached(package, program):
        return path
    raise Unavailable(errors.decode(errors="replace").strip()[-200:])


async def _install(package: str, versions: str) -> None:
    import rattler

    prefix = _prefix(package)
    records = await rattler.solve(
        ["conda-forge"],
        [f"{package} {versions}"],
        gateway=rattler.Gateway(cache_dir=prefix.parent / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, prefix.parent / "packages", show_progress=False)
    (prefix / "complete").touch()


def _main(package: str, versions: str) -> None:
    try:
        _prefix(package).mkdir(parents=True, exist_ok=True)
        with (_prefix(package).parent / "lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            asyncio.run(_install(package, versions))
    except Exception as error:
        print(" ".join(str(error).split()), file=sys.stderr, flush=True)
    os._exit(0)  # the solver's threads can crash an orderly shutdown


if __name__ == "__main__":
    _main(*sys.argv[1:])
