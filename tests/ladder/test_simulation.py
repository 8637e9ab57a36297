"""The real matchmaker and fit among simulated bots, in the ways that ladders go wrong."""

from collections import Counter
from statistics import median

import pytest

from arena.competition.matchmaking import HEAD_START
from benchmarks.ladder_simulation import SimulatedLadder


@pytest.mark.long
def test_a_newcomer_among_200_settled_bots_is_known_within_100_games():
    ladder = SimulatedLadder(1).settle()
    assert median(ladder.games_of_newcomers(100, 75)) <= 100


def test_a_bot_that_wins_every_game_soon_stands_first_and_the_ladder_then_rests():
    ladder = SimulatedLadder(2).settle(30)
    ladder.submit("champion", 9000)
    for _ in range(10):
        ladder.play()
    assert max(ladder.contenders.values(), key=lambda each: each.elo).bot == "champion"
    while ladder.waiting():
        ladder.play(5)
    assert ladder.contenders["champion"].ladder_games < 150


@pytest.mark.long
def test_neither_a_crashing_bot_nor_endless_versions_starve_the_others():
    ladder, turns = SimulatedLadder(3), []
    others = [f"bot-{number}" for number in range(20)]
    for bot in others:
        ladder.submit(bot)
    ladder.submit("crashing", -9000)
    for _ in range(400):
        ladder.submit("eager")
        turns += ladder.play(5)
    tables = Counter(turns)
    assert tables["eager"] <= len(turns) / 21 + 2 * HEAD_START + 1 and tables["crashing"] <= 55
    for start in range(0, len(turns) - 150, 10):
        assert set(turns[start : start + 150]) >= set(others)
