"""Ids never repeat, whatever the clock does."""

from arena.store import games, keys
from arena.store.ids import Ids, game_id
from arena.v1.games_pb2 import Game
from tests.scheduler.in_process import in_process


@in_process
async def test_ids_never_repeat_when_redis_was_an_hour_ahead(server):
    epoch = server.db.epoch + 3600
    await server.db.write_all([("HSET", keys.META, "epoch", epoch)])
    used = []
    for _ in range(3):
        await server.restart()
        ids = server.parts._ids
        first = next(ids)
        for _ in range(4):  # far more than the million that an epoch's second stands for
            ids._last += 4_000_000
            await server.parts.heartbeat()
        used += first, next(ids)
    assert used == sorted(set(used))


@in_process
async def test_ids_go_on_beyond_games_that_came_without_a_reservation(server):
    await server.join(a=1, b=1)
    [_, played] = await server.games(await server.create("ab"))
    future = (server.db.epoch + 3600) * 10**6
    played.id, played.number = game_id(future), 2
    assert await games.commit(server.db, [played]) == [True]
    await (ids := Ids(server.db)).load()
    assert next(ids) > future


@in_process
async def test_a_game_whose_id_is_taken_is_not_reported_as_stored(server):
    await server.join(a=1, b=1)
    [first, _] = await server.games(await server.create("ab"))
    other = Game.FromString(first.SerializeToString())
    other.number = 2
    assert await games.commit(server.db, [first, other]) == [True, False]
