"""Who pays when a hosted bot dies or does not start: the bot, or nobody."""

import signal
import time
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import psutil
import pytest

import fishbot
from arena.common.errors import WrongState
from arena.v1 import submissions_pb2 as pb
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_ILLEGAL
from tests.commands import endings
from tests.hosted.hosts import FINISHED, RUNNER_TOKEN, host, log_of, python_bot, start_runner
from tests.programs.scripts import script
from tests.rig import wait_for
from tests.rig.arena import Arena

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def hosting(tmp_path_factory):
    """An arena with a runner that starts every game's bots anew, and a folder that they can see."""
    folder = tmp_path_factory.mktemp("blame")
    (shown := folder / "tools/bin").mkdir(parents=True)
    flags = f"--toolchains={shown.parent}", "--warm-bots=0", "--start-time=8s"
    with ExitStack() as stack:
        arena = stack.enter_context(
            Arena(folder, f"--runner-token={RUNNER_TOKEN}", "--no-house-bots")
        )
        runner = psutil.Process(start_runner(stack, arena, folder / "runner", *flags).pid)
        yield SimpleNamespace(arena=arena, runner=runner, shown=shown)
    assert "Traceback" not in arena.log()


def bot_folder(folder, protocol, load="", think="", build=""):
    if protocol == "grpc":
        return python_bot(folder, think, load)
    script(folder, load=load, think=think)
    (folder / "bot.toml").write_text(f'build = "{build}"\nrun = "python3 lines.py"')
    return folder


