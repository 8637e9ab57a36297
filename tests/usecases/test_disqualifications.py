"""Disqualifying and reinstating, in every format and at every point of a tournament."""

import json

import pytest

from arena.client import exports
from arena.common.errors import AlreadyExists, Invalid, Unauthenticated, WrongState
from arena.store import aggregates, backup, games
from arena.tournament.verify import ExportVerifier
from arena.v1.bots_pb2 import ImportBotsRequest
from arena.v1.ladder_pb2 import Ladder
from arena.v1.runners_pb2 import Runner
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_FINISHED
from tests.scheduler.in_process import in_process

WHY = "It read its opponent's memory."
FORMATS = {
    "round robin": {},
    "tables of 3": {"players": 3},
    "gauntlet": {"gauntlet": {"bot": "b"}},
    "bracket": {"bracket": {"groups": 2, "playoff": 4}},
    "swiss": {"swiss": {"rounds": 3}},
    "swiss with a playoff": {"swiss": {"rounds": 2, "playoff": 4}},
}


async def field(server):
    """The cheater, x, beats everyone."""
    return await server.join(x=9, a=5, b=4, c=3, d=2, e=1)


async def disqualify(server, name="x"):
    await server.while_counting(server.usecases.disqualifications.disqualify(name, WHY))


async def reinstate(server, name="x"):
    await server.while_counting(server.usecases.disqualifications.reinstate(name))


async def export(server, id):
    listing = games.Listing(server.db, id)
    played = await listing.between(0, await listing.count(), replays=True)
    return list(exports._full(await server.tournament(id), played))


def verify(lines):
    ExportVerifier().check("\n".join(map(json.dumps, lines)), "The export")


async def restore_over(server, redis):
    """Replace the arena with what a backup of it gives."""
    chunks = [chunk async for chunk in backup.dump(server.db)]
    await server.stop()
    redis.client.flushall()
    await server.start()

    async def pieces():
        for chunk in chunks:
            yield chunk

    await backup.restore(server.db, pieces())
    await server.usecases.admin.load()


async def ratings(server, players=2):
    found = await aggregates.leaderboard(server.db, players)
    return {r.bot: (r.games, round(r.elo, 3), round(r.running_elo, 3), r.no_shows) for r in found}


def table(tournament):
    return [(line.place, line.bot, line.points, line.games) for line in tournament.standings]


@pytest.mark.parametrize("format", FORMATS)
@in_process
async def test_a_finished_tournament_changes_and_changes_back(server, format, request):
    await field(server)
    id, players = (
        await server.create("xabcde", **FORMATS[format]),
        FORMATS[format].get("players", 2),
    )
    before, rated = await server.tournament(id), await ratings(server, players)
    assert before.state == TOURNAMENT_STATE_FINISHED and before.standings[0].place == 1
    assert [line.place for line in before.standings if line.bot == "x"] == [1]
    stored = len(await server.games(id))

    await disqualify(server)
    after = await server.tournament(id)
    assert dict(after.disqualified_bots) == {"x": WHY}
    assert table(after)[0][0] == 1 and table(after)[-1][:2] == (6, "x")
    assert (after.state, after.end_time) == (before.state, before.end_time)
    assert (after.games_done, after.matches) == (before.games_done, before.matches)
    assert len(await server.games(id)) == stored
    assert "x" not in await ratings(server, players)
    verify(await export(server, id))

    await restore_over(server, request.getfixturevalue("outside_redis"))
    assert await server.tournament(id) == after
    assert "x" not in await ratings(server, players)

    await reinstate(server)
    assert await server.tournament(id) == before
    assert await ratings(server, players) == rated


@in_process
async def test_a_round_robin_stands_as_if_the_bot_had_never_entered(server):
    await field(server)
    with_it, without = await server.create("xabcde"), await server.create("abcde", unrated=True)
    await server.settle()
    await disqualify(server)
    *others, own = (await server.tournament(with_it)).standings
    assert others == list((await server.tournament(without)).standings)
    assert (own.bot, own.points, own.games) == ("x", 0, 0)


@in_process
async def test_its_opponents_in_swiss_rounds_win_those_games(server):
    await field(server)
    id = await server.create("xabcde", swiss={"rounds": 3})
    before = {line.bot: line.points for line in (await server.tournament(id)).standings}
    met = [bot for game in await server.games(id) if "x" in game.bots for bot in game.bots]
    await disqualify(server)
    after = {line.bot: line.points for line in (await server.tournament(id)).standings}
    assert after == {bot: before[bot] + met.count(bot) for bot in "abcde"} | {"x": 0}


