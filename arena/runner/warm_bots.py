"""The runner's bots: started when they are first wanted, and kept warm between games."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from itertools import count
from pathlib import Path

from arena.common.settings import RunnerSettings
from arena.referee.clock import Clock
from arena.runner import toolchains, tools, verdict
from arena.runner.build_cache import BuildCache, Fetch
from arena.runner.faults import BotFault, VersionCannotRun
from arena.runner.hosted_bot import HostedBot
from arena.runner.packages import BotPackages
from arena.runner.sandbox.factory import SandboxFactory
from arena.runner.start_failures import StartFailures
from arena.v1.runners_pb2 import JobSeat

_WARM_SECONDS = 600


class WarmBots:
    """A pool that lends hosted bots out, and keeps the idle ones frozen for their next game."""

    def __init__(
        self,
        cache: BuildCache,
        packages: BotPackages,
        factory: SandboxFactory,
        settings: RunnerSettings,
        sockets: Path,
    ) -> None:
        self._cache, self._packages, self.clock = cache, packages, Clock()
        self._factory, self._settings, self._sockets = factory, settings, sockets
        self._warm: dict[HostedBot, asyncio.TimerHandle] = {}
        """The idle bots and their expiry timers. The one that has waited longest comes first."""
        self._closing: set[asyncio.Task[None]] = set()
        self._numbers = count()
        self._failures = StartFailures()

    @asynccontextmanager
    async def borrow(
        self, seat: JobSeat, fetch: Fetch, core: int, trial: bool = False
    ) -> AsyncIterator[HostedBot]:
        """Lend a frozen bot for the seat, pinned to that core, and start one if none is warm.

        Raises BotFault if it does not build or start, or for a game has lately failed to. Raises
        VersionCannotRun instead if it fails in a game, and this runner lacks one of its tools, or
        has one of its packages in another version.
        """
        if not (bot := self._take_warm(seat)):
            if trial:
                bot = await self._start(seat, fetch, core, self._settings.start_time)
                self._failures.forget(seat.digest)
            else:
                start = self._start_for_game(seat, fetch, core)
                bot = await self._failures.attempt(seat.digest, start)
        bot.sandbox.pin(core)
        try:
            yield bot
        except BaseException:
            bot.failed = True  # it is in the middle of a game
            raise
        finally:
            self._keep(bot)

    async def tools_used(self, seat: JobSeat) -> list[str]:
        """Return the programs and libraries of this runner's that a version names."""
        if not (program := self._cache.fetched(seat.digest)):
            return []
        return await asyncio.to_thread(lambda: tools.used(program, self._factory.programs()))

    async def verdict(self, seat: JobSeat, report: str, passed: bool) -> str:
        """Return a trial's report, with advice and the versions of the bot's languages."""
        if not (program := self._cache.fetched(seat.digest)):
            return report
        with self._cache.holding(seat.digest):
            used, folder = await self.tools_used(seat), self._cache.files_of(seat.digest)
            advice = await asyncio.to_thread(verdict.advice, report, program, folder, passed)
        versions = await asyncio.to_thread(toolchains.versions, self._factory)
        return "\n".join([report, *advice, *verdict.languages(program, used, versions)])

    def cached_digests(self) -> list[str]:
        """Return the digests of the code that this runner keeps."""
        return self._cache.digests()

    async def forget(self, digests: Collection[str]) -> None:
        """Close the idle bots that run this code, and delete it."""
        for bot in [bot for bot in self._warm if bot.key[1] in digests]:
            self._discard(bot)
        await self._cache.delete(digests)

    async def close(self) -> None:
        """Close every idle bot, and wait until all that are closing have gone."""
        for bot in list(self._warm):
            self._discard(bot)
        await asyncio.gather(*self._closing)

    def _take_warm(self, seat: JobSeat) -> HostedBot | None:
        packages = self._packages.folder_for(seat)
        key = seat.bot, seat.digest, seat.hidden_tournament_id
        for bot in [bot for bot in self._warm if bot.key == key]:
            if bot.is_reusable and bot.packages == packages:
                self._warm.pop(bot).cancel()
                return bot
            self._discard(bot)
        return None

    async def _start_for_game(self, seat: JobSeat, fetch: Fetch, core: int) -> HostedBot:
        with self._cache.holding(seat.digest):
            try:
                await self._cache.program(seat.digest, fetch, core, self._packages.folder_for(seat))
                return await self._start_with_retry(seat, fetch, core)
            except BotFault as fault:
                program, on_path = self._cache.fetched(seat.digest), self._factory.programs
                missing = await asyncio.to_thread(
                    lambda: tools.missing(program, seat.tools, on_path())
                )
                if missing := missing + self._packages.changed_for(seat):
                    raise VersionCannotRun(seat, fault, missing) from None
                raise

    async def _start_with_retry(self, seat: JobSeat, fetch: Fetch, core: int) -> HostedBot:
        """Start a bot, and once more if it fails early. Both tries share one start time."""
        began, limit = time.monotonic(), self._settings.start_time
        try:
            return await self._start(seat, fetch, core, limit)
        except BotFault:
            if (left := limit - 1000 * (time.monotonic() - began)) > 0.75 * limit:
                with suppress(BotFault):
                    return await self._start(seat, fetch, core, left)
            raise

    async def _start(self, seat: JobSeat, fetch: Fetch, core: int, within_ms: float) -> HostedBot:
        socket, packages = f"{next(self._numbers)}.sock", self._packages.folder_for(seat)
        bot = HostedBot(seat, self._sockets / socket, self.clock, packages)
        self._cache.in_use[seat.digest] += 1
        try:
            program = await self._cache.program(seat.digest, fetch, core, packages)
            await bot.start(program, self._factory, self._settings, core, within_ms)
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
