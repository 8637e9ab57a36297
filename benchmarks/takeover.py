"""Measures how long an arena is away when its active server is killed, frozen or stopped.

Two servers share one Redis, and two SDK bots that know both addresses play a tournament. The times
run from the signal until the standby is healthy, and until it has stored a game.
"""

import argparse
import random
import signal
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from fishbot.channel import Target
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.crowd import crowd
from tests.rig.outside_redis import OutsideRedis


def measure(folder: Path, number: signal.Signals) -> tuple[float, float]:
    """Signal the active server, and return the seconds until the standby is healthy and plays."""
    with ExitStack() as stack:
        redis = stack.enter_context(OutsideRedis(folder / "redis"))
        old, new = (Arena(folder / n, "--no-house-bots", f"--redis={redis.url}") for n in "ab")
        stack.enter_context(old)
        stack.push(new.stand_by())
        tokens = {name: old.register(name) for name in ("ada", "bob")}
        stack.enter_context(crowd(f"{old.address},{new.address}", tokens, think_ms=1))
        old.create(list(tokens), boards=1000)
        wait_for(lambda: old.metrics()["arena_games_total"])
        health: Any = HealthStub(stack.enter_context(Target(new.address).channel()))
        time.sleep(random.uniform(1, 5))  # anywhere between two renewals, and two pings
        started = time.monotonic()
        old.process.send_signal(number)
        wait_for(lambda: health.Check(HealthCheckRequest()).status == HealthCheckResponse.SERVING)
        healthy = time.monotonic() - started
        wait_for(lambda: new.metrics()["arena_games_total"], every=0.05)
        return healthy, time.monotonic() - started


def main() -> None:
    """Measure several takeovers for each signal, and print the median and range of their times."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="for each signal")
    runs = parser.parse_args().runs
    for number in (signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM):
        times = []
        for _ in range(runs):
            with tempfile.TemporaryDirectory() as folder:
                times.append(measure(Path(folder), number))
        healthy, playing = (
            f"{median(column):.1f} s ({min(column):.1f} to {max(column):.1f})"
            for column in zip(*times, strict=True)
        )
        print(f"{number.name}: healthy after {healthy}, first game after {playing}", flush=True)


if __name__ == "__main__":
    main()
