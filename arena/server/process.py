"""The process of `arena serve`: its ports, its child processes, its signals and the lease."""

import asyncio
import gc
import hashlib
import logging
import signal
import socket
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack, suppress
from urllib.parse import quote

import uvloop

from arena import house
from arena.accounts.limits import CallerLimits
from arena.accounts.tokens import new_token
from arena.api.auth import Authenticator
from arena.api.listener import Listener
from arena.common import logs
from arena.common.errors import ArenaError, Unavailable
from arena.common.front_page import checked_arena_name, read_about
from arena.common.settings import Settings
from arena.hosted.upload_spool import UploadSpool
from arena.programs import requirements
from arena.server.active import ActiveServer
from arena.server.metrics_port import serve_metrics
from arena.server.wiring import ProcessParts
from arena.store.bots import ADMIN, RUNNER
from arena.store.database import Database
from arena.store.lease import Lease
from arena.store.redis_setup import risks
from arena.system.children import Child, python
from arena.system.data_folder import DataFolder, Endpoint, write_secret
from arena.system.file_limit import allow_many_files
from arena.system.own_redis import own_redis
from arena.usecases.throughput import Throughput
from arena.web.listening import listen, url
from arena.web.settings import SiteSettings

log = logging.getLogger(__name__)

_POLL = 0.1
_STANDING_BY = (
    "Another server is active on this Redis, so this one stands by. "
    "Clients find the active one with --addr HOST:PORT,HOST:PORT."
)


def serve(settings: Settings, runner_env: Mapping[str, str]) -> None:
    """Run until SIGINT or SIGTERM. A second signal does not wait for running games."""
    logs.configure(settings.log_format, settings.log_level)
    allow_many_files()
    # Turns make many short-lived objects and few cycles, and a full collection stalls the loop.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)

    async def main() -> None:
        await _ServerProcess(settings, runner_env).run()

    uvloop.run(main())


def _front_page(settings: Settings) -> dict[str, str]:
    """Return the parts of the front page that the flags give."""
    name = {} if settings.name is None else {"name": checked_arena_name(settings.name)}
    return name | ({"about": read_about(settings.about)} if settings.about else {})


