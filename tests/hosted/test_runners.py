"""Runners that share the work, fail, freeze and die."""

import json
import os
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_TIMEOUT
from tests.commands import endings, gone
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
from tests.programs.scripts import script
from tests.rig import wait_for
from tests.rig.audit import audit

pytestmark = pytest.mark.long

THINK = "time.sleep(0.005)"


@pytest.fixture
def arena(new_arena):
    return new_arena(f"--runner-token={RUNNER_TOKEN}")


def interrupted(arena):
    return arena.metrics()["arena_games_interrupted_total"]


def mid_game(arena, runners_busy):
    moves = arena.metrics()["arena_moves_total"]
    wait_for(lambda: arena.metrics()["arena_moves_total"] > moves + 70)
    wait_for(lambda: [runner.jobs for runner in runners(arena)] == [1] * runners_busy)


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_losing_one_of_two_runners_costs_no_game_and_no_forfeit(arena, stack, tmp_path, fault):
    first, _ = (start_runner(stack, arena, tmp_path / "runner", "--cores=1") for _ in range(2))
    for bot in ("ada", "bob"):
        host(arena, bot, python_bot(tmp_path / "bot", think=THINK))
    id = arena.create(["ada", "bob"], move_ms=2000, boards=8)
    mid_game(arena, 2)
    first.send_signal(fault)
    assert arena.finish(id).games_done == 16 and audit(arena, [id]).is_clean
    assert len(runners(arena)) == 1
    first.send_signal(signal.SIGCONT)
    if fault == signal.SIGSTOP:
        wait_for(lambda: len(runners(arena)) == 2)


def test_a_runner_that_stalls_past_a_bots_time_does_not_confirm_the_forfeit(
    arena, stack, connect, tmp_path
):
    runner = start_runner(stack, arena, tmp_path / "runner")
    host(arena, "ada", python_bot(tmp_path / "bot"))
    opponent = connect(arena)
    id = arena.create(["ada", opponent.name], move_ms=1000)
    turn = opponent.next("turns")
    runner.send_signal(signal.SIGSTOP)
    timed = arena.metrics()["arena_move_seconds_count"]
    opponent.reply(turn)
    wait_for(lambda: arena.metrics()["arena_move_seconds_count"] == timed + 2)  # its time is up
    runner.send_signal(signal.SIGCONT)
    assert opponent.next("ends").aborted
    opponent.play_on()
    assert endings(arena, id, "ada") == FINISHED and interrupted(arena) == 1


CROWD = """
gate, opener = os.pipe()
for _ in range(100):
    if not os.fork():
        os.read(gate, 1)
        while True:
            pass
"""


def cpu_group(pid):
    lines = [line.split(":", 2) for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines()]
    groups = {name: path for _, names, path in lines for name in names.split(",")}
    return groups.get("cpu") or groups[""]


def test_a_bot_cannot_crowd_its_runner_out_to_have_a_timeout_played_again(
    arena, stack, connect, tmp_path
):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})  # the runner inherits it, and shares it with its bot
    try:
        runner = start_runner(stack, arena, tmp_path / "runner")
    finally:
        os.sched_setaffinity(0, cores)
    if runners(arena)[0].sandbox != "cgroups":
        pytest.skip("this user may not make cgroups")
    think = "os.write(opener, bytes(100))\ntime.sleep(1)"
    host(arena, "ada", python_bot(tmp_path / "bot", load=CROWD, think=think))
    # A kernel that groups by session would shield the runner here, but not in a container.
    keepers = psutil.Process(runner.pid).children()
    crowd = [member for keeper in keepers for member in keeper.children(recursive=True)]
    assert len(crowd) > 100 and cpu_group(runner.pid) not in {cpu_group(p.pid) for p in crowd}
    opponent = connect(arena)
    opponent.play_on()
    id = arena.create(["ada", opponent.name], move_ms=500)
    assert endings(arena, id, "ada") == [ENDING_TIMEOUT] * 2 and interrupted(arena) == 0


def test_restarts_of_the_server_redis_and_the_runner_make_no_hosted_bot_forfeit(
    new_arena, tmp_path
):
    arena = with_sandbox(new_arena("--runner", "--cores=1"))
    for bot in ("ada", "bob"):
        host(arena, bot, python_bot(tmp_path, think=THINK))
    id = arena.create(["ada", "bob"], move_ms=2000, boards=6, patience_ms=0)
    for victim in ("arena runner", "redis-server", ""):
        mid_game(arena, 1)
        if victim:
            arena.child(victim).kill()
        else:
            arena.kill()
            arena.start()
    assert arena.finish(id).games_done == 12 and audit(arena, [id]).is_clean


