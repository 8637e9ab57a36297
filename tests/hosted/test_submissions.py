"""From an upload to a version that plays."""

import json
import os
import random
from datetime import UTC, datetime

import pytest

import fishbot
from arena.client.calls import Client
from arena.common.errors import Denied
from arena.v1 import game_pb2
from arena.v1 import submissions_pb2 as pb
from fishbot.channel import Target
from tests.commands import endings
from tests.hosted.hosts import (
    FINISHED,
    RUNNER_TOKEN,
    game_of,
    host,
    log_of,
    python_bot,
    start_runner,
    with_sandbox,
)
from tests.programs.scripts import script
from tests.programs.test_archives import zipped
from tests.rig import wait_for
from tests.rig.arena import Arena


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    flags = "--runner", "--start-time=20s", "--max-upload-mb=2", "--bot-quota-mb=2"
    with Arena(tmp_path_factory.mktemp("hosting"), *flags) as arena:
        yield with_sandbox(arena)
    assert "Traceback" not in arena.log()


@pytest.fixture
def author(arena, cli):
    """The `arena bot` commands on an author's machine."""
    return lambda *args, **options: cli("bot", *args, "--addr", arena.address, **options).stdout


def verdict(arena, name, path):
    return fishbot.submit(path, address=arena.address, token=arena.register(name))


def versions_played(arena, id):
    return {line.bot: line.version for line in arena.finish(id).standings}


def stdio_bot(folder, **steps):
    script(folder, **steps)
    (folder / "bot.toml").write_text('run = "python3 lines.py"')
    return folder


@pytest.mark.long
def test_a_failed_version_leaves_the_last_good_one_and_an_author_can_go_back(
    arena, author, name, tmp_path
):
    def submit(**options):
        return json.loads(author("submit", bot, tmp_path / "mine", "--wait", "--json", **options))

    bot = name()
    python_bot(tmp_path / "mine", load="import numpy", think="print('first \\x1b[2J')")
    first = submit()["version"]
    python_bot(tmp_path / "mine", pick=-1)
    second = submit()["version"]
    python_bot(tmp_path / "mine", pick=1000)
    failed = submit(status=1)
    assert "IndexError" in failed["report"] and "[A] seat 0" in failed["report"]
    assert versions_played(arena, arena.create([bot, "house-random"]))[bot] == second
    author("use", bot, failed["version"], status=1)
    author("use", bot, first)
    id = arena.create([bot, "house-random"])
    assert versions_played(arena, id)[bot] == first
    log_of(arena, bot, game := arena.games(id)[0])
    assert "first \\x1b[2J" in author("logs", bot, "--game", game.id)
    listed = json.loads(author("versions", bot, "--json"))
    assert [(row["version"], row["state"], row["current"]) for row in listed] == [
        (first, "passed", True),
        (failed["version"], "failed", False),
        (second, "passed", False),
        (first, "passed", False),
    ]


def test_only_the_owner_and_the_admin_get_a_bots_code_and_logs(arena, name, tmp_path):
    token, version = host(arena, bot := name(), python_bot(tmp_path))
    download = pb.DownloadVersionRequest(bot=bot, version=version)

    def read(token):
        with Client(Target(arena.address), token) as client, client.translating():
            pieces = list(client.submissions.DownloadVersion(download, metadata=client.metadata))
            return pieces, client.call(client.submissions.ListLogs, pb.ListLogsRequest(bot=bot))

    assert read(token)[0] == read(arena.admin_token)[0] != []
    with pytest.raises(Denied):
        read(arena.register(name()))


@pytest.mark.long
def test_an_author_cannot_stand_in_for_a_hosted_bot(arena, connect, author, tmp_path):
    outside = connect(arena, version="big-machine")
    version = fishbot.submit(
        python_bot(tmp_path), address=arena.address, token=outside.token
    ).version
    impostor = connect(arena, again=outside, say_hello=False)
    impostor.send(hello={"version": version})
    assert impostor.ending()[0] == "INVALID_ARGUMENT"
    opponent = connect(arena)
    id = arena.create([outside.name, opponent.name])
    assert "only as a submitted version" in outside.next("notices")
    opponent.play_on()
    assert versions_played(arena, id)[outside.name] == version and not outside.most_games_at_once
    author("use", outside.name, "none", "--token", outside.token)
    outside.play_on()
    again = arena.create([outside.name, opponent.name])
    assert versions_played(arena, again)[outside.name] == "big-machine"


