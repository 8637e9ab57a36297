"""How the processes of local games start and end, and what bots can do to them."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from arena.system.children import python, spawn
from tests.commands import gone
from tests.programs.scripts import script
from tests.rig import wait_for
from tests.workshop.test_play import FIRST, write_bot

SAVES = """\
import atexit
log = open("{0}.log", "w")
log.write("saved")
atexit.register(print, "goodbye from {0}")
"""


def forfeits(output):
    return [row["forfeits"] for row in json.loads(output)["bots"]]


@pytest.fixture
def playing(tmp_path, stack):
    """Starts `arena play` in a group of its own, and waits until a bot has made `thinking`."""

    def start(*words):
        command = python("arena", "play", *map(str, words), "--json")
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = stack.enter_context(spawn(command, cwd=tmp_path, text=True, **pipes))
        stack.callback(process.kill)
        wait_for((tmp_path / "thinking").exists)
        return process, psutil.Process(process.pid).children(recursive=True)

    return start


def test_every_kind_of_bot_gets_to_exit_by_itself(cli, tmp_path):
    (tmp_path / "file.py").write_text(SAVES.format("file") + FIRST.format("pass"))
    runs = "import fishbot\nfishbot.run(choose)\n"
    (tmp_path / "grpc.txt").write_text(SAVES.format("grpc") + FIRST.format("pass") + runs)
    (tmp_path / "bot.toml").write_text(
        """run = '"$ARENA_PYTHON" -P grpc.txt'\nprotocol = "grpc\""""
    )
    bots = "file.py", ".", script(tmp_path, load=SAVES.format("stdio"))
    done = cli("play", *bots, "--boards=1", "--jobs=1", "--move-time=1m", "--verbose", cwd=tmp_path)
    for kind in ("file", "grpc", "stdio"):
        assert (tmp_path / f"{kind}.log").read_text() == "saved"
        assert f"goodbye from {kind}" in done.stderr


@pytest.mark.long
def test_a_bot_that_outlasts_its_input_gets_sigterm_and_then_is_killed(cli, tmp_path):
    load = (
        "import atexit, signal\n"
        "signal.signal(signal.SIGTERM, lambda *_: open('term', 'w').write(str(os.getpid())))\n"
        "atexit.register(time.sleep, 1000)"
    )
    bot = script(tmp_path, load=load)
    cli("play", bot, "house-random", "--boards=1", "--jobs=1", "--move-time=1m", cwd=tmp_path)
    assert not psutil.pid_exists(int((tmp_path / "term").read_text()))


@pytest.mark.parametrize("end", ["ctrl-c", "kill -9", "a killed worker"])
@pytest.mark.long
def test_no_process_outlives_a_command_whose_bots_hang(playing, tmp_path, end):
    hang = "os.system('setsid sleep 1000 &'); open('thinking', 'w'); time.sleep(1000)"
    bots = write_bot(tmp_path, hang), script(tmp_path, think=hang)
    process, family = playing(*bots, "--jobs=2", "--move-time=1h")
    assert any(member.name() in ("sleep", "setsid", "sh") for member in family)
    if end == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)  # as a terminal sends it
    else:
        (process if end == "kill -9" else psutil.Process(process.pid).children()[0]).kill()
    errors = process.communicate()[1]
    assert process.returncode == {"ctrl-c": 130, "kill -9": -9, "a killed worker": 1}[end]
    assert "Traceback" not in errors and ("A worker process ended" in errors) == ("worker" in end)
    wait_for(lambda: gone(family))


@pytest.mark.long
def test_no_bot_is_blamed_for_a_machine_that_stands_still(playing, tmp_path):
    wait = "open('thinking', 'w'); any(iter(lambda: os.path.exists('go') or time.sleep(0.01), 0))"
    bots = write_bot(tmp_path, wait), script(tmp_path, think=wait)
    process, family = playing(*bots, "--boards=1", "--jobs=2", "--move-time=2s")
    for number, seconds in ((signal.SIGSTOP, 2.5), (signal.SIGCONT, 0.1)):
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.send_signal(number)
        time.sleep(seconds)
    (tmp_path / "go").touch()
    assert forfeits(process.communicate()[0]) == [0, 0]


@pytest.mark.parametrize(
    "command",
    [
        "yes",
        "yes >&2",
        "yes 'x play 1 x' | tr -d '\\n'",
        "printf 'play 1 c'; sleep 1000",
        "exec <&- >&-; sleep 1000",
    ],
)
@pytest.mark.long
def test_a_bot_that_floods_or_breaks_off_only_forfeits(cli, command):
    flags = "--boards=1", "--move-time=1s", "--verbose", "--json"
    done = cli("play", f"stdio:echo ready; {command}", "house-random", *flags)
    assert forfeits(done.stdout) == [2, 0]
    printed = done.stderr.replace(f"stdio:echo ready; {command}: ", "")
    assert len(printed) < 150_000  # 16 kB for each game's start, turn and end, and the reasons


@pytest.mark.parametrize(
    "code",
    [
        "import fishbot\nfishbot.run(lambda turn: turn.legal_actions[0], version='own')",
        "import asyncio, fishbot\n"
        "class Bot:\n"
        "    def __call__(self, t): return asyncio.run(asyncio.sleep(0, t.legal_actions[0]))\n"
        "asyncio.run(fishbot.play(Bot(), version='own', capacity=4))",
        "import subprocess, sys\n"
        "assert sys.stdin.read() == ''\n"
        "code = 'import fishbot; fishbot.run(lambda t: t.legal_actions[0], version=\"own\")'\n"
        "subprocess.run([sys.executable, '-c', code])",
    ],
    ids=["run", "play", "a child that connects"],
)
@pytest.mark.long
def test_a_file_may_connect_by_itself(cli, tmp_path, code):
    (tmp_path / "own.py").write_text(code)
    flags = "--boards=1", "--jobs=1", "--move-time=1m", "--export=games", "--json"
    assert forfeits(cli("play", "own.py", script(tmp_path), *flags, cwd=tmp_path).stdout) == [0, 0]
    assert (tmp_path / "games").read_text().count('"own"') == 2


@pytest.mark.parametrize(
    ("players", "said"), [("[3]", "does not play at tables of 2"), ("[5]", "only 2, 3 and 4")]
)
@pytest.mark.long
def test_a_file_that_cannot_join_the_table_is_told_why(cli, tmp_path, players, said):
    (bot := tmp_path / "own.py").write_text(f"import fishbot\nfishbot.run(max, players={players})")
    assert said in cli("play", bot, script(tmp_path), "--jobs=1", status=1).stderr
