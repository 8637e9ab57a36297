from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from arena.competition import rating_fit
from arena.competition.pairing import SEAT_ORDERS
from arena.competition.rating_fit import SCALE, Pairs, Surprises, fit, groups
from arena.competition.rating_interval import WIDEST, student_t
from arena.competition.rating_sparse import TOLERANCE
from arena.competition.rating_totals import RatingTotals
from tests.samples import COMPETITION

WIN, LOSS = (1, 2), (2, 1)


def fitted(versions, ranks, boards):
    totals = RatingTotals(np.shape(versions)[-1])
    totals.add(versions, ranks, boards)
    return totals.fit()


def duel(*boards):
    """The fit of two versions, given the ranks of their games on each board."""
    games = [(board, ranks) for board, theirs in enumerate(boards) for ranks in theirs]
    return fitted([(0, 1)] * len(games), [r for _, r in games], [board for board, _ in games])


def drawn_ranks(chance, strengths):
    """Gumbel noise makes every pair's odds those of Bradley and Terry."""
    return 1 + np.argsort(np.argsort(-strengths - chance.gumbel(size=strengths.shape)))


@pytest.mark.parametrize("case", COMPETITION["fit"]["cases"], ids=lambda case: case["name"])
def test_the_fit_matches_the_worked_cases(case):
    strength, curvature = fit(Pairs(*np.array(case["results"]).T), np.zeros(case["players"]))
    independent = curvature.variances(Surprises(*[np.zeros(0, int)] * 5)).independent
    assert SCALE * strength == pytest.approx(case["elo"], abs=0.01)
    assert SCALE * np.sqrt(independent) == pytest.approx(case["se_vs_pool_mean"], abs=0.01)


@pytest.mark.parametrize("start", [0, 20, -20])
@pytest.mark.parametrize(("points", "games"), [(0, 0), (1, 1), (5, 10), (10**6, 10**6)])
def test_extreme_results_give_the_same_finite_fit_from_any_start(points, games, start):
    pairs = Pairs(*np.array([[0, 1, points, games]]).T)
    strength, _ = fit(pairs, np.array([start, -start], float))
    assert strength == pytest.approx(fit(pairs, np.zeros(2))[0], abs=1e-7)
    assert strength.sum() == pytest.approx(0, abs=1e-7)


def test_the_sandwich_is_that_of_the_textbook():
    chance, sizes = np.random.default_rng(1), [2, 2, 3, 4, 5, 7, 7]
    one, other = np.array(list(combinations(range(7), 2))).T
    _, curvature = fit(Pairs(one, other, chance.integers(9, size=21), np.full(21, 8)), np.zeros(7))
    rows = np.array([chance.permutation(np.arange(7) < n) * chance.normal(size=7) for n in sizes])
    rows -= (rows != 0) * rows.sum(axis=1, keepdims=True) / np.array(sizes)[:, None]
    version, board = np.nonzero(rows.T)
    found = curvature.variances(Surprises(board, version, rows[board, version], None, None))
    bread = (np.eye(7) - 1 / 7) @ np.array([curvature.solve(unit) for unit in np.eye(7)])
    filling = rows.T @ rows + rating_fit.PRECISION * np.eye(7)
    assert found.observed + found.prior == pytest.approx(np.diag(bread @ filling @ bread.T))


def test_the_quantiles_are_those_of_students_t():
    freedom = np.array([3, 3.5, 4, 9, 40, 10**6])
    assert student_t(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=0.002)


games = st.tuples(
    st.permutations(range(5)).map(lambda order: order[:3]),
    st.lists(st.integers(0, 3), min_size=3, max_size=3).filter(lambda r: r.count(0) < 2),
    st.sampled_from([0, 1, 2, 3, 4, 5, 2**63, 2**64 - 1]),
)


