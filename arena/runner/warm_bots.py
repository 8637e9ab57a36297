"""The runner's bots: started when they are first wanted, and kept warm between games."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

from arena.common.settings import RunnerSettings
from arena.referee.clock import Clock
from arena.runner.build_cache import BuildCache, Fetch
from arena.runner.hosted_bot import HostedBot
from arena.runner.sandbox.factory import SandboxFactory
from arena.v1.runners_pb2 import JobSeat

_WARM_SECONDS = 600


class WarmBots:
    def __init__(
        self, code: BuildCache, factory: SandboxFactory, settings: RunnerSettings, sockets: Path
    ) -> None:
        self._code, self.clock = code, Clock()
        self._factory, self._settings, self._sockets = factory, settings, sockets
        self._warm: dict[HostedBot, asyncio.TimerHandle] = {}
        """The one that has waited longest comes first."""
        self._closing: set[asyncio.Task[None]] = set()
        self._numbers = count()

    @asynccontextmanager
    async def borrow(self, seat: JobSeat, fetch: Fetch, core: int) -> AsyncIterator[HostedBot]:
        """A frozen bot on that core. Raises BotFault."""
        hosted = self._take_warm(seat) or await self._start(seat, fetch, core)
        hosted.sandbox.pin(core)
        try:
            yield hosted
        except BaseException:
            hosted.failed = True  # it is in the middle of a game
            raise
        finally:
            self._keep(hosted)

    async def close(self) -> None:
        for hosted in list(self._warm):
            self._dismiss(hosted)
        await asyncio.gather(*self._closing)

    def _take_warm(self, seat: JobSeat) -> HostedBot | None:
        for hosted in [hosted for hosted in self._warm if hosted.key == (seat.bot, seat.digest)]:
            if hosted.is_fit:
                self._warm.pop(hosted).cancel()
                return hosted
            self._dismiss(hosted)
        return None

    async def _start(self, seat: JobSeat, fetch: Fetch, core: int) -> HostedBot:
        hosted = HostedBot(seat, self._sockets / f"{next(self._numbers)}.sock", self.clock)
        self._code.in_use[seat.digest] += 1
        try:
            program = await self._code.program(seat.digest, fetch, core)
            await hosted.start(program, self._factory, self._settings, core)
        except BaseException:
            self._dismiss(hosted)
            raise
        return hosted

    def _keep(self, hosted: HostedBot) -> None:
        if not hosted.is_fit:
            self._dismiss(hosted)
            return
        loop = asyncio.get_running_loop()
        self._warm[hosted] = loop.call_later(_WARM_SECONDS, self._dismiss, hosted)
        if len(self._warm) > self._settings.warm_bots:
            self._dismiss(next(iter(self._warm)))

    def _dismiss(self, hosted: HostedBot) -> None:
        if timer := self._warm.pop(hosted, None):
            timer.cancel()
        self._code.in_use[hosted.key[1]] -= 1
        self._closing.add(task := asyncio.create_task(hosted.close()))
        task.add_done_callback(self._closing.discard)
