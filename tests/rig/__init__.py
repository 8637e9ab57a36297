"""Real arenas, Redis servers, bots and networks on loopback, for benchmarks and tests alike."""

import random
import socket
import subprocess
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from arena.system.children import clean_environment, python, spawn

T = TypeVar("T")


@dataclass(frozen=True)
class Host:
    """A place on the network where processes run: its IP address, and the command to enter it."""

    ip: str
    enter: tuple[str, ...] = ()

    def command(self, words: Sequence[str]) -> list[str]:
        """Return the command line that runs `words` on this host."""
        return [*self.enter, *words]


LOOPBACK = Host("127.0.0.1")


def wait_for(condition: Callable[[], T | None], seconds: float = 60, every: float = 0.02) -> T:
    """Poll the condition and return its first true value. Raises TimeoutError after `seconds`."""
    until = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > until:
            raise TimeoutError(f"still not true after {seconds} s")
        time.sleep(every)
    return value


_reservations: deque[socket.socket] = deque()


def free_port() -> int:
    """Return a free port below those of outgoing connections, so it stays free over a restart.

    This process holds the UDP ports with the numbers of its latest hundred. So no call, here or
    in a test that runs beside it, returns a port whose server is just starting or restarting.
    """
    if len(_reservations) == 100:
        _reservations.popleft().close()
    _reservations.append(reservation := socket.socket(type=socket.SOCK_DGRAM))
    while True:
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port := random.SystemRandom().randrange(20_000, 32_000)))
            reservation.bind(("127.0.0.1", port))
            return port


def module(name: str, *args: str, host: Host = LOOPBACK, **options: Any) -> subprocess.Popen[bytes]:
    """Start a Python module that can import the tests and benchmarks, and return its process."""
    env = clean_environment() | {"PYTHONPATH": str(Path(__file__).parents[2])}
    return spawn(host.command(python(name, *args)), env=env | options.pop("env", {}), **options)
