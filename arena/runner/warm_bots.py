"""The runner's bots: started when they are first wanted, and kept warm between games."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

from arena.common.settings import Hosting
from arena.referee.clock import Clock
from arena.runner.build_cache import Code, Fetch
from arena.runner.hosted_bot import Guest
from arena.runner.sandbox.factory import Maker
from arena.v1.runners_pb2 import JobSeat

_WARM_SECONDS = 600


class Guests:
    def __init__(self, code: Code, maker: Maker, hosting: Hosting, sockets: Path) -> None:
        self._code, self.clock = code, Clock()
        self._maker, self._hosting, self._sockets = maker, hosting, sockets
        self._warm: dict[Guest, asyncio.TimerHandle] = {}
        """The one that has waited longest comes first."""
        self._closing: set[asyncio.Task[None]] = set()
        self._numbers = count()

    @asynccontextmanager
    async def borrow(self, seat: JobSeat, fetch: Fetch, core: int) -> AsyncIterator[Guest]:
        """A frozen bot on that core. Raises BotFault."""
        guest = self._take_warm(seat) or await self._start(seat, fetch, core)
        guest.box.pin(core)
        try:
            yield guest
        except BaseException:
            guest.failed = True  # it is in the middle of a game
            raise
        finally:
            self._keep(guest)

    async def close(self) -> None:
        for guest in list(self._warm):
            self._dismiss(guest)
        await asyncio.gather(*self._closing)

    def _take_warm(self, seat: JobSeat) -> Guest | None:
        for guest in [guest for guest in self._warm if guest.key == (seat.bot, seat.digest)]:
            if guest.is_fit:
                self._warm.pop(guest).cancel()
                return guest
            self._dismiss(guest)
        return None

    async def _start(self, seat: JobSeat, fetch: Fetch, core: int) -> Guest:
        guest = Guest(seat, self._sockets / f"{next(self._numbers)}.sock", self.clock)
        self._code.in_use[seat.digest] += 1
        try:
            program = await self._code.program(seat.digest, fetch, core)
            await guest.start(program, self._maker, self._hosting, core)
        except BaseException:
            self._dismiss(guest)
            raise
        return guest

    def _keep(self, guest: Guest) -> None:
        if not guest.is_fit:
            self._dismiss(guest)
            return
        loop = asyncio.get_running_loop()
        self._warm[guest] = loop.call_later(_WARM_SECONDS, self._dismiss, guest)
        if len(self._warm) > self._hosting.warm_bots:
            self._dismiss(next(iter(self._warm)))

    def _dismiss(self, guest: Guest) -> None:
        if timer := self._warm.pop(guest, None):
            timer.cancel()
        self._code.in_use[guest.key[1]] -= 1
        self._closing.add(task := asyncio.create_task(guest.close()))
        task.add_done_callback(self._closing.discard)
