"""The folder, the options and the version that a BOT argument gives a bot."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import fishbot
from arena.common.errors import Invalid
from arena.programs.bot_argument import split_options
from arena.programs.python_data import data_files
from fishbot.loading import _hash
from tests.programs.scripts import script
from tests.workshop.test_play import FIRST, records, write_bot

CASES = Path(__file__).parents[1] / "data" / "local"
ONE_BOARD = "--boards=1", "--jobs=1", "--move-time=1m"


@pytest.fixture
def versions(cli, tmp_path):
    """Plays one board, and returns each bot's version."""

    def play(*bots, cwd=tmp_path):
        file, env = tmp_path / "games.jsonl", {"XDG_CACHE_HOME": str(tmp_path / ".cache")}
        cli("play", *bots, *ONE_BOARD, "--export", file, cwd=cwd, env=env)
        game = records(file)[0]
        assert not any("forfeit" in ply for ply in game["plies"])
        return [game["versions"][game["bots"].index(bot)] for bot in bots]

    return play


@pytest.mark.long
def test_a_folder_runs_in_itself_and_a_file_in_the_callers(cli, tmp_path):
    new = shutil.copytree(CASES / "weights", tmp_path / "weights") / "new"
    flags = "--jobs=1", "--move-time=1m", "--seed=1", "--json", "--export=../games.jsonl"
    assert json.loads(cli("compare", ".", "../old", *flags, cwd=new).stdout)["stronger"] == "."
    assert len(set(records(new.parent / "games.jsonl")[0]["versions"])) == 2
    said = cli("play", "../old/bot.py", "house-random", *ONE_BOARD, "--verbose", cwd=new).stderr
    assert "LOADED {'sign': 1}" in said
    again = cli("game", "repro", "../games.jsonl", "../old", "--game=1", "--json", cwd=new)
    assert json.loads(again.stdout)["differences"] == 0


def test_bots_save_their_logs_when_the_games_are_over(cli, tmp_path):
    subprocess.run(["cc", "-o", tmp_path / "bot", CASES / "flush" / "bot.c"], check=True)
    bots = CASES / "flush" / "bot.py", "stdio:./bot"
    assert "SUMMARY" in cli("play", *bots, *ONE_BOARD, "--verbose", cwd=tmp_path).stderr
    assert all((tmp_path / f"{log}.log").read_text() for log in ("py-bot", "py-atexit", "c-bot"))


@pytest.mark.long
def test_data_changes_a_version_and_what_the_bot_writes_does_not(versions, tmp_path):
    for name in ("python", "program", "plain"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "weights.txt").write_text("1")
    saves = "open('seen.csv', 'a').write('x')"
    write_bot(tmp_path / "python", f"open('weights.txt'); {saves}", "bot.py")
    command = script(tmp_path / "program", load=saves).removeprefix("stdio:")
    (tmp_path / "program" / "bot.toml").write_text(f'run = "{command}"')
    plain = write_bot(tmp_path / "plain", name="bot.py")
    bots = "python", "program", "plain"
    first = versions(*bots)
    assert first[2] == _hash([plain])
    assert versions(*bots) == first
    for name in bots:
        (tmp_path / name / "weights.txt").write_text("2")
    assert [new == old for new, old in zip(versions(*bots), first, strict=True)] == [0, 0, 1]


@pytest.mark.parametrize("manifest", ["", 'build = "cc -o bot bot.c"\nrun = "./bot"'])
@pytest.mark.long
def test_an_export_in_a_programs_folder_is_no_part_of_its_version(versions, tmp_path, manifest):
    shutil.copy(CASES / "flush" / "bot.c", tmp_path)
    (tmp_path / "games.jsonl").write_text("old\n")
    if manifest:
        (tmp_path / "bot.toml").write_text(manifest)
    assert versions(".", ".@x=1") == versions(".", ".@x=1")