def test_a_sigterm_to_every_process_of_the_service_makes_no_hosted_bot_forfeit(new_arena, tmp_path):
    arena = with_sandbox(new_arena("--runner", "--cores=1", "--no-house-bots"))
    (folder := tmp_path / "bot").mkdir()
    script(folder, think=THINK)
    (folder / "bot.toml").write_text('run = "python3 lines.py"')
    for bot in ("ada", "bob"):
        host(arena, bot, folder)
    id = arena.create(["ada", "bob"], move_ms=2000, boards=4, patience_ms=0)
    mid_game(arena, 1)
    for process in reversed(arena.children()):  # the bots die first, and the server last
        with suppress(psutil.NoSuchProcess):
            process.terminate()
        time.sleep(0.005)
    arena.stop()
    arena.start()
    assert arena.finish(id).games_done == 8 and audit(arena, [id]).is_clean


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGTERM, "eviction"])
def test_no_child_or_detached_grandchild_outlives_its_bot(arena, stack, tmp_path, end):
    runner = start_runner(stack, arena, tmp_path / "runner", "--warm-bots=1")
    python_bot(tmp_path / "bot")
    run = "setsid sh -c 'sleep 1000 &'; sleep 1000 & python3 -m arena.programs bot.py 1; echo done"
    (tmp_path / "bot/bot.toml").write_text(f'run = "{run}"\nprotocol = "grpc"')
    host(arena, "ada", tmp_path / "bot")
    family = psutil.Process(runner.pid).children(recursive=True)
    assert [member.name() for member in family].count("sleep") == 2
    if end == "eviction":
        host(arena, "bob", python_bot(tmp_path / "other"))
    else:
        runner.send_signal(end)
    assert wait_for(lambda: gone(family), 30)


def test_a_runner_that_cannot_start_a_bot_costs_it_nothing(arena, stack, connect, tmp_path):
    (tool := tmp_path / "tools/bin/bwrap").parent.mkdir(parents=True)
    if not (real := shutil.which("bwrap")):
        pytest.skip("needs bwrap on PATH")
    tool.write_text(f'#!/bin/sh\n[ -e {tmp_path}/broken ] && exit 1\nexec {real} "$@"')
    tool.chmod(0o755)
    env = {"PATH": f"{tool.parent}:{os.environ['PATH']}"}
    start_runner(stack, arena, tmp_path / "runner", "--warm-bots=0", env=env)
    host(arena, "ada", python_bot(tmp_path / "bot"))
    (tmp_path / "broken").touch()
    id = arena.create(["ada", connect(arena).play_on().name], patience_ms=0)
    wait_for(lambda: arena.metrics()["arena_runner_failures_total"] >= 2)
    (tmp_path / "broken").unlink()
    assert endings(arena, id, "ada") == FINISHED


def test_a_runner_without_a_bots_toolchain_leaves_its_games_to_the_one_that_has_it(
    arena, stack, connect, tmp_path
):
    (tool := tmp_path / "tools/bin/rare").parent.mkdir(parents=True)
    tool.write_text('#!/bin/sh\nexec python3 -m arena.programs "$1" 1')
    tool.chmod(0o755)
    flags = f"--toolchains={tmp_path / 'tools'}", "--cores=1"
    equipped = start_runner(stack, arena, tmp_path / "equipped", *flags)
    python_bot(tmp_path / "bot").joinpath("bot.toml").write_text(
        'run = "rare bot.py"\nprotocol = "grpc"'
    )
    host(arena, "ada", tmp_path / "bot")
    equipped.terminate()
    wait_for(lambda: not runners(arena))
    start_runner(stack, arena, tmp_path / "bare")
    host(arena, "bob", python_bot(tmp_path / "plain"))
    id = arena.create(["ada", "bob", connect(arena).play_on().name], patience_ms=0)
    wait_for(lambda: arena.tournament(id).games_done == 2)  # the others play on
    assert "This runner has no `rare`" in arena.log()
    assert arena.tournament(id).absent_bots == ["ada"]
    start_runner(stack, arena, tmp_path / "equipped", *flags)
    assert arena.finish(id).games_done == 6 and audit(arena, [id]).is_clean


def test_a_bot_that_no_longer_starts_forfeits_and_its_log_says_why(arena, stack, connect, tmp_path):
    (switch := tmp_path / "tools/bin/switch").parent.mkdir(parents=True)
    flags = f"--toolchains={tmp_path / 'tools'}", "--warm-bots=0"
    start_runner(stack, arena, tmp_path / "runner", *flags)
    load = f"if os.path.exists({str(switch)!r}): print('it is switched off'); os._exit(1)"
    host(arena, "ada", python_bot(tmp_path / "bot", load=load))
    switch.touch()
    start_runner(stack, arena, tmp_path / "second", *flags)
    game = game_of(arena, arena.create(["ada", connect(arena).play_on().name]), "ada")
    assert "It did not start" in game.results[0].explanation
    assert game.results[1].ending == ENDING_FINISHED
    assert "exit code 1" in log_of(arena, "ada", game) and "switched off" in log_of(
        arena, "ada", game
    )


def test_a_runner_joins_with_its_own_token_until_that_is_rotated(arena, stack, cli, tmp_path):
    def rotate():
        return json.loads(cli("rotate-runner-token", "--json", on=arena).stdout)["token"]

    token = rotate()
    refused = cli("runner", "--addr", arena.address, "--token", arena.admin_token, status=1)
    assert "runners' token" in refused.stderr
    assert (
        "only for `arena runner`" in cli("bot", "list", "--token", token, on=arena, status=1).stderr
    )
    runner = start_runner(
        stack, arena, tmp_path / "runner", "--cores=1", env={"ARENA_TOKEN": token}
    )
    assert json.loads(cli("runners", "--json", on=arena).stdout)[0]["cores"] == 1
    rotate()
    assert runner.wait(30) == 1
