import math
import random
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.competition.rating_fit import Z_95, fit, groups
from arena.results.rating_pool import RatingPool
from arena.v1.game_pb2 import ENDING_FINISHED, SeatResult
from arena.v1.games_pb2 import Game
from tests.samples import COMPETITION


class Pages:
    """Takes what a pool publishes, in place of a write to the store."""

    def __init__(self):
        self.leaders, self.histories = {}, {}

    def leader(self, rating):
        self.leaders[rating.bot] = rating

    def history(self, players, version, points):
        self.histories[version[0]] = list(points)

    def rating(self, *_):
        pass

    record = rating


def published(results, players=2):
    pool, pages = RatingPool(players), Pages()
    for bots, ranks in results:
        seats = [SeatResult(rank=rank, ending=ENDING_FINISHED) for rank in ranks]
        pool.add(Game(bots=bots, versions=[""] * players, results=seats))
    pool.publish(pages)
    return pages


@pytest.mark.parametrize("case", COMPETITION["fit"]["cases"], ids=lambda case: case["name"])
def test_the_fit_matches_the_worked_cases(case):
    found = fit(case["players"], *np.array(case["results"]).T)
    assert found.elo - 1500 == pytest.approx(case["elo"], abs=0.01)
    assert found.error / Z_95 == pytest.approx(case["se_vs_pool_mean"], abs=0.01)


@pytest.mark.parametrize(("score", "games"), [(0, 0), (1, 1), (10, 10), (5, 10), (10**6, 10**6)])
def test_extreme_results_give_finite_ratings_and_an_interval(score, games):
    found = fit(2, *np.array([[0, 1, score, games]]).T)
    assert np.isfinite(found.elo).all() and np.isfinite(found.error).all()
    assert (found.error > 0).all() and found.elo.mean() == pytest.approx(1500)


def test_the_order_of_games_moves_the_running_elo_and_not_the_fit():
    wins, losses = [("ab", (1, 2))] * 50, [("ab", (2, 1))] * 50
    early, late = published(wins + losses).leaders["a"], published(losses + wins).leaders["a"]
    assert (early.running_elo, late.running_elo) == pytest.approx((1273.75, 1726.25), abs=0.01)
    assert (early.elo, late.elo) == pytest.approx((1500, 1500))


games = st.tuples(st.permutations("abcde"), st.lists(st.integers(1, 3), min_size=3, max_size=3))


@given(st.lists(games, min_size=1, max_size=20), st.randoms(use_true_random=False))
def test_shuffling_results_leaves_the_fit_unchanged(results, chance):
    results = [(bots[:3], ranks) for bots, ranks in results]
    one = published(results, 3).leaders
    other = published(chance.sample(results, len(results)), 3).leaders
    for bot, rating in one.items():
        assert (other[bot].elo, other[bot].error) == pytest.approx((rating.elo, rating.error))
        assert other[bot].isolated == rating.isolated


@pytest.mark.parametrize("players", [2, 3, 4])
def test_intervals_hold_the_true_rating_nine_times_in_ten(players):
    chance, held = random.Random(players), []
    for _ in range(40):
        true = {bot: chance.gauss(0, 200) for bot in "abcdefgh"}
        results = []
        for _ in range(160):
            bots = chance.sample(list(true), players)
            # Gumbel noise makes every pair's odds those of Bradley and Terry.
            shown = [true[b] * math.log(10) / 400 - math.log(chance.expovariate(1)) for b in bots]
            results.append((bots, [1 + sum(other > own for other in shown) for own in shown]))
        mean = sum(true.values()) / len(true)
        leaders = published(results, players).leaders
        held += [abs(r.elo - 1500 - (true[bot] - mean)) <= r.error for bot, r in leaders.items()]
    assert sum(held) / len(held) >= 0.9


def test_few_games_and_a_group_apart_are_marked():
    main = [(pair, (1, 2)) for pair in combinations("abc", 2)] * 15
    leaders = published([*main, ("xy", (1, 2))]).leaders
    assert {bot for bot, rating in leaders.items() if rating.isolated} == {"x", "y"}
    assert {bot for bot, rating in leaders.items() if rating.provisional} == {"x", "y"}


def test_a_long_history_is_thinned_evenly():
    points = published([("ab", (1, 2))] * 1000).histories["a"]
    assert [games for games, _, _ in points] == list(range(8, 1001, 8))


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=14))
def test_groups_are_those_that_a_search_finds(pairs):
    linked = [{bot} for bot in range(12)]
    for one, other in pairs:
        for bot in (merged := linked[one] | linked[other]):
            linked[bot] = merged
    one, other = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    assert groups(12, one, other).tolist() == [min(group) for group in linked]
