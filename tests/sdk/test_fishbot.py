import asyncio
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

import fishbot
from arena.v1 import game_pb2 as game
from arena.v1.bots_pb2 import RevokeBotTokenRequest
from arena.v1.games_pb2 import GetGameRequest
from arena.v1.referee_pb2 import Turn
from fishbot import loading
from tests.commands import endings
from tests.rig import free_port, wait_for
from tests.rig.audit import audit
from tests.rig.wire import Wire

FIRST = "def choose(turn):\n    return turn.legal_actions[0]\n"


@contextmanager
def playing(choose, address, token, **options):
    """Plays in this process, so that a test can steer `choose`."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(fishbot.play(choose, address=address, token=token, **options))
    thread = threading.Thread(target=lambda: loop.run_until_complete(asyncio.wait([task])))
    thread.start()
    try:
        yield task
    finally:
        loop.call_soon_threadsafe(task.cancel)
        thread.join()
        loop.close()


@pytest.fixture
def run_file(run_bot, tmp_path):
    def start(code, *flags, **options):
        (tmp_path / "bot.py").write_text(code)
        return run_bot("bot.py", *flags, **options)

    return start


def test_importing_the_sdk_loads_no_server_code():
    code = "import sys, fishbot; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"redis", "prometheus_client", "starlette", "typer", "rich"} & set(loaded)
    ours = {name.split(".")[1] for name in loaded if name.startswith("arena.")}
    assert ours == {"rules", "v1"}


def test_a_file_plays_even_with_a_proxy_set(arena, run_file):
    nowhere = f"http://127.0.0.1:{free_port()}"
    env = dict.fromkeys(["http_proxy", "https_proxy", "grpc_proxy"], nowhere) | {"no_proxy": ""}
    bot, _, output = run_file(FIRST, env=env)
    id = arena.create([bot, "house-random"])
    assert endings(arena, id, bot) == [game.ENDING_FINISHED] * 2
    wait_for(lambda: f"Game {arena.games(id)[1].id} " in output())


def test_a_bot_that_raises_shows_its_author_the_traceback_and_the_position(arena, run_file):
    bot, _, output = run_file("def choose(turn):\n    return 1 / 0\n")
    id = arena.create([bot, "house-random"])
    assert endings(arena, id, bot) == [game.ENDING_ILLEGAL] * 2
    assert 'bot.py", line 2, in choose' in output() and "[A] seat 0" in output()
    assert "ZeroDivisionError" in arena.games(id)[0].results[0].explanation


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("def choose(turn:\n", "SyntaxError"),
        ("x = 1\n", "def choose(turn)"),
        ("import no\n", "'no'"),
    ],
)
def test_a_file_that_is_no_bot_says_why_and_registers_nothing(arena, run_file, code, why):
    bot, process, output = run_file(code)
    assert process.wait() == 1 and why in output() and "importlib" not in output()
    assert bot not in {known.name for known in arena.bots()}


@pytest.mark.parametrize(
    ("answer", "ending"),
    [
        (lambda turn: str(turn.legal_actions[0]), game.ENDING_FINISHED),
        (lambda turn: None, game.ENDING_ILLEGAL),
        (lambda turn: -1, game.ENDING_ILLEGAL),
        (lambda turn: sys.exit(), game.ENDING_ILLEGAL),
    ],
)
def test_whatever_choose_returns_the_stream_plays_on(arena, name, answer, ending):
    with playing(answer, arena.address, arena.register(bot := name())):
        assert endings(arena, arena.create([bot, "house-random"]), bot) == [ending] * 2


def test_games_are_thought_about_at_once_and_no_reply_waits_for_another_game(arena, name):
    together, release, stuck = threading.Barrier(3), threading.Event(), []

    def choose(turn):
        if not any(player.penguins for player in turn.position.players) and len(stuck) < 3:
            together.wait(30)
            stuck.append(turn.game_id)
            if stuck[0] == turn.game_id:
                release.wait()
        return turn.legal_actions[0]

    with playing(choose, arena.address, arena.register(bot := name()), capacity=3):
        id = arena.create([bot, "house-random"], boards=3, move_ms=60_000)
        wait_for(lambda: len(arena.games(id)) == 4)
        release.set()
        assert endings(arena, id, bot) == [game.ENDING_FINISHED] * 6


def test_one_call_that_hangs_costs_one_game(arena, name):
    calls, release = iter(range(1000)), threading.Event()

    def choose(turn):
        if next(calls) == 0:
            release.wait()
        return turn.legal_actions[0]

    with playing(choose, arena.address, arena.register(bot := name())):
        id = arena.create([bot, "house-random"], move_ms=1500)
        assert endings(arena, id, bot) == [game.ENDING_TIMEOUT, game.ENDING_FINISHED]
    release.set()


@pytest.mark.parametrize("fault", ["cut", "silence", "restart"])
@pytest.mark.long
def test_it_resumes_ten_open_games(new_arena, connect, stack, fault):
    arena, asked, release = new_arena(), [], threading.Event()

    def choose(turn):
        asked.append((turn.game_id, turn.position))
        release.wait()
        return turn.legal_actions[0]

    wire = stack.enter_context(Wire(arena.port))
    stack.enter_context(playing(choose, wire.address, arena.register("ada"), capacity=10))
    other = connect(arena, capacity=10).play_on()
    id = arena.create(["ada", other.name], boards=10, move_ms=60_000)
    wait_for(lambda: len(asked) == 10)
    if fault == "restart":
        arena.kill()
        connect(arena.start(), again=other, capacity=10).play_on()
    else:
        getattr(wire, fault)()
    release.set()
    arena.finish(id)
    assert audit(arena, [id]).is_clean and len(set(asked)) == len(asked)
    resumed = {game_id for game_id, _ in asked[:10]} & {game.id for game in arena.games()}
    assert len(resumed) == (0 if fault == "restart" else 10)


def test_a_refusal_that_will_not_pass_is_raised(arena, name):
    with pytest.raises(fishbot.Refused, match="does not know that token"):
        asyncio.run(fishbot.play(print, address=arena.address, token="wrong"))
    token = arena.register(bot := name())
    with pytest.raises(fishbot.Refused, match="Lower its capacity"):
        asyncio.run(fishbot.play(print, address=arena.address, token=token, capacity=5000))
    with playing(print, arena.address, token) as task:
        wait_for(lambda: bot in {known.name for known in arena.bots() if known.online})
        arena.call("bots", "RevokeBotToken", RevokeBotTokenRequest(name=bot))
        wait_for(task.done)
        assert isinstance(task.exception(), fishbot.Refused)


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_finishes_the_running_game_and_a_second_quits(arena, run_file, connect, presses):
    bot, process, output = run_file(FIRST)
    other = connect(arena)
    id = arena.create([bot, other.name], move_ms=60_000)
    turn = other.next("turns")
    process.send_signal(signal.SIGINT)
    wait_for(lambda: bot in arena.tournament(id).absent_bots)
    if presses == 1:
        other.reply(turn)
        assert other.play_out().results[0].ending == game.ENDING_FINISHED
    else:
        process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0 and "Traceback" not in output()
    arena.cancel(id)


def test_a_slow_load_costs_no_time_in_a_game(arena, run_file):
    bot, _, _ = run_file("import time\ntime.sleep(2)\n" + FIRST)
    assert (
        endings(arena, arena.create([bot, "house-random"], 1000), bot) == [game.ENDING_FINISHED] * 2
    )


def test_the_version_follows_the_file_and_what_it_imports(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "bot.py").write_text("import weights\n" + FIRST)
    versions = []
    for weights in ("A = 1\n", "A = 1\r\n", "A = 22\n"):
        (tmp_path / "weights.py").write_text(weights, newline="")
        versions.append(loading.load(tmp_path / "bot.py")[1])
        del sys.modules["weights"]
    assert versions[0] == versions[1] != versions[2]


def test_time_left_counts_down_from_when_the_turn_arrived():
    assert (
        0
        < fishbot.Turn(Turn(time_left_ms=60_000), (), time.monotonic() - 20).time_left_ms
        <= 40_000
    )


def test_several_processes_share_a_bots_games_and_stop_together(arena, run_file):
    code = "import os\n" + FIRST.replace("return", "turn.note = os.getpid(); return")
    bot, process, output = run_file(code, "--processes=2")
    wait_for(lambda: output().count("Connected") == 2)
    id = arena.create([bot, "house-random"], boards=2)
    arena.finish(id)
    noted = [arena.call("games", "GetGame", GetGameRequest(id=g.id)).game for g in arena.games(id)]
    assert len({note for played in noted for note in played.notes.values()}) == 2
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0
