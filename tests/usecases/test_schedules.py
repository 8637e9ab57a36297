"""Schedules on a real Redis, by a clock that the tests set."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from google.protobuf.field_mask_pb2 import FieldMask

from arena.accounts.limits import CallerLimits
from arena.common.errors import AlreadyExists, Invalid, LeaseLost, WrongState
from arena.common.settings import Settings
from arena.competition.cron import next_time
from arena.server.wiring import Parts, ProcessParts
from arena.store import keys, schedules, tournaments
from arena.store.database import Database
from arena.store.lease import Lease
from arena.v1.schedules_pb2 import Schedule
from arena.v1.tournaments_pb2 import Tournament
from tests.samples import COMPETITION
from tests.scheduler.in_process import ADMIN

CHANGES = COMPETITION["clock_changes"]
ZONE = CHANGES["zone"]
at = datetime.fromisoformat


class World:
    def __init__(self, redis, runner):
        self.redis, self.run, self.now, self.databases = (
            redis,
            runner.run,
            at("2026-01-01T12:00Z"),
            [],
        )
        self.restart()
        for name in ("a", "b"):
            self.run(self.parts.registry.register(name, "", "", ""))

    def restart(self, home="here"):
        async def start():
            self.databases.append(db := Database(self.redis.url))
            lease = Lease(db, home)
            assert await lease.acquire()
            process = ProcessParts(Settings(), {}, CallerLimits(Settings()), None, None)
            self.db, self.parts = db, Parts(lease, process, lambda: self.now)
            await self.parts.registry.load()
            self.schedules = self.parts.usecases.schedules

        self.run(start())

    def create(self, request_id="", tournament=None, **when):
        tournament = tournament or Tournament(bots=["a", "b"])
        requested = Schedule(name="nightly", time_zone=ZONE, tournament=tournament, **when)
        return self.run(self.schedules.create(requested, request_id, False)).schedule

    def wait(self, ending=True, **time):
        self.now += timedelta(**time)
        self.run(self.schedules.run_due())
        for tournament in self.run(tournaments.running(self.db)) if ending else ():
            self.run(self.parts.usecases.tournaments.cancel(ADMIN, tournament.id))
        return self.run(schedules.get(self.db, "nightly"))


@pytest.fixture
def world(outside_redis):
    with asyncio.Runner() as runner:
        yield (world := World(outside_redis, runner))
        for db in world.databases:
            runner.run(db.close())


def test_a_weekly_time_follows_the_clock_change():
    case = CHANGES["weekly_0800_monday"]
    first = next_time("0 8 * * mon", ZONE, at(case["after"]))
    assert [first, next_time("0 8 * * mon", ZONE, first)] == list(map(at, case["next_two"]))


@pytest.mark.parametrize(
    "due",
    [
        CHANGES["daily_0230_repeated_hour"]["fire_once_at"],
        CHANGES["daily_0230_missing_hour"]["fire_at"],
    ],
)
def test_a_daily_0230_fires_once_on_both_clock_change_days_whatever_restarts(world, due):
    world.now = at(due) - timedelta(hours=3)
    world.create(cron="30 2 * * *")
    for _ in range(24):
        schedule = world.wait(minutes=15)
        world.restart()
    assert [run.start_time.ToDatetime(UTC) for run in schedule.runs] == [at(due)]
    assert schedule.next_run_time.ToDatetime(UTC) > at(due) + timedelta(hours=23)


def test_a_run_that_starts_late_in_the_repeated_hour_is_not_repeated():
    assert next_time("30 2 * * *", ZONE, at("2026-10-25T01:10Z")) == at("2026-10-26T01:30Z")


def test_a_server_that_has_lost_its_lease_cannot_double_a_run(world):
    world.create(cron="0 * * * *")
    old = world.schedules
    world.redis.client.delete(keys.LEASE)
    world.restart("elsewhere")
    world.now += timedelta(hours=1)
    with pytest.raises(LeaseLost):
        world.run(old.run_due())
    assert [run.tournament_id for run in world.wait().runs] == ["1"]


def test_runs_missed_while_the_arena_was_down_start_once(world):
    world.create(cron="0 22 * * *")
    world.wait(days=5)
    assert len(world.wait(minutes=1).runs) == 1


def test_a_schedule_never_overlaps_itself(world):
    world.create(cron="0 * * * *")
    world.wait(hours=1, ending=False)
    with pytest.raises(WrongState, match="has not ended"):
        world.run(world.schedules.run_now("nightly", ""))
    assert "tournament 1, has not ended" in world.wait(hours=1).runs[0].skip_reason
    assert world.wait(hours=1).runs[0].tournament_id == "2"


@pytest.mark.parametrize("seed", [None, 7])
def test_each_run_has_a_seed_of_its_own(world, seed):
    world.create(cron="0 * * * *", tournament=Tournament(bots=["a", "b"], seed=seed))
    world.wait(hours=1), world.wait(hours=1)
    assert len({t.seed for t in world.run(tournaments.get_many(world.db, [1, 2]))} - {seed}) == 2


def test_too_few_entrants_is_a_skipped_run_with_its_reason(world):
    world.create(cron="0 * * * *", tournament=Tournament(tag="class-5"))
    assert (
        "not 0. The entrants are the bots with the tag" in world.wait(hours=1).runs[0].skip_reason
    )


def test_by_default_the_entrants_were_online_in_the_last_week_and_are_not_retired(world):
    registry = world.parts.registry
    for name in ("gone", "retired", "never"):
        world.run(registry.register(name, "", "", ""))
    for name in ("a", "b", "gone", "retired"):
        registry.note_seen(name)
    registry.bots["gone"].last_seen_time.seconds -= 8 * 24 * 3600
    registry.bots["retired"].retired = True
    preview = world.run(world.parts.usecases.tournaments.create(ADMIN, Tournament(), "", True))
    assert preview.bots == ["a", "b"]


def test_a_paused_schedule_makes_nothing_up(world):
    world.create(cron="0 * * * *")
    world.run(world.schedules.set_paused("nightly", True))
    assert not world.wait(hours=5, minutes=1).HasField("next_run_time")
    world.run(world.schedules.set_paused("nightly", False))
    assert (len(world.wait(minutes=1).runs), len(world.wait(hours=1).runs)) == (0, 1)


def test_a_single_run_happens_once(world):
    world.create(run_time=world.now + timedelta(hours=1))
    assert [len(world.wait(minutes=40).runs) for _ in range(4)] == [0, 1, 1, 1]


def test_retries_do_nothing_twice(world):
    assert world.create("mine", cron="0 1 * * *") == world.create("mine", cron="0 1 * * *")
    with pytest.raises(AlreadyExists):
        world.create("another", cron="0 1 * * *")
    runs = [world.run(world.schedules.run_now("nightly", "now")) for _ in range(2)]
    assert runs[0] == runs[1] and len(world.wait().runs) == 1


@pytest.mark.parametrize(
    ("when", "why"),
    [
        ({"cron": "at night"}, "not a cron expression"),
        ({"cron": "0 22 * * * *"}, "more than five fields"),
        ({"cron": "0 0 30 2 *"}, "not a cron expression"),
        ({"run_time": at("2020-01-01T00:00Z")}, "in the past"),
        ({}, "--cron or --at"),
    ],
)
def test_a_time_that_cannot_come_is_refused(world, when, why):
    with pytest.raises(Invalid, match=why):
        world.create(**when)


def test_a_schedule_that_is_made_again_neither_overlaps_nor_repeats_a_seed(world):
    spec = {"cron": "0 * * * *", "tournament": Tournament(bots=["a", "b"], seed=7)}
    world.create(**spec)
    world.wait(hours=1, ending=False)
    world.run(world.schedules.delete("nightly"))
    world.create(**spec)
    with pytest.raises(WrongState, match="has not ended"):
        world.run(world.schedules.run_now("nightly", ""))
    world.wait()
    assert world.wait(hours=1).runs[0].number == 1
    assert len({t.seed for t in world.run(tournaments.get_many(world.db, [1, 2]))}) == 2


def test_a_schedule_whose_time_zone_has_gone_is_paused(world):
    schedule = world.create(cron="0 * * * *")
    schedule.time_zone = "Lost/Atlantis"
    world.run(world.db.write_all(schedules.save_commands(schedule)))
    assert world.wait(hours=1).paused


def test_an_edit_keeps_the_seed_the_pause_and_a_run_that_is_due(world):
    def edit(*paths, **fields):
        requested = Schedule(name="Nightly", **fields)
        world.run(world.schedules.update(requested, FieldMask(paths=paths), False))
        return world.run(schedules.get(world.db, "nightly"))

    made = world.create(cron="0 * * * *", tournament=Tournament(bots=["a", "b"], seed=7))
    world.now += timedelta(minutes=61)
    edited = edit("tournament.boards", tournament={"boards": 2})
    assert (edited.tournament.seed, edited.create_time) == (7, made.create_time)
    [run] = world.wait().runs
    assert world.run(tournaments.get(world.db, run.tournament_id)).boards == 2
    world.run(world.schedules.set_paused("nightly", True))
    edited = edit("cron", cron="* * * * *")
    assert edited.paused and world.wait(hours=1).runs == [run]
