"""No-shows, pauses, withdrawals, voids and brackets, by a clock that the tests set."""

import pytest

from arena.accounts.caller import Caller
from arena.common.errors import WrongState
from arena.store import aggregates
from arena.v1 import tournaments_pb2 as pb
from arena.v1.game_pb2 import ENDING_NO_SHOW, TimeControl
from tests.scheduler.in_process import ADMIN, in_process

FINISHED, RUNNING = pb.TOURNAMENT_STATE_FINISHED, pb.TOURNAMENT_STATE_RUNNING


def column(tournament, name):
    return {line.bot: getattr(line, name) for line in tournament.standings}


def knockout(tournament):
    return [(match.round, list(match.bots), match.advancing_bot) for match in tournament.matches]


@in_process
async def test_an_absent_bot_is_a_no_show_only_when_the_patience_has_run_out(server):
    await server.join(a=2, b=1)
    await server.register(away=3)
    id = await server.create(["a", "b", "away"], patience_ms=30_000)
    await server.wait(30)
    waiting = await server.tournament(id)
    assert (waiting.games_done, waiting.absent_bots) == (2, ["away"])
    await server.wait(1)
    ended = await server.tournament(id)
    assert ended.state == FINISHED and column(ended, "no_shows") == {"a": 0, "b": 0, "away": 4}


@in_process
async def test_neither_a_pause_nor_a_restart_counts_against_an_absent_bot(server):
    await server.register(a=2, b=1)
    id = await server.create("ab", patience_ms=10_000)
    await server.wait(9)
    await server.usecases.tournaments.pause(id)
    await server.wait(60)
    await server.usecases.tournaments.resume(id)
    await server.wait(9)
    await server.restart()
    await server.wait(9)
    assert not await server.games(id)
    server.connect("a"), server.connect("b")
    assert column(await server.tournament(id), "points") == {"a": 2, "b": 0}


@pytest.mark.parametrize("players", [2, 3])
@in_process
async def test_a_withdrawn_bot_ends_its_game_and_is_a_no_show_in_the_rest(server, players):
    leaver, *_ = await server.join(leaver=3, b=2, c=1)
    leaver.think()
    id = await server.create(["leaver", "b", "c"], players=players)
    await server.settle()
    [running] = leaver.held
    await server.usecases.tournaments.withdraw(id, "LEAVER")
    leaver.carry_on()
    ended, theirs = await server.tournament(id), {}
    for game in await server.games(id):
        if "leaver" in game.bots:
            theirs[game.id] = game.results[list(game.bots).index("leaver")].ending
    assert ended.state == FINISHED and ended.withdrawn_bots == ["leaver"]
    assert theirs.pop(running) != ENDING_NO_SHOW and set(theirs.values()) == {ENDING_NO_SHOW}


@in_process
async def test_a_void_takes_a_game_out_of_standings_and_ratings_and_has_it_played_again(server):
    await server.join(a=2, b=1)
    first, _ = await server.games(id := await server.create("ab"))
    assert column(await server.tournament(id), "points") == {"a": 2, "b": 0}
    server.strengths["b"] = 3
    assert (await server.void(first)).void_reason == "A test."
    ended, (*_, again) = await server.tournament(id), await server.games(id)
    assert ended.state == FINISHED and column(ended, "points") == {"a": 1, "b": 1}
    assert (again.number, again.bots) == (first.number, first.bots) and again.id != first.id
    assert [rating.games for rating in await aggregates.leaderboard(server.db, 2)] == [2, 2]
    await server.void(first)
    assert len(await server.games(id)) == 3


@in_process
async def test_a_void_needs_the_versions_that_played_unless_it_is_forced(server):
    _, b = await server.join(a=1, b=2)
    first, _ = await server.games(id := await server.create("ab", patience_ms=5000))
    b.leave()
    server.connect("b", version="newer")
    with pytest.raises(WrongState, match="b is not online as version ''"):
        await server.void(first)
    await server.void(first, force=True)
    assert (await server.tournament(id)).state == RUNNING
    await server.wait(6)
    assert column(await server.tournament(id), "no_shows") == {"a": 0, "b": 1}


