"""Any number of random SDK bots, all played by one separate process."""

import json
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from arena.system.children import clean_environment, spawn
from tests.rig import LOOPBACK, Host

_PROGRAM = Path(__file__).with_name("crowd_program.py")


@contextmanager
def crowd(
    address: str,
    tokens: Mapping[str, str],
    capacity: int = 1,
    think_ms: int = 0,
    host: Host = LOOPBACK,
    tls_ca: Path | None = None,
    python: Path = Path(sys.executable),
) -> Iterator[int]:
    """Play a random bot for each token during a `with` block, and yield the id of their process.

    Each bot plays up to `capacity` games at once, and sleeps `think_ms` before each reply. The bots
    use the SDK that is installed for `python`.
    """
    env = clean_environment() | {"ARENA_TLS_CA": str(tls_ca or "")}
    with tempfile.TemporaryFile("w+") as order:
        json.dump([address, list(tokens.values()), capacity, think_ms], order)
        order.seek(0)
        process = spawn(host.command([str(python), "-P", str(_PROGRAM)]), env=env, stdin=order)
    with process:
        try:
            yield process.pid
        finally:
            process.kill()
