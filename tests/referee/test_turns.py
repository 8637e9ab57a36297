import random

from hypothesis import given
from hypothesis import strategies as st

from arena.common.records import FORFEIT
from arena.referee.turns import Turns, framed
from arena.rules.board import deal
from arena.rules.position import Position
from arena.v1 import game_pb2
from arena.v1.referee_pb2 import PlayResponse, Turn

times = st.tuples(*[st.integers(0, 2**32 - 1)] * 3)


@given(st.integers(0, 2**32), st.sampled_from([2, 3, 4]), st.integers(0, 2**53), times)
def test_written_turns_are_what_protobuf_would_build(seed, players, id, times):
    chance, position = random.Random(seed), Position.start(deal(seed, 0), players)
    turns, unseen = Turns("1k3e0000000", position), [[] for _ in range(players)]
    while not position.is_over:
        shown = [game_pb2.Player(**player._asdict()) for player in position.players]
        expected = Turn(
            id=id,
            game_id="1k3e0000000",
            seat=position.seat,
            position=game_pb2.Position(floes=list(position.floes), players=shown),
            legal_actions=position.legal_actions,
            recent_actions=unseen[position.seat],
            **dict(zip(("time_left_ms", "bank_ms", "last_turn_ms"), times, strict=True)),
        )
        data = framed(id, turns.write(position, *times))
        assert PlayResponse.FromString(data + data) == PlayResponse(turns=[expected] * 2)
        seat, id = position.seat, id + 1
        if chance.random() < 0.02:
            action, position = FORFEIT, position.forfeit()
        else:
            position = position.play(action := chance.choice(position.legal_actions))
            unseen = [[] if other == seat else [*old, action] for other, old in enumerate(unseen)]
        turns.update(position, seat, action)
