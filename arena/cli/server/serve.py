"""`arena serve`, which runs the server."""

import sys

from arena.cli import options
from arena.cli.options import expand
from arena.cli.output import warn
from arena.client.login import Login
from arena.common.errors import ArenaError
from arena.common.settings import RunnerSettings, Settings
from arena.system.data_folder import DataFolder


@expand
def serve(settings: Settings, runner_settings: RunnerSettings) -> None:
    """Run an arena until Ctrl-C. Each flag can also be a variable: --port is ARENA_PORT."""
    if sys.platform == "win32":
        raise ArenaError("The server runs on Linux and macOS. On Windows, run it under WSL.")
    from arena.server import process  # the other commands start quicker without it

    if Login.file(DataFolder(settings.data.expanduser())).exists():
        warn("Commands go to the arena of `arena login`. For this one, run `arena logout`.")
    process.serve(settings, options.environment(runner_settings))
