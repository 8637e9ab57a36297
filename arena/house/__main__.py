"""Plays one house bot for the server that started this process."""

import logging
import sys

import fishbot
from arena.house import BOTS
from fishbot.loading import load

logging.basicConfig(level=logging.WARNING)
choose, version = load(BOTS[sys.argv[1]])
# Enough that slow opponents do not keep it from others, and few enough that it has time to think.
capacity = 32 if sys.argv[1] == "house-territory" else 256
fishbot.run(choose, version=version, capacity=capacity)
