"""The Play protocol, on real streams."""

import re
import signal
import time

import pytest

from arena.common.records import record_of
from arena.rules import record
from arena.v1 import game_pb2 as game
from arena.v1.games_pb2 import GetGameRequest
from arena.v1.referee_pb2 import Hello, Reply
from fishbot import Turn
from tests.rig import wait_for
from tests.rig.audit import audit
from tests.rig.crowd import crowd


def stored(arena, end):
    return arena.call("games", "GetGame", GetGameRequest(id=end.game_id)).game


def against_the_house(arena, bot, **spec):
    """Start a tournament whose first game has the bot in seat 0."""
    return arena.create([bot.name, "house-random"], **spec)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_each_turn_holds_the_true_position_and_the_actions_since_the_last(arena, connect, players):
    bot, turns = connect(arena), []
    bot.play_on(lambda bot, turn: (turns.append(turn), bot.reply(turn)))
    others = ["house-random", "house-greedy", "house-territory"][: players - 1]
    id = arena.create([bot.name, *others], players=players)
    arena.finish(id)
    for played in arena.games(id):
        seat, replay = list(played.bots).index(bot.name), record_of(played)
        mine = iter([turn for turn in turns if turn.game_id == played.id])
        recent = []
        for ply, position in zip(replay.plies, record.positions(replay), strict=False):
            if ply.seat == seat:
                turn = next(mine)
                assert Turn(turn, (), 0).position == position
                assert tuple(turn.legal_actions) == position.legal_actions
                assert list(turn.recent_actions) == recent
                recent = []
            else:
                recent.append(ply.action)
    assert len({turn.id for turn in turns}) == len(turns) and turns[-1].id < 2**53


def test_a_result_is_stored_with_its_notes_before_anyone_is_told(arena, connect):
    bot = connect(arena, version="v7")
    against_the_house(arena, bot)
    start = bot.next("starts")
    assert (start.seat, list(start.bots)) == (0, [bot.name, "house-random"])
    bot.reply(bot.next("turns"), note="é" * 300)
    end = bot.play_out()
    found = stored(arena, end)
    assert list(found.results) == list(end.results)
    assert (found.versions[0], dict(found.notes)) == ("v7", {0: "é" * 200})


def test_turns_and_replies_travel_in_batches(arena, connect):
    one, other = connect(arena, capacity=20), connect(arena, capacity=20)
    id = arena.create([one.name, other.name], boards=20)
    turns = [one.next("turns") for _ in range(20)]
    one.send(replies=[Reply(turn_id=turn.id, action=turn.legal_actions[0]) for turn in turns])
    other.next("turns")
    assert len(other.frame.turns) == 20
    arena.cancel(id)
    assert all(one.next("ends").aborted for _ in range(20))
    assert arena.games(id) == []


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ({"action": 1234}, r"e2-e5 \(action 1234\), which is illegal: no penguin moves until"),
        ({"action": 9999}, "cells from 0 to 59"),
        ({"action": None, "note": "out of ideas"}, "held no action. Its note: out of ideas"),
    ],
)
def test_an_illegal_reply_forfeits_with_its_cause(arena, connect, reply, why):
    bot = connect(arena)
    against_the_house(arena, bot)
    bot.reply(bot.next("turns"), **reply)
    mine, theirs = (end := bot.next("ends")).results
    assert (mine.ending, mine.rank, theirs.rank) == (game.ENDING_ILLEGAL, 2, 1)
    assert re.search(f"^At ply 1 .*{why}", mine.explanation)
    record.verify(record_of(stored(arena, end)))


@pytest.mark.parametrize("bank_ms", [0, 200])
def test_a_reply_100_ms_past_limit_and_grace_forfeits_and_is_recorded_so(arena, connect, bank_ms):
    bot = connect(arena)
    for _ in range(20):
        against_the_house(arena, bot, move_ms=200, bank_ms=bank_ms)
        turn = bot.next("turns")
        time.sleep((200 + bank_ms + 50 + 100) / 1000)
        bot.reply(turn)
        replay = stored(arena, end := bot.play_out()).replay
        if replay.credited_ms.get(0, 0) < 90:  # or else the server was not healthy
            break
        bot = connect(arena)
    mine = end.results[0]
    assert mine.ending == game.ENDING_TIMEOUT
    assert f"limit was {200 + bank_ms} ms" in mine.explanation and "credited" in mine.explanation
    assert replay.times_ms[0] >= 200 + bank_ms + 50


def test_the_bank_pays_for_slow_turns_only(arena, connect):
    bot = connect(arena)
    against_the_house(arena, bot, move_ms=100, bank_ms=60_000)
    turn = bot.next("turns")
    assert (turn.time_left_ms, turn.bank_ms) == (60_100, 60_000)
    time.sleep(0.5)
    bot.reply(turn)
    turn = bot.next("turns")
    assert turn.last_turn_ms > 100
    assert turn.bank_ms == 60_000 - (turn.last_turn_ms - 100) == turn.time_left_ms - 100


