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
    """A pool that lends hosted bots out, and keeps the idle ones frozen for their next game."""

    def __init__(
        self, cache: BuildCache, factory: SandboxFactory, settings: RunnerSettings, sockets: Path
    ) -> None:
        self._cache, self.clock = cache, Clock()
        self._factory, self._settings, self._sockets = factory, settings, sockets
        self._warm: dict[HostedBot, asyncio.TimerHandle] = {}
        """The idle bots and their expiry timers. The one that has waited longest comes first."""
        self._closing: set[asyncio.Task[None]] = set()
        self._numbers = count()

    @asynccontextmanager
    async def borrow(self, seat: JobSeat, fetch: Fetch, core: int) -> AsyncIterator[HostedBot]:
        """Lend a frozen bot for the seat, pinned to that core, and start one if none is warm.

        Raises BotFault if it does not build or start.
        """
        bot = self._take_warm(seat) or await self._start(seat, fetch, core)
        bot.sandbox.pin(core)
        try:
            yield bot
        except BaseException:
            bot.failed = True  # it is in the middle of a game
            raise
        finally:
            self._keep(bot)

    async def close(self) -> None:
        """Close every idle bot, and wait until all that are closing have gone."""
        for bot in list(self._warm):
            self._discard(bot)
        await asyncio.gather(*self._closing)

    def _take_warm(self, seat: JobSeat) -> HostedBot | None:
        for bot in [bot for bot in self._warm if bot.key == (seat.bot, seat.digest)]:
            if bot.is_reusable:
                self._warm.pop(bot).cancel()
                return bot
            self._discard(bot)
        return None

    async def _start(self, seat: JobSeat, fetch: Fetch, core: int) -> HostedBot:
        bot = HostedBot(seat, self._sockets / f"{next(self._numbers)}.sock", self.clock)
        self._cache.in_use[seat.digest] += 1
        try:
            program = await self._cache.program(seat.digest, fetch, core)
            await bot.start(program, self._factory, self._settings, core)
        except BaseException:
            self._discard(bot)
            raise
        return bot

    def _keep(self, bot: HostedBot) -> None:
        if not bot.is_reusable:
            self._discard(bot)
            return
        loop = asyncio.get_running_loop()
        self._warm[bot] = loop.call_later(_WARM_SECONDS, self._discard, bot)
        if len(self._warm) > self._settings.warm_bots:
            self._discard(next(iter(self._warm)))

    def _discard(self, bot: HostedBot) -> None:
        if timer := self._warm.pop(bot, None):
            timer.cancel()
        self._cache.in_use[bot.key[1]] -= 1
        self._closing.add(task := asyncio.create_task(bot.close()))
        task.add_done_callback(self._closing.discard)
