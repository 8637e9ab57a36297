import ast
import math
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest

import fishbot
from arena.house import BOTS, master, territory, thinking_time
from arena.review.own_ice import review_own_ice
from arena.rules import record
from arena.rules.board import deal
from arena.rules.position import Position
from arena.v1.game_pb2 import ENDING_FINISHED
from tests.commands import endings
from tests.house.test_deep import looks
from tests.rules.test_solver import set_up
from tests.samples import lines

FILES = "master", "best_first", "thinking_time"


def after_work(work):
    return lambda turn: master.think(turn.position, lambda: math.inf, work)


def test_it_imports_only_its_own_files_and_what_the_sdk_exports():
    for name in FILES:
        tree = ast.parse(BOTS["house-master"].with_stem(name).read_text())
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module.startswith(("arena", "fishbot")):
                exported = {alias.name for alias in node.names} <= set(fishbot.__all__)
                is_own = node.module.removeprefix("arena.house.") in FILES
                assert is_own or (node.module == "fishbot" and exported)


def test_a_copy_of_its_files_plays_as_an_authors_own_bot(tmp_path):
    for name in FILES:
        code = BOTS["house-master"].with_stem(name).read_text()
        (tmp_path / f"{name}.py").write_text(code.replace("arena.house.", ""))
    game = "import fishbot, master; fishbot.play_game([master.choose] * 2, move_time_ms=10)"
    subprocess.run([sys.executable, "-c", game], cwd=tmp_path, check=True)


def test_it_seals_off_the_larger_part_instead_of_taking_three_fish():
    row = dict.fromkeys(["a1", "b1", "c1", "d1", "e1", "f1", "g1", "h1"], 2) | {"g1": 3}
    assert str(master.think(set_up(row, "h1", "a1"), lambda: math.inf)) == "h1-b1"


@pytest.mark.parametrize("reads", [0, 12])
def test_it_has_a_legal_action_at_every_table_however_short_the_time(reads):
    for game in map(record.from_json, lines("forfeits.jsonl")):
        for position in list(record.positions(game))[:-1:5]:
            assert master.think(position, looks(reads)) in position.legal_actions


@pytest.mark.parametrize("players", [2, 3, 4])
def test_it_beats_house_territory_and_wastes_none_of_its_own_ice(players, monkeypatch):
    monkeypatch.setattr(master, "SOLVING_MS", math.inf)
    bots = [after_work(300)] + [territory.choose] * (players - 1)
    games = [fishbot.play_game(bots, deal(1, n), move_time_ms=3_600_000) for n in range(4)]
    own, *others = (sum(game.fish[seat] for game in games) for seat in range(players))
    assert own > max(others)
    assert [m for game in games for m in review_own_ice(game).mistakes if m.seat == 0] == []


def test_a_pressed_turn_cuts_short_the_thinking_for_another_game(monkeypatch):
    monkeypatch.setattr(thinking_time, "LONGEST_MS", 3_600_000)
    position = Position.start(deal(1, 0), 2)
    long, short = (
        SimpleNamespace(position=position, time_left_ms=ms, bank_ms=0) for ms in (3_600_000, 20)
    )
    thinker = threading.Thread(target=master.choose, args=[long], daemon=True)
    thinker.start()
    while not thinking_time._thinking.locked():
        time.sleep(0.001)
    assert master.choose(short) in position.legal_actions
    thinker.join()


@pytest.mark.long
def test_in_an_arena_it_plays_several_games_at_once_and_forfeits_none(arena):
    id = arena.create(["house-master", "house-random"], boards=2, move_ms=3_600_000)
    assert endings(arena, id, "house-master") == [ENDING_FINISHED] * 4
