"""The runner's process: its folder, its cores, and one connection after another."""

import asyncio
import logging
import os
import random
import shutil
import signal
import socket
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import grpc
import uvloop

from arena.client.connection import Connection
from arena.common.errors import ArenaError, Invalid, Unavailable
from arena.common.settings import RunnerSettings
from arena.rules.core import CORE
from arena.runner import toolchains
from arena.runner.build_cache import BuildCache
from arena.runner.packages import BotPackages
from arena.runner.sandbox.factory import SandboxFactory
from arena.runner.server_connection import ServerConnection
from arena.runner.warm_bots import WarmBots
from arena.system import cores as machine
from arena.system.data_folder import DataFolder, try_lock
from arena.system.file_limit import allow_many_files
from arena.v1.runners_pb2 import Runner

log = logging.getLogger(__name__)

_FINAL = ("UNAUTHENTICATED", "PERMISSION_DENIED", "INVALID_ARGUMENT", "UNIMPLEMENTED")
_FROM_A_PROXY = "http2 header with status"  # gRPC's words for an answer that is plain HTTP


def run(connection: Connection, settings: RunnerSettings) -> None:
    """Work for the arena until SIGINT or SIGTERM. The arena replays any games that were running."""
    if not connection.token:
        raise Invalid(
            "A runner needs its --token. The organiser gets one from `arena rotate-runner-token`."
        )
    allow_many_files()

    async def main() -> None:
        working = asyncio.create_task(_work(connection, settings))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, working.cancel)
        with suppress(asyncio.CancelledError):
            await working

    uvloop.run(main())


async def _work(connection: Connection, settings: RunnerSettings) -> None:
    with ExitStack() as stack:
        data = connection.folder.path.resolve()
        home = _claim(data / "runner", stack)
        sockets, cores = _emptied(DataFolder(home).sockets()), _cores(settings.cores)
        factory = SandboxFactory(settings, [data], _emptied(home / "scratch"))
        machine = settings.runner_name or socket.gethostname()
        about = Runner(name=f"{machine}:{os.getpid()}", sandbox=factory.mode, rules=CORE)
        about.start_time_ms = settings.start_time
        try:
            await factory.prepare(_emptied(home / "empty"), cores[0])
            about.cores = len(cores)
        except Unavailable as error:
            about.problem = str(error)
            log.error("%s", error)
        packages = await asyncio.to_thread(BotPackages, home / "packages", factory)
        about.toolchains.update(await asyncio.to_thread(toolchains.versions, factory))
        cache = BuildCache(home / "versions", factory, settings)
        warm_bots = WarmBots(cache, packages, factory, settings, sockets)
        try:
            await _stay_connected(connection, about, warm_bots, packages, cores)
        finally:
            await warm_bots.close()


async def _stay_connected(
    connection: Connection,
    about: Runner,
    warm_bots: WarmBots,
    packages: BotPackages,
    cores: list[int],
) -> None:
    failures, welcomed = 0, False
    while True:
        target, why = await asyncio.to_thread(connection.target), "the arena closed the stream"
        async with target.async_channel() as channel:
            server_connection = ServerConnection(
                channel, str(connection.token), warm_bots, packages, cores
            )
            try:
                await server_connection.work(about)
            except TimeoutError:
                why = "it does not answer"
            except grpc.aio.AioRpcError as error:
                why = error.details() or error.code().name
                if _is_final(error, welcomed or server_connection.welcomed):
                    raise ArenaError(why) from None
        welcomed |= server_connection.welcomed
        failures = 1 if server_connection.welcomed else failures + 1
        if failures == 1:
            log.warning("No arena at %s (%s). Trying again.", target.address, why)
        await asyncio.sleep(min(1, failures / 20))


def _is_final(error: grpc.aio.AioRpcError, welcomed: bool) -> bool:
    """Return whether to give up. Where there was an arena before, only its own refusal counts."""
    from_a_proxy = error.code().name == "UNIMPLEMENTED" or _FROM_A_PROXY in (error.details() or "")
    return error.code().name in _FINAL and not (welcomed and from_a_proxy)


def _claim(folder: Path, stack: ExitStack) -> Path:
    """Lock and return the first numbered folder that no other runner is using."""
    homes = (folder / str(number) for number in count(1))
    return next(home for home in homes if (lock := try_lock(home / "lock")) and stack.push(lock))


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _cores(wanted: int | None) -> list[int]:
    """Return the cores to use, drawn by lot so that containers on one machine seldom share them."""
    allowed = machine.allowed_cores()
    if wanted and wanted > len(allowed):
        raise Invalid(f"--cores is {wanted}, but this process may use only {len(allowed)}.")
    return random.sample(allowed, wanted or machine.cores())
