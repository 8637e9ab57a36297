"""Fills a small arena, and stores it as the next release's sample. `make baseline` runs it."""

import gzip
import json
import lzma
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import fishbot
from arena.store.keys import FORMAT
from arena.v1.bots_pb2 import RevokeBotTokenRequest
from arena.v1.submissions_pb2 import DeleteVersionRequest
from tests.commands import run_arena
from tests.hosted.hosts import RUNNER_TOKEN, host, python_bot, start_runner
from tests.release.stored import Stored, ask
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.crowd import crowd
from tests.rig.webhook import MockReceiver
from tests.rig.wheels import only_from, wheel
from tests.wire_bots import WireBot

PATIENCE_MS = 3_600_000
TALKING = """\
if turn.position.players[turn.seat].unplaced:
    turn.note = "a note"
    print("a line of the log")"""
TEAM = {
    "headings": ["ID"],
    "bots": [{"bot": {"name": "team"}, "rows": [{"cells": ["S002"], "author": "Eve"}]}],
}
FAR_AWAY = "2999-01-01T12:00:00Z"


def start_sample_runner(stack, arena, folder):
    env = only_from(folder / "wheels")
    return start_runner(stack, arena, folder / "runner", "--runner-name=sample", env=env)


def fill(arena, folder, stack):
    """Returns the tokens."""
    call = partial(ask, arena)
    runner = start_sample_runner(stack, arena, folder)
    tokens = {name: arena.register(name) for name in ("ada", "bob", "cy", "dee", "revoked")}
    call("arena", "UpdateFrontPage", name="Copa Pingüino", about="# Rules\n\nBe quick.")
    with arena.client(call("staff", "AddStaffMember", name="assistant")["token"]) as staff:
        staff.call(staff.bots.RevokeBotToken, RevokeBotTokenRequest(name="revoked"))
    call("web_sessions", "CreateWebSession")  # which every later version must be able to load
    about = {"name": "ada", "title": "Pingüino", "author": "Ada", "tags": ["class-a"]}
    call("bots", "UpdateBot", bot=about, update_mask="title,author,tags")
    call("bots", "UpdateBot", bot={"name": "revoked", "retired": True}, update_mask="retired")
    member = {"bot": about, "rows": [{"cells": ["ada", "S001"], "author": "Ada"}]}
    call("bots", "ImportBots", headings=["Login", "ID"], bots=[member])

    tokens["hosted"], earlier = host(arena, "hosted", python_bot(folder / "first"))
    for code, passes in [
        (python_bot(folder / "second", think=TALKING), True),
        (python_bot(folder / "broken", load="os._exit(3)"), False),
        (python_bot(folder / "forfeiting", pick=999), False),
    ]:
        assert fishbot.submit(code, address=arena.address, token=tokens["hosted"]).passed == passes

    with crowd(arena.address, {name: tokens[name] for name in ("ada", "bob", "cy")}):
        arena.finish(first := arena.create(["ada", "bob", "hosted"], title="Round robin"))
        call("games", "VoidGame", id=arena.games(first)[0].id, reason="A power cut")
        wait_for(lambda: len(arena.games(first)) == 7)
        arena.finish(first)
        arena.finish(arena.create(["ada", "bob", "cy"], players=3))
        arena.finish(arena.create(["ada", "bob", "cy", "dee"], players=4, patience_ms=1000))
        arena.finish(arena.create(["ada", "bob", "cy"], gauntlet={"bot": "cy"}, unrated=True))
        arena.finish(arena.create(["ada", "bob", "cy"], bracket={"groups": 1, "playoff": 2}))
        arena.finish(arena.create(["hosted", f"hosted@{earlier}"], unrated=True))
        arena.finish(arena.create(["ada", "bob", "cy"], swiss={"rounds": 3, "playoff": 2}))

        arena.finish(arena.create(["ada", "hosted"], title="Hidden", hidden=True))

        disqualify_and_erase(arena)
        run_ladder(arena)
        grade(arena, folder)

        # Neither can come due, whenever the arena is opened.
        terms = {"bots": ["ada", "bob"], "boards": 1, "time_control": {"move_time_ms": 10_000}}
        once = {"name": "final", "run_time": FAR_AWAY, "time_zone": "Europe/Amsterdam"}
        for schedule in (once, {"name": "yearly", "cron": "0 22 1 6 *"}):
            call("schedules", "CreateSchedule", schedule={**schedule, "tournament": terms})
        call("schedules", "PauseSchedule", name="yearly")
        arena.finish(call("schedules", "RunSchedule", name="yearly")["run"]["tournament_id"])

        # dee is away, so these stop half way. The last is left so.
        waiting = partial(arena.create, ["ada", "bob", "dee"], patience_ms=PATIENCE_MS)
        cancelled, unfinished = waiting(), waiting(bracket={"groups": 1, "playoff": 2})
        wait_for(lambda: all(arena.tournament(i).games_done == 2 for i in (cancelled, unfinished)))
        arena.cancel(cancelled)
    hold_a_game(arena, folder, stack, runner, tokens["cy"])
    runner = call("runners", "RotateRunnerToken")["token"]
    return {"admin": arena.admin_token, "runner": runner, "bots": tokens}


