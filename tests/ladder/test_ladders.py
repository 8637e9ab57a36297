"""The ladders in a server's own process, among outside bots and a runner that plays nothing."""

import asyncio
from collections import Counter

import pytest

from arena.common.errors import Invalid, NotFound, OverLimit
from arena.rules.board import deal
from arena.store import games
from arena.v1 import runners_pb2
from arena.v1.games_pb2 import ListGamesRequest
from arena.v1.ladder_pb2 import Ladder, ListVersionSummariesRequest
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_FINISHED, ListTournamentsRequest
from tests.scheduler.in_process import ADMIN, in_process


async def start(server, **options):
    """Start a ladder that rests as soon as no rating is provisional."""
    usual = {"precision": 400, "time_control": {"move_time_ms": 5000}}
    await server.usecases.ladders.start(Ladder(**usual | options))


async def shown(server):
    await server.settle()
    return (await server.usecases.ladders.all())[0]


async def summaries(server, bot, **more):
    request = ListVersionSummariesRequest(bot=bot, **more)
    return (await server.usecases.version_summaries.page(request)).items


async def until(condition):
    async with asyncio.timeout(60):
        while not (value := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.001)
    return value


def live(server):
    return [each.game for each in server.parts.live_games.games.values()]


@pytest.mark.parametrize(("players", "orders"), [(2, 2), (3, 6), (4, 4)])
@in_process
async def test_it_rates_everyone_on_new_boards_and_then_rests(server, players, orders):
    await server.join(a=4, b=3, c=2, d=1)
    await server.wait(1)
    assert not await server.games("")
    await start(server, players=players)
    ladder, played = await shown(server), await server.games("")
    assert (ladder.bots, ladder.backlog) == (4, 0) and "resting" in ladder.activity
    assert set(Counter(game.ladder_seed for game in played).values()) == {orders}
    assert len({(game.ladder_seed, *game.bots) for game in played}) == len(played)
    whole = await games.get(server.db, played[0].id)
    assert bytes(whole.replay.floes) == deal(whole.ladder_seed, 0)
    [best] = await summaries(server, "a")
    assert (best.players, best.place, best.places, best.pending) == (players, 1, 4, False)
    assert best.sentence.startswith("a is rated ") and "in place 1 of 4." in best.sentence
    assert not (
        await server.usecases.tournaments.page(ADMIN, False, ListTournamentsRequest())
    ).items
    server.parts.tick(1)
    assert not server.parts.director.has_work and len(await server.games("")) == len(played)


@in_process
async def test_it_outlives_a_restart_and_being_away_costs_nothing(server):
    await server.join(a=2, b=1)
    await server.register(away=3)
    await start(server)
    before = len(await server.games(""))
    await server.restart()
    assert "waiting for bots" in (await shown(server)).activity
    server.connect("a"), server.connect("b")
    assert len(await server.games("")) == before
    assert (await summaries(server, "away")) == []
    server.connect("away", version="v1"), server.connect("a", version="v2")
    await server.settle()
    assert {s.version: s.current for s in await summaries(server, "a")} == {"v2": True, "": False}
    leaders = {r.bot: r for r in await server.usecases.ratings.leaderboard(2)}
    assert leaders["a"].version == "v2" and leaders["away"].games >= 30
    assert not any(rating.no_shows for rating in leaders.values())


@in_process
async def test_only_the_bots_with_its_tag_that_are_not_retired_take_part(server):
    await server.join(a=2, b=1, untagged=1, retired=1)
    for name in ("a", "b", "retired"):
        await server.parts.registry.update(name, lambda bot: bot.tags.append("class"))
    await server.parts.registry.update("retired", lambda bot: setattr(bot, "retired", True))
    await start(server, tag="Class")
    assert {bot for game in await server.games("") for bot in game.bots} == {"a", "b"}
    await server.parts.registry.update("untagged", lambda bot: bot.tags.append("class"))
    assert "untagged" in (await server.games(""))[-1].bots


@in_process
async def test_a_tournament_gets_its_outside_bots_after_their_current_games(server):
    bots = await server.join(a=4, b=3, c=2, d=1)
    for bot in bots:
        bot.think()
    await start(server)
    running = await until(lambda: not server.parts.director.has_work and live(server))
    id = await server.create("abcd", boards=3)
    for bot in bots:
        bot.carry_on()
    assert (await server.tournament(id)).state == TOURNAMENT_STATE_FINISHED
    played = await server.games("")
    last = max(n for n, game in enumerate(played) if game.tournament_id)
    assert {game.id for game in played[:last] if not game.tournament_id} == {g.id for g in running}
    assert (await shown(server)).backlog == 0


@in_process
async def test_a_tournament_that_cannot_play_keeps_no_bot_from_the_ladder(server):
    await server.join(a=2, b=1)
    await server.register(away=1)
    await server.create(["a", "away"])
    await server.wait(1)
    await start(server)
    assert (await shown(server)).backlog == 0


