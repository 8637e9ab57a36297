import hashlib
import random
import subprocess
import sys
from collections import Counter
from itertools import combinations

import pytest
import rustworkx
from hypothesis import given
from hypothesis import strategies as st

from arena.competition import forecast
from arena.competition.formats import StageResults, swiss
from arena.competition.formats.swiss import Swiss
from arena.competition.standings import count


def play(format, ranks, leaves=None):
    """Play a format through. `leaves` gives for an entrant the stage in which it is withdrawn."""
    played, stage = [], format.opening()
    while stage:
        played.append(StageResults(stage, stage.games))
        for seats in map(stage.seats, range(stage.games)):
            count(played[-1].tallies, seats, ranks(seats))
        withdrawn = {entrant for entrant, last in (leaves or {}).items() if last < len(played)}
        stage = format.next_stage(played, withdrawn)
    return played, format.outcome(played)


def by_seed(seats):
    return seats


def by_lot(seed):
    chance = random.Random(seed)
    return lambda seats: [int(3 * chance.random()) for _ in seats]


def tables(played):
    return [[tuple(table) for table in each.stage.tables()] for each in played]


def fewest_repeats(entrants, players, met):
    """Try every way to seat these entrants."""
    if not entrants:
        return 0
    host, *others = entrants
    return min(
        sum(met[frozenset(pair)] for pair in combinations((host, *guests), 2))
        + fewest_repeats([other for other in others if other not in guests], players, met)
        for guests in combinations(others, players - 1)
    )


@pytest.mark.parametrize(
    ("players", "seated", "byes"),
    [
        (2, [(0, 4), (1, 5), (2, 6), (3, 7)], [8]),
        (3, [(0, 3, 6), (1, 4, 7), (2, 5, 8)], []),
        (4, [(0, 2, 4, 6), (1, 3, 5, 7)], [8]),
    ],
)
def test_the_first_round_keeps_the_top_seeds_apart(players, seated, byes):
    stage = Swiss(9, players, 1, 3, 0, 0).opening()
    assert [tuple(table) for table in stage.tables()] == seated and stage.byes == byes


def test_winners_meet_winners():
    played, outcome = play(Swiss(8, 2, 1, 3, 0, 0), by_seed)
    assert tables(played)[1] == [(0, 2), (1, 3), (4, 6), (5, 7)]
    assert tables(played)[2][0] == (0, 1)
    assert [(line.entrant, line.place) for line in outcome.standings[:2]] == [(0, 1), (1, 2)]


@given(
    st.integers(2, 4),
    st.integers(0, 6),
    st.integers(1, 8),
    st.dictionaries(st.integers(0, 9), st.integers(0, 6), max_size=3),
    st.integers(),
)
def test_no_meeting_or_bye_repeats_while_that_can_be_avoided(players, more, rounds, leaves, seed):
    entrants = players + more
    _, outcome = play(Swiss(entrants, players, 1, rounds, 0, 0), by_lot(seed), leaves)
    met, byes = Counter(), Counter()
    for number in range(rounds):
        present = [entrant for entrant in range(entrants) if leaves.get(entrant, 99) >= number]
        if len(present) < players:
            assert len(outcome.rounds) == number
            return
        stage = outcome.rounds[number].stage
        assert sorted([*stage.seated, *stage.byes]) == present
        fewest = sorted(byes[entrant] for entrant in present)[: len(present) % players]
        assert sorted(byes[entrant] for entrant in stage.byes) == fewest
        least = min(
            fewest_repeats([e for e in present if e not in resting], players, met)
            for resting in combinations(present, len(fewest))
            if sorted(byes[entrant] for entrant in resting) == fewest
        )
        pairs = [frozenset(pair) for table in stage.tables() for pair in combinations(table, 2)]
        repeats = sum(met[pair] for pair in pairs)
        assert repeats == least or (players > 2 and least > 0)
        met.update(pairs)
        byes.update(stage.byes)
    assert len(outcome.rounds) == rounds


