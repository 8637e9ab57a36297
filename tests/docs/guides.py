"""Following a guide of the docs block by block, as its reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

from arena.system.children import clean_environment

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page):
    """Return the kind and the text of each fenced block of a page, such as "authors/README.md"."""
    return re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


class Reader:
    """Someone at a shell in the folder `home`, with `arena` on the PATH and these variables.

    An organiser on the arena's machine has ARENA_DATA=arena.data. An author elsewhere has
    ARENA_ADDR=arena.address and an ARENA_DATA of their own.
    """

    def __init__(self, home, **variables):
        home.mkdir(exist_ok=True)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.home, self.stdout, self.stderr = home, "", ""
        self.env = clean_environment() | {"PATH": path} | {k: str(v) for k, v in variables.items()}

    def run(self, commands):
        """Run a block of commands, which must all succeed, and return its standard output."""
        done = subprocess.run(
            ["sh", "-ec", commands],
            cwd=self.home,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == 0, f"{commands}\n{done.stdout}{done.stderr}"
        self.stdout, self.stderr = done.stdout, done.stderr
        return done.stdout

    def saw(self, shown, words=str.split):
        """Check that the last block printed each of these lines, as `words` compares them."""
        printed = self.stdout + self.stderr
        for line in shown.splitlines():
            assert words(line) in map(words, printed.splitlines()), f"{line}\n\n{printed}"
