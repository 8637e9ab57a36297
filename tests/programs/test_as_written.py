"""Code as authors really write it, played on their own machines."""

import asyncio
import json
import re
import shutil
import sys

import pytest

import fishbot
from arena.common.errors import ArenaError
from arena.programs.lookup import find
from tests.docs.guides import blocks
from tests.programs.samples import ENDLESS, FIRST, PROJECTS, SUBMISSIONS, write
from tests.rig import wait_for


@pytest.fixture
def forfeits(cli):
    """Plays a bot on one board, and gives its number of forfeits."""

    def play(bot):
        done = cli(
            "play", bot, "house-random", "--boards=1", "--move-time=1m", "--json", "--jobs=1"
        )
        [row] = [row for row in json.loads(done.stdout)["bots"] if row["bot"] == str(bot)]
        return row["forfeits"]

    return play


@pytest.mark.parametrize(
    "project",
    [
        pytest.param(name, marks=[pytest.mark.long] * name.startswith(("Go", "Java ", "Rust")))
        for name in PROJECTS
        if "Cargo" not in name
    ],
)
@pytest.mark.long
def test_a_project_plays_without_a_manifest_and_its_folder_is_left_alone(
    forfeits, tmp_path, project
):
    folder = write(tmp_path / "my bot", PROJECTS[project])
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    assert forfeits(folder) == 0
    files = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert {path: path.read_bytes() for path in files} == before


@pytest.mark.parametrize("sent", ["package-named-bot.zip", "utf16.cpp"])
@pytest.mark.long
def test_a_file_that_could_be_submitted_plays(forfeits, sent):
    assert forfeits(SUBMISSIONS / sent) == 0


def test_a_python_bot_in_an_archive_finds_its_data(forfeits, tmp_path):
    write(tmp_path / "mine", {"bot.py": f"open('weights')\n{FIRST}", "weights": "1"})
    assert forfeits(shutil.make_archive(tmp_path / "mine", "zip", tmp_path / "mine")) == 0


@pytest.mark.parametrize("project", ["JavaScript files", "Python in src, with data above it"])
def test_the_version_of_a_project_follows_its_files(tmp_path, project):
    files = PROJECTS[project]
    one, same, other = (
        find(str(write(tmp_path / name, files | {"weights": text}))).version
        for name, text in (("a", "1"), ("b", "1"), ("c", "2"))
    )
    assert one == same != other


def test_the_readmes_bot_plays_in_the_python_starter(cli, forfeits, tmp_path):
    cli("bot", "new", tmp_path / "ada")
    code = next(block for kind, block in blocks("../README.md") if kind == "python")
    assert forfeits(write(tmp_path / "ada", {"bot.py": code})) == 0


def test_python_that_powershell_saved_plays(forfeits, tmp_path):
    assert forfeits(write(tmp_path, {"bot.py": FIRST.encode("utf-16")}) / "bot.py") == 0


def test_a_bots_own_modules_come_before_any_that_are_loaded(forfeits, tmp_path):
    code = """import arena.board, queue, random, pickle
from grpc import OWN
from bot.brain import choose
assert arena.board.OWN and queue.OWN and random.OWN and random.choice([1])
assert pickle.loads(pickle.dumps(arena.board.Board())).__class__ is arena.board.Board
"""
    own = dict.fromkeys(("queue.py", "random.py", "grpc/__init__.py"), "OWN = True")
    own["arena/board.py"] = "from queue import OWN\nclass Board: pass"
    own |= {"bot.py": code, "bot/__init__.py": "", "bot/brain.py": FIRST}
    assert forfeits(write(tmp_path / "mine", own)) == 0


def test_no_file_of_a_bots_takes_the_place_of_a_module_that_the_sdk_needs(forfeits, tmp_path):
    names = {*sys.stdlib_module_names, "arena", "fishbot", "google", "grpc", "uvloop"}
    files = {f"{name}.py": "raise SystemExit(__file__)" for name in names}
    assert forfeits(write(tmp_path / "mine", files | {"bot.py": FIRST})) == 0


def test_a_timeout_shows_where_the_bot_was(run_bot, arena, tmp_path):
    bot, _, output = run_bot(str(write(tmp_path, {"bot.py": ENDLESS}) / "bot.py"))
    tournament = arena.create([bot, "house-random"], move_ms=300)
    wait_for(lambda: re.search(r"line 2, in search\n +while True", output()))
    arena.cancel(tournament)


def test_a_source_that_needs_its_neighbours_is_told_to_name_the_folder(tmp_path):
    write(tmp_path, PROJECTS["C with a folder named bot"])
    with pytest.raises(ArenaError, match=r"(?s)brain\.h.*name their folder"):
        find(str(tmp_path / "main.c")).run_build(print)


def test_run_in_a_notebook_names_the_call_that_works_there():
    async def cell():
        fishbot.run(print, token="any")

    with pytest.raises(RuntimeError, match=r"`await fishbot\.play"):
        asyncio.run(cell())


def test_a_damaged_file_is_named_before_the_bot_fails(cli):
    done = cli("bot", "check", SUBMISSIONS / "lfs-pointer.zip", status=1)
    assert "`git lfs pull`" in done.stderr


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ipynb", "{}", "A notebook cannot play"),
        ("run", "#!/bin/sh", "is a program. Name it as 'stdio:"),
        ("notes.txt", "Fish", "no source file with a `main`"),
    ],
)
def test_a_file_that_is_no_bot_is_refused_with_the_remedy(tmp_path, name, content, cause):
    (write(tmp_path, {name: content}) / name).chmod(0o755)
    with pytest.raises(ArenaError, match=cause):
        find(str(tmp_path / name))
