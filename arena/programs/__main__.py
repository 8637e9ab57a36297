"""Plays a Python file, at a capacity, in the arena that the environment names."""

import sys
from pathlib import Path

import fishbot
from arena.common.errors import ArenaError
from arena.programs.python import load

try:
    fishbot.run(load(Path(sys.argv[1]))[0], capacity=int(sys.argv[2]))
except (ArenaError, fishbot.Refused) as error:
    sys.exit(str(error))
