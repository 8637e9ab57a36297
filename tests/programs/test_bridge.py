import signal

import psutil
import pytest

from arena.programs.manifest import manifest_text
from arena.v1 import game_pb2 as game
from arena.v1.games_pb2 import GetGameRequest
from tests.commands import endings, gone
from tests.programs.scripts import script
from tests.rig import wait_for

FINISHED = [game.ENDING_FINISHED] * 2
ONCE = "if not os.path.exists('done'):\n    open('done', 'w').close()\n    "


@pytest.mark.long
def test_a_bot_that_needs_five_seconds_to_load_plays_at_100_ms(arena, run_bot, tmp_path):
    answer = 'print("play", id, action.upper(), " so  there\\r", flush=True)'
    bot, _, _ = run_bot(script(tmp_path, load="time.sleep(5)", answer=answer))
    for _ in range(5):  # the machine itself can hold a bot up for that long
        id = arena.create([bot, "house-random"], move_ms=100)
        arena.finish(id)
        mine = next(g for g in arena.games(id) if g.bots[0] == bot)
        if mine.results[0].ending == game.ENDING_FINISHED:
            break
    assert mine.results[0].ending == game.ENDING_FINISHED
    assert arena.call("games", "GetGame", GetGameRequest(id=mine.id)).game.notes[0] == "so  there"


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
@pytest.mark.parametrize("flood", ["b'x' * 2**20", r"b'\xff\xfe junk\n' * 2**17"])
@pytest.mark.long
def test_a_mebibyte_of_output_a_move_blocks_nothing_and_is_cut(
    arena, run_bot, tmp_path, stream, flood
):
    think = f"if int(id) < 4:\n    sys.{stream}.buffer.write({flood}); sys.{stream}.flush()"
    bot, process, output = run_bot(script(tmp_path, think=think))
    assert endings(arena, arena.create([bot, "house-random"], move_ms=30_000), bot) == FINISHED
    process.terminate()
    assert process.wait(30) == 0 and "was cut" in output() and len(output()) < 200_000


@pytest.mark.long
def test_debug_prints_on_either_stream_change_no_result(arena, run_bot, tmp_path):
    def moves(think):
        bot, process, output = run_bot(script(tmp_path, think=think))
        arena.finish(id := arena.create([bot, "house-greedy"], move_ms=2000, seed=1))
        process.terminate()
        process.wait()
        return [list(played.replay.actions) for played in arena.games(id)], output()

    talk = (
        'print("ready"); print(); print("play", int(id) + 1, "a1"); print("I may play", id, "a1")\n'
        'print("play", id, "a1", file=sys.stderr, flush=True)\n'
        'if id == "3": print("thinking... ", end="")'
    )
    (quiet, _), (chatty, log) = moves(""), moves(talk)
    assert quiet == chatty and "I may play 1 a1" in log and "ran on from other output" in log


@pytest.mark.parametrize(
    ("trouble", "ending", "said"),
    [
        ("time.sleep(1000)", game.ENDING_TIMEOUT, "did not answer in time"),
        ("os.abort()", game.ENDING_ILLEGAL, "exit code 134"),
    ],
)
@pytest.mark.long
def test_a_process_that_hangs_or_dies_is_replaced_and_the_next_game_waits_for_it(
    arena, run_bot, tmp_path, trouble, ending, said
):
    bot, _, output = run_bot(script(tmp_path, load="time.sleep(2)", think=ONCE + trouble))
    id = arena.create([bot, "house-random"], move_ms=1000)
    assert endings(arena, id, bot) == [ending, game.ENDING_FINISHED]
    assert said in output()


def test_each_process_plays_one_game_at_a_time(arena, run_bot, tmp_path):
    answer = 'print("play", id, action, os.getpid(), flush=True)'
    bot, _, output = run_bot(script(tmp_path, answer=answer), "--capacity=3")
    wait_for(lambda: output().count("Connected") == 3)
    arena.finish(id := arena.create([bot, "house-random"], boards=3))
    noted = [arena.call("games", "GetGame", GetGameRequest(id=g.id)).game for g in arena.games(id)]
    pids = [set(played.notes.values()) for played in noted]
    assert {len(each) for each in pids} == {1} and len(set.union(*pids)) == 3


@pytest.mark.parametrize("end", ["ctrl-c", "kill -9", "its own exit"])
def test_no_child_or_detached_grandchild_outlives_its_bot(run_bot, tmp_path, end):
    detach = "setsid sh -c 'sleep 1000 & echo $! > pid' & sleep 1000 &"
    load = f"{ONCE}subprocess.run({detach!r}, shell=True)"
    command = script(tmp_path, load=load).removeprefix("stdio:")
    (tmp_path / "wrapper.sh").write_text(f"{command}\necho done\n")
    _, process, _ = run_bot("stdio:sh wrapper.sh")
    wait_for(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    family = psutil.Process(process.pid).children(recursive=True)
    assert int((tmp_path / "pid").read_text()) in [member.pid for member in family]
    if end == "its own exit":
        next(p for p in family if not gone([p]) and p.cmdline()[-2:-1] == ["-S"]).kill()
    else:
        process.send_signal(signal.SIGINT if end == "ctrl-c" else signal.SIGKILL)
    assert wait_for(lambda: gone(family), 30)


@pytest.mark.parametrize("protocol", ["stdio", "grpc"])
def test_a_bot_that_fails_at_start_shows_its_command_exit_code_and_output(
    run_bot, tmp_path, protocol
):
    command = "seq 1000; echo no weights >&2; exit 3"
    (tmp_path / "bot.toml").write_text(f'run = "{command}"\nprotocol = "{protocol}"')
    _, process, output = run_bot(tmp_path)
    error = output().partition("Error: ")[2]
    assert process.wait() == 1 and len(error) < 500
    assert command in error and "exit code 3" in error
    assert "  1000\n" in error or "  no weights\n" in error


@pytest.mark.long
def test_a_grpc_program_behind_a_shell_finishes_its_game_on_ctrl_c(
    arena, run_bot, cli, connect, tmp_path
):
    cli("bot", "new", tmp_path / "mine")
    (tmp_path / "mine/bot.toml").write_text(manifest_text('"$ARENA_PYTHON" -u bot.py', "grpc"))
    bot, process, _ = run_bot("mine")
    other = connect(arena)
    id = arena.create([bot, other.name], move_ms=60_000)
    turn = other.next("turns")
    process.send_signal(signal.SIGINT)
    wait_for(lambda: bot in arena.tournament(id).absent_bots)
    other.reply(turn)
    assert other.play_out().results[0].ending == game.ENDING_FINISHED
    assert process.wait(30) == 0
    arena.cancel(id)


def test_when_one_copy_dies_the_others_finish_their_games(arena, run_bot, connect):
    bot, process, output = run_bot("house-greedy", "--processes=2")
    wait_for(lambda: output().count("Connected") == 2)
    other = connect(arena, capacity=2)
    id = arena.create([bot, other.name], boards=2, move_ms=3000)
    turns = other.next("turns"), other.next("turns")
    psutil.Process(process.pid).children()[0].children()[0].kill()
    for turn in turns:
        other.reply(turn)
    endings = {}  # the other copy may play further games before it is told to stop
    while not all(turn.game_id in endings for turn in turns):
        end = other.play_out()
        endings[end.game_id] = end.results[0].ending
    mine = {endings[turn.game_id] for turn in turns}
    assert mine == {game.ENDING_FINISHED, game.ENDING_DISCONNECT}
    assert process.wait(30) == 1 and "ended by itself" in output()
    arena.cancel(id)