class _ServerProcess:
    def __init__(self, settings: Settings, runner_env: Mapping[str, str]) -> None:
        self._settings, self._runner_env = settings, runner_env
        self._folder = DataFolder(settings.data.expanduser().resolve())
        given = {settings.admin_token: ADMIN, settings.runner_token: RUNNER}
        self._tokens = {token: owner for token, owner in given.items() if token}
        limits = CallerLimits(settings)
        spool = UploadSpool(self._folder.path / "uploads", settings.max_upload_mb)
        packages = requirements.read(settings.bot_packages) if settings.bot_packages else []
        self._parts = ProcessParts(
            settings, self._tokens, limits, spool, Throughput(), _front_page(settings), packages
        )
        self._authenticator = Authenticator(settings, limits)
        self._active: ActiveServer | None = None
        self._signals: asyncio.Queue[int] = asyncio.Queue()
        self._stack = AsyncExitStack()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            under_nohup = number == signal.SIGHUP and signal.getsignal(number) is signal.SIG_IGN
            if not under_nohup:
                loop.add_signal_handler(number, self._signals.put_nowait, number)
        async with self._stack:
            serving = asyncio.create_task(self._serve())
            try:
                await self._until_signal(serving)
                if active := self._active:
                    draining = asyncio.create_task(active.drain(self._settings.drain_time / 1000))
                    await self._until_signal(serving, draining)
                    draining.cancel()
                    active.end()
                else:
                    serving.cancel()
            finally:
                with suppress(asyncio.CancelledError):
                    await serving
        log.info("Stopped")

    async def _until_signal(self, *tasks: asyncio.Task[None]) -> None:
        """Wait for a signal, or for one of the tasks to end."""
        signalled = asyncio.create_task(self._signals.get())
        await asyncio.wait([signalled, *tasks], return_when=asyncio.FIRST_COMPLETED)
        signalled.cancel()

    async def _serve(self) -> None:
        self._stack.enter_context(self._folder.claim())
        self._parts.spool.clear()
        self._sockets = self._folder.sockets()
        self._listener = Listener(self._authenticator, self._settings, self._sockets / "arena.sock")
        self._metrics_address = serve_metrics(
            self._settings.metrics_host,
            self._settings.metrics_port,
            lambda: self._active.parts if self._active else None,
        )
        self._pages, self._site = None, SiteSettings.of(self._settings)
        if self._settings.web:
            pages = listen(self._settings.http_host, self._settings.http_port)
            self._pages = self._stack.enter_context(pages)
        await self._listener.start()
        self._stack.push_async_callback(self._listener.stop)
        others = [int(self._metrics_address.rpartition(":")[2])]
        others += [self._pages.getsockname()[1]] if self._pages else []
        endpoint = Endpoint(
            str(self._sockets / "arena.sock"), self._listener.host, self._listener.port, others
        )
        self._folder.announce(endpoint)
        db = await self._open_database()
        for child in self._clients(f"unix:{endpoint.socket}"):
            await self._stack.enter_async_context(child)

        home = hashlib.sha256(f"{socket.gethostname()} {self._folder.path}".encode()).hexdigest()
        lease = Lease(db, home)
        while True:
            try:
                if not await lease.acquire():
                    self._report_not_ready(_STANDING_BY)
                elif await self._serve_as_active(ActiveServer(lease, self._parts)):
                    break
            except Unavailable as error:
                self._report_not_ready(str(error))
            lease.start_over()
            await asyncio.sleep(3 * _POLL)
        with suppress(Unavailable, TimeoutError):
            await asyncio.wait_for(lease.release(), 1)

    def _clients(self, address: str) -> Iterator[Child]:
        """Yield the house bots, the web process and the runner, with new tokens as needed."""

        def env(owner: str) -> dict[str, str]:
            self._tokens[token := new_token()] = owner
            return {"ARENA_ADDR": address, "ARENA_TOKEN": token}

        for name in house.BOTS if self._settings.house_bots else ():
            yield Child(name, python("arena.house", name), env(name))
        if self._pages:
            fd = self._pages.fileno()
            web_env = {"ARENA_ADDR": address, **self._site.environment()}
            yield Child("The web process", python("arena.web", str(fd)), web_env, [fd])
        if self._settings.runner:
            command = python("arena", "runner", f"--data={self._folder.path}")
            yield Child("The runner", command, {**self._runner_env, **env(RUNNER)})

    async def _serve_as_active(self, server: ActiveServer) -> bool:
        """Serve while holding the lease, and return whether the process is now to stop."""
        running, status = asyncio.create_task(server.run()), server.status
        try:
            while not running.done():
                if status.opened and not self._active:
                    await self._take_calls(server)
                self._listener.health.report(serving=status.is_healthy)
                await asyncio.wait([running], timeout=2 * _POLL if self._active else 0.01)
        finally:
            self._active = self._authenticator.backend = None
            self._authenticator.not_ready_reason = "The server is not taking calls."
            server.end()
            self._listener.health.report(serving=False)
            try:
                await running
            except Unavailable:
                if not status.draining:
                    raise
        return status.draining

    async def _take_calls(self, server: ActiveServer) -> None:
        token, registry = self._folder.admin_token(), server.parts.registry
        if not token or registry.owner(token) != ADMIN:
            write_secret(self._folder.admin_token_file, await registry.add_admin_token())
            log.info("Made an admin token", extra={"file": self._folder.admin_token_file})
        self._active, self._authenticator.backend = server, server.parts
        self._listener.health.report(serving=server.status.is_healthy)
        tls = " with TLS" if self._settings.tls_cert else ""
        pages = f"Pages: {url(self._pages, self._site.base_path)}  " if self._pages else ""
        print(
            f"Fish Arena is ready on {self._listener.host}:{self._listener.port}{tls}. "
            f"{pages}Metrics: http://{self._metrics_address}/metrics",
            flush=True,
        )

    def _report_not_ready(self, reason: str) -> None:
        if reason != self._authenticator.not_ready_reason:
            self._authenticator.not_ready_reason = reason
            log.warning("%s", reason)

    async def _open_database(self) -> Database:
        url, child = self._settings.redis, None
        if not url:
            path = self._sockets / "redis.sock"
            redis = own_redis(self._folder.path / "redis", path)
            url, child = f"unix://{quote(str(path))}", await self._stack.enter_async_context(redis)
        db = Database(url)
        if child:
            db.diagnose = child.diagnose
        self._stack.push_async_callback(db.close)
        # An outside Redis gets a few seconds, in case it is being started alongside.
        patience = asyncio.get_running_loop().time() + 5
        while True:
            try:
                for risk in await risks(db):
                    log.warning("%s", risk.message)
                return db
            except Unavailable as error:
                if child and child.failure:
                    raise ArenaError(child.failure) from None
                if not child and asyncio.get_running_loop().time() > patience:
                    raise ArenaError(f"{error}\nCheck --redis, or leave it out.") from None
            await asyncio.sleep(0.02)