def test_a_bot_that_never_reads_or_answers_forfeits_within_its_time_plus_a_second(arena, connect):
    deaf, other = connect(arena, capacity=8), connect(arena, capacity=8).play_on()
    id = arena.create([deaf.name, other.name], move_ms=1000, boards=8)
    arena.finish(id)
    for played in arena.games(id):
        assert played.results[list(played.bots).index(deaf.name)].ending == game.ENDING_TIMEOUT
        assert 1000 <= played.replay.times_ms[-1] < 2000


def test_late_repeated_invented_and_foreign_replies_change_nothing(arena, connect):
    bot, other = connect(arena, capacity=2), connect(arena)
    control = against_the_house(arena, bot, move_ms=60_000)
    held = bot.next("turns")
    id = arena.create([bot.name, other.name], move_ms=2000)
    late = bot.next("turns")
    assert bot.next("ends").results[0].ending == game.ENDING_TIMEOUT
    other.next("ends")
    theirs = other.next("turns")
    for turn_id in (late.id, theirs.id, theirs.id + 1000, 0):
        bot.reply(late, turn_id=turn_id, action=9999)
    # A stream is read in order, so the control game's next turn proves that those were read.
    bot.reply(held)
    assert bot.next("turns").game_id == held.game_id
    other.reply(theirs)
    other.reply(theirs, action=9999)
    other.play_on()
    assert {result.ending for result in bot.play_out().results} == {game.ENDING_FINISHED}
    assert arena.games(id)[1].replay.actions[0] == theirs.legal_actions[0]
    arena.cancel(control)


def test_a_bot_without_a_stream_when_its_time_runs_out_forfeits_by_disconnect(arena, connect):
    bot = connect(arena, instance_id="one")
    id = against_the_house(arena, bot, move_ms=1000)
    turn = bot.next("turns")
    bot.close()
    [played] = wait_for(lambda: arena.games(id))
    assert played.results[0].ending == game.ENDING_DISCONNECT
    assert "no stream" in played.results[0].explanation
    missed = connect(arena, again=bot, instance_id="one").next("ends")
    assert (missed.game_id, missed.results) == (turn.game_id, played.results)


def test_a_reconnect_gets_its_game_and_open_turn_with_the_clock_run_on(arena, connect):
    bot = connect(arena, instance_id="one")
    against_the_house(arena, bot, move_ms=30_000)
    turn = bot.next("turns")
    time.sleep(0.3)
    again = connect(arena, again=bot, instance_id="one")
    assert bot.ending()[0] == "ABORTED"
    assert again.next("starts").game_id == turn.game_id
    same = again.next("turns")
    assert same.id == turn.id and same.time_left_ms < 29_950
    again.reply(same)
    assert again.play_out().results[0].ending == game.ENDING_FINISHED


def test_ends_that_a_bot_has_seen_are_not_sent_again(arena, connect):
    bot = connect(arena, instance_id="one")
    against_the_house(arena, bot)
    bot.play_out()
    bot.reply(bot.next("turns"))
    bot.next("turns")
    assert not connect(arena, again=bot, instance_id="one").frame.ends


def test_a_draining_stream_finishes_its_game_gets_no_other_and_closes(arena, connect):
    bot = connect(arena)
    id = against_the_house(arena, bot)
    turn = bot.next("turns")
    bot.send(drain=True)
    bot.reply(turn)
    assert bot.play_out().results[0].ending == game.ENDING_FINISHED
    assert bot.ending()[0] == "OK"
    assert len(arena.games(id)) == 1


@pytest.mark.parametrize(
    ("frames", "why"),
    [
        ([{"drain": True}], "must hold a Hello"),
        ([{"hello": Hello()}, {"hello": Hello()}], "Only the first frame"),
        ([{"hello": Hello(player_counts=[5])}], "only 2, 3 and 4"),
        ([{"hello": Hello(player_counts=[2] * 10**5)}], "only 2, 3 and 4"),
        ([{"hello": Hello(version="a\x1b[2J")}], "printable"),
        ([{"hello": Hello(version="v" * 65)}], "Shorten it to 64"),
    ],
)
def test_a_broken_protocol_is_named(arena, connect, frames, why):
    bot = connect(arena, say_hello=False)
    for frame in frames:
        bot.send(**frame)
    status, message = bot.ending()
    assert status == "INVALID_ARGUMENT" and why in message


@pytest.mark.long
def test_bots_that_use_half_their_time_never_forfeit_under_load_and_stalls(new_arena, stack):
    arena = new_arena()
    for names, capacity, think_ms in ((["half"], 8, 250), (["a", "b"], 128, 0)):
        tokens = {name: arena.register(name) for name in names}
        stack.enter_context(crowd(arena.address, tokens, capacity, think_ms))
    wait_for(lambda: arena.metrics()["arena_bots_connected"] == 3)
    slow = arena.create(["half", "a"], move_ms=500, boards=4, seed=1)
    ids = [slow, arena.create(["a", "b"], move_ms=500, boards=1000, seed=2)]
    for _ in range(4):
        time.sleep(0.4)
        arena.process.send_signal(signal.SIGSTOP)
        time.sleep(1)
        arena.process.send_signal(signal.SIGCONT)
    for id in ids:
        arena.finish(id)
    assert audit(arena, ids).is_clean
    assert any(ms > 900 for g in arena.games(slow) for ms in g.replay.credited_ms.values())
