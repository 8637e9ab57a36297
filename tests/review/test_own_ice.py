import pickle
import re

import pytest

from arena.review.own_ice import review_own_ice
from arena.rules import record
from arena.rules.solver import solve
from tests.samples import lines

GAMES = [record.from_json(value) for value in lines("games.jsonl")[::4]]


@pytest.fixture(scope="module")
def reviews():
    return [(game, review_own_ice(game)) for game in GAMES]


def test_the_mistakes_on_a_region_add_up_to_what_was_left_of_it(reviews):
    for _, found in reviews:
        assert not found.unsolved
        for claim in found.claims:
            lost = sum(m.lost for m in found.mistakes if m.action.target in claim.cells)
            assert claim.taken + lost == claim.possible <= claim.fish
            assert set(claim.cells) <= set(found.own_ice[claim.ply][claim.seat])


def test_the_better_move_keeps_the_fish_that_the_sentence_names(reviews):
    mistakes = [(game, mistake) for game, found in reviews for mistake in found.mistakes]
    assert len(mistakes) > 30
    for game, mistake in mistakes:
        position = list(record.positions(game))[mistake.ply - 1]
        played, better = (
            position.floes[action.target] + solve(position.play(action), mistake.seat, 60_000).fish
            for action in (game.plies[mistake.ply - 1].action, mistake.better)
        )
        assert better - played == mistake.lost > 0
        assert re.fullmatch(r"ply \d+, \S+ gave up \d+ fish; \S+ keeps (it|them)", mistake.sentence)


def test_a_small_budget_leaves_moves_unjudged_and_never_judges_wrongly(reviews):
    unsolved = []
    for game, full in reviews:
        hasty = review_own_ice(game, budget=5)
        skipped = {move.ply for move in hasty.unsolved}
        expected = [(m.ply, m.lost) for m in full.mistakes if m.ply not in skipped]
        assert [(m.ply, m.lost) for m in hasty.mistakes] == expected
        unsolved += hasty.unsolved
    assert "too large to solve" in unsolved[0].sentence


def test_games_with_forfeits_are_reviewed_and_a_review_can_cross_processes():
    for game in map(record.from_json, lines("forfeits.jsonl")):
        found = review_own_ice(game, budget=500)
        assert len(found.own_ice) == len(game.plies) + 1
        assert pickle.loads(pickle.dumps(found)) == found == review_own_ice(game, budget=500)