@pytest.mark.parametrize(
    ("entrants", "players", "rounds"), [(61, 2, 30), (31, 3, 10), (42, 4, 8), (203, 4, 15)]
)
def test_a_larger_field_plays_many_rounds_without_a_repeat(entrants, players, rounds):
    played, _ = play(Swiss(entrants, players, 1, rounds, 0, 0), by_lot(1))
    pairs = [frozenset(p) for each in tables(played) for t in each for p in combinations(t, 2)]
    byes = [entrant for each in played for entrant in each.stage.byes]
    assert len(played) == rounds and len(set(pairs)) == len(pairs) and len(set(byes)) == len(byes)


def test_a_bye_is_a_won_round_and_ties_go_by_buchholz():
    played, outcome = play(Swiss(5, 2, 1, 2, 0, 0), by_seed)
    assert tables(played) == [[(0, 2), (1, 3)], [(0, 1), (4, 2)]]
    assert [(s.entrant, s.place, s.byes, s.buchholz) for s in outcome.standings] == [
        (0, 1, 0, 2 + 2),
        (1, 2, 0, 2 + 4),  # 1 to 4 all have 2 points, and 1 has beaten 3
        (2, 2, 0, 4 + 2),
        (3, 4, 1, 2 + 2),
        (4, 4, 1, 2 + 2),
    ]


def test_the_rounds_that_an_opponent_missed_count_as_drawn_for_buchholz():
    played, outcome = play(Swiss(4, 2, 1, 2, 0, 0), by_seed, leaves={2: 0, 3: 0})
    assert tables(played) == [[(0, 2), (1, 3)], [(0, 1)]]
    assert [line.buchholz for line in outcome.standings[:2]] == [1 + 2, 1 + 4]


def test_the_best_that_are_left_go_on_to_the_playoff():
    played, outcome = play(Swiss(8, 4, 1, 2, 3, 1), by_seed, leaves={0: 1})
    best = [line.entrant for line in outcome.groups[0]]
    assert best[0] == 0 and list(played[2].stage.seeds) == best[1:4]
    assert (len(outcome.rounds), outcome.matches[-1].winner) == (2, 1)
    assert [(line.entrant, line.place) for line in outcome.standings[::3][:2]] == [(1, 1), (0, 4)]


@given(st.integers(2, 4), st.integers(0, 9), st.integers(1, 5), st.integers(0, 6), st.integers())
def test_the_forecast_has_the_games_that_are_played(players, more, rounds, best, seed):
    format = Swiss(players + more, players, 2, rounds, min(best, players + more), extra_boards=1)
    played, _ = play(format, by_lot(seed))
    regular = sum(each.stage.games for each in played if not each.stage.extra)
    assert forecast.planned_games(format, [StageResults(format.opening())]) == regular


def test_a_forecast_pairs_no_round(monkeypatch):
    opening = (format := Swiss(20, 2, 1, 9, 4, 0)).opening()
    monkeypatch.delattr(swiss, "pair")
    assert forecast.length(format, opening, [1] * 20, 100).stages == 9 + 2


@given(st.integers(4, 24), st.integers())
def test_pairings_do_not_depend_on_how_the_library_breaks_ties(entrants, seed):
    format, match = Swiss(entrants, 2, 1, 8, 0, 0), rustworkx.max_weight_matching

    def renumbered(graph, **options):
        chance, other = random.Random(seed), rustworkx.PyGraph()
        new = chance.sample(range(len(graph)), len(graph))
        edges = [(new[a], new[b], weight) for a, b, weight in graph.weighted_edge_list()]
        other.extend_from_weighted_edge_list(chance.sample(edges, len(edges)))
        return {(new.index(a), new.index(b)) for a, b in match(other, **options)}

    usual, _ = play(format, by_lot(seed))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rustworkx, "max_weight_matching", renumbered)
        assert tables(play(format, by_lot(seed))[0]) == tables(usual)


def test_pairings_never_change_since_old_exports_are_verified_against_them():
    sizes = [(9, 2, 12), (101, 2, 9), (14, 3, 7), (31, 3, 12), (27, 4, 8), (100, 4, 9)]
    paired = [tables(play(Swiss(n, k, 1, rounds, 0, 0), by_lot(n))[0]) for n, k, rounds in sizes]
    assert hashlib.sha256(repr(paired).encode()).hexdigest()[:16] == "1c6619d620fd333b"


def test_no_command_loads_the_matching_library_at_its_start():
    code = "import sys, arena.cli.main, arena.cli.verify; sys.exit('rustworkx' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
