"""Submitting bots and running runners, for the tests of hosting."""

import subprocess
import textwrap

import pytest

import fishbot
from arena.system.children import clean_environment, python, spawn
from arena.v1.game_pb2 import ENDING_FINISHED
from arena.v1.runners_pb2 import ListRunnersRequest
from arena.v1.submissions_pb2 import ListLogsRequest
from tests.rig import wait_for

FINISHED = [ENDING_FINISHED] * 2
RUNNER_TOKEN = "a-token-for-the-runners"
BOT = """\
import os, subprocess, sys, threading, time
{load}
def choose(turn):
    if not turn.game_id.startswith("trial"):
        pass
{think}
    return turn.legal_actions[{pick}]
"""


def python_bot(folder, think="", load="", pick=0):
    """One that does as `think` says in every game but those of its trial."""
    folder.mkdir(parents=True, exist_ok=True)
    code = BOT.format(load=load, think=textwrap.indent(think, " " * 8), pick=pick)
    (folder / "bot.py").write_text(code)
    return folder


def host(arena, name, path):
    """Register and submit a bot that must pass. Returns its token and version."""
    token = arena.register(name)
    verdict = fishbot.submit(path, address=arena.address, token=token)
    assert verdict.passed, verdict.report
    return token, verdict.version


def runners(arena):
    return arena.call("runners", "ListRunners", ListRunnersRequest()).runners


def with_sandbox(arena, count=1):
    """The arena, once that many runners have come."""
    found = wait_for(lambda: len(some := runners(arena)) >= count and some)
    if found[0].problem:
        pytest.skip(found[0].problem)
    return arena


def start_runner(stack, arena, folder, *flags, env=None):
    """For an arena that was given RUNNER_TOKEN."""
    before = len(runners(arena))
    own = {"ARENA_ADDR": arena.address, "ARENA_TOKEN": RUNNER_TOKEN, "ARENA_DATA": str(folder)}
    process = spawn(
        python("arena", "runner", *flags),
        env=clean_environment() | own | (env or {}),
        stderr=subprocess.DEVNULL,
    )
    stack.enter_context(process)
    stack.callback(process.kill)
    with_sandbox(arena, before + 1)
    return process


def log_of(arena, bot, game):
    request = ListLogsRequest(bot=bot, game_id=game.id)
    return wait_for(lambda: arena.call("submissions", "ListLogs", request).logs)[0].text


def game_of(arena, id, bot):
    """The tournament's game in which the bot moved first."""
    arena.finish(id)
    return next(game for game in arena.games(id) if game.bots[0] == bot)
