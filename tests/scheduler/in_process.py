"""A server's parts in the test's own process, on a real Redis, with time given by hand.

No timer runs and there is no gRPC: the test calls `wait` to let patience run out, and its bots
answer from inside the process.
"""

import asyncio
import hashlib
import inspect
import tempfile
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from arena.accounts.caller import Caller
from arena.accounts.limits import CallerLimits
from arena.common.errors import ArenaError
from arena.common.settings import Settings
from arena.results.worker import ResultsWorker
from arena.server.wiring import Parts, ProcessParts
from arena.store import aggregates, games
from arena.store.bots import ADMIN as ADMIN_NAME
from arena.store.database import Database
from arena.store.lease import Lease
from arena.v1.game_pb2 import TimeControl
from arena.v1.referee_pb2 import Hello, PlayRequest, PlayResponse, Reply
from arena.v1.tournaments_pb2 import Tournament

ADMIN = Caller(ADMIN_NAME)


def in_process(test):
    """Run an async test, which gets a started Server as its first argument."""

    def run(outside_redis, **arguments):
        async def main():
            server = await Server(outside_redis.url).start()
            try:
                await test(server, **arguments)
            finally:
                await server.stop()

        asyncio.run(main())

    _, *others = inspect.signature(test).parameters.values()
    own = inspect.signature(run).parameters["outside_redis"]
    run.__signature__ = inspect.Signature([own, *others])
    return run


class Bot:
    """Resigns against a stronger bot, and otherwise plays its first legal action."""

    def __init__(self, server, name, **hello):
        self.name, self.thinking, self.held, self.ends = name, False, {}, []
        first = PlayRequest(hello=Hello(**hello))
        self.session, outbox = server.parts.lobby.connect(name, first)
        self._strengths = server.strengths
        server.run_beside(self._listen(outbox))

    def think(self):
        """Answer no turn until `carry_on`."""
        self.thinking = True
        return self

    def carry_on(self):
        self.thinking, turns, self.held = False, self.held.values(), {}
        self.session.receive([self._reply(turn) for turn in turns])

    def leave(self):
        self.session.detach()

    async def _listen(self, outbox):
        with suppress(ArenaError):
            while data := await outbox.take():
                frame = PlayResponse.FromString(data)
                self.held |= {turn.game_id: turn for turn in frame.turns}
                for end in frame.ends:
                    self.ends.append(end)
                    self.held.pop(end.game_id, None)
                if not self.thinking:
                    self.carry_on()

    def _reply(self, turn):
        start = self.session.games.get(turn.game_id)
        best = max(self._strengths[bot] for bot in start.bots) if start else 0
        resigns = best > self._strengths[self.name]
        return Reply(turn_id=turn.id, action=None if resigns else turn.legal_actions[0])


class Server:
    def __init__(self, url):
        self.now, self.strengths = datetime(2026, 1, 1, 12, tzinfo=UTC), {}
        self.stuck_games = 0
        """How many live games `settle` is not to wait for."""
        self._url = url

    async def start(self):
        self.db, self.bots, self._tasks = Database(self._url), {}, []
        lease, settings = Lease(self.db, "here"), Settings()
        assert await lease.acquire()
        process = ProcessParts(settings, {}, CallerLimits(settings), None, None)
        self.parts = Parts(lease, process, lambda: self.now)
        self.usecases = self.parts.usecases
        await self.usecases.admin.load()
        for loop in self.parts.workers():
            self.run_beside(loop())
        self.parts.status.opened = True
        return self

    async def stop(self):
        await self.parts.live_games.close()
        for task in self._tasks:
            task.cancel()
        ends = await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.db.close()
        assert not [end for end in ends if isinstance(end, Exception)]

    async def restart(self):
        await self.stop()
        await self.start()

    def run_beside(self, coroutine):
        self._tasks.append(asyncio.create_task(coroutine))

    async def register(self, **strengths):
        for name, strength in strengths.items():
            self.strengths[name] = strength
            await self.parts.registry.register(name, "", "", "")

    def connect(self, name, **hello):
        self.bots[name] = Bot(self, name, **hello)
        return self.bots[name]

    async def join(self, **strengths):
        """Register and connect these bots, and return them."""
        await self.register(**strengths)
        return [self.connect(name) for name in strengths]

    async def submit(self, name, passed=True, code=b"code", request_id=""):
        """Give a bot a hosted version, which has passed or is pending, and return its label."""
        if name not in self.strengths:
            await self.register(**{name: 1})
        with tempfile.NamedTemporaryFile(buffering=0) as archive:
            archive.write(code)
            digest, versions = hashlib.sha256(code).hexdigest(), self.parts.versions
            made = await versions.submit(name, digest, Path(archive.name), request_id)
        if passed:
            await versions.record_verdict(name, made.number, True, "")
        return made.version

    async def create(self, bots, caller=ADMIN, **options):
        options = {"boards": 1, "time_control": TimeControl(move_time_ms=600_000), **options}
        requested = Tournament(bots=list(bots), **options)
        return (await self.usecases.tournaments.create(caller, requested, "", False)).id

    async def settle(self):
        """Return once nothing more can happen unless time passes or a thinking bot answers."""
        while await self._count_results() or self._is_busy():  # noqa: ASYNC110
            await asyncio.sleep(0.001)

    async def wait(self, seconds):
        """Let that much time pass, in ticks of a second."""
        await self.settle()
        for _ in range(seconds):
            self.now += timedelta(seconds=1)
            self.parts.tick(1)
            await self.settle()

    async def tournament(self, id):
        await self.settle()
        return await self.usecases.tournaments.get(id)

    async def games(self, id):
        await self.settle()
        listing = games.Listing(self.db, id)
        return await listing.between(0, await listing.count())

    async def void(self, game, force=False):
        return await self.while_counting(self.usecases.voids.void(game.id, "A test.", force))

    async def while_counting(self, call):
        """Return the result of a call that waits for the results worker."""
        task = asyncio.create_task(call)
        while not task.done():
            await self.settle()
        return task.result()

    def _is_busy(self):
        held = sum(len(bot.held) for bot in self.bots.values() if bot.thinking)
        return (
            self.parts.scheduler.has_work
            or self.parts.director.has_work
            or len(self.parts.live_games.games) > held + self.stuck_games
        )

    async def _count_results(self):
        """Do the results worker's job once, and return whether anything is left to count."""
        if await aggregates.cursor(self.db) != await aggregates.latest_cursor(self.db):
            worker = await ResultsWorker.load(self.db)
            await worker.count(await worker.read())
        was_busy = self._is_busy()
        await self.parts.heartbeat()
        return was_busy or await aggregates.cursor(self.db) != await aggregates.latest_cursor(
            self.db
        )