@pytest.mark.long
def test_a_contest_plays_what_was_in_by_the_deadline_and_its_code_can_be_downloaded(
    arena, cli, connect, name, tmp_path
):
    punctual, late, laptop = name(), name(), connect(arena).play_on()
    token, address = arena.register(punctual), arena.address
    slow = python_bot(tmp_path / "in-time", load="time.sleep(1.5)")
    in_time = fishbot.submit(slow, address=address, token=token, wait=False)
    deadline = datetime.now(UTC).isoformat()  # while its trial has yet to end
    assert in_time.passed is None
    assert fishbot.submit(python_bot(tmp_path / "a", pick=-1), address=address, token=token).passed
    host(arena, late, python_bot(tmp_path / "b"))
    bots = f"--bots={punctual},{late},{laptop.name},house-random"
    terms = "--versions-as-of", deadline, "--patience=0", "--boards=1", "--move-time=10s"
    shown = json.loads(
        cli("tournament", "create", bots, *terms, "--wait", "--json", on=arena).stdout
    )
    lines = {line["bot"]: (line["version"], line["no_shows"]) for line in shown["standings"]}
    assert shown["hosted_only"] and lines[punctual] == (in_time.version, 0)
    assert lines[late] == lines[laptop.name] == ("", 6)
    cli("tournament", "download", shown["id"], tmp_path / "code", on=arena)
    assert [path.name for path in (tmp_path / "code").iterdir()] == [punctual]
    assert (tmp_path / "code" / punctual / "bot.py").read_text() == (slow / "bot.py").read_text()
    delete = "bot", "delete-version", punctual, in_time.version, "--addr", address
    assert "only the organiser" in cli(*delete, "--token", token, status=1).stderr
    future = cli("tournament", "create", "--versions-as-of=2999-01-01", on=arena, status=1)
    assert "has not come" in future.stderr


def test_a_windows_zip_of_scripts_is_built_and_plays(arena, name, tmp_path):
    play = (
        "#!/bin/sh\nwhile read -r word id a b c d e action rest; do\n"
        '[ "$word" = hello ] && cat greeting || echo "play $id $action"\ndone\n'
    )
    texts = {
        "bot.toml": 'build = "echo ready > greeting"\nrun = "./\'d\u00e9but du jeu.sh\'"\n',
        "d\u00e9but du jeu.sh": play,
    }
    files = {f"My Bot\\{n}": t.replace("\n", "\r\n").encode("utf-8-sig") for n, t in texts.items()}
    (tmp_path / "bot.zip").write_bytes(zipped(files | {"__MACOSX/._x": b""}, create_system=0))
    host(arena, bot := name(), tmp_path / "bot.zip")
    assert endings(arena, arena.create([bot, "house-random"]), bot) == FINISHED


@pytest.mark.parametrize(
    ("manifest", "said"),
    [
        (
            'run = "seq 500; echo no weights >&2; exit 3"',
            ["exit code 3", "Command: seq 500", "no weights"],
        ),
        (
            'run = "echo oops; exit 3"\nprotocol = "grpc"',
            ["exit code 3", "Command: echo", "  oops"],
        ),
        ('build = "echo compiling; exit 4"\nrun = "x"', ["build failed", "code 4", "  compiling"]),
        ('build = "fortran77 bot.f"\nrun = "./bot"', ["This runner has no `fortran77`"]),
        ('run = "fortran77 bot.f"', ["This runner has no `fortran77`"]),
    ],
)
@pytest.mark.long
def test_a_bot_that_cannot_build_or_start_is_told_why(arena, name, tmp_path, manifest, said):
    (tmp_path / "bot.toml").write_text(manifest)
    failed = verdict(arena, name(), tmp_path)
    assert failed.passed is False and all(words in failed.report for words in said), failed.report


def test_an_illegal_move_in_the_trial_comes_with_its_position(arena, name, tmp_path):
    report = verdict(arena, name(), stdio_bot(tmp_path, think="action = 'a1-a3'")).report
    assert "a1-a3" in report and "[A] seat 0: 0 fish on 0 floes, to place" in report


@pytest.mark.long
def test_a_bot_can_be_built_on_its_authors_machine(arena, author, name, tmp_path):
    (tmp_path / "only-here").mkdir()
    script(tmp_path / "only-here")
    (project := tmp_path / "project").mkdir()
    build = "mkdir -p out && touch out/CACHEDIR.TAG && cp ../only-here/lines.py out"
    (project / "bot.toml").write_text(f'build = "{build}"\nrun = "python3 out/lines.py"')
    assert "passed its trial" in author("submit", name(), project, "--build", "--wait")


