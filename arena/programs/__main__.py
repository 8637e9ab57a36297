"""The entry point `python -m arena.programs FILE CAPACITY`, which plays a Python bot.

The environment names the arena and the token. With ARENA_PIPE, standard input leads to the referee.
Stored versions run this module by its name.
"""

import os
import socket
import sys
from pathlib import Path

import fishbot
from arena.common.errors import ArenaError
from arena.programs.python import load
from fishbot import pipe

if os.environ.pop("ARENA_PIPE", ""):  # it moves out of the way of the bot and of its children
    pipe.offered.append(socket.socket(fileno=os.dup(0)))
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)

try:
    choose, version = load(Path(sys.argv[1]))
    version = os.environ.get("ARENA_VERSION") or version
    fishbot.run(choose, capacity=int(sys.argv[2]), version=version)
except (ArenaError, fishbot.Refused) as error:
    sys.exit(str(error))
