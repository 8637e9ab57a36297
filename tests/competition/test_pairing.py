from collections import Counter
from itertools import combinations
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.competition.formats.round_robin import RoundRobin
from arena.competition.pairing import round_robin
from tests.samples import COMPETITION


def meetings(tables):
    return Counter(pair for table in tables for pair in combinations(sorted(table), 2))


@pytest.mark.parametrize(("size", "rounds"), COMPETITION["berger"]["tables"].items())
def test_two_player_tables_are_bergers(size, rounds):
    expected = [(a - 1, b - 1) for round_ in rounds for a, b in round_]
    assert list(round_robin(int(size), 2)) == expected


@pytest.mark.parametrize("entrants", range(2, 10))
def test_every_pair_meets_once_and_a_bye_is_no_game(entrants):
    assert meetings(round_robin(entrants, 2)) == Counter(combinations(range(entrants), 2))


@given(st.integers(4, 70), st.sampled_from([3, 4]))
def test_every_pair_meets_at_larger_tables(entrants, players):
    tables = list(round_robin(entrants, players))
    assert set(meetings(tables)) == set(combinations(range(entrants), 2))
    assert all(len(set(table)) == players for table in tables)
    if comb(entrants, players) <= 200:
        assert len(tables) == comb(entrants, players)


def test_a_hundred_bots_need_under_a_thousand_tables_of_four():
    assert len(list(round_robin(100, 4))) < 1000


@given(st.integers(4, 12), st.sampled_from([2, 3, 4]), st.integers(1, 3))
def test_on_each_board_every_bot_of_a_table_takes_every_seat_equally_often(bots, players, boards):
    stage = RoundRobin(bots, players, boards).opening()
    taken = Counter(
        (game // stage.games_a_table, stage.board(game), seat, bot)
        for game in range(stage.games)
        for seat, bot in enumerate(stage.seats(game))
    )
    assert len(taken) == stage.games // stage.games_a_table * boards * players**2
    assert set(taken.values()) == {2 if players == 3 else 1}
