"""Any number of random SDK bots, all played by one separate process."""

import asyncio
import json
import logging
import os
import random
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import fishbot
from fishbot.running import run_until_stopped
from tests.rig import LOOPBACK, Host, module


@contextmanager
def crowd(
    address: str,
    tokens: Mapping[str, str],
    capacity: int = 1,
    think_ms: int = 0,
    host: Host = LOOPBACK,
    tls_ca: Path | None = None,
) -> Iterator[int]:
    """Play a random bot for each token during a `with` block, and yield the id of their process.

    Each bot plays up to `capacity` games at once, and sleeps `think_ms` before each reply.
    """
    order = json.dumps([address, list(tokens.values()), capacity, think_ms])
    env = {"CROWD": order, "ARENA_TLS_CA": str(tls_ca or "")}
    with module("tests.rig.crowd", host=host, env=env) as process:
        try:
            yield process.pid
        finally:
            process.kill()


async def _play(stop: asyncio.Event) -> None:
    address, tokens, capacity, think_ms = json.loads(os.environ["CROWD"])

    def choose(turn: fishbot.Turn) -> fishbot.Action:
        if think_ms:
            time.sleep(think_ms / 1000)
        return random.choice(turn.legal_actions)

    await asyncio.gather(
        *(
            fishbot.play(
                choose, address=address, token=t, capacity=capacity, version="1", stop=stop
            )
            for t in tokens
        )
    )


if __name__ == "__main__":
    logging.basicConfig(level=logging.ERROR, stream=sys.stderr)
    run_until_stopped(_play)
