"""The guide to running a course, block by block."""

import csv
from datetime import UTC, datetime

import pytest

import fishbot
from arena.client.token_files import read_token_file
from tests.docs.guides import Reader, blocks
from tests.hosted.hosts import python_bot, with_sandbox


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.long
def test_the_guide_leads_from_a_roster_to_the_grades_and_the_next_term(new_arena, tmp_path):
    arena = with_sandbox(new_arena("--runner", "--house-bots", "--registration=closed"))
    teacher = Reader(home := tmp_path / "teacher", ARENA_DATA=arena.data)
    (python_bot(home, pick=-1) / "bot.py").rename(home / "reference.py")
    (python_bot(home) / "autumn.csv").write_text("Team,Student\nteam1,Flo\nteam9,Gus\n")
    times = {}

    def submit(team):
        token = read_token_file(home / "class-tokens.csv")[team]["token"]
        assert fishbot.submit(home / "bot.py", address=arena.address, token=token).passed

    def let_the_deadlines_pass():
        times["2030-06-01 23:59"] = datetime.now(UTC).isoformat()
        submit("team2")
        submit("team3")
        times["2030-06-03 23:59"] = datetime.now(UTC).isoformat()

    for kind, block in blocks("organisers/course.md"):
        if kind == "csv":
            (home / "class.csv").write_text(block, "utf-8")
        elif kind == "text":
            teacher.saw(block)
        elif "$TOKEN" in block:
            token = read_token_file(home / "class-tokens.csv")["team1"]["token"]
            own = {"ARENA_ADDR": arena.address, "ARENA_DATA": tmp_path / "student"}
            Reader(home, TOKEN=token, **own).run(block)
            let_the_deadlines_pass()
        else:
            for written, real in times.items():
                block = block.replace(written, real)
            teacher.run(block)

    rows, [again] = sheet(home / "grades.csv"), sheet(home / "team3.csv")
    assert [(row["Student"], row["Student ID"], row["status"]) for row in rows] == [
        ("Zoë", "1001", "graded"),
        ("Ben", "1002", "graded"),
        ("Cy", "1003", "graded"),
        ("Dee", "1004", "late"),
        ("Eli", "1005", "nothing handed in"),
    ]
    # All have handed in the same code, so on the same boards they play the same games.
    played = [game for game in arena.games() if "teacher" in game.bots and not game.walkover]
    assert len(played) == 12 and len({tuple(game.replay.actions) for game in played}) == 4
    assert again["v teacher"] == rows[0]["v teacher"] == rows[2]["v teacher"]
    assert (home / "handed-in/team2/bot.py").read_text() == (home / "bot.py").read_text()
    assert [bot.name for bot in arena.bots() if "autumn" in bot.tags] == ["team1", "team9"]