def disqualify_and_erase(arena):
    """Leave a Swiss tournament with a disqualified and an erased entrant, and an erased member."""
    tokens = {name: arena.register(name) for name in ("cheater", "leaver")}
    with crowd(arena.address, tokens):
        arena.finish(arena.create(["ada", *tokens], players=3, swiss={"rounds": 2}))
    ask(arena, "bots", "ImportBots", **TEAM)
    ask(arena, "bots", "DisqualifyBot", name="cheater", reason="It is a copy.")
    ask(arena, "bots", "EraseBot", name="leaver")
    ask(arena, "bots", "EraseBot", name="team", member="Eve")


def run_ladder(arena):
    """Leave a ladder that has played rated games and a comparison, and that nobody is on now."""
    options = {"precision": 400, "time_control": {"move_time_ms": 5000}}
    ask(arena, "ladder", "StartLadder", ladder=options)
    versions = partial(ask, arena, "ladder", "ListVersionSummaries", bot="hosted")
    wait_for(lambda: versions()["summaries"][0].get("comparison"))
    ask(arena, "ladder", "StartLadder", ladder=options | {"tag": "next-year"})
    wait_for(lambda: not arena.metrics()["arena_games_running"])
    ask(arena, "games", "VoidGame", id=arena.games()[-1].id)


def grade(arena, folder):
    """Leave a grading in which an extension let a version play that its author had deleted."""
    deadline = datetime.now(UTC).isoformat()
    token, version = host(arena, "student", python_bot(folder / "handed-in"))
    extensions = {"student": datetime.now(UTC).isoformat()}
    later = python_bot(folder / "later", load="import ice", pick=-1)
    (later / "bot.toml").write_text("players = [2]")
    assert fishbot.submit(later, address=arena.address, token=token).passed
    with arena.client(token) as author:
        deletion = DeleteVersionRequest(bot="student", version=version)
        author.call(author.submissions.DeleteVersion, deletion)
    terms = {"bots": ["student", "ada"], "boards": 1, "versions_as_of": deadline}
    terms["grading"] = {"references": ["hosted"], "extensions": extensions}
    made = ask(arena, "tournaments", "CreateTournament", tournament=terms)
    arena.finish(made["tournament"]["id"])


def hold_a_game(arena, folder, stack, runner, token):
    """Leave a paused tournament in which one game has lost its runner three times."""
    with WireBot(arena.address, "cy", token) as opponent:
        id = arena.create(["cy", "hosted"], title="Held", patience_ms=PATIENCE_MS)
        for tries_left in (2, 1, 0):
            opponent.next("turns")
            runner.kill()
            assert opponent.next("ends").aborted
            if tries_left:
                runner = start_sample_runner(stack, arena, folder)
        wait_for(lambda: arena.tournament(id).held_games)
        ask(arena, "tournaments", "PauseTournament", id=id)


