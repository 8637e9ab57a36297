"""A runner's conditions in local commands, and the warnings of `check` without them."""

import json
import os
import re

import pytest

from fishbot import read_records
from tests.docs.guides import Reader, blocks
from tests.programs.scripts import script

pytestmark = pytest.mark.long

PATIENT = "--move-time=20s"
ONE_BOARD = "--boards=1", "--jobs=1", PATIENT


def forfeits(done):
    return {row["bot"]: row["forfeits"] for row in json.loads(done.stdout)["bots"]}


def project(folder, manifest="", **steps):
    folder.mkdir()
    script(folder, **steps)
    (folder / "bot.toml").write_text(f'run = "python3 lines.py"\n{manifest}')
    return folder


def test_the_examples_print_what_the_page_shows(tmp_path):
    (_, bot), *steps = blocks("authors/runner-limits.md")
    (tmp_path / "hungry.py").write_text(bot)
    author = Reader(tmp_path, ARENA_MOVE_TIME="20s", ARENA_LOAD_TIME="60s")
    for (_, commands), (_, shown) in zip(steps[::2], steps[1::2], strict=True):
        author.run(commands)
        author.saw(shown, lambda line: re.sub(r"held 6\d\d", "", line))


def test_a_bot_that_thinks_hard_only_on_its_turn_gets_no_warning(cli, tmp_path):
    think = "until = time.process_time() + 0.08 * (int(id) < 13)\n"
    think += "while time.process_time() < until: pass"
    done = cli("bot", "check", script(tmp_path, think=think), PATIENT, "--json")
    assert json.loads(done.stdout)["warnings"] == []


def test_a_bot_is_frozen_while_its_opponent_thinks(cli, tmp_path):
    load = "import threading\nticks = set()\ndef tick():\n"
    load += "    while True: ticks.add(int(10 * time.monotonic())); time.sleep(0.001)\n"
    load += "threading.Thread(target=tick, daemon=True).start()"
    project(tmp_path / "ticker", load=load, think="if id == '5': print('ticks', *set(ticks))")
    pause = "if id == '3':\n    time.sleep(0.5)\n    print('middle', int(10 * time.monotonic()))\n"
    project(tmp_path / "slow", think=pause + "    time.sleep(0.5)")
    done = cli("play", "ticker", "slow", "--sandbox", "--verbose", *ONE_BOARD, cwd=tmp_path)
    ticks, middle = (re.search(f"{word} (.*)", done.stderr)[1] for word in ("ticks", "middle"))
    assert middle not in ticks.split()


def test_a_bot_that_passes_the_memory_limit_forfeits_and_is_replaced(cli, tmp_path):
    think = "if rest[1] == '0':\n    held = b'x' * 300 * 2**20\n    time.sleep(15)"
    project(tmp_path / "large", think=think)
    flags = "--sandbox", "--bot-memory-mb=128", "--json"
    done = cli("play", "large", "house-random", *flags, *ONE_BOARD, cwd=tmp_path)
    assert forfeits(done) == {"large": 1, "house-random": 0}
    assert "more than 128 MB of memory" in done.stderr


def test_each_kind_of_bot_plays_as_it_does_outside_and_leaves_nothing(cli, tmp_path):
    (home := tmp_path / "my bots").mkdir(mode=0o700)
    (home / "picks.json").write_text("[0, -1]")
    (home / "picks.json").chmod(0o600)
    (home / "helper.py").write_text("import json\nPICKS = json.load(open('picks.json'))")
    (home / "it's.py").write_text(
        "import fishbot, helper\n"
        "def choose(turn): return turn.legal_actions[helper.PICKS[fishbot.option('pick', 0)]]"
    )
    project(home / "folder")
    (scratch := tmp_path / "scratch").mkdir()

    def games(*flags):
        bots = "it's.py@pick=1", "folder", script(tmp_path), "house-greedy"
        flags += "--seed=1", "--export=games.jsonl", *ONE_BOARD
        cli("play", *bots, *flags, cwd=home, env={"TMPDIR": str(scratch)})
        records = read_records(home / "games.jsonl")
        return [(each.versions, [ply.action for ply in each.plies]) for each in records]

    assert games("--sandbox") == games() and not list(scratch.iterdir())


def test_compare_and_check_use_the_sandbox_too(cli, tmp_path):
    bot = project(tmp_path / "writer", think="open('notes.log', 'w')")
    flags = "--sandbox", "--json", PATIENT
    done = cli("compare", bot, "house-random", "--max-games=2", *flags)
    assert json.loads(done.stdout)["forfeits"] == [2, 0] and "$TMPDIR" in done.stderr
    assert "$TMPDIR" in json.loads(cli("bot", "check", bot, *flags, status=1).stdout)["problems"][0]
    report = json.loads(cli("bot", "check", project(tmp_path / "tidy"), *flags).stdout)
    assert len(report["passed"]) == 5 and "reconnect" in report["skipped"][0]


@pytest.mark.parametrize("command", [("bot", "check"), ("play", "house-random")])
def test_a_machine_without_a_sandbox_is_told_so(cli, tmp_path, command):
    refusal = "bwrap: No permissions to create new namespace"
    (tmp_path / "bwrap").write_text(f'#!/bin/sh\necho --size\necho "{refusal}" >&2\nexit 1\n')
    (tmp_path / "bwrap").chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    error = cli(*command, "house-greedy", "--sandbox", env=env, status=1).stderr
    assert "Error: No sandbox can be made here" in error and refusal in error
    assert "Leave it out" in error and "organiser" not in error
