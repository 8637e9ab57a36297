"""`arena serve`: puts the parts together, and takes them down in the right order."""

import asyncio
import gc
import hashlib
import logging
import shutil
import signal
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import AsyncExitStack, suppress
from functools import partial
from urllib.parse import quote

import prometheus_client
import uvloop

from arena import house
from arena.accounts.registry import new_token
from arena.api.auth import Gate
from arena.api.listener import Listener
from arena.common import logs, metrics
from arena.common.errors import ArenaError, Unavailable
from arena.common.settings import Settings
from arena.server.active import ActiveServer
from arena.store.bots import ADMIN, RUNNER
from arena.store.database import Database
from arena.store.lease import Lease, risks
from arena.system.children import Child, python
from arena.system.data_folder import DataFolder, Endpoint, write_secret
from arena.system.file_limit import allow_many_files
from arena.system.own_redis import own_redis
from arena.web.listening import listen, url

log = logging.getLogger(__name__)

_POLL = 0.1
_STANDING_BY = (
    "Another server is active on this Redis, so this one stands by. "
    "Clients find the active one with --addr HOST:PORT,HOST:PORT."
)
# The exporter's thread reads these, so each copies what it walks through.
_GAUGES: dict[prometheus_client.Gauge, Callable[[ActiveServer], float]] = {
    metrics.ACTIVE: lambda term: 1,
    metrics.RUNNING: lambda term: len(term.scheduler.live_games.games),
    metrics.PENDING: lambda term: term.scheduler.pending,
    metrics.CONNECTED: lambda term: len(term.lobby.online),
    metrics.HOSTED: lambda term: term.hosted_versions.count_hosted(),
    metrics.TRIALS_PENDING: lambda term: len(term.hosted_versions.pending),
    metrics.RUNNERS: lambda term: sum(bool(r.about.cores) for r in term.runner_pool.runners),
    metrics.RUNNER_CORES: lambda term: term.runner_pool.cores,
    metrics.RUNNER_JOBS: lambda term: sum(len(r.jobs) for r in term.runner_pool.runners),
}


def serve(settings: Settings, runner_env: Mapping[str, str]) -> None:
    """Run until SIGINT or SIGTERM. A second signal does not wait for running games."""
    logs.configure(settings.log_format, settings.log_level)
    allow_many_files()
    # Turns make many short-lived objects and few cycles, and a full collection stalls the loop.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)

    async def main() -> None:
        await _Server(settings, runner_env).run()

    uvloop.run(main())


def _measured(gate: Gate, measure: Callable[[ActiveServer], float]) -> float:
    return measure(term) if (term := gate.term) else 0


class _Server:
    def __init__(self, settings: Settings, runner_env: Mapping[str, str]) -> None:
        self._settings, self._runner_env = settings, runner_env
        self._folder = DataFolder(settings.data.expanduser().resolve())
        self._gate = Gate(settings, self._folder.path / "uploads")
        given = {settings.admin_token: ADMIN, settings.runner_token: RUNNER}
        self._tokens = {token: owner for token, owner in given.items() if token}
        """Those that this server takes besides the stored ones, each with its owner."""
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
                if term := self._gate.term:
                    draining = asyncio.create_task(term.drain(self._settings.drain_time / 1000))
                    await self._until_signal(serving, draining)
                    draining.cancel()
                    term.end()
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
        shutil.rmtree(self._gate.spool, ignore_errors=True)
        self._gate.spool.mkdir(mode=0o700, exist_ok=True)
        self._sockets = self._folder.sockets()
        self._listener = Listener(self._gate, self._sockets / "arena.sock")
        self._metrics_address = self._serve_metrics()
        self._pages = None
        if self._settings.web:
            pages = listen(self._settings.http_host, self._settings.http_port)
            self._pages = self._stack.enter_context(pages)
        await self._listener.start()
        self._stack.push_async_callback(self._listener.stop)
        endpoint = Endpoint(
            str(self._sockets / "arena.sock"), self._listener.host, self._listener.port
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
                elif await self._serve_term(
                    ActiveServer(lease.db, lease, self._tokens, self._settings)
                ):
                    break
            except Unavailable as error:
                self._report_not_ready(str(error))
            lease.start_over()
            await asyncio.sleep(3 * _POLL)
        with suppress(Unavailable, TimeoutError):
            await asyncio.wait_for(lease.release(), 1)

    def _clients(self, address: str) -> Iterator[Child]:
        """The server's own, each with a new token."""

        def env(owner: str) -> dict[str, str]:
            self._tokens[token := new_token()] = owner
            return {"ARENA_ADDR": address, "ARENA_TOKEN": token}

        for name in house.BOTS if self._settings.house_bots else ():
            yield Child(name, python("arena.house", name), env(name))
        if self._pages:
            fd = self._pages.fileno()
            yield Child(
                "The web process", python("arena.web", str(fd)), {"ARENA_ADDR": address}, [fd]
            )
        if self._settings.runner:
            command = python("arena", "runner", f"--data={self._folder.path}")
            yield Child("The runner", command, {**self._runner_env, **env(RUNNER)})

    async def _serve_term(self, term: ActiveServer) -> bool:
        """True if it ended because the server is to stop."""
        term.db.problem = None
        running = asyncio.create_task(term.run())
        try:
            while not running.done():
                if term.opened.is_set() and not self._gate.term:
                    await self._open(term)
                self._listener.health.report(serving=term.is_healthy)
                await asyncio.wait([running], timeout=2 * _POLL if self._gate.term else 0.01)
        finally:
            self._gate.term, self._gate.not_ready_reason = None, "The server is not taking calls."
            term.end()
            self._listener.health.report(serving=False)
            try:
                await running
            except Unavailable:
                if not term.draining:
                    raise
        return term.draining

    async def _open(self, term: ActiveServer) -> None:
        token = self._folder.admin_token()
        if not token or term.registry.owner(token) != ADMIN:
            write_secret(self._folder.admin_token_file, await term.registry.add_admin_token())
            log.info("Made an admin token", extra={"file": self._folder.admin_token_file})
        self._gate.term = term
        self._listener.health.report(serving=term.is_healthy)
        tls = " with TLS" if self._settings.tls_cert else ""
        pages = f"Pages: {url(self._pages)}  " if self._pages else ""
        print(
            f"Fish Arena is ready on {self._listener.host}:{self._listener.port}{tls}. "
            f"{pages}Metrics: http://{self._metrics_address}/metrics",
            flush=True,
        )

    def _report_not_ready(self, reason: str) -> None:
        if reason != self._gate.not_ready_reason:
            self._gate.not_ready_reason = reason
            log.warning("%s", reason)

    def _serve_metrics(self) -> str:
        gate, host, port = self._gate, self._settings.metrics_host, self._settings.metrics_port
        for gauge, measure in _GAUGES.items():
            gauge.set_function(partial(_measured, gate, measure))
        try:
            server, _ = prometheus_client.start_http_server(port, host)
        except OSError as error:
            raise ArenaError(
                f"Cannot serve metrics on {host}:{port}: {error.strerror}. "
                "If another arena is running, stop it or choose another --metrics-port."
            ) from None
        return f"{host}:{server.server_port}"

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
                    log.warning("%s", risk)
                return db
            except Unavailable as error:
                if child and child.failure:
                    raise ArenaError(child.failure) from None
                if not child and asyncio.get_running_loop().time() > patience:
                    raise ArenaError(f"{error}\nCheck --redis, or leave it out.") from None
            await asyncio.sleep(0.02)