@in_process
async def test_a_bracket_goes_from_its_group_through_a_bye_to_its_final(server):
    await server.join(a=4, b=3, c=2, d=1)
    ended = await server.tournament(await server.create("abcd", bracket=pb.Bracket(playoff=3)))
    assert knockout(ended) == [(1, ["a"], "a"), (1, ["b", "c"], "b"), (2, ["a", "b"], "a")]
    assert column(ended, "place") == {"a": 1, "b": 2, "c": 3, "d": 4}
    assert ended.state == FINISHED and ended.games_done == 12 + 2 + 2


@in_process
async def test_a_level_final_gets_its_extra_boards_and_then_goes_to_the_better_seed(server):
    await server.join(a=1, b=1)
    id = await server.create("ab", bracket=pb.Bracket(playoff=2, extra_boards=2))
    [final] = (await server.tournament(id)).matches
    assert final.by_group_result and final.advancing_bot == final.bots[0]
    assert [game.board_number for game in await server.games(id)] == [0, 0, 1, 1, 2, 2, 3, 3]


@in_process
async def test_a_bot_that_is_withdrawn_in_its_group_gives_up_its_place_in_the_knockout(server):
    await server.join(a=3, b=1)
    await server.register(c=2)
    id = await server.create("abc", bracket=pb.Bracket(playoff=2))
    await server.settle()
    await server.usecases.tournaments.withdraw(id, "a")
    server.connect("c")
    assert knockout(await server.tournament(id)) == [(1, ["c", "b"], "c")]


@in_process
async def test_only_a_game_of_the_latest_round_can_be_voided(server):
    await server.join(a=3, b=2, c=1)
    played = await server.games(id := await server.create("abc", bracket=pb.Bracket(playoff=2)))
    with pytest.raises(WrongState, match="A later round"):
        await server.void(played[0])
    server.strengths["b"] = 4
    await server.void(played[-1])
    ended = await server.tournament(id)  # the final is level now, so an extra board decides it
    assert knockout(ended) == [(1, ["a", "b"], "b")] and ended.matches[0].points == [1, 3]


@in_process
async def test_a_bracket_carries_on_after_a_restart_in_its_final(server):
    a, _ = await server.join(a=2, b=1)
    a.think()
    id = await server.create("ab", bracket=pb.Bracket(playoff=2))
    while not (await server.tournament(id)).matches:
        a.carry_on(), a.think()
    await server.restart()
    server.connect("a"), server.connect("b")
    assert knockout(await server.tournament(id)) == [(1, ["a", "b"], "a")]
    assert sorted(game.number for game in await server.games(id)) == [0, 1, 2, 3]


@in_process
async def test_a_cancel_stops_the_running_game_and_frees_its_bots(server):
    a, _ = await server.join(a=1, b=1)
    a.think()
    id = await server.create("ab")
    await server.settle()
    await server.usecases.tournaments.cancel(ADMIN, id)
    assert not await server.games(id) and [end.aborted for end in a.ends] == [True]
    a.carry_on()
    assert (await server.tournament(await server.create("ab"))).state == FINISHED


@in_process
async def test_an_owners_match_waits_while_a_tournament_needs_its_bots(server):
    await server.join(a=2, b=1)
    await server.register(away=0)
    id = await server.create(["a", "away"], patience_ms=20_000)
    quick = TimeControl(move_time_ms=5000)
    match = await server.create("ab", Caller("a"), unrated=True, time_control=quick)
    await server.wait(20)
    assert not await server.games(match)
    await server.wait(1)
    assert [(await server.tournament(each)).state for each in (id, match)] == [FINISHED] * 2
