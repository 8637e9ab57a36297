"""Real arenas, Redis servers, bots and networks on loopback, for benchmarks and tests alike."""

import random
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from arena.system.children import clean_environment, python, spawn

T = TypeVar("T")


@dataclass(frozen=True)
class Host:
    """Where a process runs, as far as the network goes."""

    ip: str
    enter: tuple[str, ...] = ()

    def command(self, words: Sequence[str]) -> list[str]:
        return [*self.enter, *words]


LOOPBACK = Host("127.0.0.1")


def wait_for(condition: Callable[[], T | None], seconds: float = 60, every: float = 0.02) -> T:
    """The condition's first true value."""
    until = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > until:
            raise TimeoutError(f"still not true after {seconds} s")
        time.sleep(every)
    return value


def free_port() -> int:
    """Below the range of outgoing connections, so that it stays free over a restart."""
    while True:
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port := random.SystemRandom().randrange(20_000, 32_000)))
            return port


def module(name: str, *args: str, host: Host = LOOPBACK, **options: Any) -> subprocess.Popen[bytes]:
    """Start one of the benchmarks' own modules."""
    env = clean_environment() | {"PYTHONPATH": str(Path(__file__).parents[2])}
    return spawn(host.command(python(name, *args)), env=env | options.pop("env", {}), **options)
