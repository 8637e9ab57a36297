"""A no-show earns nothing, and an entrant with nothing to play is not waited for."""

import pytest

from arena.competition.formats import StageResults
from arena.store import games
from arena.tournament.formats import setup_of
from arena.tournament.scoreboard import Scoreboard
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_FINISHED
from tests.scheduler.in_process import in_process


def points(tournament):
    return {line.bot: line.points for line in tournament.standings}


@pytest.mark.parametrize(
    "format", [{}, {"players": 3}, {"swiss": {"rounds": 2}}, {"bracket": {"playoff": 2}}]
)
@in_process
async def test_entrants_without_a_version_are_named_and_settled_at_once(server, format):
    await server.join(a=1, b=1, c=1)
    ended = await server.tournament(await server.create("abc", hosted_only=True, **format))
    assert ended.state == TOURNAMENT_STATE_FINISHED and ended.bots_without_version == list("abc")
    assert points(ended) == {"a": 0, "b": 0, "c": 0} and not ended.matches


@in_process
async def test_an_entrant_whose_trial_fails_after_the_start_is_settled_then(server):
    await server.register(a=1)
    await server.submit("b", passed=False)
    waiting = await server.tournament(id := await server.create("ab", hosted_only=True))
    assert waiting.bots_without_version == ["a"] and "trial of b" in waiting.waiting_for
    assert "no-show" not in waiting.waiting_for
    await server.parts.versions.record_verdict("b", 1, False, "")
    assert (await server.tournament(id)).state == TOURNAMENT_STATE_FINISHED


@in_process
async def test_absent_bots_earn_nothing_from_each_other_except_by_the_first_rules(server):
    await server.join(here=1)
    await server.register(a=1, b=1)
    id = await server.create(["here", "a", "b"], players=3, patience_ms=0)
    await server.wait(2)
    ended = await server.tournament(id)
    assert points(ended) == {"here": 6, "a": 0, "b": 0}
    ended.scoring_rules = 0
    old = Scoreboard(ended, [StageResults(setup_of(ended).build().opening())])
    for game in await games.of_tournament(server.db, id, 6):
        old.add(game)
    assert points(old.outcome()) == {"here": 6, "a": 1.5, "b": 1.5}


@in_process
async def test_a_swiss_bye_is_worth_nothing_to_a_bot_that_is_away(server):
    await server.join(a=2, b=1)
    await server.register(away=1)
    id = await server.create(["a", "b", "away"], swiss={"rounds": 3}, patience_ms=0)
    await server.wait(6)
    ended = await server.tournament(id)
    assert sorted(ended.bots[each.byes[0]] for each in ended.rounds) == ["a", "away", "b"]
    assert points(ended) == {"a": 6, "b": 4, "away": 0}
