"""Games that belong to no tournament."""

import pytest

from arena.referee.seat import NoShow
from arena.rules.board import deal
from arena.scheduler.live_games import GameOrder
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_NO_SHOW, TimeControl
from arena.v1.games_pb2 import Game
from tests.scheduler.in_process import in_process


def start(server, seats, counts=True):
    """Return the live game, and a list of what is reported about it."""
    reports = []

    async def save(game):
        reports.append([result.ending for result in game.results])
        return counts

    game = Game(bots=list("abc")[: len(seats)], time_control=TimeControl(move_time_ms=600_000))
    order = GameOrder(game, deal(7, 0), seats, save, reports.append)
    return server.parts.live_games.start(order), reports


@pytest.mark.parametrize("counts", [True, False])
@in_process
async def test_an_order_is_played_saved_and_then_reported_once(server, counts):
    bots = await server.join(a=1, b=1)
    await server.register(c=1)
    live, reports = start(server, [*(bot.session for bot in bots), NoShow()], counts)
    await server.settle()
    assert reports == [[ENDING_FINISHED, ENDING_FINISHED, ENDING_NO_SHOW], counts]
    assert bytes(live.game.replay.floes) == deal(7, 0)
    assert [end.aborted for bot in bots for end in bot.ends] == [not counts] * 2


@in_process
async def test_an_interrupted_game_is_reported_once_and_not_saved(server):
    a, b = await server.join(a=1, b=1)
    live, reports = start(server, [a.think().session, b.session])
    await server.settle()
    live.interrupt(), live.interrupt()
    await server.parts.live_games.wait(60)
    assert reports == [False] and not (a.session.games or a.session.open_turns)


@in_process
async def test_a_bot_that_comes_alone_wins_without_being_told_of_the_game(server):
    [a] = await server.join(a=1)
    live, reports = start(server, [a.session, NoShow()])
    await server.settle()
    assert live.game.walkover and reports == [[ENDING_FINISHED, ENDING_NO_SHOW], True]
    assert not a.ends
