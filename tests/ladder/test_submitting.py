"""From a submission to its rating, with a real runner, the commands and the pages."""

import json

import pytest

from arena.v1.submissions_pb2 import ListLogsRequest
from tests.hosted.hosts import python_bot, with_sandbox
from tests.rig import wait_for
from tests.rig.audit import audit
from tests.rig.crowd import crowd
from tests.rig.web import Web

GREEDY = """\
print("greedy is thinking")
return max(turn.legal_actions, key=lambda action: turn.position.floes[action.target])"""
STINGY = GREEDY.replace("max", "min").replace("greedy", "stingy")


@pytest.mark.long
@pytest.mark.timeout(400)
def test_a_second_version_is_rated_and_found_stronger(new_arena, cli, stack, tmp_path):
    arena = with_sandbox(new_arena("--runner"))
    stack.enter_context(crowd(arena.address, {"outside": arena.register("outside")}))
    old, new = python_bot(tmp_path / "old", STINGY), python_bot(tmp_path / "new", GREEDY)
    unrated = cli("bot", "submit", "ada", old, "--rate", on=arena, status=1)
    assert "has no rating yet. No ladder is running" in unrated.stdout
    started = cli("ladder", "start", "--precision=400", "--move-time=5s", on=arena).stdout
    assert "tables of 2: 5s a move, until ratings are known to ±400" in started

    done = cli("bot", "submit", "ada", new, "--wait", "--rate", "--json", on=arena, timeout=300)
    submitted = json.loads(done.stdout)
    summary, previous = submitted["summary"], arena.submissions("ada")[1].version
    assert not summary["rating"]["provisional"] and summary["places"] == 2
    assert summary["comparison"]["conclusion"] == "stronger"
    start = f"Version {submitted['version']} of ada is stronger than {previous} (+"
    assert summary["sentence"].startswith(start) and "and is rated" in summary["sentence"]
    assert start in cli("bot", "versions", "ada", on=arena).stdout
    wait_for(
        lambda: not arena.metrics()["arena_ladder_backlog"] + len(arena.runners()[0].running_jobs)
    )
    assert "resting" in cli("ladder", "show", on=arena).stdout

    played, counted = arena.games(), arena.metrics()
    compared = [game for game in played if game.compared_version]
    assert counted["arena_ladder_games_total{kind=comparison}"] == len(compared)
    assert counted["arena_time_to_rating_seconds_count"] >= 1 and audit(arena, []).is_clean
    logs = arena.call(
        "submissions", "ListLogs", ListLogsRequest(bot="ada", game_id=compared[-1].id)
    )
    assert sorted(log.text[:6] for log in logs.logs) == ["greedy", "stingy"]
    listed = json.loads(cli("game", "list", "--bot=ada", "--limit=0", "--json", on=arena).stdout)
    assert [game["id"] for game in listed] == [game.id for game in reversed(played)]
    (records := tmp_path / "ladder.jsonl").write_text(cli("ladder", "export", on=arena).stdout)
    assert f"{len(played)} games" in cli("verify", records).stdout
    with Web(arena) as web:
        assert start in web.get("/bots/ada").text and "resting" in web.get("/ladder").text
        assert "comparison of two versions" in web.get(f"/games/{compared[0].id}").text

    cli("ladder", "stop", on=arena)
    cli("game", "void", "--runner", played[0].runner, "--since=2020-01-01 00:00", on=arena)
    [now, _] = json.loads(cli("bot", "versions", "ada", "--json", on=arena).stdout)
    assert not (now["summary"]["comparison"]["games"] or now["summary"]["rating"])
