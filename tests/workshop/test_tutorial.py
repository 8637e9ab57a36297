"""The author's tutorial, block by block."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from arena.system.children import clean_environment

PAGE = (Path(__file__).parents[2] / "docs/authors/README.md").read_text()


def words(line):
    """Without the last column of `arena play`, which is a time."""
    return line.split()[:-1] if "%" in line else line.split()


@pytest.mark.long
def test_the_tutorial_leads_from_a_new_bot_to_a_stronger_one_in_an_arena(new_arena, tmp_path):
    arena, output = new_arena("--runner"), ""
    (home := tmp_path / "author").mkdir()
    env = clean_environment() | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ARENA_ADDR": arena.address,
        "ARENA_DATA": str(tmp_path / "tokens"),
    }
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL):
        if kind == "python":
            (home / "ada/bot.py").write_text(block)
        elif kind == "sh":
            done = subprocess.run(
                ["sh", "-ec", block], cwd=home, env=env, capture_output=True, encoding="utf-8"
            )
            assert done.returncode == 0, done.stdout + done.stderr
            output = done.stdout
        else:
            for line in block.splitlines():
                assert words(line) in map(words, output.splitlines()), output
    assert "arena bot submit" in block
