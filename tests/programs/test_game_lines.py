"""A stdio bot hears the same of its games however it is run, and one of the release still plays."""

import json
import re
import shutil
from pathlib import Path

import pytest

from arena.common.records import record_of
from arena.rules.notation import Action
from arena.v1.games_pb2 import GetGameRequest
from fishbot import read_records
from tests.docs.guides import Reader, blocks
from tests.hosted.hosts import host, log_of, with_sandbox
from tests.rig import wait_for

ECHO = """\
import sys
for line in sys.stdin:
    word, *rest = line.split()
    print("heard", word if word == "turn" else line.strip(), flush=True)
    if word in ("hello", "turn"):
        print(f"play {rest[0]} {rest[6]}" if rest else "ready", flush=True)
"""


@pytest.fixture
def echo(tmp_path):
    (folder := tmp_path / "echo").mkdir()
    (folder / "echo.py").write_text(ECHO)
    (folder / "bot.toml").write_text('run = "python3 echo.py"')
    return folder


def heard(output):
    return "".join(re.findall(r"heard (.*\n)", f"{output}\n"))


def lines_of(record, bot):
    """Return the lines that the bot must have heard of the game, with its turns left blank."""
    seat, recent = record.bots.index(bot), []
    lines = [f"start {record.id} {seat} 9000 0 {'/'.join(record.bots)}"]
    for ply in record.plies:
        if ply.seat == seat:
            lines += [f"moves {' '.join(recent)}"] * bool(recent) + ["turn"]
            recent = []
        else:
            recent.append(str(Action(ply.action)))
    results = "/".join(map("{}:{}:{}".format, record.ranks, record.fish, record.floes))
    return "\n".join([*lines, f"end {results}\n"])


def records(arena, id):
    arena.finish(id)
    games = (arena.call("games", "GetGame", GetGameRequest(id=g.id)).game for g in arena.games(id))
    return [record_of(game) for game in games]


def test_in_local_games(cli, echo, tmp_path):
    flags = "--boards=1", "--jobs=1", "--move-time=9s", "--verbose", "--export=games.jsonl"
    done = cli("play", "echo", "house-random", "house-greedy", *flags, cwd=tmp_path)
    played = read_records(tmp_path / "games.jsonl")
    assert heard(done.stderr) == "hello\n" + "".join(lines_of(each, "echo") for each in played)


def test_under_bot_run(arena, run_bot, echo):
    bot, _, output = run_bot(echo)
    played = records(arena, arena.create([bot, "house-random"], move_ms=9000))
    wait_for(lambda: heard(output()).count("end ") == 2)
    assert all(lines_of(each, bot) in heard(output()) for each in played)


@pytest.mark.long
def test_when_hosted(new_arena, echo):
    arena = with_sandbox(new_arena("--runner"))
    host(arena, "echo", echo)
    host(arena, "other", echo)
    for record in records(arena, arena.create(["echo", "other"], move_ms=9000)):
        # A bot that is frozen before it has read `end` prints it in its next game.
        log = heard(log_of(arena, "echo", record))
        told = log[log.index("start") :]
        assert told in (lines := lines_of(record, "echo"), lines[: lines.rindex("end ")])


def test_the_example_prints_what_the_page_shows(tmp_path):
    page = dict(blocks("authors/stdio-protocol.md"))
    (tmp_path / "diary.py").write_text(page["python"])
    author = Reader(tmp_path)
    author.run(page["sh"])
    author.saw(page["text"])


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_c_starter_of_the_first_release_passes_over_the_newer_lines(cli, tmp_path):
    shutil.copy(Path(__file__).parents[1] / "release/starter.c", tmp_path)
    (tmp_path / "bot.toml").write_text('build = "cc -o bot starter.c"\nrun = "./bot"')
    assert json.loads(cli("bot", "check", tmp_path, "--move-time=9s", "--json").stdout)["ok"]
