"""From a BOT argument to something that can play."""

import os
import signal
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path

from arena import house
from arena.cli.output import warn
from arena.errors import ArenaError, NotFound
from arena.host.children import python, spawn
from fishbot import loading
from fishbot.turn import Choose


def load_bot(argument: str) -> tuple[Choose, str]:
    """The bot's function and the hash of its code."""
    path = house.BOTS.get(argument) or Path(argument).expanduser()
    if path.is_dir():
        path /= "bot.py"
    if not path.is_file():
        raise NotFound(f"There is no file {path}. Name a .py file, or {', '.join(house.BOTS)}.")
    try:
        return loading.load(path)
    except loading.NotABot as error:
        raise ArenaError(str(error)) from None
    except (Exception, SystemExit) as error:
        report = traceback.TracebackException.from_exception(error)
        ours = (__file__, loading.__file__, "<frozen importlib")
        report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(ours)]
        warn("".join(report.format()).rstrip())
        raise ArenaError(f"{path} failed to load.") from None


def run_copies(args: Sequence[str], env: Mapping[str, str], count: int) -> int:
    """Run an `arena` command in several processes, pass signals on, and return 1 if any failed."""
    copies = [spawn(python("arena", *args), env={**os.environ, **env}) for _ in range(count)]

    def pass_on(*_: object) -> None:
        for copy in copies:
            copy.terminate()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, pass_on)
    return int(max(abs(copy.wait()) for copy in copies) > 0)