@pytest.mark.parametrize("games_before", [1, 3, 5])
@pytest.mark.parametrize("format", ["round robin", "bracket", "swiss", "swiss with a playoff"])
@in_process
async def test_a_running_tournament_goes_on_without_it(server, format, games_before, request):
    x, *_ = await field(server)
    x.think()
    id = await server.create("xabcde", **FORMATS[format])
    while (finished := sum("x" in game.bots for game in await server.games(id))) < games_before:
        x.carry_on()
        x.think()
    await disqualify(server)
    x.held.clear()
    await server.wait(1)
    ended = await server.tournament(id)
    assert ended.state == TOURNAMENT_STATE_FINISHED and table(ended)[-1][:2] == (6, "x")
    assert not ended.matches or ended.matches[-1].advancing_bot != "x"
    played = [game for game in await server.games(id) if not game.walkover]
    assert sum("x" in game.bots for game in played) == finished
    verify(await export(server, id))

    await reinstate(server)
    back = await server.tournament(id)
    assert (back.state, back.matches) == (ended.state, ended.matches)
    verify(await export(server, id))
    await restore_over(server, request.getfixturevalue("outside_redis"))
    assert await server.tournament(id) == back


@in_process
async def test_an_export_cannot_strike_games_in_secret(server):
    await field(server)
    id = await server.create("xabc")
    await server.settle()
    await disqualify(server)
    head, *rest = await export(server, id)
    for key in ("disqualified_bots", "struck_games"):
        with pytest.raises(Invalid, match="struck games are not those"):
            verify([{name: value for name, value in head.items() if name != key}, *rest])


@in_process
async def test_no_way_leads_back_in_until_it_is_reinstated(server):
    registry = server.parts.registry
    token = await registry.register("y", "", "Yan", "retry")
    session, _ = await registry.sessions.start("y", token)
    server.strengths["y"] = 0
    await server.join(a=1)
    server.connect("y")
    [game, _] = await server.games(await server.create("ay"))
    await disqualify(server, "y")
    assert "y" not in server.parts.lobby.online
    await server.restart()
    registry, rosters = server.parts.registry, server.usecases.rosters

    with pytest.raises(Unauthenticated, match=WHY):
        registry.check_token(registry.caller(token, ""))
    assert not registry.caller(session, "").name
    with pytest.raises(AlreadyExists):
        await registry.register("y", "", "", "retry")
    with pytest.raises(WrongState, match=WHY):
        await server.create("ay")
    with pytest.raises(WrongState, match="not played again"):
        await server.void(game, force=True)
    rows = [{"bot": {"name": "y", "author": "Someone Else", "tags": ["new"]}}]
    [entry] = await rosters.import_bots(ImportBotsRequest(bots=rows, update=True))
    assert WHY in entry.skip_reason and not (entry.token or entry.handed_over)
    assert (registry.get("y").author, registry.get("y").disqualification) == ("Yan", WHY)

    await reinstate(server, "y")
    assert registry.owner(token) == "y"


@in_process
async def test_a_server_that_stops_before_the_games_are_recounted_carries_on(server):
    await field(server)
    id = await server.create("xab")
    await server.settle()
    server.run_beside(server.usecases.disqualifications.disqualify("x", WHY))
    while not await aggregates.disqualified(server.db):
        pass
    assert "x" in await ratings(server)
    await server.restart()
    assert table(await server.tournament(id))[-1] == (3, "x", 0, 0)
    assert "x" not in await ratings(server)


@in_process
async def test_its_hosted_play_ends_on_the_ladder_and_in_tournaments(server):
    for bot in "abx":
        await server.submit(bot, code=bot.encode())
    id, live = await server.create("ax"), server.parts.live_games.games
    await server.usecases.ladders.start(Ladder())
    server.stuck_games = 4
    server.parts.runner_pool.join(Runner(name="box:1", cores=4), "")
    while (
        len({bool(each.game.tournament_id) for each in live.values() if "x" in each.game.bots}) < 2
    ):
        await server.wait(1)
    await disqualify(server)
    await server.wait(1)
    assert not [each for each in live.values() if "x" in each.game.bots and not each.game.walkover]
    assert set(server.parts.director.ladders[2].by_bot) == {"a", "b"}
    assert (await server.tournament(id)).withdrawn_bots == ["x"]
    assert not server.usecases.bots.get("x").online
