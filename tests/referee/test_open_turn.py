import asyncio
import random
from contextlib import suppress
from itertools import count
from types import SimpleNamespace

import pytest
from google.protobuf.message import DecodeError
from hypothesis import given
from hypothesis import strategies as st

from arena.referee import driver, python_open_turn
from arena.referee.game import RefereedGame
from arena.referee.seat import NoShow, Seat
from arena.rules.board import deal
from arena.rules.core import COMPILED
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_TIMEOUT, TimeControl
from arena.v1.games_pb2 import Game
from arena.v1.referee_pb2 import PlayRequest, PlayResponse, Reply

CORES = [python_open_turn, driver] if COMPILED else [python_open_turn]


def start(core, seats, ids, board=0):
    """Open the first turn of a game of 100 ms a move, 50 of bank and 20 of grace, at time 0."""
    control = TimeControl(move_time_ms=100, bank_ms=50)
    record = Game(id=str(board), bots=["bot"] * len(seats), time_control=control)
    clock = SimpleNamespace(set=lambda alarm: None)
    turn = core.OpenTurn(RefereedGame(record, deal(0, board), 20), seats, clock, ids)
    turn.open(0, 0)
    return turn, record


@pytest.mark.parametrize("core", CORES)
def test_a_turn_is_timed_from_when_its_frame_leaves(core):
    async def play():
        turn, record = start(core, [seat := Seat()] * 2, count(1))
        for now in (5.0, 9.0):
            ids = [turn.turn_id, 999]
            [sent] = PlayResponse.FromString(core.write_turns(seat.open_turns, ids, now, now)).turns
            reply = Reply(turn_id=sent.id, action=sent.legal_actions[0])
            now += 0.169 if sent.seat == 0 else 0.171
            assert core.answer_turns(seat.open_turns, [reply, reply], now + 1.0005, now) == [
                sent.id
            ]
        assert turn.over.done() and not seat.open_turns
        return record

    record = asyncio.run(play())
    assert [result.ending for result in record.results] == [ENDING_FINISHED, ENDING_TIMEOUT]
    assert record.replay.times_ms == [169, 171] and record.replay.credited_ms == {0: 1000, 1: 1000}


@pytest.mark.parametrize("core", CORES)
def test_a_failure_ends_only_its_own_game_and_a_stopped_game_ignores_replies(core):
    async def play():
        seat, ids = Seat(), count(1)
        (failing, _), (stopped, _), (other, _) = (start(core, [seat] * 2, ids) for _ in range(3))
        stopped.over.cancel()
        action = other.game.position.legal_actions[0]
        failing.answer(action, object(), 0, 0)
        core.answer_turns(seat.open_turns, [Reply(turn_id=n, action=action) for n in (2, 3)], 0, 0)
        assert isinstance(failing.over.exception(), TypeError)
        assert (stopped.game.seat, other.game.seat) == (0, 1)

    asyncio.run(play())


@pytest.mark.skipif(not COMPILED, reason="needs the compiled core")
@given(st.integers(0, 2**32), st.binary(max_size=12), st.sampled_from([0, 0.02, 0.3]))
def test_both_cores_treat_any_frames_alike(seed, junk, damage):
    async def play(core):
        chance, seat, ids, seen = random.Random(seed), Seat(), count(10**15), []
        tables = [seat, seat], [seat, NoShow(), seat], [seat] * 4
        games = [start(core, seats, ids, n) for n, seats in enumerate(tables)]
        real = now = 0.0
        while seat.open_turns:
            asked = chance.sample([*seat.open_turns, 5], 2)
            sent = PlayResponse.FromString(core.write_turns(seat.open_turns, asked, real, now))
            now += (passed := chance.uniform(0, chance.choice([0.002, 0.002, 0.125])))
            real += passed + chance.choice([0, 0.004])
            frame = PlayRequest()
            for turn in sent.turns:
                note = chance.choice(["", "é" * 300])
                frame.replies.add(
                    turn_id=turn.id, action=chance.choice(turn.legal_actions), note=note
                )
            data = frame.SerializeToString()
            if chance.random() < damage:
                at = chance.randrange(1 + min(len(data), 20))
                data = data[:at] + junk + data[at + chance.randrange(len(junk) + 2) :]
            with suppress(DecodeError):
                replies = PlayRequest.FromString(data).replies
                seen.append(core.answer_turns(seat.open_turns, replies, real, now))
            seen += sent, [(turn.turn_id, turn.started, turn.deadline) for turn, _ in games]
        return seen, [(turn.over.result(), record) for turn, record in games]

    assert asyncio.run(play(driver)) == asyncio.run(play(python_open_turn))