@in_process
async def test_a_freed_core_goes_to_a_trial_then_a_match_then_a_new_version(server):
    pool = server.parts.runner_pool
    for bot in "abcd":
        await server.submit(bot, code=bot.encode())
    runner = pool.join(runners_pb2.Runner(name="box:1", cores=1), "")

    async def free_the_core():
        """End the runner's job unplayed, and return its next."""
        [id] = runner.jobs
        pool.receive(runner, runners_pb2.WorkRequest(report={"job_id": id, "passed": True}))
        [job] = (await until(lambda: runner.jobs)).values()
        return job, [game for game in live(server) if game.id == job.game_id]

    await start(server)
    await until(lambda: runner.jobs)
    id = await server.create("ab", unrated=True)
    await server.submit("new", passed=False)
    trial, no_game = await free_the_core()
    assert trial.submissions[0].bot == "new" and not no_game
    _, [game] = await free_the_core()
    assert game.tournament_id == id
    await server.usecases.tournaments.cancel(ADMIN, id)
    director = server.parts.director
    while len(director.games.tables) > 1 or any(
        each.is_new for each in director.ladders[2].contenders.values()
    ):
        await free_the_core()
    version = await server.submit("a", code=b"newer")
    await until(lambda: not director.has_work)
    _, [game] = await free_the_core()
    assert version in game.versions


@in_process
async def test_a_version_whose_games_all_fail_waits_and_is_tried_again(server):
    pool, director = server.parts.runner_pool, server.parts.director
    old, _ = [await server.submit("a", code=code) for code in (b"old", b"new")]
    await server.submit("b")
    runner = pool.join(runners_pb2.Runner(name="box:1", cores=1), "")
    runner.unfit[old], runner.missing[old] = 10**6, ["go"]
    await start(server)

    async def fail_all_jobs():
        failed = []
        while await until(lambda: not director.has_work) and (runner.jobs or director.games.tables):
            [job] = (await until(lambda: runner.jobs)).values()
            failed.append({code.version for code in job.submissions.values()})
            pool.receive(runner, runners_pb2.WorkRequest(report={"job_id": job.id}))
            await until(lambda id=job.game_id: id not in server.parts.live_games.games)
        return failed

    failed = await fail_all_jobs()
    assert len(failed) == 2 * 10 * 3 and not any(old in versions for versions in failed)
    ladder = await shown(server)
    assert ladder.backlog == 2 and f"No runner has what version {old}" in ladder.activity
    director.tick(60)
    await until(lambda: runner.jobs)


@in_process
async def test_a_bot_that_plays_from_outside_again_is_not_compared(server):
    await server.submit("a")
    await server.parts.versions.use("a", "")
    server.parts.runner_pool.join(runners_pb2.Runner(name="box:1", cores=1), "")
    server.connect("a"), await server.join(b=2)
    await start(server)
    assert (await shown(server)).backlog == 0


@in_process
async def test_a_bot_that_never_answers_loses_nothing_and_sits_out(server):
    silent, _ = await server.join(silent=1, b=1)
    silent.think()
    await start(server, time_control={"move_time_ms": 200})
    await until(lambda: silent.ends)
    await server.wait(59)
    assert [end.aborted for end in silent.ends] == [True] and not await server.games("")
    await start(server)
    silent.carry_on()
    await server.wait(2)
    assert (await shown(server)).backlog == 0


@in_process
async def test_a_voided_game_leaves_the_ratings_and_stopping_keeps_them(server):
    await server.join(a=2, b=1)
    await start(server)
    played = await server.games("")
    assert [each.players for each in await server.usecases.ladders.stop(0)] == [2]
    assert not await server.usecases.ladders.stop(2)
    assert (await server.void(played[0])).HasField("void_reason")
    server.connect("b", version="new")
    id = await server.create("ab")
    [summary] = await summaries(server, "a", version="")
    assert summary.rating.ladder_games == len(played) - 1 and len(await server.games(id)) == 2
    request = ListGamesRequest(ladder=True, page_size=200, oldest_first=True)
    listed = (await server.usecases.games.page(ADMIN, request)).items
    assert [game.id for game in listed] == [game.id for game in played[:200]]


@in_process
async def test_a_summary_says_why_a_version_has_no_rating(server):
    version = await server.submit("a")

    async def why():
        await server.settle()
        [summary] = await summaries(server, "a")
        assert summary.sentence == f"Version {version} of a has no rating yet."
        return summary.pending, summary.waiting_for

    assert "arena ladder start" in (await why())[1]
    await start(server, tag="class")
    assert await why() == (False, "The ladder is only for the bots with the tag class.")
    await start(server)
    assert await why() == (True, "A table needs 2 bots, and the ladder has 1.")
    await server.join(b=1)
    assert await why() == (True, "The ladder is waiting for a runner. No runner is connected.")
    with pytest.raises(NotFound):
        await summaries(server, "a", version="sub-other")


@in_process
async def test_bad_options_are_refused(server):
    for options in ({"players": 5}, {"precision": 4}, {"tag": "a b"}, {"time_control": {}}):
        with pytest.raises(Invalid):
            await start(server, **options)
    with pytest.raises(OverLimit):
        await start(server, time_control={"move_time_ms": 5001})
    assert not await server.usecases.ladders.all()


@in_process
async def test_a_version_is_compared_with_the_one_that_was_current_before_it(server):
    versions = server.parts.versions
    first, second = [await server.submit("a", code=code) for code in (b"1", b"2")]
    await server.submit("a", code=b"on trial", passed=False)
    await versions.use("a", first)
    third = await server.submit("a", code=b"3")
    before = [versions.predecessor("a", version) for version in (first, second, third)]
    assert [each and each.version for each in before] == [None, first, first]
    await versions.delete("a", first)
    assert versions.predecessor("a", third) is None
