"""Each guard, tried by a bot that then fails alone."""

import json
import shutil
import socket
import uuid
from pathlib import Path

import psutil
import pytest

import fishbot
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_ILLEGAL
from arena.v1.games_pb2 import GetGameRequest
from tests.commands import endings
from tests.hosted.hosts import FINISHED, game_of, host, log_of, python_bot, runners, with_sandbox
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.wire_bots import WireBot

LIMITS = "--bot-memory-mb=256", "--bot-scratch-mb=4", "--bot-processes=64"
ISOLATION = {
    "read-file": "FileNotFoundError",
    "read-data": "FileNotFoundError",
    "read-other-bot": "StopIteration",
    "read-environment": "StopIteration",
    "see-the-runner": "StopIteration",
    "write-code": "Read-only file system",
    "write-system": "StopIteration",
    "connect": "ConnectionRefusedError",
    "connect-abstract": "ConnectionRefusedError",
    "call-the-api": "UNIMPLEMENTED",
    "become-root": "Error",
    "make-namespace": "AssertionError",
    "hide-memory": "not implemented",
    "fill-disk": "No space left",
    "fill-shared-memory": "No space left",
    "flood-output": "printing more than 128 MB",
    "flood-socket": "answered no turn",
}
RESOURCES = {
    "take-memory": "more than 256 MB of memory",
    "spread-memory": "more than 256 MB of memory",
    "take-processes": "can't start new thread",
}


@pytest.fixture(scope="module")
def listeners():
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as abstract:
        abstract.bind(f"\0{uuid.uuid4()}")
        abstract.listen()
        yield {"port": tcp.getsockname()[1], "abstract": abstract.getsockname().decode()}


def guarded(folder, listeners, *flags):
    (folder / "secret").write_text("The test's own.")
    (folder / "trespasser").mkdir()
    shutil.copy(Path(__file__).with_name("trespasser.py"), folder / "trespasser/bot.py")
    arena = Arena(
        folder, "--runner", "--no-house-bots", *LIMITS, *flags, env={"RUNNER_SECRET": "1"}
    )
    targets = {"file": str(folder / "secret"), "data": str(arena.data), **listeners}
    (folder / "trespasser/targets.json").write_text(json.dumps(targets))
    with arena:
        host(with_sandbox(arena), "trespasser", folder / "trespasser")
        for bot in ("left", "right"):
            host(arena, bot, python_bot(folder / "bystander"))
        yield arena
    assert "Traceback" not in arena.log()


@pytest.fixture(scope="module")
def best(tmp_path_factory, listeners):
    yield from guarded(tmp_path_factory.mktemp("best"), listeners)


@pytest.fixture(scope="module")
def rlimits(tmp_path_factory, listeners):
    yield from guarded(tmp_path_factory.mktemp("rlimits"), listeners, "--no-cgroups")


def fails_alone(arena, attempt, cause):
    with WireBot(arena.address, attempt, arena.register(attempt)) as opponent:
        opponent.play_on()
        id, beside = arena.create(["trespasser", attempt], 30_000), arena.create(["left", "right"])
        game = game_of(arena, id, "trespasser")
    log = log_of(arena, "trespasser", game)
    assert cause in log and "got through" not in log
    assert [result.ending for result in game.results] == [ENDING_ILLEGAL, ENDING_FINISHED]
    assert endings(arena, beside, "left") == endings(arena, beside, "right") == FINISHED
    assert arena.metrics()["arena_games_interrupted_total"] == 0


@pytest.mark.parametrize("attempt", ISOLATION)
@pytest.mark.long
def test_a_bot_is_kept_to_its_sandbox(best, attempt):
    fails_alone(best, attempt, ISOLATION[attempt])


@pytest.mark.parametrize("attempt", RESOURCES)
@pytest.mark.long
def test_cgroups_limit_memory_and_processes(best, attempt):
    if runners(best)[0].sandbox != "cgroups":
        pytest.skip("this user may not make cgroups")
    fails_alone(best, attempt, RESOURCES[attempt])


@pytest.mark.parametrize("attempt", RESOURCES)
@pytest.mark.long
def test_they_are_limited_without_cgroups_too(rlimits, attempt):
    assert runners(rlimits)[0].sandbox == "rlimits"
    fails_alone(rlimits, attempt, RESOURCES[attempt])


def test_no_bot_runs_as_the_machines_root(best):
    bots = [child for child in best.children() if child.cmdline()[-2:] == ["bot.py", "1"]]
    assert bots and all(0 not in (*bot.uids(), *bot.gids()) for bot in bots)


def test_a_build_has_the_same_guards(best, listeners, tmp_path):
    (tmp_path / "secret").write_text("The test's own.")
    connect = f"import socket; socket.create_connection(('127.0.0.1', {listeners['port']}))"
    python_bot(tmp_path / "bot").joinpath("connect.py").write_text(connect)
    build = f"cat {tmp_path / 'secret'} || touch /bot/x || python3 connect.py"
    (tmp_path / "bot/bot.toml").write_text(f'build = "{build}"\nrun = "true"')
    report = fishbot.submit(tmp_path / "bot", address=best.address, token=best.register("b")).report
    assert all(text in report for text in ("No such file", "Read-only", "ConnectionRefusedError"))


SPINNER = """
import signal
def spin():
    while True:
        os.kill(0, signal.SIGCONT)
if not os.fork():
    os.setsid()
    os.sched_setaffinity(0, range(os.cpu_count()))
    spin()
threading.Thread(target=spin, daemon=True).start()
"""


def test_a_bot_that_spins_gets_no_processor_off_its_turn_and_one_core_on_it(
    best, connect, tmp_path
):
    (tmp_path / "bot.toml").write_text(
        'run = "python3 -m arena.programs bot.py 1 spinner"\nprotocol = "grpc"'
    )
    host(best, "spinner", python_bot(tmp_path, load=SPINNER))
    opponent = connect(best)
    id = best.create(["spinner", opponent.name], 60_000)
    family = [child for child in best.children() if child.cmdline()[-1:] == ["spinner"]]
    assert len(family) == 2
    for _ in range(10):
        turn = opponent.next("turns")
        threads = [psutil.Process(thread.id) for member in family for thread in member.threads()]
        wait_for(lambda: all(t.status() == psutil.STATUS_STOPPED for t in threads))  # noqa: B023
        assert len({core for thread in threads for core in thread.cpu_affinity()}) == 1
        opponent.reply(turn)
    opponent.play_on()
    assert endings(best, id, "spinner") == FINISHED


@pytest.mark.long
def test_four_hosted_bots_share_one_core(best, tmp_path):
    bots = [f"four-{n}" for n in range(4)]
    for bot in bots:
        host(best, bot, python_bot(tmp_path, think="turn.note = str(os.sched_getaffinity(0))"))
    best.finish(id := best.create(bots, players=4))
    for listed in best.games(id):
        game = best.call("games", "GetGame", GetGameRequest(id=listed.id)).game
        [cores] = set(game.notes.values())
        assert "," not in cores and {r.ending for r in game.results} == {ENDING_FINISHED}