def signal_sandboxes(runner, number, order=reversed):
    for process in order(runner.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
        time.sleep(0.005)


def pause_while(flag):
    """Python that sleeps in a process of its own for as long as that file exists."""
    return f"if os.path.exists({str(flag)!r}): subprocess.run(['sleep', '1000'])"


def await_pause(runner):
    def is_paused():
        with suppress(psutil.NoSuchProcess):
            return any(child.name() == "sleep" for child in runner.children(recursive=True))

    wait_for(is_paused)


@pytest.mark.parametrize("protocol", ["grpc", "stdio"])
def test_a_game_whose_sandbox_is_signalled_is_played_again(
    hosting, connect, name, tmp_path, protocol
):
    arena, flag = hosting.arena, hosting.shown / name()
    host(arena, bot := name(), bot_folder(tmp_path, protocol, think=pause_while(flag)))
    opponent = connect(arena)
    id = arena.create([bot, opponent.name], move_ms=60_000)

    turn = opponent.next("turns")  # the bot is frozen
    signal_sandboxes(hosting.runner, signal.SIGKILL, iter)
    opponent.reply(turn)
    assert opponent.play_out().aborted

    turn = opponent.next("turns")
    flag.touch()
    opponent.reply(turn)
    await_pause(hosting.runner)  # the bot is on turn
    flag.unlink()
    signal_sandboxes(hosting.runner, signal.SIGTERM)
    assert opponent.play_out().aborted

    opponent.play_on()
    assert endings(arena, id, bot) == FINISHED


@pytest.mark.parametrize("step", ["build", "load", "think"])
def test_a_trial_whose_sandbox_is_signalled_is_run_again(hosting, name, tmp_path, step):
    arena, bot = hosting.arena, name()
    (flag := hosting.shown / bot).touch()
    pause = f"test ! -e {flag} || sleep 1000" if step == "build" else pause_while(flag)
    folder = bot_folder(tmp_path, "stdio", **{step: pause})
    fishbot.submit(folder, address=arena.address, token=arena.register(bot), wait=False)
    await_pause(hosting.runner)
    flag.unlink()
    signal_sandboxes(hosting.runner, signal.SIGTERM)

    def verdict():
        request = pb.GetSubmissionRequest(bot=bot, number=1)
        submission = arena.call("submissions", "GetSubmission", request).submission
        return submission.state != pb.SUBMISSION_STATE_PENDING and submission

    assert (judged := wait_for(verdict)).state == pb.SUBMISSION_STATE_PASSED, judged.report


def test_a_bot_that_kills_itself_forfeits(hosting, connect, name, tmp_path):
    arena = hosting.arena
    think = "os.kill(0, 9) if turn.seat else os._exit(143)"
    host(arena, bot := name(), python_bot(tmp_path, think=think))
    before = arena.metrics()["arena_games_interrupted_total"]
    id = arena.create([bot, connect(arena).play_on().name])
    assert endings(arena, id, bot) == [ENDING_ILLEGAL] * 2
    assert arena.metrics()["arena_games_interrupted_total"] == before


def own_program(folder, think="", players=2):
    with (python_bot(folder, think=think) / "bot.py").open("a") as file:
        file.write(f"import fishbot\nfishbot.run(choose, players=[{players}])")
    (folder / "bot.toml").write_text('run = "exec python3 bot.py"\nprotocol = "grpc"')
    return folder


def test_a_bot_that_drains_does_not_hold_its_tournament_up(hosting, connect, name, tmp_path):
    once = "if turn.seat and turn.position.players[1].unplaced == 4: os.kill(os.getpid(), 15)"
    host(arena := hosting.arena, bot := name(), own_program(tmp_path, once))
    id = arena.create([bot, connect(arena).play_on().name])
    assert endings(arena, id, bot) == [ENDING_FINISHED] * 2


def test_the_table_sizes_of_a_hello_count_as_those_of_a_manifest(hosting, connect, name, tmp_path):
    host(arena := hosting.arena, bot := name(), own_program(tmp_path, players=3))
    with pytest.raises(WrongState, match="does not play at tables of 2"):
        arena.create([bot, connect(arena).play_on().name])


def test_a_bot_that_says_a_tool_is_missing_forfeits(hosting, connect, name, tmp_path):
    arena, flag = hosting.arena, hosting.shown / name()
    load = (
        "os.system('cls')\n"
        "print('This runner has no `cc`: error while loading shared libraries')\n"
        f"assert not os.path.exists({str(flag)!r})"
    )
    host(arena, bot := name(), python_bot(tmp_path, load=load))
    flag.touch()
    id = arena.create([bot, connect(arena).play_on().name])
    assert endings(arena, id, bot) == [ENDING_ILLEGAL] * 2


def test_games_wait_while_a_program_that_a_bots_script_needs_is_missing(
    hosting, connect, name, tmp_path
):
    arena, tool = hosting.arena, hosting.shown / "rare"
    tool.write_text('#!/bin/sh\nexec python3 "$1"')
    tool.chmod(0o755)
    script(tmp_path)
    (tmp_path / "start.sh").write_text("#!/bin/sh\nrare lines.py 2>/dev/null\n")
    (tmp_path / "bot.toml").write_text('run = "./start.sh"')
    host(arena, bot := name(), tmp_path)
    tool.unlink()
    id = arena.create([bot, connect(arena).play_on().name], patience_ms=0)
    wait_for(lambda: "needs: `rare`" in str(arena.tournament(id)))
    assert not arena.games(id)
    arena.cancel(id)


def test_a_command_that_no_process_can_be_given_fails_its_trial(hosting, name, tmp_path):
    quotes = "'" * 40_000  # each takes five characters once it is quoted itself
    (tmp_path / "bot.toml").write_text(f'build = "echo {quotes}"\nrun = "./bot"')
    token = hosting.arena.register(name())
    assert "too long" in fishbot.submit(tmp_path, address=hosting.arena.address, token=token).report


def test_a_version_that_hangs_at_its_start_is_waited_for_once(hosting, connect, name, tmp_path):
    arena, flag = hosting.arena, hosting.shown / name()
    load = f"print('started at', time.time())\n{pause_while(flag)}"
    token, _ = host(arena, bot := name(), python_bot(tmp_path, load=load))
    flag.touch()
    began = time.monotonic()
    id = arena.create([bot, connect(arena, capacity=2).play_on().name], boards=3)
    assert endings(arena, id, bot) == [ENDING_ILLEGAL] * 6
    assert time.monotonic() - began < 2 * 8
    [log] = {log_of(arena, bot, game) for game in arena.games(id)}
    assert "not ready within 8" in log and "started at" in log

    flag.unlink()  # a trial does not ask the runner's memory, and clears it
    assert fishbot.submit(tmp_path, address=arena.address, token=token).passed
    assert endings(arena, arena.create([bot, connect(arena).play_on().name]), bot) == FINISHED


def test_a_start_is_not_timed_while_its_whole_machine_stands_still(
    new_arena, stack, name, tmp_path
):
    arena = new_arena(f"--runner-token={RUNNER_TOKEN}", "--no-house-bots")
    runner = psutil.Process(start_runner(stack, arena, tmp_path / "runner", "--start-time=5s").pid)
    (tmp_path / "bot").mkdir()
    load = "subprocess.run(['sleep', '0.5'])\ntime.sleep(0.2)"
    folder, bot = bot_folder(tmp_path / "bot", "stdio", load=load), name()
    fishbot.submit(folder, address=arena.address, token=arena.register(bot), wait=False)
    await_pause(runner)
    family = [runner, *runner.children(recursive=True)]
    for number, seconds in ((signal.SIGSTOP, 3.2), (signal.SIGCONT, 0)):
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        time.sleep(seconds)
    wait_for(lambda: "Trial over" in arena.log())
    assert next(each for each in arena.bots() if each.name == bot).hosted_version
