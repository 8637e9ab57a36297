import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.common import metrics
from arena.referee import python_game
from arena.referee.game import RefereedGame
from arena.rules.board import deal
from arena.rules.core import COMPILED
from arena.rules.position import IllegalAction
from arena.v1 import game_pb2
from arena.v1.games_pb2 import Game
from arena.v1.referee_pb2 import PlayResponse, Turn

seeds, sizes = st.integers(0, 2**32), st.sampled_from([2, 3, 4])
times = st.integers(0, 2000) | st.integers(0, 2**30)
wrong_actions = st.none() | st.integers(0, 10_000) | st.integers(-(2**70), 2**70)
game_ids = st.just("1k3e0000000") | st.text(max_size=100)


def new_game(id, players, move_ms, bank_ms):
    control = game_pb2.TimeControl(move_time_ms=move_ms, bank_ms=bank_ms)
    return Game(id=id, bots=["bot"] * players, time_control=control)


@pytest.mark.parametrize("kind", dict.fromkeys([python_game.RefereedGame, RefereedGame]))
@given(seeds, sizes, game_ids, st.integers(0, 2**53), times, times)
def test_written_turns_are_what_protobuf_would_build(kind, seed, players, game_id, id, move, bank):
    game = kind(new_game(game_id, players, move, bank), deal(seed, 0), 0)
    chance, unseen = random.Random(seed), [[] for _ in range(players)]
    banks, charged = [bank] * players, [0] * players
    while not game.is_over:
        position, seat = game.position, game.seat
        shown = [game_pb2.Player(**player._asdict()) for player in position.players]
        expected = Turn(
            id=(id := id + 1),
            game_id=game_id,
            seat=position.seat,
            position=game_pb2.Position(floes=list(position.floes), players=shown),
            legal_actions=position.legal_actions,
            recent_actions=unseen[seat],
            time_left_ms=move + banks[seat],
            bank_ms=banks[seat],
            last_turn_ms=charged[seat],
        )
        assert PlayResponse.FromString(2 * game.write_turn(id)) == PlayResponse(
            turns=[expected] * 2
        )
        action = None if chance.random() < 0.02 else chance.choice(position.legal_actions)
        charged[seat] = chance.choice([0, move, move + chance.randrange(1 + bank // 4)])
        game.answer(action, charged_ms=charged[seat])
        banks[seat] = max(0, banks[seat] - max(0, charged[seat] - move))
        if action is not None:
            unseen = [[] if other == seat else [*old, action] for other, old in enumerate(unseen)]


@pytest.mark.skipif(not COMPILED, reason="needs the compiled core")
@given(seeds, sizes, times, times, st.lists(wrong_actions, max_size=3), st.text(max_size=5))
def test_both_cores_play_the_same_game_whatever_the_answers(seed, players, move, bank, wrong, note):
    def play(kind):
        chance, left, seen = random.Random(seed), list(wrong), []
        game = kind(record := new_game("id", players, move, bank), deal(seed, 0), 20)
        before = [sample.value for each in metrics.TURNS.collect() for sample in each.samples]
        while not game.is_over:
            seen.append((game.seat, game.limit_ms, game.bank_ms, game.grace_ms, game.turn(7)))
            action, fault = chance.choice(game.position.legal_actions), None
            if left and chance.random() < 0.05 and (action := left.pop()) is None:
                fault = chance.choice([None, game_pb2.ENDING_TIMEOUT, game_pb2.ENDING_NO_SHOW])
            charged, credited = (
                chance.choice([0, 3, move + 9, move + bank + 9]),
                chance.randrange(2),
            )
            game.answer(action, chance.choice(["", note]), charged, credited, fault)
        with pytest.raises(IllegalAction, match="the game is over"):
            game.answer(0)
        after = [sample.value for each in metrics.TURNS.collect() for sample in each.samples]
        counted = [round(new - old) for old, new in zip(before[:-1], after, strict=False)]
        return seen, record, counted

    assert play(RefereedGame) == play(python_game.RefereedGame)
