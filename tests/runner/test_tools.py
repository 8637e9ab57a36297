"""Finding the programs and libraries that a version takes from its runner."""

import shutil
import sys

import pytest

from arena.programs.program import Program
from arena.runner import tools

ON_PATH = {"make", "cc", "node", "java", "ruby", "sh"}


def test_tools_are_found_in_the_commands_and_in_what_those_run(tmp_path):
    (tmp_path / "Makefile").write_text("# not java\nbot:\n\tcc bot.c\n")
    (tmp_path / "start").write_text("#!/usr/bin/env node\nlet ruby\n")
    program = Program("cls; ./start", "stdio", tmp_path, build="make")
    assert tools.used(program, ON_PATH) == ["cc", "make", "node"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a Linux program")
def test_a_binarys_libraries_are_tools(tmp_path):
    shutil.copy("/bin/sh", tmp_path / "bot")
    used = tools.used(program := Program("./bot", "stdio", tmp_path), ON_PATH)
    assert "libc.so.6" in used
    assert tools.missing(program, [*used, "librare.so.1"], ON_PATH) == ["librare.so.1"]


def test_no_file_outside_the_bots_folder_is_read(tmp_path):
    (tmp_path / "bot").mkdir()
    (tmp_path / "other.sh").write_text("ruby")
    assert tools.used(Program("../other.sh", "stdio", tmp_path / "bot"), ON_PATH) == []


@pytest.mark.parametrize(
    ("run", "missing"),
    [
        ("rare bot.x", ["rare"]),
        ("exec rare bot.x", ["rare"]),
        ("rare --check && node bot.js", ["rare"]),
        ("node bot.js && cls", []),
        ("cls; node bot.js", []),
        ("cls || node bot.js", []),
        ("cls\nnode bot.js", []),
        ("cd src && node bot.js", []),
        ("MODE=fast node bot.js", []),
        ("./bot", []),
    ],
)
def test_an_older_submission_needs_only_what_its_trial_cannot_have_done_without(
    tmp_path, run, missing
):
    assert tools.missing(Program(run, "stdio", tmp_path), [], ON_PATH) == missing
