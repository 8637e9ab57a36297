"""What is known of interrupted games, on a server in the test's own process."""

from arena.accounts.caller import Caller
from arena.scheduler import interruptions
from tests.ladder.test_ladders import live
from tests.scheduler.in_process import ADMIN, in_process


@in_process
async def test_each_interrupted_game_names_the_next_also_after_a_restart(server, monkeypatch):
    monkeypatch.setattr(interruptions, "KEPT", 3)
    for bot in await server.join(ada=1, bob=1):
        bot.think()
    await server.create(["ada", "bob"], hidden=True, games_at_once=1)
    ids = []
    for restarts in (False, True, False, False):
        await server.settle()
        ids += [game.id for game in live(server)]
        if restarts:
            await server.restart()
            server.connect("ada").think()
            server.connect("bob").think()
        else:
            server.parts.live_games.interrupt_all()
            await server.parts.live_games.wait(60)
    await server.settle()
    found = [await server.usecases.games.interruption(ADMIN, id) for id in ids]
    assert found[0] is None and found[1].replacement_id == ids[2]
    assert await server.usecases.games.interruption(Caller("", "visitor"), ids[1]) is None
