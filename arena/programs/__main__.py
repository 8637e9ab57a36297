"""The entry point `python -m arena.programs FILE CAPACITY`, which plays a Python bot.

The environment names the arena and the token. Stored versions run this module by its name.
"""

import sys
from pathlib import Path

import fishbot
from arena.common.errors import ArenaError
from arena.programs.python import load

try:
    fishbot.run(load(Path(sys.argv[1]))[0], capacity=int(sys.argv[2]))
except (ArenaError, fishbot.Refused) as error:
    sys.exit(str(error))
