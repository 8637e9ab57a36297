"""Plays tournaments through crashes, stalls and cut streams, and then audits the results.

The seed fixes the boards and the order and length of the faults. Exits 1 unless no game was lost,
none was counted twice, and no bot forfeited.
"""

import argparse
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import psutil

from arena.common.errors import Unavailable
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.audit import Audit, audit
from tests.rig.crowd import crowd
from tests.rig.wire import Wire

MOVE_MS = 1000
QUICK, SLOW = [f"quick-{n}" for n in range(4)], ["slow"]


class Chaos:
    """Keeps an arena busy with tournaments while it injects faults in a seeded order."""

    def __init__(self, arena: Arena, wire: Wire, seed: int) -> None:
        self.arena, self.wire, self.random = arena, wire, random.Random(seed)
        self.tournaments: list[str] = []
        self.faults: Counter[str] = Counter()
        self._seed = seed

    def run(self, games: int, faults: int) -> Audit:
        """Play at least `games` games through `faults` faults, and return the audit of them."""
        kinds = [self.kill_server, self.kill_redis, self.stop_server, self.cut_streams]
        deck = [kinds[n % len(kinds)] for n in range(faults)]
        self.random.shuffle(deck)
        for done, fault in enumerate(deck):
            wait_for(partial(self._keep_busy, games * done // faults), 600, every=0.1)
            time.sleep(self.random.uniform(0, 0.5))
            fault()
            self.faults[fault.__name__] += 1
            if sys.stderr.isatty():
                print(f"\r{self.faults.total()} of {faults} faults", end="", file=sys.stderr)
        while sum(self.arena.finish(id, 600).games_total for id in self.tournaments) < games:
            self._add_tournament()
        return audit(self.arena, self.tournaments)

    def kill_server(self) -> None:
        """Kill the server with SIGKILL, and start it again."""
        self.arena.kill()
        self.arena.start()

    def kill_redis(self) -> None:
        """Kill the server's Redis, and leave it to the server to start it again."""
        redis = self.arena.child("redis-server")
        redis.kill()
        psutil.wait_procs([redis])

    def stop_server(self) -> None:
        """Freeze the server for up to twice the move time, or now and then past its lease."""
        self.arena.process.send_signal(signal.SIGSTOP)
        long = self.random.random() < 0.15
        time.sleep(12 if long else self.random.uniform(0.2, 2 * MOVE_MS / 1000))
        self.arena.process.send_signal(signal.SIGCONT)

    def cut_streams(self) -> None:
        """Cut every bot's connection, refuse new ones briefly, and wait until all bots are back."""
        self.wire.refusing = True
        self.wire.cut()
        time.sleep(self.random.uniform(0.05, 0.4 * MOVE_MS / 1000))
        self.wire.refusing = False
        # Two cuts within one turn could add up to more than its time.
        wait_for(lambda: self.arena.metrics()["arena_bots_connected"] == len(QUICK + SLOW))
        time.sleep(MOVE_MS / 1000)

    def _keep_busy(self, games: int) -> bool:
        """Add games if few are left. Return whether `games` are done and others are running."""
        metrics = self.arena.metrics()
        with suppress(Unavailable):
            if metrics["arena_games_pending"] < 100:
                self._add_tournament()
            done = sum(self.arena.tournament(id).games_done for id in self.tournaments)
            everyone = metrics["arena_bots_connected"] == len(QUICK + SLOW)
            return done >= games and everyone and metrics["arena_games_running"] > 0
        return False

    def _add_tournament(self) -> None:
        """Create the next tournament. A retry repeats the request_id, so it adds no second."""
        number = len(self.tournaments)
        players, boards = ((2, 16), (3, 8), (4, 16))[number % 3]
        spec = {"players": players, "boards": boards, "seed": 1000 * self._seed + number}
        self.tournaments.append(self.arena.create(QUICK + SLOW, MOVE_MS, 0, f"r{number}", **spec))


def run(folder: Path, games: int, faults: int, seed: int) -> tuple[Audit, Counter[str]]:
    """Run the chaos on a new arena in the folder, and return the audit and the faults by kind."""
    with ExitStack() as stack:
        arena = stack.enter_context(Arena(folder, "--no-house-bots"))
        wire = stack.enter_context(Wire(arena.port))
        for names, think_ms in ((QUICK, 1), (SLOW, 10)):
            tokens = {name: arena.register(name) for name in names}
            stack.enter_context(crowd(wire.address, tokens, capacity=16, think_ms=think_ms))
        chaos = Chaos(arena, wire, seed)
        return chaos.run(games, faults), chaos.faults


def main() -> None:
    """Run the chaos that the command line asks for, print its audit, and exit 1 unless clean."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=5000, help="at least this many")
    parser.add_argument("--faults", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        found, faults = run(Path(folder), options.games, options.faults, options.seed)
    kinds = ", ".join(f"{n} {kind.replace('_', ' ')}" for kind, n in sorted(faults.items()))
    print(f"\n{found.games:,} games through {faults.total()} faults ({kinds})")
    print(f"in {time.monotonic() - started:.0f} s: {found.lost} lost, ", end="")
    print(f"{found.counted_twice} counted twice, {len(found.forfeits)} forfeits, ", end="")
    print(f"{len(found.mismatches)} wrong standings, ratings or boards")
    print(*found.forfeits[:10], *found.mismatches[:10], sep="\n", end="")
    sys.exit(not found.is_clean)


if __name__ == "__main__":
    main()