@pytest.mark.parametrize("protocol", ["stdio", "grpc"])
@pytest.mark.long
def test_floods_and_debug_prints_change_nothing_and_the_log_is_cut(arena, name, tmp_path, protocol):
    def moves(folder, think):
        folder.mkdir()
        stdio = protocol == "stdio"
        host(arena, bot := name(), (stdio_bot if stdio else python_bot)(folder, think=think))
        game = game_of(arena, arena.create([bot, "house-greedy"], seed=1), bot)
        return list(game.replay.actions), think and log_of(arena, bot, game)

    flood = (
        "print('play 0 a1'); sys.stdout.flush()\n"
        "sys.stdout.buffer.write(b'x' * 2**19 + b'\\n'); sys.stderr.buffer.write(b'\\xff' * 2**19)"
    )
    (quiet, _), (loud, log) = moves(tmp_path / "quiet", ""), moves(tmp_path / "loud", flood)
    assert quiet == loud and "play 0 a1" in log and "was cut" in log and len(log) < 20_000


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.long
def test_a_bot_can_use_a_pool_of_processes(arena, name, tmp_path, method):
    load = "import multiprocessing\ndef twice(n): return 2 * n"
    think = (
        "if turn.position.players[0].unplaced == 4:\n"
        f"    with multiprocessing.get_context({method!r}).Pool(1) as pool:\n"
        "        print(pool.map(twice, [21]))"
    )
    host(arena, bot := name(), python_bot(tmp_path, load=load, think=think))
    game = game_of(arena, arena.create([bot, "house-random"]), bot)
    assert "[42]" in log_of(arena, bot, game)
    assert game.results[0].ending == game_pb2.ENDING_FINISHED


@pytest.mark.long
def test_start_up_has_its_own_time_and_a_hang_costs_one_game(arena, name, tmp_path):
    think = "if turn.seat == 0: time.sleep(1000)"
    host(arena, bot := name(), python_bot(tmp_path, load="time.sleep(1.2)", think=think))
    id = arena.create([bot, "house-random"], move_ms=1000)
    assert sorted(endings(arena, id, bot)) == [game_pb2.ENDING_FINISHED, game_pb2.ENDING_TIMEOUT]


@pytest.mark.long
def test_uploads_and_stored_code_have_limits(arena, name, author, tmp_path):
    def submit(megabytes, seed):
        python_bot(tmp_path / "mine")
        (tmp_path / "mine/weights").write_bytes(
            random.Random(seed).randbytes(int(megabytes * 2**20))
        )
        return fishbot.submit(tmp_path / "mine", address=arena.address, token=token).version

    token = arena.register(bot := name())
    with pytest.raises(fishbot.Refused, match="may have 2 MB"):
        submit(2.5, 0)
    first, second = submit(0.8, 1), submit(0.8, 2)
    assert submit(0.8, 2) == second  # the same code takes no more room
    with pytest.raises(fishbot.Refused, match="delete-version"):
        submit(0.8, 3)
    author("delete-version", bot, second, "--token", token, status=1)  # it is the current one
    author("delete-version", bot, first, "--token", token)
    assert submit(0.8, 3) not in (first, second)


@pytest.mark.long
def test_code_is_stored_once_and_plays_after_a_restore(
    new_arena, outside_redis, cli, stack, tmp_path
):
    old = with_sandbox(new_arena("--runner", f"--redis={outside_redis.url}"))
    python_bot(tmp_path / "bot").joinpath("weights").write_bytes(os.urandom(600_000))
    [version] = {host(old, bot, tmp_path / "bot")[1] for bot in ("ada", "bob")}
    [key] = outside_redis.client.keys("arena:archive:*")
    assert outside_redis.client.ttl(key) == -1
    cli("backup", tmp_path / "backup", on=old)
    new = new_arena(f"--runner-token={RUNNER_TOKEN}")
    cli("restore", tmp_path / "backup", on=new)
    id = new.create([], patience_ms=0)  # it waits for a runner, and nobody is a no-show
    assert wait_for(lambda: list(new.tournament(id).absent_bots) == ["ada", "bob"])
    start_runner(stack, new, tmp_path / "runner")
    assert versions_played(new, id) == {"ada": version, "bob": version}
    assert endings(new, id, "ada") == FINISHED
    assert "Its slowest move" in cli("bot", "versions", "ada", "--report=1", on=new).stdout


@pytest.mark.long
def test_without_a_sandbox_submissions_are_refused_unless_the_organiser_says_unsafe(
    new_arena, tmp_path
):
    (broken := tmp_path / "bin/bwrap").parent.mkdir()
    broken.write_text(
        "#!/bin/sh\necho --size\necho bwrap: No permissions to create namespace >&2\nexit 1"
    )
    broken.chmod(0o755)
    env = {"PATH": f"{broken.parent}:{os.environ['PATH']}"}
    arena = new_arena("--runner", env=env)
    wait_for(lambda: "can run no bots" in arena.log())
    with pytest.raises(fishbot.Refused, match="No permissions to create namespace"):
        verdict(arena, "bob", python_bot(tmp_path / "bot"))
    unsafe = with_sandbox(new_arena("--runner", "--unsafe-no-sandbox", env=env))
    (tmp_path / "built").mkdir()
    script(tmp_path / "built")
    (tmp_path / "built/bot.toml").write_text('build = "cp lines.py b.py"\nrun = "python3 b.py"')
    host(unsafe, "ada", tmp_path / "bot")
    host(unsafe, "bob", tmp_path / "built")
    assert endings(unsafe, unsafe.create(["ada", "bob"]), "ada") == FINISHED
