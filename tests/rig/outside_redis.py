"""A Redis that the arena does not run itself."""

import asyncio
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Self

import redis

from arena.system.children import spawn
from arena.system.redis_program import find_program
from tests.rig import free_port, wait_for


class OutsideRedis:
    """A Redis on loopback that syncs every write to disk, run for the length of a `with` block."""

    def __init__(self, folder: Path, *options: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, protocol=2)
        self._command = [
            *(asyncio.run(find_program()), "--dir", str(folder), "--save", ""),
            *("--bind", "127.0.0.1", "--port", str(self.port)),
            *("--appendonly", "yes", "--appendfsync", "always", *options),
        ]

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.client.close()
        self.kill()

    def start(self) -> Self:
        """Start Redis, always on the same port and data, and return once it answers."""
        self.process = spawn(self._command, stdout=subprocess.DEVNULL)
        wait_for(self._answers)
        return self

    def kill(self) -> None:
        """End Redis with SIGKILL, as in a crash, and wait until it is gone."""
        self.process.kill()
        self.process.wait()

    def _answers(self) -> bool:
        with suppress(redis.ConnectionError):
            return bool(self.client.ping())
        return False
