"""Bots whose bot.toml says which table sizes they play."""

import pytest

import fishbot
from arena.common.errors import WrongState
from arena.system.children import clean_environment, python, spawn
from arena.v1.game_pb2 import ENDING_NO_SHOW
from arena.v1.ladder_pb2 import ListVersionSummariesRequest
from arena.v1.submissions_pb2 import UseVersionRequest
from tests.docs.guides import blocks
from tests.hosted.hosts import FINISHED, RUNNER_TOKEN, host, python_bot, start_runner, with_sandbox
from tests.hosted.test_blame import bot_folder
from tests.rig import wait_for

pytestmark = pytest.mark.long

HOUSE = ["house-random", "house-greedy"]


def only_two(folder):
    [manifest] = (text for _, text in blocks("authors/languages.md") if text.startswith("players"))
    (python_bot(folder) / "bot.toml").write_text(manifest)
    return folder


def test_tournaments_and_ladders_respect_a_hosted_bots_sizes(new_arena, tmp_path):
    arena = with_sandbox(new_arena("--runner", "--house-bots"))
    _, version = host(arena, "two", only_two(tmp_path / "two"))
    for name in ("all", "any", "each"):
        host(arena, name, python_bot(tmp_path / name))
    arena.call("submissions", "UseVersion", UseVersionRequest(bot="two", version=version))
    arena.stop()
    arena.start()

    for name in ("two", f"two@{version}"):
        with pytest.raises(WrongState, match=f"{name} does not play at tables of 3"):
            arena.create([name, *HOUSE], players=3, unrated=True)
    assert sorted(arena.finish(arena.create([], players=3)).bots) == ["all", "any", "each"]
    games = arena.games(arena.finish(arena.create(["two", "all"])).id)
    assert [[result.ending for result in game.results] for game in games] == [FINISHED] * 2

    arena.start_ladder(players=3)
    wait_for(lambda: all(rating.ladder_games for rating in arena.ratings(3).values()))
    assert "two" not in arena.ratings(3)
    request = ListVersionSummariesRequest(bot="two", players=3)
    [summary] = arena.call("ladder", "ListVersionSummaries", request).summaries
    assert "does not play at tables of 3" in summary.waiting_for and not summary.pending


def test_a_version_that_is_judged_during_a_tournament_is_a_no_show(new_arena, stack, tmp_path):
    arena = new_arena("--house-bots", f"--runner-token={RUNNER_TOKEN}")
    token = arena.register("two")
    fishbot.submit(only_two(tmp_path / "two"), address=arena.address, token=token, wait=False)
    id = arena.create(["two", *HOUSE], players=3, patience_ms=3_600_000)
    start_runner(stack, arena, tmp_path / "runner")
    games = arena.games(arena.finish(id).id)
    assert {game.results[list(game.bots).index("two")].ending for game in games} == {ENDING_NO_SHOW}


@pytest.mark.parametrize("protocol", ["grpc", "stdio"])
def test_a_bot_on_its_authors_machine_offers_only_its_sizes(new_arena, stack, tmp_path, protocol):
    arena, folder = new_arena("--house-bots"), bot_folder(tmp_path, protocol)
    with (folder / "bot.toml").open("a") as manifest:
        manifest.write("\nplayers = [2]\n")
    login = {"ARENA_ADDR": arena.address, "ARENA_TOKEN": arena.register("two")}
    command = python("arena", "bot", "run", "two", str(folder))
    bot = stack.enter_context(spawn(command, env=clean_environment() | login))
    stack.callback(bot.kill)
    id = arena.create(["two", *HOUSE], players=3)
    wait_for(lambda: "to offer to play at tables of 3" in arena.tournament(id).waiting_for)
