"""Plays one house bot for the server that started this process."""

import logging
import sys

import fishbot
from arena.house import BOTS
from fishbot.loading import load

logging.basicConfig(level=logging.WARNING)
choose, version = load(BOTS[sys.argv[1]])
fishbot.run(choose, version=version, capacity=8)
