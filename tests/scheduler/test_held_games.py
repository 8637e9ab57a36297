"""A hosted bot cannot have its games played again without end."""

import asyncio

from arena.common.errors import Unavailable
from arena.v1 import runners_pb2
from arena.v1 import tournaments_pb2 as pb
from tests.scheduler.in_process import ADMIN, in_process


async def lose_runner(server, in_play=True):
    """Connect a runner, and drop it in the middle of its game. Return that game's number."""
    pool, games = server.parts.runner_pool, server.parts.live_games.games
    runner = pool.join(runners_pb2.Runner(name="box:1", cores=1), "")
    await runner.outgoing.get()
    job = (await runner.outgoing.get()).job
    [live] = games.values()
    if in_play:
        pool.attach(job.seats[0].token)
        while not live.board:  # noqa: ASYNC110
            await asyncio.sleep(0)
    pool.drop(runner, Unavailable("It was silent."))
    await server.settle()
    return live.game.number


async def hold_both_games(server):
    await server.join(b=1)
    await server.submit("a")
    id = await server.create("ab")
    assert [await lose_runner(server) for _ in range(6)] == [0, 0, 0, 1, 1, 1]
    await server.wait(1)
    return id


@in_process
async def test_a_game_that_fails_three_times_in_play_is_held_until_a_resume(server):
    id = await hold_both_games(server)
    await server.restart()
    server.connect("b")
    idle = server.parts.runner_pool.join(runners_pb2.Runner(cores=1), "")
    await server.wait(3)
    held = await server.tournament(id)
    assert not idle.jobs and server.parts.scheduler.count_held() == 2
    assert [(game.number, game.bots) for game in held.held_games] == [
        (0, ["a", "b"]),
        (1, ["b", "a"]),
    ]
    assert "Runner box:1 was lost. It was silent. Play it again with" in held.waiting_for
    assert "Tournament 1 has held games" in server.usecases.admin.problems(ADMIN)[0]
    server.parts.runner_pool.drop(idle, Unavailable(""))
    assert not (await server.usecases.tournaments.resume(id)).held_games
    assert [await lose_runner(server) for _ in range(3)] == [0, 0, 0]


@in_process
async def test_a_withdrawal_settles_the_bots_held_games(server):
    id = await hold_both_games(server)
    await server.usecases.tournaments.withdraw(id, "a")
    ended = await server.tournament(id)
    assert ended.state == pb.TOURNAMENT_STATE_FINISHED and ended.standings[0].bot == "b"


@in_process
async def test_runners_that_are_lost_before_play_begins_hold_nothing(server):
    await server.join(b=1)
    await server.submit("a")
    id = await server.create("ab")
    for _ in range(8):
        await server.wait(1)  # a game that went to the back comes round again
        await lose_runner(server, in_play=False)
    waiting = await server.tournament(id)
    assert not waiting.held_games and "Runner box:1 was lost" in waiting.waiting_for
