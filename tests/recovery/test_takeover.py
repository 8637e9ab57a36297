"""Two servers on one Redis, and clients that know both."""

import json
import select
import signal
import subprocess
import sys
import urllib.request
from contextlib import suppress

import pytest

import fishbot
from arena.client.calls import Client
from arena.common.errors import Unavailable
from arena.system.children import clean_environment, python, spawn
from arena.v1.bots_pb2 import RotateBotTokenRequest
from fishbot.channel import Target
from fishbot.discovery import active_first
from tests.recovery.health import serving
from tests.rig import free_port, wait_for
from tests.rig.arena import Arena
from tests.rig.audit import audit
from tests.rig.crowd import crowd
from tests.rig.wire import Wire

FIRST = "def choose(turn):\n    return turn.legal_actions[0]\n"


@pytest.fixture
def pair(new_arena, outside_redis, tmp_path, stack):
    """Starts an active server and a standby, which gets the flags."""

    def start(*flags, first_redis=outside_redis.url):
        old = new_arena(f"--redis={first_redis}")
        new = Arena(tmp_path / "standby", "--no-house-bots", f"--redis={outside_redis.url}", *flags)
        stack.push(new.stand_by())
        stack.callback(lambda: "Traceback" in new.log() and pytest.fail(new.log()))
        return old, new, f"{new.address},{old.address}"

    return start


@pytest.fixture
def background(tmp_path, stack):
    """Starts the `arena` command, and gives its process and a way to read what it has printed."""

    def start(*words, **env):
        output = tmp_path / f"{words[0]}.out"
        process = spawn(
            python("arena", *map(str, words)),
            env=clean_environment() | {"ARENA_DATA": str(tmp_path / "user")} | env,
            stdout=stack.enter_context(output.open("wb")),
            stderr=subprocess.STDOUT,
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        return process, output.read_text

    return start


def page(port, path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError), direct.open(f"http://127.0.0.1:{port}{path}", timeout=60) as response:
        return response.read().decode()
    return ""


@pytest.mark.parametrize(
    "fault", [signal.SIGSTOP, pytest.param(signal.SIGKILL, marks=pytest.mark.long)]
)
@pytest.mark.long
def test_bots_and_commands_ride_through_a_takeover(pair, background, stack, fault):
    old, new, both = pair()
    assert not serving(new) and "ready" not in new.log()
    assert not select.select([new.process.stdout], [], [], 0)[0]
    tokens = {name: old.register(name) for name in ("ada", "bob", "late")}
    late = {"late": tokens.pop("late")}
    stack.enter_context(crowd(both, tokens, think_ms=1))
    words = "tournament", "create", "--bots=ada,bob,late", "--move-time=10s", "--wait", "--json"
    waiting, output = background(*words, ARENA_ADDR=both, ARENA_TOKEN=old.admin_token)
    client = stack.enter_context(Client(active_first(Target(both)), old.admin_token))
    before = wait_for(old.games)

    old.process.send_signal(fault)
    assert len(client.all_bots()) == 3 and client.target.first == new.address
    stack.enter_context(crowd(f"{old.address},{new.address}", late, capacity=5))
    assert waiting.wait(100) == 0, output()
    assert json.loads(output())["games_done"] == 30
    assert audit(new, ["1"]).is_clean and new.games()[: len(before)] == before

    if fault == signal.SIGSTOP:
        old.process.send_signal(signal.SIGCONT)
        assert not serving(old)
        wait_for(lambda: "stands by" in old.log())
        assert audit(new, ["1"]).is_clean


@pytest.mark.long
def test_a_server_cut_off_from_redis_lets_its_bots_go_and_tells_them_no_result(
    pair, outside_redis, connect, stack
):
    wire = stack.enter_context(Wire(outside_redis.port))
    old, new, _ = pair(first_redis=f"redis://{wire.address}")
    silent, other = connect(old), connect(old)
    renewals = outside_redis.client.pttl
    for _ in range(2):  # from a renewal it learns that it has a standby
        wait_for(lambda: renewals("arena:lease") < 4500)
        wait_for(lambda: renewals("arena:lease") > 4500)
    id = old.create([silent.name, other.name], move_ms=3000)
    silent.next("turns")
    wire.refusing = True
    wire.silence()
    assert other.next("ends").aborted and other.ending()[0] == "UNAVAILABLE"
    new.await_ready()
    connect(new, again=silent).play_on(), connect(new, again=other).play_on()
    new.finish(id)
    assert audit(new, [id]).is_clean


@pytest.mark.long
def test_a_grpc_program_and_a_saved_token_follow_a_handover(pair, background, cli, tmp_path):
    old, new, both = pair()
    (tmp_path / "bot.py").write_text(
        f"import os, fishbot\nprint('given', os.environ['ARENA_ADDR'], flush=True)\n{FIRST}"
        "fishbot.run(choose)\n"
    )
    (tmp_path / "bot.toml").write_text(f'run = "exec {sys.executable} bot.py"\nprotocol = "grpc"')
    cli("bot", "register", "ada", f"--addr={old.address}")
    process, output = background("bot", "run", "ada", tmp_path, ARENA_ADDR=both)
    wait_for(lambda: "Connected" in output())
    assert old.stop() == 0
    wait_for(lambda: new.metrics()["arena_bots_connected"])
    given = [line.split()[-1] for line in output().splitlines() if "given" in line]
    assert given == [old.address, new.address]
    process.terminate()
    assert process.wait(30) == 0


@pytest.mark.long
def test_a_standbys_own_parts_wait_and_then_serve(pair, background, cli, tmp_path):
    old, new, both = pair("--house-bots", "--web", "--runner", "--unsafe-no-sandbox")
    token = old.register("ada")
    background("web", f"--http-port={(port := free_port())}", ARENA_ADDR=both)
    wait_for(lambda: "ada" in page(port, "/bots"))
    assert "stands by" in cli("bot", "list", on=new, status=1).stderr
    (tmp_path / "bot.py").write_text(FIRST)
    old.kill()
    assert fishbot.submit(tmp_path / "bot.py", address=both, token=token).passed
    assert "ada" in page(port, "/bots") and "ada" in page(new.http_port, "/bots")
    cli("tournament", "create", "--bots=ada,house-random", "--boards=1", "--wait", on=new)
    assert audit(new, ["1"]).is_clean


def test_a_change_that_may_have_been_made_is_not_sent_to_the_next_server(arena, stack, name):
    wire = stack.enter_context(Wire(arena.port))
    arena.register(bot := name())
    client = stack.enter_context(
        Client(Target(f"{wire.address},{arena.address}"), arena.admin_token)
    )
    wire.cut_at = bot.encode()
    with pytest.raises(Unavailable, match="look whether it did"):
        client.call(client.bots.RotateBotToken, RotateBotTokenRequest(name=bot))


def test_the_data_folders_admin_token_goes_to_no_list_of_addresses(arena, cli):
    addresses = f"--addr={arena.address},127.0.0.1:{free_port()}"
    assert "needs the admin token" in cli("runners", addresses, on=arena, status=1).stderr


def test_addresses_at_which_nobody_answers_are_all_named(cli):
    addresses = [f"127.0.0.1:{free_port()}" for _ in range(2)]
    error = cli("ratings", f"--addr={','.join(addresses)}", status=1).stderr
    assert "No arena answers" in error and all(address in error for address in addresses)
