"""Finding and voiding the games of one runner, and seeing what runners do."""

import json
import time
from datetime import UTC, datetime

import pytest

from arena.common.errors import Invalid, OverLimit
from arena.store import games
from arena.usecases import voids
from arena.v1 import tournaments_pb2 as pb
from arena.v1.games_pb2 import VoidRunnerGamesRequest
from tests.hosted.hosts import host, log_of, python_bot, runners, with_sandbox
from tests.rig.web import Web
from tests.scheduler.in_process import in_process


async def with_runners(server, monkeypatch, names, **options):
    """Play a tournament whose games end a second apart, from second 100, on those runners."""
    commit, names = games.commit, list(enumerate(names, 100))

    async def commit_as_hosted(db, batch):
        for game in batch if names else ():
            (game.end_time.seconds, game.runner), game.end_time.nanos = names.pop(0), 0
        return await commit(db, batch)

    monkeypatch.setattr(games, "commit", commit_as_hosted)
    await server.join(a=2, b=1)
    return [game.id for game in await server.games(await server.create("ab", **options))]


async def void(server, runner, start, end=None, **more):
    request = VoidRunnerGamesRequest(runner=runner, start_time={"seconds": start}, **more)
    if end:
        request.end_time.seconds = end
    return await server.while_counting(server.usecases.voids.void_runner_games(request))


@in_process
async def test_only_that_runners_games_in_that_span_are_voided(server, monkeypatch):
    names = ["slow:1", "slow:1", "fast:1", "slow:2", "slower:1", "slow:2"]
    ids = await with_runners(server, monkeypatch, names, boards=3)
    assert await void(server, "slow:2", 1, validate_only=True) == ([ids[3], ids[5]], {})
    assert await void(server, "slow", 101, 105) == ([ids[1], ids[3]], {})
    assert await void(server, "slow", 101, 105) == ([], {})
    played = await server.games("1")
    assert [game.id for game in played if game.HasField("void_reason")] == [ids[1], ids[3]]
    assert len(played) == 8 and (await server.tournament("1")).state == pb.TOURNAMENT_STATE_FINISHED


@in_process
async def test_games_that_a_later_round_was_drawn_from_stand(server, monkeypatch):
    ids = await with_runners(server, monkeypatch, ["slow:1"] * 4, bracket=pb.Bracket(playoff=2))
    voided, refusals = await void(server, "slow", 1)
    assert voided == ids[2:] and list(refusals) == ids[:2] and "later round" in refusals[ids[0]]


@in_process
async def test_a_span_that_is_backwards_unset_or_too_full_is_refused(server, monkeypatch):
    await with_runners(server, monkeypatch, ["slow:1"] * 2)
    for runner, start, end in (("slow", 101, 100), ("slow", 0, None), ("", 1, None)):
        with pytest.raises(Invalid):
            await void(server, runner, start, end)
    monkeypatch.setattr(voids, "_MOST_AT_ONCE", 1)
    with pytest.raises(OverLimit):
        await void(server, "slow", 1)


@pytest.mark.long
def test_an_organiser_sees_a_runner_at_work_finds_its_games_and_voids_them(
    new_arena, connect, cli, tmp_path, stack
):
    def shown(*command):
        return json.loads(cli(*command, "--json", on=arena).stdout)

    arena = with_sandbox(new_arena("--runner", "--cores=1", "--runner-name=lab-7"))
    host(arena, "ada", python_bot(tmp_path / "ada", think="print('thinking'); return 0"))
    name, opponent = runners(arena)[0].name, connect(arena)
    since = datetime.fromtimestamp(time.time() - 1, UTC).isoformat()
    id = arena.create([opponent.name, "ada"], move_ms=100_000)
    turn = opponent.next("turns")
    queued = arena.create(["ada", connect(arena).play_on().name])
    [job] = shown("runners")[0]["running"]
    assert (job["doing"], job["bots"], job["tournament"]) == ("game", ["ada"], id)
    assert shown("runners", "--queue")[1]["tournament"] == queued
    web, why = stack.enter_context(Web(arena)), "Waiting for a free core on a runner."
    for command in (["runners"], ["tournament", "show", queued], ["tournament", "list"]):
        assert why in " ".join(cli(*command, on=arena, env={"COLUMNS": "200"}).stdout.split())
    assert why in web.get(f"/tournaments/{queued}").text
    opponent.reply(turn)
    opponent.play_on()
    arena.finish(id), arena.finish(queued)

    game = arena.games(id)[0]
    assert name in cli("game", "show", game.id, on=arena).stdout
    assert name in web.get(f"/games/{game.id}").text and f'runner="{name}"' in arena.log()
    log_of(arena, "ada", game)
    assert shown("bot", "logs", "ada")[0]["runner"] == name
    for flags in ([], ["--format=csv"]):
        assert name in cli("tournament", "export", id, *flags, on=arena).stdout
    cli("backup", tmp_path / "backup", on=arena)
    cli("restore", tmp_path / "backup", on=(copy := new_arena()))
    flags = "game", "void", "--runner=lab-7", f"--since={since}"
    assert "4 would be voided" in cli(*flags, "--force", "--dry-run", on=copy).stdout
    assert len(shown(*flags)["voided"]) == 4
    assert len(arena.games(arena.finish(id).id)) == 4
    assert (
        "either a game's ID" in cli("game", "void", f"--runner={name}", on=arena, status=2).stderr
    )
