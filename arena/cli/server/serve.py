"""`arena serve`, which runs the server."""

import sys

from arena.cli import options
from arena.cli.options import expand
from arena.common.errors import ArenaError
from arena.common.settings import RunnerSettings, Settings


@expand
def serve(settings: Settings, runner_settings: RunnerSettings) -> None:
    """Run an arena until Ctrl-C. Each flag can also be a variable: --port is ARENA_PORT."""
    if sys.platform == "win32":
        raise ArenaError("The server runs on Linux and macOS. On Windows, run it under WSL.")
    from arena.server import process  # the other commands start quicker without it

    process.serve(settings, options.environment(runner_settings))
