import json
import signal
import subprocess
from collections import Counter

import psutil
import pytest

from arena.system.children import python, spawn
from tests.commands import gone
from tests.programs.scripts import script
from tests.rig import wait_for

FIRST = "def choose(turn):\n    {}\n    return turn.legal_actions[0]\n"


def write_bot(folder, line="pass", name="first.py"):
    (folder / name).write_text("import os, time\n" + FIRST.format(line))
    return folder / name


def records(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


@pytest.mark.long
def test_an_export_is_replaced_only_once_there_are_new_games(cli, tmp_path):
    (file := tmp_path / "games.jsonl").write_text("old\n")
    flags = "house-random", "--boards=2", "--move-time=1m", "--export", file
    cli("play", write_bot(tmp_path, "not Python at all"), *flags, status=1)
    assert file.read_text() == "old\n"
    cli("play", write_bot(tmp_path), *flags)
    assert len(records(file)) == 4


def test_every_kind_of_bot_takes_every_seat_and_none_spoils_the_json(cli, tmp_path):
    cli("bot", "new", tmp_path / "project")
    chatty = write_bot(tmp_path, "print('{'); os.write(1, b'[')")
    bots = ["house-greedy", str(chatty), str(tmp_path / "project"), script(tmp_path)]
    file = tmp_path / "games.jsonl"
    done = cli(
        "play", *bots, "--boards=2", "--move-time=1m", "--export", file, "--json", "--verbose"
    )
    rows, games = json.loads(done.stdout)["bots"], records(file)
    assert [(row["bot"], row["games"], row["forfeits"]) for row in rows] == [
        (b, 8, 0) for b in bots
    ]
    assert sum(row["score"] for row in rows) == pytest.approx(2, abs=0.001)
    assert all(row["low"] <= row["score"] <= row["high"] for row in rows)
    assert Counter(seat for g in games for seat in enumerate(g["bots"])) == {
        (seat, bot): 2 for seat in range(4) for bot in bots
    }
    assert [game["board"] == games[0]["board"] for game in games] == [True] * 4 + [False] * 4
    assert f"{chatty}: {{" in done.stderr
    assert "All 8 games hold" in cli("verify", file).stdout


def test_a_bot_plays_itself_and_only_one_thinks_for_each_job(cli, tmp_path):
    bot = write_bot(tmp_path, "os.mkdir('thinking'); time.sleep(0.001); os.rmdir('thinking')")
    flags = "--boards=1", "--jobs=1", "--move-time=1m", "--draw"
    shown = cli("play", bot.name, bot.name, *flags, cwd=tmp_path)
    assert "Ply 1: first.py#1 plays" in shown.stdout
    assert [line.split()[1] for line in shown.stdout.splitlines()[-2:]] == ["50.0%"] * 2
    assert shown.stderr == ""


@pytest.mark.parametrize(
    ("fault", "stdio", "limit", "told"),
    [
        ("1 / 0", False, "1m", "ZeroDivisionError"),
        pytest.param(
            "time.sleep(600)", False, "3s", "did not answer in time", marks=pytest.mark.long
        ),
        pytest.param("os._exit(7)", False, "3s", "exit code 7", marks=pytest.mark.long),
        ("os._exit(7)", True, "1m", "exit code 7"),
    ],
)
def test_a_forfeit_is_explained_and_costs_only_its_own_game(
    cli, tmp_path, fault, stdio, limit, told
):
    once = f"if not os.path.exists('failed'): os.mkdir('failed'); {fault}"
    bot = script(tmp_path, think=once) if stdio else write_bot(tmp_path, once)
    flags = "--boards=1", "--jobs=1", f"--move-time={limit}", "--json"
    done = cli("play", bot, "house-random", *flags, cwd=tmp_path)
    assert [row["forfeits"] for row in json.loads(done.stdout)["bots"]] == [1, 0]
    assert told in done.stderr


def test_a_bot_that_cannot_start_is_named_with_the_cause(cli, tmp_path):
    (bot := tmp_path / "broken.py").write_text("import no_such_module\n")
    error = cli("play", "house-random", bot, "--jobs=1", status=1).stderr
    assert error.startswith(f"Error: {bot}: ")
    assert "no_such_module" in error


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["play", "house-random"], 2, "2 to 100 bots"),
        (["play", "house-random", "house-typo"], 1, "There is no file house-typo"),
        (["compare", "house-random", "house-random", "--export=bot.py"], 2, "would overwrite"),
    ],
)
def test_a_wrong_command_gets_one_line(cli, tmp_path, words, status, cause):
    (line,) = cli(*words, status=status, cwd=tmp_path).stderr.splitlines()
    assert cause in line


def test_compare_counts_whole_pairs_in_scheduled_order_up_to_its_cap(cli, tmp_path):
    """The first game ends only when the other job has played all the rest."""
    hold = (
        "open(turn.game_id, 'w').close()\n"
        "    while turn.game_id == 'local-1' and not os.path.exists('local-6'): time.sleep(0.01)"
    )
    bot, file = write_bot(tmp_path, hold), tmp_path / "games.jsonl"
    flags = "--max-games=7", "--jobs=2", "--move-time=2m", "--export", file, "--json"
    result = json.loads(cli("compare", bot, "house-greedy", *flags, cwd=tmp_path).stdout)
    assert (result["stronger"], result["verdict"], result["games"]) == (None, "undecided", 6)
    assert sum(result["pairs"]) == 3
    assert [game["id"] for game in records(file)] == [f"local-{n}" for n in range(1, 7)]


def test_compare_names_the_old_bot_if_that_is_the_stronger(cli, tmp_path):
    bot, flags = str(write_bot(tmp_path)), ("--margin=200", "--seed=1", "--move-time=1m", "--json")
    result = json.loads(cli("compare", bot, "house-greedy", *flags).stdout)
    assert result["stronger"] == "house-greedy"
    assert result["elo"] < 0 < result["error"]
    assert result["sentence"].startswith(f"house-greedy is stronger than {bot} by ")


def test_ctrl_c_gives_the_score_so_far_and_leaves_no_process(tmp_path, stack):
    file = tmp_path / "games.jsonl"
    words = "play", "house-random", "house-greedy", "--boards=1000000", "--jobs=1", "--json"
    command = python("arena", *words, f"--export={file}")
    process = stack.enter_context(spawn(command, stdout=subprocess.PIPE))
    stack.callback(process.kill)
    wait_for(lambda: file.exists() and file.read_text())
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT)
    assert json.loads(process.communicate()[0])["games"] == len(records(file))
    assert process.returncode == 130
    wait_for(lambda: gone(children))
