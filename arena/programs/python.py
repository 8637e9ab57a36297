"""A loader for Python bots that shows an author what stops a bot from loading."""

import traceback
from pathlib import Path

from arena.common.errors import ArenaError
from fishbot import loading
from fishbot.turn import Choose


def load(path: Path) -> tuple[Choose, str]:
    """Return the bot's function and the version of its code.

    Raises ArenaError, with a traceback that shows only the author's frames.
    """
    try:
        return loading.load(path)
    except loading.NotABot as error:
        raise ArenaError(str(error)) from None
    except (Exception, SystemExit) as error:
        report = traceback.TracebackException.from_exception(error)
        ours = (__file__, loading.__file__, "<frozen importlib")
        report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(ours)]
        raise ArenaError(f"{path} failed to load.\n{''.join(report.format()).rstrip()}") from None
