"""The pages without an arena: `arena play human` and `arena game view`."""

import json
import re
import signal
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from arena.rules import record
from arena.rules.board import deal
from arena.rules.position import Position
from arena.system.children import clean_environment, python, spawn
from tests.rig import wait_for
from tests.rig.web import Web
from tests.web.players import Player, expect_review, play_to_the_end, text_of
from tests.web.visitors import FORM

pytestmark = pytest.mark.long

DATA = Path(__file__).parents[1] / "data"
BOT = "def choose(turn):\n    print('hello')\n    return turn.legal_actions[0]\n"


class Command:
    """A command that serves pages, with a browser that only notes its address."""

    get = Web.get

    def __init__(self, stack, folder, *args):
        env = clean_environment() | {"BROWSER": f"sh -c 'echo $0 > {folder}/opened' %s"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = python("arena", *map(str, args))
        self.process = stack.enter_context(spawn(command, cwd=folder, env=env, **pipes))
        stack.callback(self.process.kill)
        self.url = self.process.stdout.readline().decode().strip()
        assert self.url.startswith("http://127.0.0.1:"), self.process.stderr.read()
        opened = folder / "opened"
        wait_for(lambda: opened.exists() and opened.read_text().strip() == self.url)

    def player(self):
        player = Player(self, {"cookie": ""})
        player.path = self.get("/").headers["location"]
        return player

    def interrupt(self):
        """Press Ctrl-C, and return all that the command has printed since its address."""
        children = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(signal.SIGINT)
        printed = b"".join(self.process.communicate(timeout=60)).decode()
        assert self.process.returncode == 0 and not re.search(r'File ".*/arena/', printed)
        assert not psutil.wait_procs(children, 60)[1]
        return printed

    def check_links(self, *paths):
        for path in paths:
            links = re.findall(r'(?:href|src)="(/[^"]*)"', self.get(path).text)
            assert links and all(self.get(link).status in (200, 303) for link in set(links))


def test_a_person_plays_a_local_bot_in_the_browser(page, stack, tmp_path):
    (tmp_path / "bot.py").write_text(BOT)
    (export := tmp_path / "games.jsonl").write_text("what it held\n")
    flags = "--seed=7", "--move-time=60s", "--export", export
    command = Command(stack, tmp_path, "play", "bot.py", "human", "house-greedy", *flags)
    command.check_links("/play/local-1", "/play/nothing", "/bots")
    assert export.read_text() == "what it held\n"
    page.goto(command.url)
    play_to_the_end(page, lambda spot: spot.click())
    expect_review(page)
    command.check_links(urlsplit(page.url).path)
    page.get_by_role("button", name="Play again").click()
    expect(page.locator("#line")).to_contain_text("Your turn")
    page.close()
    printed = command.interrupt()
    assert "Game local-1: " in printed and "hello" not in printed
    record.verify(played := record.from_json(json.loads(export.read_text())))
    assert (played.bots, played.board) == (("bot.py", "human", "house-greedy"), deal(7, 0))


def test_a_bot_named_human_may_crash_in_a_game_from_a_position(stack, tmp_path):
    (tmp_path / "human").mkdir()
    (tmp_path / "human/bot.py").write_text("def choose(turn):\n    return 1 / 0\n")
    position = Position.start(deal(1, 0), 2)
    for _ in range(8):
        position = position.play(position.legal_actions[0])
    (tmp_path / "start.txt").write_text(str(position))
    flags = "--positions=start.txt", "--move-time=60s"
    command = Command(stack, tmp_path, "play", "human", "./human", *flags)
    player = command.player()
    assert player.turn()["legal"] == list(position.legal_actions)
    assert "./human forfeited" in command.get(player.finish()).text
    assert player.start().turn()["plies"] == 0
    for headers in ({"host": f"rebound.test:{urlsplit(command.url).port}"}, {"origin": "null"}):
        assert command.get(f"{player.path}/give-up", FORM | headers, "").status == 403
    assert "ZeroDivisionError" in command.interrupt()


def test_a_files_games_are_listed_and_each_has_its_replay(page, stack, tmp_path):
    lines = [*(DATA / "forfeits.jsonl").read_text().splitlines(), '{"players": 9}']
    lines += (DATA / "games.jsonl").read_text().splitlines()
    lines[0] = json.dumps(json.loads(lines[0]) | {"id": "../<b>", "bots": None})
    (tmp_path / "all.jsonl").write_text("\r\n".join(lines), encoding="utf-16")
    command = Command(stack, tmp_path, "game", "view", "all.jsonl")
    assert "line 19 of all.jsonl is not valid" in text_of(command.get("/"))
    assert json.loads(command.get("/games/1/record.json").text)["id"] == "../<b>"
    assert [command.get(f"/games/{id}").status for id in (0, 19, 140, "x")] == [404, 400, 404, 404]
    page.goto(command.url)
    page.get_by_role("link", name="Next").click()
    page.get_by_role("link", name="Replay game 101").click()
    expect_review(page)
    page.close()
    command.check_links("/?page=2", "/games/1")
    command.interrupt()
    picked = Command(stack, tmp_path, "game", "view", "all.jsonl", "--game=../<b>")
    assert picked.url.endswith("/games/1")


def test_a_game_of_a_file_is_shown_in_the_terminal(cli):
    file = DATA / "forfeits.jsonl"
    second = json.loads(file.read_text().splitlines()[1])
    shown = json.loads(cli("game", "show", file, "--game=2", "--json").stdout)
    assert record.from_json(shown).plies == record.from_json(second).plies
    assert "forfeited (" in cli("game", "show", file).stdout


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("human", "one to three bots"),
        ("human a b c d", "one to three bots"),
        ("human human house-greedy", "./human"),
        ("human house-greedy --boards=2", "--boards does not go with human"),
        ("human house-greedy --json", "--json does not go with human"),
        ("human a a --move-time-for=human=1s", "once for any of a#2, a#3"),
    ],
)
def test_what_makes_no_sense_with_a_person_is_refused(cli, args, words):
    assert words in cli("play", *args.split(), status=2).stderr
