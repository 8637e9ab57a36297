"""The entry points `play` and `run`, which connect a bot's function to an arena."""

import asyncio
import logging
import os
import signal
import sys
import threading
import uuid
from collections.abc import Callable, Collection, Coroutine
from contextlib import suppress
from functools import partial

from arena.v1.referee_pb2 import Hello
from fishbot import pipe
from fishbot.channel import Target
from fishbot.games import Listener, RunningGames
from fishbot.loading import version_of
from fishbot.overtime import WATCH
from fishbot.streams import Streams
from fishbot.thinking import Decide
from fishbot.turn import Choose

if sys.platform != "win32":  # now, before a bot's folder comes first on the path
    import uvloop

log = logging.getLogger("fishbot")


async def play(
    choose: Choose,
    *,
    address: str | None = None,
    token: str | None = None,
    capacity: int = 1,
    version: str | None = None,
    players: Collection[int] = (2, 3, 4),
    tls: bool | None = None,
    tls_ca: str | os.PathLike[str] | None = None,
    stop: asyncio.Event | None = None,
) -> None:
    """Play the arena's games, reconnecting as needed, until `stop` is set and they have ended.

    `address`, `token`, `tls` and `tls_ca` default to ARENA_ADDR, ARENA_TOKEN, ARENA_TLS and
    ARENA_TLS_CA, and `version` to ARENA_VERSION or a hash of the function's file. `capacity` is
    how many games to play at once, each in a thread, and `players` the table sizes to play.
    `address` can name several servers of one arena, with commas between. Raises `Refused`.
    """
    token = token or os.environ.get("ARENA_TOKEN")
    if not token:
        raise ValueError("Pass token= or set ARENA_TOKEN. `arena bot register NAME` gives one.")
    if capacity < 1:
        raise ValueError("capacity must be at least 1.")
    target, stop = Target.of(address, tls, tls_ca), stop or asyncio.Event()
    if version is None:
        version = os.environ.get("ARENA_VERSION") or version_of(choose)
    if listed := os.environ.get("ARENA_PLAYERS"):  # from the bot.toml
        players = [size for size in players if str(size) in listed] or players
    hello = Hello(version=version, capacity=capacity, player_counts=players)
    if pipe.offered and address is None:
        await pipe.play(pipe.offered.pop(), partial(WATCH.decide, choose), hello, stop)
    else:
        await connect_and_play(partial(WATCH.decide, choose), target, token, hello, stop)


async def connect_and_play(
    decide: Decide,
    target: Target,
    token: str,
    hello: Hello,
    stop: asyncio.Event,
    listener: Listener | None = None,
) -> None:
    """Answer turns with `decide` until `stop` is set and the games have ended. Raises Refused."""
    hello.instance_id = uuid.uuid4().hex
    games = RunningGames(decide, hello.capacity or 1, listener)
    stopped = asyncio.create_task(stop.wait())
    stopped.add_done_callback(lambda _: games.has_outgoing.set())
    try:
        await Streams(target, token, hello, games, stop).run()
    finally:
        stopped.cancel()
        games.close()


def run(
    choose: Choose,
    *,
    address: str | None = None,
    token: str | None = None,
    capacity: int = 1,
    version: str | None = None,
    players: Collection[int] = (2, 3, 4),
    tls: bool | None = None,
    tls_ca: str | os.PathLike[str] | None = None,
) -> None:
    """Call `play` and block, printing results on standard error. The arguments are those of `play`.

    Ctrl-C or SIGTERM lets the running games end. A second one quits at once.
    """
    log_to_terminal()
    if _is_in_event_loop():
        raise RuntimeError(
            "fishbot.run cannot block here, since an event loop is running, as in a notebook. "
            "Write `await fishbot.play(choose, ...)` instead, with the same arguments."
        )
    run_until_stopped(
        lambda stop: play(
            choose,
            address=address,
            token=token,
            capacity=capacity,
            version=version,
            players=players,
            tls=tls,
            tls_ca=tls_ca,
            stop=stop,
        )
    )


def _is_in_event_loop() -> bool:
    with suppress(RuntimeError):
        return bool(asyncio.get_running_loop())
    return False


def log_to_terminal() -> None:
    """Send the `fishbot` log to standard error, unless the program has set up logging itself."""
    if not log.hasHandlers():
        log.addHandler(logging.StreamHandler())
        log.setLevel(log.level or logging.INFO)


def run_until_stopped(work: Callable[[asyncio.Event], Coroutine[None, None, None]]) -> None:
    """Run `work` on a new loop. The first signal sets its event, and the second cancels it."""

    async def main() -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        working = asyncio.create_task(work(stop))

        def interrupt() -> None:
            if stop.is_set():
                working.cancel()
            else:
                log.info("Finishing the running games. Press Ctrl-C again to quit now.")
                stop.set()

        numbers = (signal.SIGINT, signal.SIGTERM)
        previous = {
            number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(interrupt))
            for number in (numbers if threading.current_thread() is threading.main_thread() else ())
        }

        def restore() -> None:
            while previous:
                signal.signal(*previous.popitem())

        if sys.platform != "win32":  # or a pool could not end the workers that it has forked
            os.register_at_fork(after_in_child=restore)
        try:
            with suppress(asyncio.CancelledError):
                await working
        finally:
            restore()

    # A thinking thread keeps the interpreter this long each time the I/O loop asks for it.
    sys.setswitchinterval(0.001)
    if sys.platform == "win32":
        asyncio.run(main())
    else:
        uvloop.run(main())
