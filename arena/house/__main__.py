"""Plays one house bot for the server that started this process."""

import logging
import sys
import threading

import fishbot
from arena.house import BOTS
from fishbot.loading import load

logging.basicConfig(level=logging.WARNING)
choose, version = load(BOTS[name := sys.argv[1]])
thinking = threading.Lock()


def choose_in_turn(turn: fishbot.Turn) -> fishbot.Action:
    """Many threads thinking at once would starve the one that sends their replies."""
    with thinking:
        return choose(turn)


# Enough games that slow opponents do not keep it from others, and few enough that it can think.
capacity = {"house-territory": 8, "house-deep": 4, "house-master": 4}.get(name, 128)
# These two have queues of their own, in which they see who is waiting.
queues = name in ("house-deep", "house-master")
fishbot.run(choose if queues else choose_in_turn, version=version, capacity=capacity)
