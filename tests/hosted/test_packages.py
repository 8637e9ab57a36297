"""The organiser's Python packages, from the server's flag to hosted games."""

import json
import platform

import pytest

import fishbot
from tests.commands import run_arena
from tests.docs.guides import Reader, blocks
from tests.hosted.hosts import (
    FINISHED,
    RUNNER_TOKEN,
    game_of,
    host,
    log_of,
    python_bot,
    runners,
    start_runner,
    with_sandbox,
)
from tests.rig import wait_for
from tests.rig.wheels import only_from, wheel

LATE_IMPORT = """\
import ice
print(ice.VERSION, os.access(os.path.dirname(ice.__file__), os.W_OK))"""


def test_a_bad_list_stops_the_server_from_starting(tmp_path):
    (file := tmp_path / "packages.txt").write_text("numba\n-e .\n")
    for path, why in (file, "Line 2 of"), (tmp_path / "none.txt", "cannot be read"):
        done = run_arena("serve", f"--bot-packages={path}", data=tmp_path / "data", status=1)
        assert why in done.stderr


@pytest.mark.long
def test_the_authors_guide(new_arena, tmp_path):
    wheel(tmp_path / "wheels", "numba", "0.68.1", "numba", "def njit(function): return function")
    wheel(tmp_path / "wheels", "onnxruntime", "1.32.0", "onnxruntime")
    (file := tmp_path / "packages.txt").write_text(blocks("operators/bot-packages.md")[0][1])
    env = only_from(tmp_path / "wheels")
    arena = with_sandbox(new_arena("--runner", f"--bot-packages={file}", env=env))
    author = Reader(tmp_path / "author", ARENA_ADDR=arena.address, ARENA_DATA=tmp_path / "tokens")
    listing, code, required, submit, verdict = (text for _, text in blocks("authors/packages.md"))
    (author.home / "mybot").mkdir()
    for text in (code, required):
        (author.home / text.split()[1]).write_text(text)
    assert "passed its trial" in author.run(submit)
    author.run(listing)
    author.saw(f"numba 0.68.1\nonnxruntime 1.32.0\npython {platform.python_version()}")
    shown = json.loads(author.run("arena bot packages --json"))
    assert [each["name"] for each in shown["packages"]] == ["numba", "numpy", "onnxruntime"]
    (author.home / "mybot/requirements.txt").write_text(required + "torch\n")
    author.run(f"! {submit}")
    author.saw(verdict)


@pytest.mark.long
def test_bots_wait_for_missing_packages_and_play_on_through_changes(new_arena, stack, tmp_path):
    wheels, file = tmp_path / "wheels", tmp_path / "packages.txt"
    wheels.mkdir()
    file.write_text("ice-tools==1\n")
    arena = new_arena("--house-bots", f"--runner-token={RUNNER_TOKEN}", f"--bot-packages={file}")
    start_runner(stack, arena, tmp_path / "runner", "--cores=1", env=only_from(wheels))
    organiser = Reader(tmp_path / "organiser", ARENA_DATA=arena.data)

    def change_list(text):
        file.write_text(text)
        arena.stop()
        arena.start()
        return wait_for(lambda: [each for each in runners(arena) if not each.installing])[0]

    def play(bot):
        game = game_of(arena, arena.create([bot, "house-random"]), bot)
        assert [result.ending for result in game.results] == FINISHED
        return log_of(arena, bot, game)

    wait_for(lambda: runners(arena)[0].packages_problem)
    for command in ("arena runners", "! arena doctor"):
        assert "No matching distribution found for ice-tools==1" in organiser.run(command)
    host(arena, "plain", python_bot(tmp_path / "plain", think="print(os.path.exists('/packages'))"))

    wheel(wheels, "ice-tools", "1", "ice", "VERSION = 1")
    host(arena, "late", python_bot(tmp_path / "late", think=LATE_IMPORT))
    token, _ = host(
        arena, "strict", python_bot(tmp_path / "strict", load="from ice import VERSION")
    )
    assert "1 False" in play("late") and "True" not in play("plain")
    (tmp_path / "strict/requirements.txt").write_text(f"other @ {wheels.as_uri()}/other.whl")
    with pytest.raises(fishbot.Refused, match=r"Line 1 of requirements\.txt"):
        fishbot.submit(tmp_path / "strict", address=arena.address, token=token)

    assert change_list("ice-tools==2\n").packages_problem
    assert "1 False" in play("late")

    wheel(wheels, "ice-tools", "2", "ice", "NUMBER = 2")
    assert change_list("ice-tools==2\n").packages["ice-tools"] == "2"
    id = arena.create(["strict", "house-random"], patience_ms=1)
    wait_for(lambda: "`ice-tools==1`" in arena.tournament(id).waiting_for)

    change_list("")
    wait_for(lambda: "uses: `ice-tools`" in arena.tournament(id).waiting_for)

    change_list("ice-tools==1\n")
    arena.finish(id)
    assert all([r.ending for r in game.results] == FINISHED for game in arena.games())
