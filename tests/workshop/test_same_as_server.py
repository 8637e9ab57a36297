"""The same bots, also failing ones, get the same games locally as they get from a server."""

import re

import pytest

from arena.competition.stage import Stage
from arena.programs.lookup import find
from arena.programs.program import python_program
from arena.rules.board import deal
from arena.v1.game_pb2 import ENDING_DISCONNECT, ENDING_FINISHED, ENDING_ILLEGAL, ENDING_TIMEOUT
from arena.v1.games_pb2 import GetGameRequest
from arena.workshop.series import BotSpec, Series
from arena.workshop.workers import Workers
from tests.programs.scripts import script

SEED = 7
# Each bot runs its board's trouble in its second turn from seat 0, and notes what it was told.
STDIO = """\
action, mine = rest[6:][-1], rest[5].split("/")[int(rest[1])]
if rest[1] == "0" and mine.endswith(":3"):
    exec({troubles}[rest[4].replace("/", "")])
"""
STDIO_ANSWER = "print('play', id, action, rest[1], int(rest[3]) == {bank}, *rest[5:9], flush=True)"
PYTHON = """\
import os, time
def choose(turn):
    names = {{"action": turn.legal_actions[0], "os": os, "time": time}}
    if turn.seat == 0 and turn.position.players[0].unplaced == 3:
        exec({troubles}["".join(map(str, turn.position.floes))], names)
    turn.note = f"{{turn.bank_ms == {bank}}} {{turn.recent_actions}} {{turn.position.players}}"
    return names["action"]
"""
QUICK = [
    ("pass", ENDING_FINISHED, ENDING_FINISHED),
    ("action = 'a1-a3'", ENDING_ILLEGAL, ENDING_ILLEGAL),
    ("action = 'north'", ENDING_ILLEGAL, ENDING_ILLEGAL),
    ("1 / 0", ENDING_ILLEGAL, ENDING_ILLEGAL),
]
SLOW = [
    ("time.sleep(2.2)", ENDING_FINISHED, ENDING_FINISHED),
    ("time.sleep(1000)", ENDING_TIMEOUT, ENDING_TIMEOUT),
    ("os._exit(3)", ENDING_ILLEGAL, ENDING_DISCONNECT),
]


def outcome(game):
    """Return all that a game's record holds, but for its ids and the times that were measured."""
    for result in game.results:
        result.explanation = re.sub(r"(measured|credited) \d+", r"\1", result.explanation)
    replay = [list(game.replay.floes), list(game.replay.seats), list(game.replay.actions)]
    return list(game.bots), replay, list(game.results), dict(game.notes), game.time_control


@pytest.mark.parametrize(
    ("cases", "move_ms"), [(QUICK, 60_000), pytest.param(SLOW, 2000, marks=pytest.mark.long)]
)
def test_local_games_are_those_of_the_server(arena, run_bot, tmp_path, cases, move_ms):
    troubles = {"".join(map(str, deal(SEED, n))): case[0] for n, case in enumerate(cases)}
    think, bank = STDIO.format(troubles=troubles), 1500
    stdio = script(tmp_path, think=think, answer=STDIO_ANSWER.format(bank=bank))
    (python := tmp_path / "bot.py").write_text(PYTHON.format(troubles=troubles, bank=bank))

    names = [run_bot(stdio)[0], run_bot(python)[0]]
    id = arena.create(names, move_ms, bank_ms=bank, boards=len(cases), seed=SEED)
    arena.finish(id)
    stored = [arena.call("games", "GetGame", GetGameRequest(id=g.id)).game for g in arena.games(id)]
    stored.sort(key=lambda game: (game.board_number, names.index(game.bots[0])))

    specs = list(map(BotSpec, names, [find(stdio), python_program(python)]))
    series = Series(specs, Stage.of(2, len(cases), [(0, 1)]), SEED, move_ms, bank)
    with Workers(series, 2, False, None) as workers:
        local = [played.game for board in workers.boards(print, {}) for played in board]

    assert [game.results[0].ending for game in local] == [e for case in cases for e in case[1:]]
    assert list(map(outcome, local)) == list(map(outcome, stored))
    assert [game.versions for game in local] == [game.versions for game in stored]
    if cases is SLOW:  # the first board's long turns have drawn on the bank
        assert all("False" in str(game.notes) for game in local[:2])
