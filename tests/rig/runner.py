"""An `arena runner` process."""

import signal
from pathlib import Path
from typing import Self

from tests.rig import module


class Runner:
    """A runner of one core, run for the length of a `with` block. Restarts keep its log."""

    def __init__(self, folder: Path, address: str, token: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.log_file = folder / "log"
        self._env = {
            "ARENA_ADDR": address,
            "ARENA_TOKEN": token,
            "ARENA_DATA": str(folder / "data"),
        }

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL)

    def start(self) -> None:
        """Start the runner, without waiting for it to connect."""
        with self.log_file.open("ab") as log:
            self.process = module("arena", "runner", "--cores=1", env=self._env, stderr=log)

    def stop(self, number: int) -> None:
        """Send the runner a signal, and wait for it to end."""
        self.process.send_signal(number)
        self.process.wait(60)
