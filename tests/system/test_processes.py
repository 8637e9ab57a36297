import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import psutil
import pytest

from arena.common.errors import Unavailable
from arena.system import conda
from arena.system.children import clean_environment, python
from tests.commands import gone
from tests.rig import free_port, wait_for
from tests.rig.arena import Arena

PORTS = "--port=0", "--metrics-port=0"


def test_the_demo_plays_a_round_robin_and_the_house_bots_finish_in_order(cli):
    shown = json.loads(cli("demo", "--exit", "--json", *PORTS).stdout)
    order = ["house-territory", "house-greedy", "house-random"]
    assert [line["bot"] for line in shown["tournament"]["standings"]] == order
    assert {rating["bot"]: rating["games"] for rating in shown["ratings"]} == dict.fromkeys(
        order, 60
    )


@pytest.mark.long
def test_the_demo_invites_the_newcomer_to_play(tmp_path):
    command = python("arena", "demo", f"--data={tmp_path}", "--http-port=0", *PORTS)
    output = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=clean_environment(), **output) as process:
        try:
            invitation = next(line for line in process.stderr if "yourself" in line)
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(invitation.split()[-1], timeout=60) as page:
                assert b"<option selected>house-greedy" in page.read()
        finally:
            process.terminate()
            process.communicate(timeout=60)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("command", ["serve", "demo"])
@pytest.mark.long
def test_no_process_is_left_behind(tmp_path, command, number):
    process = subprocess.Popen(
        python("arena", command, f"--data={tmp_path}", *PORTS),
        env=clean_environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    with process:
        assert any(b"ready" in line for line in process.stdout)
        children = psutil.Process(process.pid).children(recursive=True)
        assert len(children) >= 5
        os.killpg(process.pid, number)  # as a terminal does
        assert b"Traceback" not in process.communicate(timeout=60)[0]
    assert gone(children) if number == signal.SIGINT else wait_for(lambda: gone(children))


def test_the_portable_die_with_parent_ends_a_child_whose_parent_was_killed():
    child = "import sys; from arena.system import die_with_parent; sys.platform = 'other'; "
    child += "die_with_parent.main(int(sys.argv[1]), ['sh', '-c', 'echo $$; exec sleep 100'])"
    script = f'"{sys.executable}" -c "{child.replace("$", chr(92) + "$")}" $$; true'
    with subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE) as parent:
        orphan = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    assert wait_for(lambda: gone([orphan]), 20)


@pytest.mark.long
def test_a_second_arena_on_the_same_port_or_folder_says_so(arena, cli):
    for flags, why in [
        ((f"--data={arena.data}", *PORTS), "Another arena is running in the data folder"),
        ((f"--port={arena.port}", "--metrics-port=0"), "choose another --port"),
        ((f"--port={arena.port}", "--host=localhost"), "choose another --port"),
        (("--port=0", f"--metrics-port={arena.metrics_port}"), "choose another --metrics-port"),
    ]:
        [line] = cli("serve", *flags, status=1).stderr.splitlines()
        assert why in line
    assert arena.bots()


@pytest.mark.long
def test_its_own_redis_is_private_even_in_a_folder_with_a_long_odd_name(tmp_path, stack):
    arena = stack.enter_context(Arena(tmp_path / ("é #?%20 " * 12), "--no-house-bots"))
    arena.register("ada")
    [listening] = {c.laddr for c in arena.child("redis-server").net_connections("all") if c.laddr}
    assert Path(listening).stat().st_mode & 0o077 == 0
    assert (arena.data / "redis").stat().st_mode & 0o077 == 0
    assert arena.stop() == 0
    assert [bot.name for bot in arena.start().bots()] == ["ada"]
    assert Path(listening).exists()  # so that local bots find it again
    arena.stop()


@pytest.mark.long
def test_without_a_redis_on_the_path_one_is_fetched_and_plays(new_arena, tmp_path):
    try:
        asyncio.run(conda.fetch("redis-server", ">=7", "redis-server"))
    except Unavailable:
        pytest.skip("needs to reach conda-forge")
    arena = new_arena("--house-bots", env={"PATH": "", "XDG_CACHE_HOME": str(tmp_path / "cache")})
    assert Path(arena.child("redis-server").exe()).is_relative_to(tmp_path)
    arena.finish(arena.create(["house-random", "house-greedy"]))
    arena.stop()
    shutil.rmtree(tmp_path / "cache")


def test_when_no_redis_can_be_had_the_error_says_how_to_install_one(cli, tmp_path):
    nowhere = f"http://127.0.0.1:{free_port()}"
    env = {"PATH": "", "XDG_CACHE_HOME": str(tmp_path), "https_proxy": nowhere, "no_proxy": ""}
    failed = cli("serve", *PORTS, env=env | {"HTTPS_PROXY": nowhere, "NO_PROXY": ""}, status=1)
    assert "apt install redis-server" in failed.stderr and "Traceback" not in failed.stderr


def test_under_nohup_a_hangup_does_not_stop_it(new_arena):
    previous = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        arena = new_arena()
    finally:
        signal.signal(signal.SIGHUP, previous)
    arena.process.send_signal(signal.SIGHUP)
    for name in "ab":
        arena.register(name)
    assert arena.finish(arena.create(["a", "b"], patience_ms=500)).games_done == 2
