"""Who gets a review and when, on a server in the test's own process."""

import asyncio

import pytest

from arena.accounts.caller import Caller
from arena.common.errors import NotFound
from arena.v1 import games_pb2 as pb
from arena.v1.tournaments_pb2 import Bracket
from tests.ladder.test_ladders import start, until
from tests.scheduler.in_process import ADMIN, in_process

VISITOR = Caller("", "visitor")


async def is_withheld(server, game):
    await server.settle()
    answer = await server.usecases.reviews.get(ADMIN, game.id)
    withheld = answer.state == pb.REVIEW_STATE_WITHHELD
    assert not withheld or ("may still play" in answer.reason and not answer.HasField("review"))
    return withheld


async def ready(server, game):
    async with asyncio.timeout(120):
        while (answer := await server.usecases.reviews.get(VISITOR, game.id)).reason:
            assert answer.state == pb.REVIEW_STATE_PENDING
            await asyncio.sleep(0.01)
    assert answer.state == pb.REVIEW_STATE_READY
    return answer.review


@in_process
async def test_a_review_waits_for_the_other_tables_even_through_a_pause(server):
    await server.join(ada=3, bob=2)
    await server.register(cy=1)
    id = await server.create(["ada", "bob", "cy"])
    game, _ = await server.games(id)
    assert await is_withheld(server, game)
    await server.usecases.tournaments.pause(id)
    assert await is_withheld(server, game)
    await server.usecases.tournaments.cancel(ADMIN, id)
    assert not await is_withheld(server, game)


@in_process
async def test_a_review_that_was_given_is_withheld_when_its_board_comes_back(server):
    _, bob = await server.join(ada=2, bob=1)
    game, other = await server.games(await server.create(["ada", "bob"], seed=7))
    assert (await ready(server, game)).evaluations[-1].proved

    bob.think()
    await server.create(["ada", "bob"], seed=8)
    assert not await is_withheld(server, game)
    await server.create(["ada", "bob"], seed=7, hidden=True)
    assert await is_withheld(server, game)
    bob.carry_on()
    assert not await is_withheld(server, game)

    bob.think()
    await server.void(other)
    assert await is_withheld(server, game) and await is_withheld(server, other)
    bob.carry_on()
    assert not await is_withheld(server, game)


@in_process
async def test_a_stage_is_reviewed_once_the_next_has_been_drawn(server):
    _, bob = await server.join(ada=2, bob=1)
    id = await server.create(["ada", "bob"], bracket=Bracket(playoff=2))
    *group, final, other = await server.games(id)
    bob.think()
    await server.void(other)
    assert [await is_withheld(server, game) for game in (*group, final)] == [False, False, True]


@in_process
async def test_a_ladder_game_waits_for_the_other_seat_order(server):
    bots = [bot.think() for bot in await server.join(ada=1, bob=1)]

    async def play_one():
        ended = len(bots[0].ends)
        while len(bots[0].ends) == ended:
            await until(lambda: len(bots[0].ends) > ended or any(bot.held for bot in bots))
            for bot in bots:
                if len(bots[0].ends) == ended:
                    bot.carry_on()
                    bot.think()
        return (await server.games(""))[-1]

    await start(server)
    first = await play_one()
    assert await is_withheld(server, first)
    assert (await play_one()).ladder_seed == first.ladder_seed
    assert not await is_withheld(server, first)


@in_process
async def test_hidden_and_running_games_and_walkovers_have_no_review(server):
    _, bob = await server.join(ada=2, bob=1)
    hidden, _ = await server.games(await server.create(["ada", "bob"], hidden=True))
    assert not await is_withheld(server, hidden)
    await server.register(cy=1)
    id = await server.create(["ada", "cy"], patience_ms=0)
    await server.wait(2)
    walkover, _ = await server.games(id)
    bob.think()
    await server.create(["ada", "bob"])
    [running] = await until(lambda: list(server.parts.live_games.games))
    for id, why in (
        (hidden.id, "no finished"),
        (running, "no finished"),
        (walkover.id, "walkover"),
    ):
        with pytest.raises(NotFound, match=why):
            await server.usecases.reviews.get(VISITOR, id)
