"""Schedules: keeping them, and starting their runs when they are due."""

import asyncio
import hashlib
import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from weakref import WeakValueDictionary

from arena.common.errors import (
    AlreadyExists,
    ArenaError,
    Invalid,
    OverLimit,
    Unavailable,
    WrongState,
)
from arena.common.text import checked_length, checked_name
from arena.competition import cron
from arena.store import requests, schedules, tournaments
from arena.store.database import Command, Database
from arena.usecases import paging
from arena.usecases.paging import ListPage, PageRequest
from arena.usecases.planner import Planner
from arena.usecases.tournaments import Tournaments
from arena.v1.schedules_pb2 import Run, Schedule
from arena.v1.tournaments_pb2 import Tournament

log = logging.getLogger(__name__)

_MOST_SCHEDULES = 1000
_RUNS_KEPT = 100


@dataclass(frozen=True, slots=True)
class CreatedSchedule:
    """A new schedule, with what its first run would be if it started now."""

    schedule: Schedule
    preview: Tournament | None = None
    skip_reason: str = ""
    """Why that run would be skipped, in which case there is no preview."""


class Schedules:
    """What callers can do with schedules, and the starting of their runs."""

    def __init__(
        self, db: Database, planner: Planner, tournaments: Tournaments, now: Callable[[], datetime]
    ) -> None:
        self._db, self._planner, self._tournaments, self._now = db, planner, tournaments, now
        self._adding, self._locks = asyncio.Lock(), WeakValueDictionary[str, asyncio.Lock]()

    async def create(
        self, requested: Schedule, request_id: str, validate_only: bool
    ) -> CreatedSchedule:
        """Store a schedule, or with `validate_only` only check it."""
        schedule = await self._add(requested, request_id, validate_only)
        try:
            plan = await self._planner.plan(_spec_of_run(schedule, 1))
        except (Invalid, OverLimit, WrongState) as error:
            return CreatedSchedule(_shown(schedule), skip_reason=str(error))
        return CreatedSchedule(_shown(schedule), plan.preview())

    async def get(self, name: str) -> Schedule:
        """Return the schedule with its latest runs."""
        return _shown(await schedules.get(self._db, name))

    async def page(self, request: PageRequest) -> ListPage[Schedule]:
        """Return a page of schedules by name, each with only its latest run."""
        page = paging.page_of_names(request, await schedules.names(self._db))
        found = await schedules.get_many(self._db, page.items)
        for schedule in found:
            del schedule.runs[1:]
        return ListPage([_shown(schedule) for schedule in found], page.next_token)

    async def set_paused(self, name: str, paused: bool) -> Schedule:
        """Pause or resume a schedule, and return it. Times that pass in a pause are dropped."""
        async with self._lock(name):
            schedule = await schedules.get(self._db, name)
            if schedule.paused != paused:
                schedule.paused = paused
                self._plan_next(schedule)
                await self._db.write_all(schedules.save_commands(schedule))
            return _shown(schedule)

    async def delete(self, name: str) -> None:
        """Delete a schedule. A run that has started plays on."""
        async with self._lock(name):
            await schedules.delete(self._db, (await schedules.get(self._db, name)).name)

    async def run_now(self, name: str, request_id: str) -> Run:
        """Start a run at once and return it. The schedule's next time stays as it is."""
        async with self._lock(name):
            if earlier := await requests.answer(self._db, "run", request_id):
                return Run.FromString(earlier)
            schedule = await schedules.get(self._db, name)
            await self._check_not_running(schedule)
            return await self._run(schedule, request_id)

    async def run_due(self) -> None:
        """Start a run of each schedule that is due: one, however many of its times have passed."""
        for schedule in await schedules.due(self._db, int(self._now().timestamp())):
            async with self._lock(schedule.name):
                if await schedules.get_many(self._db, [schedule.name]) != [schedule]:
                    continue  # it has just been changed, so the next call looks at it again
                try:
                    self._plan_next(schedule)
                except Invalid as error:  # its time zone is unknown on this machine
                    schedule.paused = True
                    log.error(
                        "Schedule paused", extra={"schedule": schedule.name, "why": str(error)}
                    )
                await self._run(schedule)

    def _lock(self, name: str) -> asyncio.Lock:
        """Return one schedule's own lock, so that pairing its run holds no other one up."""
        return self._locks.setdefault(name.lower(), asyncio.Lock())

    async def _add(self, requested: Schedule, request_id: str, validate_only: bool) -> Schedule:
        async with self._adding:
            if name := await requests.answer(self._db, "schedule", request_id):
                return await schedules.get(self._db, name.decode())
            schedule, taken = self._checked(requested), await schedules.names(self._db)
            if schedule.name in taken:
                raise AlreadyExists(f"There is a schedule {schedule.name}. Delete it to change it.")
            if len(taken) >= _MOST_SCHEDULES:
                raise OverLimit(f"An arena can have {_MOST_SCHEDULES} schedules. Delete old ones.")
            if not validate_only:
                retry = requests.remember_commands("schedule", request_id, schedule.name.encode())
                await self._db.write_all([*schedules.save_commands(schedule), *retry])
            return schedule

    async def _run(self, schedule: Schedule, request_id: str = "") -> Run:
        """Start a run, or record why it is skipped, and return it.

        The run and the schedule's next time are stored in one step, so no run is ever doubled.
        """
        run = Run(number=1 + (schedule.runs[0].number if schedule.runs else 0))
        run.start_time.FromDatetime(self._now())

        def recorded(tournament_id: str = "") -> list[Command]:
            if tournament_id:
                run.tournament_id = tournament_id
            schedule.runs.insert(0, run)
            del schedule.runs[_RUNS_KEPT:]
            retry = requests.remember_commands("run", request_id, run.SerializeToString())
            return [*schedules.save_commands(schedule), *retry]

        try:
            await self._check_not_running(schedule)
            plan = await self._planner.plan(_spec_of_run(schedule, run.number))
        except Unavailable:
            raise
        except (ArenaError, OSError) as error:  # a large pairing needs a process
            run.skip_reason = str(error)
            await self._db.write_all(recorded())
            log.warning("Run skipped", extra={"schedule": schedule.name, "why": run.skip_reason})
        else:
            await self._tournaments.start(plan, recorded)
        return run

    async def _check_not_running(self, schedule: Schedule) -> None:
        for tournament in await tournaments.running(self._db):
            if tournament.schedule == schedule.name:
                raise WrongState(f"The previous run, tournament {tournament.id}, has not ended.")

    def _checked(self, requested: Schedule) -> Schedule:
        schedule = Schedule(
            name=checked_name(requested.name, "schedule"),
            time_zone=checked_length(requested.time_zone, "time zone") or "UTC",
            tournament=self._planner.spec(requested.tournament),
        )
        schedule.create_time.FromDatetime(self._now())
        try:
            cron.zone(schedule.time_zone)
            if requested.HasField("run_time"):
                schedule.run_time.seconds = schedule.next_run_time.seconds = (
                    requested.run_time.seconds
                )
                if requested.run_time.ToDatetime(UTC) < self._now() - timedelta(minutes=1):
                    raise ValueError(f"{schedule.run_time.ToJsonString()} is in the past.")
            elif requested.cron:
                schedule.cron = checked_length(requested.cron, "cron expression", 200)
                self._plan_next(schedule)
            else:
                raise ValueError("Say when it runs, with either --cron or --at.")
        except (ValueError, OverflowError) as error:
            raise Invalid(str(error)) from None
        return schedule

    def _plan_next(self, schedule: Schedule) -> None:
        schedule.ClearField("next_run_time")
        if schedule.paused:
            return
        if schedule.cron:
            try:
                due = cron.next_time(schedule.cron, schedule.time_zone, self._now())
            except ValueError as error:
                raise Invalid(str(error)) from None
            schedule.next_run_time.FromDatetime(due)
        elif schedule.run_time.ToDatetime(UTC) > self._now():
            schedule.next_run_time.CopyFrom(schedule.run_time)


def _spec_of_run(schedule: Schedule, run: int) -> Tournament:
    spec = Tournament(schedule=schedule.name, title=f"{schedule.name} #{run}")
    spec.MergeFrom(schedule.tournament)
    if spec.HasField("seed"):
        # A schedule that is deleted and made again must not repeat seeds that are public by then.
        made = schedule.create_time.ToNanoseconds()
        digest = hashlib.sha256(f"{spec.seed} {made} {run}".encode()).digest()
        spec.seed = int.from_bytes(digest[:8]) >> 1
    return spec


def _shown(schedule: Schedule) -> Schedule:
    """Return the schedule without its seed, from which the seeds of its runs follow."""
    schedule.tournament.ClearField("seed")
    return schedule
