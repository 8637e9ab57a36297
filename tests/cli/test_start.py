"""What the commands import, which is nearly all of the time that they take to start."""

import subprocess
import sys

import pytest
import typer

from arena.cli.commands import app

SPY = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from arena.cli.main import main
main()
"""


def run(*args):
    """Return the command's output, and the modules that it has imported."""
    done = subprocess.run([sys.executable, "-c", SPY, *args], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, set(done.stderr.split())


@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_the_version_and_the_help_load_no_command_and_read_as_typer_gives_them(flag):
    output, modules = run(flag)
    assert not modules & {"arena.cli.options", "asyncio", "google.protobuf", "pydantic", "rich"}
    assert output == run(flag, flag)[0]


def test_a_command_loads_no_other_command():
    modules = run("play", "--help")[1]
    assert "arena.cli.play" in modules
    assert not modules & {"arena.cli.compare", "arena.client.connection", "numpy", "redis", "rich"}


def test_every_command_is_listed_with_its_own_summary():
    groups = [typer.main.get_command(app)]
    for group in groups:
        for command in group.commands.values():
            if hasattr(command, "commands"):
                groups.append(command)
            else:
                assert command.get_short_help_str(200) == command.load().get_short_help_str(200)
