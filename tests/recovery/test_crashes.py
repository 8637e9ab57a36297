"""Real processes, killed and stopped."""

import signal
import time

import psutil
import pytest

from arena.store import keys
from arena.v1.game_pb2 import ENDING_FINISHED
from tests.recovery.health import serving
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.audit import audit
from tests.rig.crowd import crowd


@pytest.mark.parametrize("moment", ["before the first move", "mid-game", "on the last move"])
@pytest.mark.long
def test_a_crash_at_any_point_of_a_game_leaves_a_result_and_a_replay(new_arena, connect, moment):
    arena = new_arena()
    one, other = connect(arena), connect(arena)
    id = arena.create([one.name, other.name], seed=9)
    # Both bots always take the first action, so the second game is the first with seats swapped.
    other.play_on()
    first = one.play_out()
    plies = len(arena.games(id)[0].replay.actions)
    turn = one.next("turns")
    board = list(turn.position.floes)
    mine = list(arena.games(id)[0].replay.seats).count(1)
    for _ in range({"before the first move": 0, "mid-game": 8}.get(moment, mine - 1)):
        one.reply(turn)
        turn = one.next("turns")
    if moment == "on the last move":
        one.reply(turn)
    arena.kill()

    arena.start()
    connect(arena, again=one).play_on(), connect(arena, again=other).play_on()
    arena.finish(id)
    kept, replayed = arena.games(id)
    assert kept.id == first.game_id
    assert (list(replayed.replay.floes), len(replayed.replay.actions)) == (board, plies)
    assert list(replayed.bots) == [other.name, one.name]
    assert audit(arena, [id]).is_clean


@pytest.mark.long
def test_a_resumed_tournament_plays_only_its_missing_games(new_arena, stack):
    arena = new_arena()
    stack.enter_context(crowd(arena.address, {n: arena.register(n) for n in "abc"}, 2, think_ms=1))
    id = arena.create(list("abc"), boards=12)
    wait_for(lambda: arena.tournament(id).games_done > 5)
    before = arena.games()
    arena.kill()
    arena.start().finish(id)
    assert arena.games()[: len(before)] == before
    assert arena.metrics()["arena_games_total"] <= 72 - len(before)
    assert audit(arena, [id]).is_clean


def test_sigterm_lets_running_games_end_and_starts_no_more(new_arena, connect):
    arena = new_arena()
    one, other = connect(arena), connect(arena).play_on()
    id = arena.create([one.name, other.name])
    turn = one.next("turns")
    arena.process.terminate()
    wait_for(lambda: not serving(arena))
    one.reply(turn)
    assert one.play_out().results[0].ending == ENDING_FINISHED
    assert one.ending()[0] == "UNAVAILABLE" and arena.process.wait(30) == 0
    assert len(arena.start().games(id)) == 1


@pytest.mark.parametrize("signals", [1, 2])
@pytest.mark.long
def test_games_that_outlast_the_drain_are_aborted_not_forfeited(new_arena, connect, signals):
    arena = new_arena("--drain-time=200ms" if signals == 1 else "--drain-time=1h")
    one, other = connect(arena), connect(arena)
    id = arena.create([one.name, other.name], move_ms=3_600_000)
    one.next("turns")
    arena.process.terminate()
    if signals == 2:
        wait_for(lambda: not serving(arena))
        arena.process.terminate()
    assert one.next("ends").aborted and arena.process.wait(30) == 0
    assert arena.start().games(id) == []


def test_after_a_restart_bots_get_their_patience_afresh(new_arena, connect):
    arena = new_arena()
    one, other = connect(arena), connect(arena)
    id = arena.create([one.name, other.name], patience_ms=3000)
    arena.kill()
    time.sleep(3.1)
    arena.start()
    time.sleep(0.6)
    connect(arena, again=one).play_on(), connect(arena, again=other).play_on()
    arena.finish(id)
    assert audit(arena, [id]).is_clean


@pytest.mark.long
def test_a_game_that_keeps_being_interrupted_goes_to_the_back(new_arena, connect, outside_redis):
    arena = new_arena(f"--redis={outside_redis.url}")
    one, other = connect(arena), connect(arena)
    id = arena.create([one.name, other.name], boards=2, move_ms=60_000)
    for attempt in (b"1", b"2", b"3"):
        attempts = keys.tournament_attempts(id)
        wait_for(lambda: outside_redis.client.hget(attempts, "0") == attempt)  # noqa: B023
        arena.kill()
        arena.start()
        one, other = connect(arena, again=one), connect(arena, again=other)
    one.play_on(), other.play_on()
    arena.finish(id)
    assert [game.number for game in arena.games(id)] == [1, 2, 3, 0]


def test_a_frozen_server_that_wakes_without_its_lease_counts_nothing(
    new_arena, connect, outside_redis, stack, tmp_path
):
    old = new_arena(f"--redis={outside_redis.url}")
    one, other = connect(old), connect(old).play_on()
    id = old.create([one.name, other.name], move_ms=60_000)
    turn = one.next("turns")
    old.process.send_signal(signal.SIGSTOP)
    outside_redis.client.persist(keys.LEASE)  # however long the other server takes to start
    new = Arena(tmp_path / "new", "--no-house-bots", f"--redis={outside_redis.url}")
    stack.callback(new.stand_by().kill)
    outside_redis.client.pexpire(keys.LEASE, 1)
    new.await_ready()
    connect(new, again=one).play_on(), connect(new, again=other).play_on()
    new.finish(id)
    one.reply(turn)
    old.process.send_signal(signal.SIGCONT)
    assert one.ending()[0] == "UNAVAILABLE"
    wait_for(lambda: "stands by" in old.log())
    assert not serving(old) and audit(new, [id]).is_clean


@pytest.mark.long
def test_a_house_bot_or_results_worker_that_dies_comes_back_and_costs_nothing(new_arena, connect):
    arena = new_arena("--house-bots")
    bot = connect(arena)
    id = arena.create([bot.name, "house-greedy"], move_ms=3_600_000, patience_ms=0)
    turn = bot.next("turns")
    doomed = [arena.child("house-greedy"), arena.child("results.worker")]
    for child in doomed:
        child.kill()
    psutil.wait_procs(doomed)
    bot.reply(turn)
    bot.play_on()
    arena.finish(id)
    assert audit(arena, [id]).is_clean
