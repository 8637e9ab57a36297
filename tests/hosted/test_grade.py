"""`arena grade` against a real arena, whose runner plays the submitted bots."""

import csv
import io
import json
import signal
import subprocess
from datetime import UTC, datetime

import pytest

import fishbot
from arena.system.children import clean_environment, python, spawn
from arena.v1.bots_pb2 import DisqualifyBotRequest, EraseBotRequest
from arena.v1.staff_pb2 import AddStaffMemberRequest
from tests.hosted.hosts import host, log_of, python_bot, with_sandbox
from tests.rig import wait_for

pytestmark = pytest.mark.long


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "Give --against, --as-of"),
        (["--tag=5b", "--extend=ada"], "Write an extension like"),
        (["--tag=5b", "--extend=ada=2020-01-02", "--extend=Ada=2020-01-03"], "two extensions"),
        (["--resume=1"], "--resume goes only with"),
    ],
)
def test_flags_that_do_not_fit_are_refused(cli, flags, words):
    assert words in cli("grade", "--against=a", "--as-of=2020-01-01", *flags, status=2).stderr


def test_a_bot_carries_nothing_from_a_hidden_game_into_a_public_log(new_arena, tmp_path):
    arena = with_sandbox(new_arena("--runner", "--house-bots"))
    gossip = python_bot(tmp_path, load="seen = set()", think="seen.add(turn.game_id); print(seen)")
    host(arena, "ada", gossip)
    hidden, public = (
        arena.games(arena.finish(arena.create(["ada", "house-random"], hidden=is_hidden)).id)
        for is_hidden in (True, False)
    )
    logs = "".join(log_of(arena, "ada", game) for game in public)
    assert [game.id in logs for game in (*hidden, *public)] == [False, False, True, True]


def test_a_grading_outlives_its_command_a_restart_and_a_backup(new_arena, cli, stack, tmp_path):
    arena = with_sandbox(new_arena("--runner", "--house-bots"))
    token, version = host(arena, "tidy", python_bot(tmp_path / "tidy"))
    host(arena, "cheat", python_bot(tmp_path / "cheat", think="return 9999"))
    deadline = datetime.now(UTC).isoformat()
    later = python_bot(tmp_path / "later", pick=-1)
    assert fishbot.submit(later, address=arena.address, token=token).passed
    cli("bot", "delete-version", "tidy", version, "--addr", arena.address, "--token", token)
    _, reference = host(arena, "ref", python_bot(tmp_path / "ref", load="time.sleep(0.5)"))
    staff = arena.call("staff", "AddStaffMember", AddStaffMemberRequest(name="tom")).token
    terms = "--against=house-random,ref", f"--as-of={deadline}", "--boards=2", "--move-time=20s"

    env = clean_environment() | {"ARENA_ADDR": arena.address, "ARENA_TOKEN": staff}
    command = python("arena", "grade", "--bots=tidy,cheat", *terms)
    with (tmp_path / "said").open("w") as said:
        waiting = stack.enter_context(spawn(command, env=env, stderr=said, stdout=subprocess.PIPE))
    stack.callback(waiting.kill)
    wait_for(lambda: "has started" in (tmp_path / "said").read_text())
    waiting.send_signal(signal.SIGINT)
    assert waiting.wait() and "--resume 1" in (tmp_path / "said").read_text()
    assert arena.stop() == 0
    arena.start()

    sheet = cli("grade", "--resume=1", on=arena).stdout
    cheat, tidy = csv.DictReader(io.StringIO(sheet.removeprefix("\ufeff")))
    assert (cheat["status"], cheat["mean"], cheat["illegal forfeits"]) == ("graded", "0", "8")
    assert (tidy["status"], tidy["version"]) == ("graded", version)
    games = [game for game in arena.games("1") if {*game.entrants} == {"tidy", f"ref@{reference}"}]
    ranks = [dict(zip(g.bots, (r.rank for r in g.results), strict=True)) for g in games]
    won = sum((each["tidy"] <= each["ref"]) + (each["tidy"] < each["ref"]) for each in ranks)
    assert len(games) == 4 and float(tidy["v ref"]) == won / 8

    (export := tmp_path / "export").write_text(
        cli("tournament", "export", "1", "--full", on=arena).stdout
    )
    cli("verify", export)
    cli("backup", tmp_path / "backup.gz", on=arena)
    arena.stop()
    copy = with_sandbox(new_arena("--runner", "--house-bots"))
    cli("restore", tmp_path / "backup.gz", on=copy)
    assert cli("grade", "--resume=1", on=copy).stdout == sheet
    [again] = json.loads(cli("grade", "--bots=tidy", *terms, "--json", on=copy).stdout)
    assert (again["version"], again["scores"]["ref"]) == (version, won / 8)
    assert copy.tournament("2").seed == copy.tournament("1").seed

    copy.call("bots", "DisqualifyBot", DisqualifyBotRequest(name="tidy", reason="Copied."))
    pseudonym = copy.call("bots", "EraseBot", EraseBotRequest(name="cheat")).bot.name
    after = cli("grade", "--resume=1", "--json", on=copy).stdout
    statuses = {grade["bot"]: grade["status"] for grade in json.loads(after)}
    assert statuses == {pseudonym: "graded", "tidy": "disqualified"} and "cheat" not in after
    assert not any(score for grade in json.loads(after) for score in grade["scores"].values())