@given(st.lists(games, min_size=1, max_size=30), st.lists(games), st.randoms(use_true_random=False))
def test_order_batches_and_games_taken_out_again_leave_no_trace(kept, voided, chance):
    at_once, totals = RatingTotals(3, [1500] * 5), RatingTotals(3, [1500] * 5)
    at_once.add(*zip(*kept, strict=True))
    for game in chance.sample(kept + voided, len(kept + voided)):
        totals.add(*([part] for part in game))
        if chance.random() < 0.2:
            totals.fit()
    for game in voided:
        totals.add(*([part] for part in game), times=-1)
    one, other = at_once.fit(), totals.fit()
    assert other.elo == pytest.approx(one.elo) and other.error == pytest.approx(one.error)
    assert other.group.tolist() == one.group.tolist()


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("boards", [5, 20])
def test_intervals_hold_the_truth_when_a_board_decides_all_its_games(players, boards):
    """Each bot is as good on a board in every game there, which is the worst case."""
    chance, held = np.random.default_rng(players), []
    seats = np.array(list(combinations(range(6), players)))[:, SEAT_ORDERS[players]]
    for _ in range(150):
        true = chance.normal(0, 100, 6)
        ranks = drawn_ranks(chance, np.tile(true / SCALE, (boards, 1)))[:, seats]
        keys = np.arange(boards).repeat(seats.size // players)
        found = fitted(np.broadcast_to(seats, ranks.shape), ranks, keys)
        held += list(np.abs(found.elo - 1500 - true + true.mean()) <= found.error)
    assert 0.92 <= np.mean(held) <= 0.975


@pytest.mark.parametrize("boards", [1, 2, 4])
def test_intervals_from_few_boards_allow_for_boards_that_suit_some_bots(boards):
    chance, held = np.random.default_rng(boards), []
    seats = np.array(list(combinations(range(8), 4)))[:, SEAT_ORDERS[4]]
    for _ in range(40):
        true = chance.normal(0, 200, 8)
        on_board = chance.normal(true, 120, (boards, 8))[:, seats] / SCALE
        keys = np.arange(boards).repeat(seats.size // 4)
        found = fitted(np.broadcast_to(seats, on_board.shape), drawn_ranks(chance, on_board), keys)
        held += list(np.abs(found.elo - 1500 - true + true.mean()) <= found.error)
    assert np.mean(held) >= 0.93


def test_playing_the_same_boards_again_does_not_narrow_the_interval():
    boards = [[WIN, WIN], [LOSS, LOSS], [WIN, LOSS]] * 4
    assert duel(*(4 * games for games in boards)).error[0] >= duel(*boards).error[0] * 0.99
    assert duel(*boards * 4).error[0] < duel(*boards).error[0] * 0.55


@pytest.mark.parametrize(
    "boards",
    [
        [[WIN, LOSS] * 500],
        [[WIN, LOSS] * 500] * 2,
        [[WIN, LOSS] * 500, *[[WIN, LOSS]] * 10],
        [[WIN, LOSS]] * 5,
        *([[WIN, WIN]] * count for count in (1, 5, 30, 1000)),
    ],
)
def test_few_boards_or_nothing_but_wins_never_give_a_small_interval(boards):
    assert 150 < duel(*boards).error.sum() <= 2 * WIDEST  # for the gap between the two


def test_forty_boards_of_independent_games_are_not_judged_too_cautiously():
    chance = np.random.default_rng(0)
    errors = [duel(*drawn_ranks(chance, np.zeros((41, 2, 2)))).error[0] for _ in range(100)]
    assert np.median(errors) == pytest.approx(75 / 2, rel=0.07)  # the mean is halfway


def test_a_large_pools_figures_are_close_to_the_exact_ones(monkeypatch):
    """The pool has a long ladder, two classes that one board links to it, and a pair apart."""
    chance, true = np.random.default_rng(3), np.random.default_rng(4).normal(0, 1, 762)
    newest = np.arange(700).repeat(25)
    ladder = np.column_stack([newest, (newest + chance.integers(1, 40, len(newest))) % 700])
    apart = [*combinations(range(700, 710), 2)] * 30 + [(0, 700)] + [(710, 711)] * 20
    apart += [*combinations(range(712, 762), 2)] * 5 + [(1, 712)]
    seats = np.concatenate([ladder, apart]).repeat(2, axis=0)
    games = seats, drawn_ranks(chance, true[seats]), np.arange(len(seats)) // 2
    sampled = fitted(*games)
    monkeypatch.setattr(rating_fit, "MOST_EXACT", 1000)
    exact = fitted(*games)
    assert 0 < np.abs(sampled.elo - exact.elo).max() < TOLERANCE
    off = np.abs(sampled.error / exact.error - 1)
    assert np.median(off) < 0.03 and off[:700].max() < 0.1 and off.max() < 0.3
    assert exact.error[700:712].min() > 200


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=14), st.integers(0, 14))
def test_groups_are_those_that_a_search_finds(pairs, known):
    linked = [{bot} for bot in range(12)]
    for one, other in pairs:
        for bot in (merged := linked[one] | linked[other]):
            linked[bot] = merged
    one, other = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    start = groups(np.arange(12), one[:known], other[:known])
    assert groups(start, one, other).tolist() == [min(group) for group in linked]
