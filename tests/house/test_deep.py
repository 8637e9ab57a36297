import random
import threading
import time
from itertools import count
from types import SimpleNamespace

import pytest

from arena.house import deep
from arena.review.own_ice import review_own_ice
from arena.rules import record
from arena.rules.board import deal
from arena.rules.position import Position
from arena.v1.game_pb2 import ENDING_FINISHED
from fishbot import Action, regions
from tests.commands import endings
from tests.rules.test_solver import set_up
from tests.samples import lines


def looks(most):
    """A clock that runs out when it has been read so often, however quick the machine is."""
    reads = count()
    return lambda: 1 if next(reads) < most else -1


def test_it_seals_off_the_larger_part_instead_of_taking_three_fish():
    row = dict.fromkeys(["a1", "b1", "c1", "d1", "e1", "f1", "g1", "h1"], 2) | {"g1": 3}
    assert str(deep.think(set_up(row, "h1", "a1"), looks(2000))) == "h1-b1"


@pytest.mark.parametrize("reads", [0, 60])
def test_it_has_a_legal_action_at_every_table_however_short_the_time(reads):
    for game in map(record.from_json, lines("forfeits.jsonl")):
        for position in list(record.positions(game))[:-1:3]:
            assert deep.think(position, looks(reads)) in position.legal_actions


@pytest.mark.parametrize("players", [2, 3, 4])
def test_it_beats_random_play_and_wastes_none_of_its_own_ice(players, monkeypatch):
    monkeypatch.setattr(deep, "SOLVING_MS", 60_000)
    chance, position, plies = random.Random(1), Position.start(deal(1, 0), players), []
    while not position.is_over:
        mine = position.seat == 1
        action = deep.think(position, looks(200)) if mine else chance.choice(position.legal_actions)
        plies.append(record.Ply(position.seat, action))
        position = position.play(action)
    assert position.ranks()[1] == 1
    found = review_own_ice(record.Record(deal(1, 0), tuple(plies), (), (), position.ranks()))
    assert [mistake for mistake in found.mistakes if mistake.seat == 1] == []


def test_a_pressed_turn_cuts_short_the_thinking_for_another_game(monkeypatch):
    monkeypatch.setattr(deep, "LONGEST_MS", 3_600_000)
    position = Position.start(deal(1, 0), 2)
    long, short = (
        SimpleNamespace(position=position, time_left_ms=ms, bank_ms=0) for ms in (3_600_000, 20)
    )
    thinker = threading.Thread(target=deep.choose, args=[long], daemon=True)
    thinker.start()
    while not deep._thinking.locked():
        time.sleep(0.001)
    assert deep.choose(short) in position.legal_actions
    thinker.join()


@pytest.mark.long
def test_in_an_arena_it_plays_several_games_at_once_and_forfeits_none(arena):
    id = arena.create(["house-deep", "house-random"], boards=4, move_ms=3_600_000)
    assert endings(arena, id, "house-deep") == [ENDING_FINISHED] * 8


def test_it_places_its_last_penguin_though_it_already_owns_some_ice():
    position = Position.start([1] * 60, 2)
    for cell in ("a8", "b1", "b8", "a2", "c8", "e4", "d8"):
        position = position.play(Action.parse(cell))
    assert any(region.owner == 1 for region in regions(position))
    assert deep.think(position, looks(0)).is_placement
