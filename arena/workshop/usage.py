"""The memory and processor time that a bot under check uses, where no sandbox limits them."""

import asyncio
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

import psutil

T = TypeVar("T")

_LOOK_EVERY = 0.05  # seconds, as on a runner
_PAUSES = 5
_THINKING = 0.06  # seconds of processor time in a pause, well over the kernel's tick
_LONGEST_PAUSE = 5.0


class Usage:
    """Follows the processes that this one has started, which are the bot's under their reaper."""

    def __init__(self, limit_mb: int) -> None:
        self._limit_mb, self._most_mb = limit_mb, 0
        self._thought_in_pauses: list[bool] = []

    @property
    def wants_a_pause(self) -> bool:
        """Whether `pause` should be awaited at the opponent's next turn."""
        return len(self._thought_in_pauses) < _PAUSES

    async def watch_memory(self) -> None:
        """Look at the bot's memory again and again, until this is cancelled."""
        while True:
            await self.look_at_memory()
            await asyncio.sleep(_LOOK_EVERY)

    async def look_at_memory(self) -> None:
        """Note the memory that the bot holds now."""
        held = await asyncio.to_thread(sum, _each(_own_memory))
        self._most_mb = max(self._most_mb, held // 2**20)

    async def pause(self) -> None:
        """Wait off the bot's turn until the bot has either worked for a while or come to rest."""
        self._thought_in_pauses.append(await asyncio.to_thread(_is_thinking))

    def warnings(self) -> list[str]:
        """Return a warning for each thing that a runner would not let the bot do."""
        found = []
        if self._most_mb > self._limit_mb:
            found.append(
                f"The bot held {self._most_mb} MB of memory. A runner stops a submitted bot at "
                f"{self._limit_mb} MB, and so does --sandbox."
            )
        # A compiler or a garbage collector can work through one pause, but not through most.
        if sum(self._thought_in_pauses) > _PAUSES / 2:
            found.append(
                "The bot thinks on the other players' time. A runner freezes a submitted bot off "
                "its turn, and so does --sandbox."
            )
        return found


def _is_thinking() -> bool:
    """Return whether the bot goes on to use processor time. A busy machine only makes this slow."""
    give_up = time.monotonic() + _LONGEST_PAUSE
    first = latest = sum(_each(_processor_time))
    while latest - first < _THINKING:
        time.sleep(2 * _LOOK_EVERY)
        before, latest = latest, sum(_each(_processor_time))
        if time.monotonic() > give_up or not (latest > before or any(_each(_waits_for_a_core))):
            return False
    return True


def _each(measure: Callable[[psutil.Process], T]) -> Iterator[T]:
    """Yield the measure of each of the bot's processes."""
    me = psutil.Process()
    for process in me.children(recursive=True):
        with suppress(psutil.Error):
            if process.ppid() != me.pid:
                yield measure(process)


def _own_memory(process: psutil.Process) -> int:
    """Return the bytes in use, without those of mapped files where the system tells them apart."""
    memory = process.memory_info()
    return memory.rss - getattr(memory, "shared", 0)


def _processor_time(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:4])


def _waits_for_a_core(process: psutil.Process) -> bool:
    threads = process.threads() if sys.platform == "linux" else []
    return any(psutil.Process(each.id).status() == psutil.STATUS_RUNNING for each in threads)
