"""The program behind `crowd`. It imports only the SDK, so that any revision can run it."""

import asyncio
import json
import logging
import random
import sys
import time

import fishbot
from fishbot.running import run_until_stopped


async def _play(stop: asyncio.Event) -> None:
    address, tokens, capacity, think_ms = json.load(sys.stdin)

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
