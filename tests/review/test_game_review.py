"""Evaluations, proofs and key moves. conftest.py keeps the work low, unless a test raises it."""

import pickle
import random
import subprocess
import sys
from functools import cache
from itertools import islice

import pytest

from arena.common.errors import Invalid
from arena.review.game import review
from arena.review.proofs import Prover
from arena.rules import record
from arena.rules.board import deal
from arena.rules.position import Position
from arena.system.children import clean_environment
from benchmarks.review import thrown_games
from tests.samples import lines

GAME = record.from_json(lines("games.jsonl")[0])
PRINT_REVIEW = """
import pickle, sys
from arena.review.game import review
print(review(pickle.load(sys.stdin.buffer)))
"""


def one_for_each_size(file):
    return list({game.players: game for game in map(record.from_json, lines(file))}.values())


@cache
def possible_shares(position):
    """Every outcome that the best play can have, found by trying all actions to the very end."""
    if position.is_over:
        return {position.playouts(1)}
    options = [possible_shares(position.play(action)) for action in position.legal_actions]
    sure = max(min(shares[position.seat] for shares in each) for each in options)
    return {shares for each in options for shares in each if shares[position.seat] >= sure}


@pytest.mark.parametrize(
    "game", one_for_each_size("games.jsonl") + one_for_each_size("forfeits.jsonl")
)
def test_a_review_has_shares_for_every_position_and_a_better_move_for_each_key_move(game):
    found, history = review(game), list(record.positions(game))
    assert pickle.loads(pickle.dumps(found)) == found
    for position, evaluation in zip(history, found.evaluations, strict=True):
        assert sum(evaluation.shares) == pytest.approx(game.players / 2, abs=0.01)
        for player, share in zip(position.players, evaluation.shares, strict=True):
            assert 0 <= share <= (0.5 if player.forfeited else 1)
    assert found.evaluations[-1].proved and not found.evaluations[0].proved
    assert [move.loss for move in found.key_moves] == sorted(
        (move.loss for move in found.key_moves), reverse=True
    )
    for move in found.key_moves:
        assert move.action == game.plies[move.ply - 1].action != move.better
        assert move.better in history[move.ply - 1].legal_actions
        assert sum(other.seat == move.seat for other in found.key_moves) <= 3


def test_a_walkover_has_a_result_and_no_key_move():
    found = review(
        record.Record(deal(1, 0), (record.Ply(0, None, "no_show"),), (0, 0), (0, 0), (2, 1))
    )
    assert found.evaluations[1].shares == (0, 1) and not found.key_moves


@pytest.mark.parametrize("players", [2, 3, 4])
def test_proofs_agree_with_trying_every_action(players):
    chance, proved = random.Random(players), 0
    for _ in range(25):
        floes = [chance.randint(1, 3) if cell % 15 in (0, 1, 8, 9) else 0 for cell in range(30)]
        position = Position.start(floes + [0] * 30, players)
        cells = chance.sample([cell for cell, fish in enumerate(floes) if fish], players)
        seats = [
            p._replace(penguins=(c,), unplaced=0)
            for p, c in zip(position.players, cells, strict=True)
        ]
        position = Position.of(position.floes, seats, 0)
        prover = Prover(position, 10**9)
        shares, possible = prover.shares(position), possible_shares(position)
        assert shares in possible or (shares is None and players > 2)
        if shares and players == 2:
            assert possible_shares(position.play(prover.action_for(position, shares))) == {shares}
        proved += shares is not None
    assert proved > 5


@pytest.mark.long
def test_both_cores_give_the_same_review():
    python = subprocess.run(
        [sys.executable, "-P", "-c", PRINT_REVIEW],
        input=pickle.dumps(GAME),
        env=clean_environment() | {"ARENA_PURE_PYTHON": "1"},
        capture_output=True,
        check=True,
    )
    assert python.stdout.decode().strip() == str(review(GAME))


def test_the_random_move_that_lost_a_game_is_among_its_worst(monkeypatch):
    monkeypatch.setenv("ARENA_REVIEW_WORK", "300")
    games = islice(thrown_games(seed=0, work=100), 3)
    assert sum(ply in [m.ply for m in review(game).key_moves[:3]] for game, ply in games) >= 2


@pytest.mark.parametrize("work", ["0", "-1", "1e3", "lots", "1000001", "9" * 5000])
def test_an_amount_of_work_that_makes_no_sense_is_refused(work, monkeypatch):
    monkeypatch.setenv("ARENA_REVIEW_WORK", work)
    with pytest.raises(Invalid, match="ARENA_REVIEW_WORK takes a number from 1 to 1000000"):
        review(GAME)
