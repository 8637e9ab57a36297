"""What the SDK offers a search: playouts, territory, forecasts and interruptible calls."""

import json
import math
import random
import signal
import subprocess
import sys
import zlib
from itertools import islice

import numpy
import pytest

from arena.competition.elo import half_points
from arena.rules import record
from arena.rules.board import NAMES, deal, rows
from arena.rules.playouts import draws
from fishbot import IllegalAction, Player, Position, Territory, forecast, regions, solve, territory
from tests.samples import lines

LONG_CALL = """
import math, threading
from fishbot import *
floes = map(int, "333301101112201200112131302212332022010121232001002221211022")
alone = Position.of(floes, [Player((22, 58)), Player()], 0)
threading.Timer(0.1, print, ["Another thread runs."], {"flush": True}).start()
"""


def in_the_first_row(fish, *players):
    return Position.of(fish + [0] * (60 - len(fish)), players, 0)


def expected_points(position):
    if position.is_over:
        ranks = position.ranks()
        halves = [sum(half_points(rank, other) for other in ranks) - 1 for rank in ranks]
        return numpy.array(halves) / (2 * (len(ranks) - 1))
    return numpy.mean([expected_points(position.play(a)) for a in position.legal_actions], axis=0)


def test_playouts_come_near_the_exact_mean_points():
    position = in_the_first_row([1, 2, 1, 1, 3, 1, 2, 1], Player((0,)), Player((3,)), Player((7,)))
    exact = expected_points(position)
    assert 0.1 < min(exact) < max(exact) < 0.9
    assert position.playouts(4000, seed=1) == pytest.approx(exact, abs=0.02)
    assert position.forfeit().forfeit().playouts(1) == (0.25, 0.25, 1)


def test_playouts_follow_their_seed_or_else_the_random_module():
    position = Position.start(deal(0, 0), 4)
    assert position.playouts(9, seed=1) == position.playouts(9, numpy.int8(1))
    assert position.playouts(9, seed=1) != position.playouts(9, seed=2)
    random.seed(1)
    first, second = position.playouts(9), position.playouts(9)
    random.seed(1)
    assert position.playouts(9) == first != second
    assert list(islice(draws(0), 2)) == [0xE220A839, 0x6E789E6A]  # as SplitMix64 starts


@pytest.mark.parametrize("n", [0, -1, 10**12 + 1])
def test_a_number_of_playouts_out_of_range_is_refused(n):
    with pytest.raises(ValueError, match="from 1 to 1,000,000,000,000"):
        Position.start(deal(0, 0), 2).playouts(n)


def test_territory_counts_each_fish_for_at_most_one_seat():
    position = in_the_first_row([3, 2, 1, 3, 2, 1, 0, 3], Player((1,), fish=10), Player((5,)))
    assert territory(position) == (Territory(12, own=3, nearer=1), Territory(1, own=0, nearer=2))
    assert territory(position.forfeit()) == (Territory(12, 0, 0), Territory(1, 0, 0))


def test_a_seat_owns_the_fish_of_its_regions():
    chance, position = random.Random(1), Position.start(deal(1, 0), 3)
    while not position.is_over:
        owned = [sum(r.fish for r in regions(position) if r.owner == seat) for seat in range(3)]
        assert [each.own for each in territory(position)] == owned
        position = position.play(chance.choice(position.legal_actions))


@pytest.mark.parametrize("kind", [numpy.int16, numpy.int32, numpy.int64, numpy.uint64])
def test_numpy_numbers_work_as_boards_cells_and_actions(kind):
    plain = Position.start(deal(2, 0), 2)
    position = Position.start(numpy.array(list(deal(2, 0)), kind), kind(2))
    while not plain.is_over:
        action = plain.legal_actions[-1]
        assert position.is_free(kind(action.target)) is True
        plain, position = plain.play(action), position.play(kind(action))
        players = [p._replace(penguins=numpy.array(p.penguins, kind)) for p in plain.players]
        assert repr(position) == repr(plain) and regions(position) == regions(plain)
        assert solve(position, kind(0), -1) == solve(plain, 0, -1)
        assert plain.is_over or Position.of(plain.floes, players, kind(plain.seat)) == plain


def test_a_records_board_and_actions_work_as_they_are():
    board = json.loads(json.dumps(rows(deal(2, 0))))
    position = Position.start(board, 2)
    assert position == Position.start(deal(2, 0), 2)
    action = position.legal_actions[0]
    assert position.play(NAMES[action.target]) == position.play(action)
    with pytest.raises(IllegalAction, match="no penguin moves until all are placed"):
        position.play("a1-b1")
    with pytest.raises(ValueError, match="'z9' is not an action"):
        position.play("z9")
    with pytest.raises(ValueError, match="rows must have 8 and 7 cells in turn"):
        Position.start(numpy.ones((8, 8), int), 2)


@pytest.mark.parametrize("call", ["alone.playouts(10**12)", "solve(alone, 0, math.inf)"])
def test_a_long_call_lets_other_threads_run_and_stops_at_ctrl_c(call, stack):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    handling = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", handling + LONG_CALL + call]
    process = stack.enter_context(subprocess.Popen(command, **pipes))
    stack.callback(process.kill)
    assert process.stdout.readline() == "Another thread runs.\n"
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate(timeout=30)[1]


def test_a_forecast_keeps_the_values_that_ratings_and_reviews_rest_on():
    games = map(record.from_json, lines("games.jsonl")[::10] + lines("forfeits.jsonl")[::4])
    values = [forecast(position) for game in games for position in record.positions(game)]
    assert zlib.crc32(repr(values).encode()) == 3501680928


def test_a_forecast_is_near_what_the_solver_takes_and_exact_at_the_end():
    errors = []
    for game in map(record.from_json, lines("games.jsonl")[::10]):
        *history, end = record.positions(game)
        assert forecast(end) == game.fish
        position = next(p for p in history if all(len(r.seats) < 2 for r in regions(p)))
        for seat, (fish, has) in enumerate(
            zip(forecast(position), territory(position), strict=True)
        ):
            errors.append(abs(fish - has.caught - solve(position, seat, math.inf).fish))
    assert numpy.mean(errors) < 1
