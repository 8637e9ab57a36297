"""`arena schedule edit`, and the requests that it makes."""

import json
from datetime import UTC, datetime

import pytest

from arena.client.schedule_edits import update_request
from arena.common.errors import Invalid
from arena.v1.schedules_pb2 import CreateScheduleRequest, Schedule, UpdateScheduleRequest


@pytest.mark.long
def test_an_edit_changes_what_is_named_and_keeps_the_rest(arena, cli, name):
    def schedule(command, *flags):
        return json.loads(cli("schedule", command, own, *flags, "--json", on=arena).stdout)

    own, flags = name(), ("--bots=house-random,house-greedy", "--swiss=1", "--boards=1")
    made = schedule("create", "--cron=0 3 1 1 *", "--timezone=Asia/Tokyo", "--unrated", *flags)
    run = schedule("run", "--wait")
    assert schedule("edit", "--boards=9", "--dry-run")["preview"]["games_total"] == 18

    edited = schedule("edit", "--playoff=2", "--move-time=2s", "--reset=unrated")
    changes = {"move_time_ms": 2000, "unrated": False}
    changes["format"] = made["tournament"]["format"] | {"playoff": 2}
    assert edited["tournament"] == made["tournament"] | changes
    assert edited["next_run"] == made["next_run"]
    assert [each["tournament"] for each in edited["runs"]] == [run["id"]]

    edited = schedule("edit", "--at=2099-06-01 14:00", "--boards=5", "--groups=1")
    assert (edited["cron"], edited["next_run"]) == (None, "2099-06-01T05:00:00Z")
    assert (edited["tournament"]["boards"], edited["preview"]["format"]["name"]) == (5, "bracket")

    for wrong, status, cause in (
        ("--cron=often", 1, "cron"),
        ("--reset=colour", 2, "Cannot reset colour"),
        ("--versions-as-of=2099-07-01", 2, "before the deadline"),
        ("--json", 2, "Say what to change"),
    ):
        assert cause in cli("schedule", "edit", own, wrong, on=arena, status=status).stderr
    assert schedule("show")["tournament"] == edited["tournament"]


@pytest.mark.parametrize(
    ("changes", "paths"),
    [
        ({"tag": "spring"}, ["tournament.bots", "tournament.tag"]),
        ({"gauntlet": "ada"}, ["tournament.bracket", "tournament.gauntlet"]),
        ({"seed": None}, ["tournament.seed"]),
        ({"versions_as_of": "2030-01-01"}, ["tournament.versions_as_of"]),
    ],
)
def test_an_option_replaces_those_that_it_rules_out(changes, paths):
    tournament = {"bots": ["ada", "bob"], "bracket": {"groups": 1, "playoff": 2}, "players": 2}
    stored = Schedule(name="s", cron="@daily", time_zone="UTC", tournament=tournament)
    assert update_request(stored, changes, "", "", "").update_mask.paths == paths


def test_a_moved_deadline_moves_a_run_that_waits_for_its_last_minute():
    at = datetime(2030, 1, 1, 23, 59, tzinfo=UTC)
    stored = Schedule(name="s", run_time=at, time_zone="UTC")
    request = update_request(stored, {"versions_as_of": "2030-01-01"}, "", "", "")
    assert request.schedule.run_time.ToJsonString() == "2030-01-02T00:00:00Z"


@pytest.mark.parametrize("paths", [[], ["runs"], ["name"], ["tournament.colour"], ["cron.x"]])
def test_a_mask_that_names_no_option_is_refused(arena, name, paths):
    schedule = Schedule(name=name(), cron="0 3 1 1 *")
    arena.call("schedules", "CreateSchedule", CreateScheduleRequest(schedule=schedule))
    request = UpdateScheduleRequest(schedule=schedule, update_mask={"paths": paths})
    with pytest.raises(Invalid, match="update_mask"):
        arena.call("schedules", "UpdateSchedule", request)
