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
capacity = {"house-territory": 8, "house-deep": 4}.get(name, 128)
# house-deep has a queue of its own, in which it sees who is waiting.
fishbot.run(choose if name == "house-deep" else choose_in_turn, version=version, capacity=capacity)
