"""The PettingZoo environment, and the observation that a bot gets without it."""

import subprocess
import sys

import numpy as np
import pytest
from pettingzoo.test import api_test, render_test, seed_test

from arena.rules.board import CELLS, neighbours
from fishbot import Player, Position, deal, observe, play_game
from fishbot.environment import env

ROWS = "1123..../1....../......../......./......../......./......../.....21"
TABLES = pytest.mark.parametrize("players", [2, 3, 4])


# PettingZoo exempts its own board games from these by name.
@pytest.mark.filterwarnings(
    "ignore:Observation is not a NumPy", "ignore:Observation space for each"
)
@pytest.mark.filterwarnings("ignore:Action mask numpy array is all zeros")
@TABLES
def test_it_passes_pettingzoos_own_tests(players):
    api_test(env(players=players))
    seed_test(lambda: env(players=players))
    render_test(lambda render_mode: env(players, render_mode))


@TABLES
def test_a_bot_sees_what_its_agent_saw_and_the_rewards_follow_the_ranks(players):
    seen = []

    def choose(turn):
        seen.append(observe(turn.position))
        assert np.flatnonzero(seen[-1]["action_mask"]).tolist() == sorted(turn.legal_actions)
        return seen[-1]["action_mask"].argmax()

    record, game = play_game([choose] * players, deal(5)), env(players)
    game.reset(seed=5)
    for ply, expected in zip(record.plies, seen, strict=True):
        observation, *rest = game.last()
        assert game.agent_selection == f"player_{ply.seat}" and rest == [0, False, False, {}]
        np.testing.assert_equal(observation, expected)
        game.step(ply.action)
    rewards = {}
    for agent in game.agent_iter():
        rewards[agent] = game.last()[1]
        game.step(None)
    assert len(set(record.ranks)) == players
    by_rank = [rewards[f"player_{seat}"] for seat in np.argsort(record.ranks)]
    assert by_rank == pytest.approx(np.linspace(1, -1, players))


def test_the_planes_start_with_the_observers_own():
    position = Position.parse(f"{ROWS} 1 b1,a1:5:3 g8,-:0:0 :0:0:forfeited")
    planes = observe(position, 2)["observation"]
    marked = [np.argwhere(planes[..., plane]).tolist() for plane in (0, 1, 2, 3, 9, 15)]
    assert marked[:3] == [[[0, 3], [0, 4], [1, 3], [7, 6]], [[0, 5], [7, 5]], [[0, 6]]]
    assert marked[3:] == [[], [[0, 3], [0, 4]], [[7, 6]]]
    numbers = planes[4, 4, 3:].reshape(3, 6)[:, 1:]
    assert np.allclose(numbers, [[0, 0, 0, 1, 0], [0.05, 0.05, 0, 0, 0], [0, 0, 1 / 3, 0, 1]])
    assert not observe(position, 2)["action_mask"].any()
    with pytest.raises(ValueError, match="from 0 to 2, not 3"):
        observe(position, 3)


def test_neighbours_are_the_same_steps_away_everywhere():
    alone = (Position.of([1] * 60, [Player((cell,)), Player()], 0) for cell in CELLS)
    places = [np.argwhere(observe(each)["observation"][..., 3])[0] for each in alone]
    steps = {tuple(places[near] - places[cell]) for cell in CELLS for near in neighbours(cell)}
    assert steps == {(0, 1), (0, -1), (1, 0), (-1, 0), (1, -1), (-1, 1)}


def test_a_seed_gives_a_tournaments_boards_in_order():
    game, boards = env(), []
    for seed in 7, None, None, np.int64(7):
        game.reset(seed=seed)
        boards.append(game.position.floes)
    assert boards == [deal(7, number) for number in (0, 1, 2, 0)]


def test_a_game_starts_from_a_given_position_and_a_draw_is_worth_nothing():
    game = env()
    game.reset(options={"position": Position.parse(f"{ROWS} 1 a2:4:1 a1:4:2")})
    assert game.agent_selection == "player_1"
    game.reset(options={"position": Position.parse(f"{ROWS} 0 g8:1:0 f8:0:0")})
    assert game.rewards == {"player_0": 0, "player_1": 0} and all(game.terminations.values())
    with pytest.raises(ValueError, match="a Position for 2 players"):
        game.reset(options={"position": Position.start(deal(), 3)})


def test_an_illegal_action_forfeits_with_a_warning():
    (game := env(3)).reset()
    for agent in "player_0", "player_1":
        with pytest.warns(UserWarning, match=f"{agent} forfeits"):
            game.step(1)
    assert game.infos["player_0"] == {"illegal": "a1-b1: no penguin moves until all are placed"}
    assert game.rewards == {"player_0": -0.5, "player_1": -0.5, "player_2": 1}


@pytest.mark.parametrize("options", [{"players": 5}, {"render_mode": "rgb_array"}])
def test_wrong_options_are_refused(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        env(**options)


def test_without_the_extra_a_bot_can_observe_and_the_import_says_what_to_install():
    code = """
import sys, fishbot
sys.modules["pettingzoo"] = sys.modules["gymnasium"] = None
print(fishbot.observe(fishbot.Position.start(fishbot.deal(), 2))["observation"].shape)
import fishbot.environment
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "(8, 11, 15)\n" and "with its extra `rl`" in done.stderr
