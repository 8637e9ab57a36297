import random

from hypothesis import given
from hypothesis import strategies as st

from tests.competition.simulation import Simulation

tournaments = st.tuples(
    st.lists(st.sampled_from("abcdef"), min_size=4, unique=True),
    st.sampled_from([2, 3, 4]),
    st.integers(1, 3),
    st.integers(0, 1),
)


@given(st.lists(tournaments, min_size=1, max_size=3), st.integers(0, 2**32))
def test_every_game_starts_once_within_the_slots_and_never_twice_on_a_board(tournaments, seed):
    chance = random.Random(seed)
    simulation = Simulation(**{bot: chance.choice([1, 1, 2, 5]) for bot in "abcdef"})
    queues = [simulation.add(*spec) for spec in tournaments]
    started = simulation.play(chance.choice)
    for pending in queues:
        numbers = [game.number for game in started if game.pending is pending]
        assert sorted(numbers) == list(range(pending.stage.games))


def test_only_the_missing_games_are_played():
    simulation = Simulation(a=1, b=1)
    simulation.add("ab", boards=3, done=b"\1\0\1\1")
    assert [game.number for game in simulation.play()] == [1, 4, 5]


def test_absent_bots_hold_up_only_their_own_games():
    simulation = Simulation(b7=1, b190=1)
    pending = simulation.add([f"b{n}" for n in range(200)])
    assert [set(game.bots) for game in simulation.play()] == [{"b7", "b190"}] * 2
    assert not pending.can_play_without(set(pending.bots) - {"b7", "b190"})
    assert pending.can_play_without(set(pending.bots) - {"b7", "b8"})


def test_a_bot_that_never_finishes_holds_up_only_its_own_games_and_one_opponent():
    simulation = Simulation(**dict.fromkeys("abcdef", 1))
    simulation.add("abcdef", boards=2)
    started = simulation.play(lambda running: next((g for g in running if "a" not in g.bots), None))
    assert len(started) == 1 + 6 * 4


def test_tournaments_take_turns():
    simulation = Simulation(a=1, b=1)
    first, second = simulation.add("ab", boards=5, seed=1), simulation.add("ab", boards=5, seed=2)
    assert [game.pending for game in simulation.play(most=6)] == [second, first] * 3


def test_a_table_of_four_does_not_starve_beside_tables_of_two():
    simulation = Simulation(**dict.fromkeys("abcd", 1))
    simulation.add("ab", boards=500, seed=1)
    simulation.add("cd", boards=500, seed=2)
    simulation.fill()
    big = simulation.add("abcd", players=4, seed=3)
    simulation.play(most=60)
    assert big.left == 0


def test_quick_bots_play_on_while_a_starved_table_waits_for_a_slow_one():
    simulation = Simulation(**dict.fromkeys("abcs", 1))
    simulation.add("cs", boards=500, seed=1)
    simulation.add("ab", boards=500, seed=2)
    simulation.fill()
    simulation.add("abs", players=3, seed=3)
    quick = simulation.play(
        lambda running: next((g for g in running if "s" not in g.bots), None), 100
    )
    assert len(quick) == 100