def questions(arena):
    yield "arena", "GetFrontPage", {}
    yield "bots", "ListBots", {}
    yield "bots", "ListRosterRows", {}
    for roster in (TEAM, {"bots": [{"bot": {"name": "leaver"}}]}):  # the hashes must still match
        yield "bots", "ImportBots", {**roster, "validate_only": True}
    yield "staff", "ListStaffMembers", {}
    yield "staff", "ListAuditEntries", {"who": "assistant", "page_size": 200}
    yield "ladder", "ListLadders", {}
    yield "ladder", "ListVersionSummaries", {"bot": "hosted"}
    yield "games", "ListGames", {"ladder": True}
    yield "grades", "ListGradings", {}
    for grading in ask(arena, "grades", "ListGradings")["tournaments"]:
        yield "grades", "ListGrades", {"id": grading["id"]}
    yield "submissions", "ListSubmissions", {"bot": "student"}
    yield "schedules", "ListSchedules", {}
    for schedule in ask(arena, "schedules", "ListSchedules")["schedules"]:
        yield "schedules", "GetSchedule", {"name": schedule["name"]}
    for tournament in ask(arena, "tournaments", "ListTournaments")["tournaments"]:
        yield "tournaments", "GetTournament", {"id": tournament["id"]}
        yield "tournaments", "GetCrossTable", {"id": tournament["id"]}
    for game in arena.games():
        yield "games", "GetGame", {"id": game.id}
    yield "games", "ListGames", {"bot": "hosted"}
    span = {"runner": "sample", "start_time": "2000-01-01T00:00:00Z"}
    yield "games", "VoidRunnerGames", {**span, "force": True, "validate_only": True}
    yield "games", "ListGames", {"tournament_id": "1"}
    won = {"opponent": "bob", "players": 2, "outcome": "OUTCOME_WON", "voided": False}
    for bot in "ada", "hosted":
        yield "games", "ListGames", {"bot": bot, "filter": won}
    for players in (2, 3, 4):
        yield "ratings", "ListRatings", {"players": players, "all_versions": True}
        yield "ratings", "GetRating", {"players": players, "bot": "ada"}
        yield "ratings", "ListRecords", {"players": players, "bot": "ada"}
    for each in ask(arena, "submissions", "ListSubmissions", bot="hosted")["submissions"]:
        yield "submissions", "GetSubmission", {"bot": "hosted", "number": each["number"]}
        if each["state"] == "SUBMISSION_STATE_PASSED":
            yield "submissions", "DownloadVersion", {"bot": "hosted", "version": each["version"]}
    yield "submissions", "ListLogs", {"bot": "hosted"}


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", 0
    return member


def record(scratch, stored):
    """Returns the folder of new files."""
    (new := scratch / "new").mkdir()
    receiver = MockReceiver()
    receiver.status = 503  # so that the events are still waiting in the sample
    flags = "--no-house-bots", f"--runner-token={RUNNER_TOKEN}", f"--webhook={receiver.url}"
    wheel(scratch / "wheels", "ice", "1", "ice")
    (packages := scratch / "packages.txt").write_text("ice")
    arena = Arena(scratch / "arena", *flags, f"--bot-packages={packages}")
    with receiver, arena, ExitStack() as stack:
        tokens = fill(arena, scratch, stack)
        assert arena.stop() == 0
    with arena:  # again, so that nobody is online
        answers = [[*asked, ask(arena, *asked[:2], **asked[2])] for asked in questions(arena)]
        run_arena("backup", new / stored.backup.name, data=arena.data)
        assert arena.stop() == 0
    with tarfile.open(new / stored.redis.name, "w:xz") as archive:
        archive.add(arena.data / "redis", "redis", filter=anonymous)
    lines = (json.dumps(answer, separators=(",", ":")) + "\n" for answer in answers)
    (new / "answers.jsonl").write_text("".join(lines))
    (new / "tokens.json").write_text(json.dumps(tokens, indent=2) + "\n")
    return new


def check_anonymous(folder):
    private = [folder.parent, Path.cwd(), Path.home(), sys.base_prefix, socket.gethostname()]
    for file in folder.iterdir():
        unpack = {".gz": gzip.decompress, ".xz": lzma.decompress}.get(file.suffix, bytes)
        data = unpack(file.read_bytes())
        for word in map(str, private):
            if len(word) > 3 and word.encode() in data:  # a shorter one turns up by chance
                sys.exit(f"{file.name} would give away {word}. Nothing was stored.")


def main():
    version = shutil.which("redis-server") and subprocess.getoutput("redis-server --version")
    if not re.search(r"v=7\.0\.", version or ""):
        sys.exit("Put Redis 7.0 on PATH. It is the oldest supported, and reads no later files.")
    stored = Stored(f"format-{FORMAT}-next")
    with tempfile.TemporaryDirectory() as scratch:
        check_anonymous(new := record(Path(scratch), stored))
        shutil.copytree(new, stored.folder, copy_function=shutil.copyfile, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
