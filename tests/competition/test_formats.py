import heapq
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.competition import forecast
from arena.competition.formats import StageResults
from arena.competition.formats.bracket import Bracket
from arena.competition.formats.gauntlet import Gauntlet
from arena.competition.formats.round_robin import RoundRobin
from arena.competition.standings import count
from tests.competition.simulation import Simulation


def play(format, ranks, withdrawn=()):
    """Play a format through, with `ranks(stage number, seats)` deciding each game."""
    played, stage = [], format.opening()
    while stage:
        played.append(StageResults(stage.after(played[-1].stage) if played else stage, stage.games))
        for game in range(stage.games):
            seats = stage.seats(game)
            count(played[-1].tallies, seats, ranks(len(played) - 1, seats))
        stage = format.next_stage(played, withdrawn)
    return played, format.outcome(played)


def by_seed(_, seats):
    return seats


def test_groups_are_dealt_in_a_snake_and_the_top_seeds_get_the_byes():
    _, outcome = play(Bracket(9, 2, 1, groups=3, playoff=6, extra_boards=3), by_seed)
    assert [[line.entrant for line in group] for group in outcome.groups] == [
        [0, 5, 6],
        [1, 4, 7],
        [2, 3, 8],
    ]
    assert [match.entrants for match in outcome.matches] == [
        *([0], [3, 4], [1], [2, 5]),
        *([0, 3], [1, 2]),
        [0, 1],
    ]
    assert [line.place for line in outcome.standings] == [1, 2, 3, 3, 5, 5, 7, 7, 7]


def test_a_level_match_gets_new_boards_until_it_is_decided():
    def ranks(stage, seats):
        return {0: seats, 3: [-seat for seat in seats]}.get(stage, [1, 1])

    played, outcome = play(Bracket(2, 2, 4, groups=1, playoff=2, extra_boards=3), ranks)
    assert [(p.stage.first_board, p.stage.boards) for p in played] == [
        (0, 4),
        (4, 4),
        (8, 1),
        (9, 1),
    ]
    [final] = outcome.matches
    assert (final.points, final.winner, final.by_seed) == ([5, 7], 1, False)


def test_after_the_last_extra_board_the_better_group_result_wins():
    def ranks(stage, seats):
        return [1, 1] if stage else [-seat for seat in seats]

    played, outcome = play(Bracket(2, 2, 1, groups=1, playoff=2, extra_boards=2), ranks)
    assert len(played) == 4 and (outcome.matches[0].winner, outcome.matches[0].by_seed) == (1, True)


def test_a_withdrawn_entrant_does_not_qualify():
    bracket = Bracket(3, 2, 1, groups=1, playoff=2, extra_boards=0)
    assert play(bracket, by_seed, withdrawn={0})[1].matches[0].entrants == [1, 2]
    assert play(bracket, by_seed, withdrawn={0, 1})[1].matches == []


@given(st.integers(2, 4), st.integers(1, 3), st.integers(0, 8), st.integers(2, 14), st.integers())
def test_any_bracket_ends_with_one_winner_and_its_planned_games(players, groups, more, best, seed):
    chance, entrants = random.Random(seed), players * groups + more
    bracket = Bracket(entrants, players, 1, groups, min(best, entrants), extra_boards=2)
    played, outcome = play(bracket, lambda _, seats: [chance.randint(1, 2) for _ in seats])
    assert [line.place for line in outcome.standings[:2]] == [1, 2]
    assert sum(len(match.entrants) == 2 for match in outcome.matches) == bracket.playoff - 1
    regular = sum(each.stage.games for each in played if not each.stage.extra)
    assert forecast.planned_games(bracket, [StageResults(bracket.opening())]) == regular


@given(st.integers(2, 4), st.integers(0, 8))
def test_a_gauntlet_seats_its_bot_everywhere_and_the_field_equally(players, more):
    stage = Gauntlet(players + more, players, 1).opening()
    seated = Counter(stage.seated)
    assert seated.pop(0) == stage.games // stage.games_a_table
    assert len(seated) == players + more - 1 and len(set(seated.values())) == 1


@given(
    st.lists(st.sampled_from([1, 1, 2, 3, 8]), min_size=4, max_size=7),
    st.integers(2, 4),
    st.integers(1, 4),
    st.sampled_from([1, 2, 5, 1000]),
    st.integers(),
)
def test_the_dispatcher_never_takes_longer_than_the_forecast(
    capacities, players, boards, most, seed
):
    bots, chance = "abcdefg"[: len(capacities)], random.Random(seed)
    simulation = Simulation(**dict(zip(bots, capacities, strict=True)))
    pending = simulation.add(bots, players, boards)
    pending.most_running, now, ends = most, 0, []
    while True:
        for game in simulation.fill():
            heapq.heappush(ends, (now + chance.choice([1, 1, 0.3]), game.number, game))
        assert len(ends) <= most
        if not ends:
            break
        now, _, game = heapq.heappop(ends)
        simulation.end(game)
    format = RoundRobin(len(bots), players, boards)
    assert pending.left == 0
    assert now <= forecast.length(format, format.opening(), capacities, most).games + 1e-9


@pytest.mark.parametrize("limit_ms", [3_600_000, 8 * 3_600_000])
def test_the_picked_turn_is_the_longest_that_fits(limit_ms):
    format = Bracket(12, 3, 2, groups=2, playoff=4, extra_boards=3)
    length = forecast.length(format, format.opening(), [1] * 12, 2)
    turn_ms = length.turn_ms_within(limit_ms, bank_ms=500)
    assert length.longest_ms(turn_ms, 500) <= limit_ms <= length.longest_ms(turn_ms + 1, 500)


def one_level_group(_, seats):
    """Group A, of the seeds 0, 3, 4 and 7, draws every game. In group B the better seed wins."""
    return [1, 1] if set(seats) <= {0, 3, 4, 7} else seats


def test_a_tie_in_one_group_takes_none_of_another_groups_places():
    played, outcome = play(Bracket(8, 2, 1, groups=2, playoff=4, extra_boards=0), one_level_group)
    assert list(played[1].stage.seeds) == [1, 0, 2, 3]
    assert [[line.place for line in group] for group in outcome.groups] == [[1, 2, 3, 4]] * 2
    places = {line.entrant: line.place for line in outcome.standings}
    assert [places[entrant] for entrant in (4, 5, 6, 7)] == [5, 5, 7, 7]


def test_a_bracket_of_the_first_release_keeps_the_playoff_that_it_had():
    played, _ = play(Bracket(8, 2, 1, 2, 4, 0, shares_places=False), one_level_group)
    assert list(played[1].stage.seeds) == [1, 0, 3, 4]


@given(st.integers(2, 4), st.integers(2, 12), st.sets(st.integers(0, 15), max_size=2), st.randoms())
def test_each_group_gets_its_share_whatever_the_ties_and_withdrawals(groups, playoff, gone, rng):
    format = Bracket(6 * groups, 2, 1, groups, min(playoff, 4 * groups), extra_boards=0)
    played, outcome = play(format, lambda *_: rng.choice([[1, 1], [1, 1], [1, 2]]), gone)
    seeds = list(played[1].stage.seeds)
    shares = [sum(line.entrant in seeds for line in group) for group in outcome.groups]
    assert sum(shares) == format.playoff and max(shares) - min(shares) <= 1
    # An export does not say when a bot was withdrawn, so those left out must make no difference.
    later = {*gone, *rng.sample(sorted(set(range(format.entrants)).difference(seeds)), 3)}
    assert list(format.next_stage(played[:1], later).seeds) == seeds