def test_a_misspelled_option_gets_a_warning(cli, tmp_path):
    bot = write_bot(tmp_path, "os.getenv('BOT_DEPTH'), 'max-room'")
    done = cli("play", f"{bot}@depth=1,max_room=2,dept=3", script(tmp_path), *ONE_BOARD)
    assert done.stderr == f"Warning: The code of {bot} never names the option dept.\n"


def test_a_bots_data_is_what_its_code_names(tmp_path):
    data = ["a b[1].txt", "books/deep/x.bin", "lib/table.bin", "net-3.npz", "w.json"]
    for name in [*data, "README.md", "games.jsonl", "out.log", "other.json", "ignored.bin"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / ".gitignore").write_text("ignored.bin")
    (tmp_path / "train.py").write_text("open('games.jsonl')")
    (tmp_path / "lib" / "net.py").write_text("import bot\nload(f'{HERE}/net-{size}.npz')")
    names = "'./w.json', 'books', 'out.log', 'ignored.bin', '*', 'a b[1].txt', f'{x}'"
    (bot := tmp_path / "bot.py").write_text(f"from lib.net import x\n{names}")
    assert sorted(data_files(bot)) == [tmp_path / name for name in data]
    (inner := tmp_path / "books" / "main.py").write_text("open('w.json')")
    assert data_files(inner, tmp_path) == [tmp_path / "w.json"]


def test_options_reach_every_kind_of_bot_and_are_part_of_its_version(versions, tmp_path):
    load = "import fishbot\nassert fishbot.option('depth', 1) in (1, 3)\n"
    saves = "open(f\"{os.environ.get('BOT_DEPTH')}.log\", 'w')"
    (tmp_path / "b.py").write_text(f"import os\n{load}{saves}\n{FIRST.format('pass')}")
    lines = script(tmp_path, load=saves)
    assert len(set(versions("b.py", "b.py@depth=3,room=.5", lines, f"{lines}@depth=7"))) == 4
    assert {file.stem for file in tmp_path.glob("*.log")} == {"None", "3", "7"}


@pytest.mark.parametrize(
    ("argument", "code", "options"),
    [
        ("b.py@room=0.5, max-Depth=3", "b.py", {"BOT_MAX_DEPTH": "3", "BOT_ROOM": "0.5"}),
        ("b.py@to=a@b=c", "b.py", {"BOT_TO": "a@b=c"}),
        ("v@x=1", "v@x=1", {}),
        ("v@x=1@y=", "v@x=1", {"BOT_Y": ""}),
        ("stdio:sh v@x=1", "stdio:sh v@x=1", {}),
        ("stdio:ssh me@host", "stdio:ssh me@host", {}),
        ("stdio:run a@b=1 --fast@x=2", "stdio:run a@b=1 --fast", {"BOT_X": "2"}),
        ("missing.py@x=1", "missing.py", {"BOT_X": "1"}),
    ],
)
def test_options_are_split_off_unless_the_path_exists(
    tmp_path, monkeypatch, argument, code, options
):
    monkeypatch.chdir(tmp_path)
    for name in ("b.py", "v", "v@x=1"):
        Path(name).touch()
    assert split_options(argument) == (code, tuple(options.items()))


@pytest.mark.parametrize("options", ["", "depth", "a=1,", "a=1,A=2", "3d=1", "a=" + "x" * 1000])
def test_options_that_cannot_be_read_are_refused(options):
    with pytest.raises(Invalid, match="option"):
        split_options(f"{__file__}@{options}")


def test_an_option_takes_the_type_of_its_default(monkeypatch):
    monkeypatch.setenv("BOT_DEEP_SEARCH", "0")
    found = [fishbot.option("deep_search", default) for default in (True, 3, 0.5, "x")]
    assert repr(found) == "[False, 0, 0.0, '0']" and fishbot.option("other", 3) == 3
    monkeypatch.setenv("BOT_ROOM", "0.5")
    with pytest.raises(ValueError, match="room must be a whole number"):
        fishbot.option("room", 1)
