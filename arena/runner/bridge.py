"""The program that runs inside a sandbox, and plays a stdio bot through the sandbox's socket."""

import asyncio
import os
import sys
import threading
from functools import partial
from pathlib import Path

from arena.common.errors import ArenaError
from arena.programs.program import Program
from arena.programs.stdio import StdioBot
from arena.runner.waiting import wait_at_most
from arena.v1.referee_pb2 import Hello
from fishbot.channel import Target
from fishbot.running import connect_and_play, run_until_stopped


def _print(line: str) -> None:
    print(line, flush=True)


async def _play(command: str, stop: asyncio.Event) -> None:
    """Play one process of the bot.

    The runner replaces the whole sandbox once the bot has ended or has missed a deadline.
    """
    bot = StdioBot(Program(command, "stdio", Path.cwd()), _print)
    greeting = asyncio.create_task(asyncio.to_thread(bot.greet, threading.TIMEOUT_MAX))
    try:
        # The bot's own wait would also count the time for which the whole sandbox was stopped.
        if await wait_at_most(greeting, float(os.environ["ARENA_LOAD_SECONDS"])):
            greeting.result()
        else:
            bot.greet(0)  # this finds out why there was no answer
    except ArenaError as error:
        if not bot.process.ended.done():
            _print(str(error).rpartition("\n")[2])
            os._exit(1)
    bot.process.ended.add_done_callback(lambda ended: os._exit(ended.result()))
    decide = partial(bot.decide, on_forfeit_risk=lambda: None)
    await connect_and_play(decide, Target.of(None, None, None), "hosted", Hello(), stop)


if __name__ == "__main__":
    run_until_stopped(partial(_play, sys.argv[1]))
