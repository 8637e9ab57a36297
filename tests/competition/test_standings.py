from collections import defaultdict
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.competition import running_elo
from arena.competition.standings import Tally, count, points, standings
from tests.samples import COMPETITION


def table(entrants, games):
    tallies = defaultdict(Tally)
    for seats, ranks in games:
        count(tallies, seats, ranks)
    return {line.entrant: line for line in standings(tallies, range(entrants), len(games[0][0]))}


def places(entrants, wins, draws=()):
    games = [(pair, (1, 2)) for pair in wins] + [(pair, (1, 1)) for pair in draws]
    return [table(entrants, games)[entrant].place for entrant in range(entrants)]


def test_points_are_the_share_of_opponents_beaten():
    count(tallies := defaultdict(Tally), (0, 1, 2, 3), (1, 2, 2, 4))
    assert [points(tallies[entrant], 4) for entrant in range(4)] == [1, 0.5, 0.5, 0]


def test_points_per_game_come_before_points():
    assert places(3, [(0, 2), (1, 2), (1, 2), (2, 1)]) == [1, 2, 3]


def test_the_game_between_the_tied_decides():
    assert places(4, [(1, 0), (0, 2), (0, 3), (1, 2), (3, 1), (2, 3)]) == [2, 1, 3, 4]


def test_then_the_stronger_opponents_beaten():
    # 0 and 1 drew and have 2.5 each. 0 beat 2, who has 2; 1 beat 3, who has 1.5.
    wins = [(0, 2), (3, 0), (0, 4), (2, 1), (1, 3), (1, 4), (2, 3)]
    lines = table(
        5, [(pair, (1, 2)) for pair in [*wins, (4, 2)]] + [((0, 1), (1, 1)), ((3, 4), (1, 1))]
    )
    assert (lines[0].place, lines[0].sonneborn_berger) == (1, 1.25 + 2 + 1.5)
    assert (lines[1].place, lines[1].sonneborn_berger) == (2, 1.25 + 1.5 + 1.5)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_full_tie_shares_a_place_in_every_seat_order(players):
    for seats in permutations(range(players)):
        assert {line.place for line in table(players, [(seats, [1] * players)]).values()} == {1}
    assert places(3, [(0, 1), (1, 2), (2, 0)]) == [1, 1, 1]


games = st.tuples(st.permutations(range(5)), st.lists(st.integers(1, 3), min_size=3, max_size=3))


@given(st.lists(games, min_size=1, max_size=12), st.permutations(range(5)))
def test_an_entrants_number_never_changes_its_place(games, renamed):
    plain = table(5, [(seats[:3], ranks) for seats, ranks in games])
    other = table(5, [([renamed[s] for s in seats[:3]], ranks) for seats, ranks in games[::-1]])
    assert [plain[e].place for e in range(5)] == [other[renamed[e]].place for e in range(5)]


@pytest.mark.parametrize("case", COMPETITION["running_elo"]["cases"])
def test_running_elo_matches_the_worked_cases(case):
    ratings, ranks = np.array(case["ratings"], float), np.array([case["ranks"]])
    [after] = running_elo.after_each(ratings, np.arange(len(ratings))[None], ranks)
    assert after == pytest.approx(case["after"], abs=1e-4)


@given(st.lists(st.tuples(st.permutations(range(5)), st.permutations([1, 1, 2])), min_size=1))
def test_taking_a_game_out_leaves_no_trace_in_the_tallies(played):
    def tallied(games):
        tallies = defaultdict(Tally)
        for seats, ranks in games:
            count(tallies, seats[:3], ranks)
        return tallies

    after, without = tallied(played), tallied(played[1:])
    count(after, played[0][0][:3], played[0][1], -1)
    for entrant in range(5):
        assert after[entrant] == without[entrant]
        assert after[entrant].met.keys() == without[entrant].met.keys()
