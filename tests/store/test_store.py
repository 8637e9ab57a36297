"""The store's scripts, on a real Redis."""

import asyncio

import pytest

from arena.common.errors import LeaseLost, WrongState
from arena.competition.formats import StageResults
from arena.competition.stage import Stage
from arena.results.worker import ResultsWorker
from arena.store import aggregates, games, keys, tournaments
from arena.store.database import Database
from arena.store.lease import Lease
from arena.store.redis_setup import risks
from arena.store.update import Update
from arena.v1.game_pb2 import ENDING_FINISHED, SeatResult
from arena.v1.games_pb2 import Game, Replay
from arena.v1.tournaments_pb2 import Tournament


@pytest.fixture
def run(outside_redis):
    """Runs coroutines on one loop."""
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def server(outside_redis, run):
    """Makes the connection and lease of a server with the given data folder."""
    made = []

    def make(home):
        made.append(Database(outside_redis.url))
        return made[-1], Lease(made[-1], home)

    yield make
    for db in made:
        run(db.close())


@pytest.fixture
def db(server, run):
    db, lease = server("here")
    assert run(lease.acquire())
    spec = Tournament(id="1", bots=["a", "b"], players=2, boards=5, games_total=10, round_robin={})
    creation = tournaments.create_commands(spec, Stage(2, 5, [0, 1]), Tournament())
    assert [run(tournaments.add(db, "1", creation)) for _ in range(2)] == [True, False]
    return db


def result(id, number, **more):
    results = [SeatResult(rank=rank, ending=ENDING_FINISHED) for rank in (1, 2)]
    seats = {"bots": ["a", "b"], "versions": ["1", "2"], "results": results}
    return Game(id=id, tournament_id="1", number=number, replay=Replay(floes=[1]), **seats, **more)


def test_a_result_committed_twice_or_played_twice_counts_once(db, run):
    assert run(games.commit(db, [result("x", 0), result("x", 0)])) == [True, True]
    assert run(games.commit(db, [result("x", 0), result("y", 0)])) == [True, False]
    for listing in (games.Listing(db), games.Listing(db, "1"), games.Listing(db, bot="a")):
        assert run(listing.count()) == 1
    resumed = run(tournaments.resume(db, run(tournaments.get(db, "1"))))
    assert (resumed.done, resumed.versions) == (b"\1" + bytes(9), {"a": "1", "b": "2"})


def test_a_server_that_has_lost_its_lease_can_change_nothing(db, server, run, outside_redis):
    other, lease = server("elsewhere")
    assert not run(lease.acquire())
    outside_redis.client.delete(keys.LEASE)  # as when it runs out
    assert run(lease.acquire()) and other.epoch > db.epoch
    with pytest.raises(LeaseLost):
        run(games.commit(db, [result("x", 0)]))
    assert run(games.commit(other, [result("y", 0)])) == [True]


def test_a_restart_in_the_same_folder_takes_the_lease_at_once_but_only_at_its_start(server, run):
    (_, old), (_, new) = server("here"), server("here")
    assert run(old.acquire()) and run(new.acquire())
    assert not run(old.acquire())


def test_results_aggregated_twice_count_once(db, run):
    run(games.commit(db, [result("x", 0)]))
    workers = [run(ResultsWorker.load(db)) for _ in range(2)]
    batch = run(workers[0].read())
    assert [run(worker.count(batch)) for worker in workers] == [True, False]
    assert {r.bot: r.running_elo for r in run(aggregates.leaderboard(db, 2))} == {
        "a": 1516,
        "b": 1484,
    }
    assert run(tournaments.get(db, "1")).games_done == 1


def test_a_later_stage_is_stored_alike_whether_its_tables_are_an_array_or_a_list(db, run):
    opening = Stage(2, 5, [0, 1])
    listed, packed = (s.after(opening) for s in (Stage(2, 1, [1, 0]), Stage.of(2, 1, [(1, 0)])))
    released = (
        b'[{"players": 2, "boards": 1, "seated": [1, 0], "extra": false, "seeds": [], '
        b'"first_game": 10, "first_board": 5}]'
    )
    assert tournaments.encode_stages([opening, listed]) == released
    assert tournaments.encode_stages([opening, packed]) == released

    update = Update()
    update.progress("1", Tournament(), Tournament(), [StageResults(opening), StageResults(packed)])
    assert run(update.write(db, 0, aggregates.Cursor(0, 0)))
    _, loaded = run(tournaments.stages(db, run(tournaments.get(db, "1"))))
    assert (loaded.first_game, loaded.board(0), loaded.seats(0)) == (10, 5, (1, 0))


def test_a_cancelled_tournament_takes_no_more_results(db, run):
    assert run(tournaments.cancel(db, "1"))
    assert run(games.commit(db, [result("x", 0)])) == [False]


def test_the_oldest_notes_and_replays_make_way_and_results_stay(db, run):
    noted = [result(f"g{n}", n, notes={0: "n" * 90}) for n in range(5)]
    run(games.commit(db, noted, notes_quota=200))
    run(games.trim_replays(db, keep=3))
    found = [run(games.get(db, game.id)) for game in noted]
    assert [bool(game.notes) for game in found] == [False, False, False, True, True]
    assert [game.HasField("replay") for game in found] == [False, False, True, True, True]
    assert found[-1] == noted[-1] and found[0].results == noted[0].results


def test_data_from_a_newer_version_is_refused_untouched(db, server, run, outside_redis):
    redis = outside_redis.client
    redis.hset(keys.META, "format", keys.FORMAT + 1)
    before = {key: redis.dump(key) for key in redis.scan_iter() if key.decode() != keys.LEASE}
    with pytest.raises(WrongState, match="Upgrade fish-arena"):
        run(server("here")[1].acquire())
    assert before == {key: redis.dump(key) for key in before}


def test_an_unsafe_redis_is_told_what_it_could_lose(db, run, outside_redis):
    assert run(risks(db)) == []
    outside_redis.client.config_set("appendfsync", "everysec", "maxmemory-policy", "allkeys-lru")
    assert [("power cut" in risk, "drop any" in risk) for risk, _ in run(risks(db))] == [
        (True, False),
        (False, True),
    ]


def test_an_update_that_has_not_seen_a_void_is_refused(db, run):
    run(games.commit(db, [result("x", 0)]))
    worker = run(ResultsWorker.load(db))
    batch = run(worker.read())
    assert run(games.void(db, [batch.results[1]], "", [Stage(2, 5, [0, 1])]))
    assert not run(worker.count(batch))
    run(games.commit(db, [result("x", 0)]))  # a late retry must not bring it back
    assert run(games.Listing(db).count()) == 1


def test_a_command_never_swallows_its_tasks_cancellation(db, run):
    async def cancelled_after(steps):
        task = asyncio.create_task(db.read("PING"))
        for _ in range(steps):
            await asyncio.sleep(0)
        in_time = task.cancel()
        await asyncio.wait([task])
        await db.read("PING")  # so that the next has a connection again
        return task.cancelled() == in_time

    assert [steps for steps in range(20) if not run(cancelled_after(steps))] == []
