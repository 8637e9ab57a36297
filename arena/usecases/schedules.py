"""Schedules: keeping them, and starting their runs when they are due."""

import asyncio
import hashlib
import logging
from bisect import bisect_right
from collections.abc import Callable, Set
from copy import copy
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import reduce
from weakref import WeakValueDictionary

from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message

from arena.accounts.caller import Caller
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
from arena.usecases.hidden import hidden_from
from arena.usecases.paging import ListPage, PageRequest
from arena.usecases.planner import Planner
from arena.usecases.tournaments import Tournaments
from arena.v1.schedules_pb2 import Run, Schedule
from arena.v1.tournaments_pb2 import Tournament

log = logging.getLogger(__name__)

_MOST_SCHEDULES = 1000
_RUNS_KEPT = 100
_EDITABLE = {"cron", "run_time", "time_zone", "tournament"}


@dataclass(frozen=True, slots=True)
class SchedulePreview:
    """A schedule, with what its next run would be if it started now."""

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
    ) -> SchedulePreview:
        """Store a schedule, or with `validate_only` only check it."""
        return await self._previewed(await self._add(requested, request_id, validate_only))

    async def update(
        self, requested: Schedule, mask: FieldMask, validate_only: bool
    ) -> SchedulePreview:
        """Change the fields of a schedule that the mask names, or only check that change."""
        async with self._lock(requested.name):
            stored = await schedules.get(self._db, requested.name)
            changed = _with_changes(stored, requested, mask)
            schedule = self._checked(changed, may_be_past=changed.run_time == stored.run_time)
            schedule.create_time.CopyFrom(stored.create_time)
            schedule.runs.extend(stored.runs)
            schedule.paused = stored.paused
            if schedule.paused or _when(schedule) == _when(stored):  # a run that is due stays due
                schedule.ClearField("next_run_time")
                if stored.HasField("next_run_time"):
                    schedule.next_run_time.CopyFrom(stored.next_run_time)
            if not validate_only:
                await self._db.write_all(schedules.save_commands(schedule))
        return await self._previewed(schedule)

    async def get(self, caller: Caller, name: str) -> Schedule:
        """Return the schedule with its latest runs."""
        schedule = await schedules.get(self._db, name)
        if schedule.tournament.hidden and not caller.sees_hidden:
            raise schedules.not_found(name)
        return _shown(schedule, await hidden_from(self._db, caller))

    async def page(self, caller: Caller, request: PageRequest) -> ListPage[Schedule]:
        """Return a page of schedules by name, each with only its latest run."""
        names, found = await schedules.names(self._db), list[Schedule]()
        names, size = names[bisect_right(names, request.page_token) :], paging.size(request)
        while names and len(found) <= size:
            some, names = await schedules.get_many(self._db, names[: size + 1]), names[size + 1 :]
            found += [each for each in some if caller.sees_hidden or not each.tournament.hidden]
        hidden = await hidden_from(self._db, caller)
        for schedule in found:
            del _shown(schedule, hidden).runs[1:]
        return ListPage(found[:size], found[size - 1].name if found[size:] else "")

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

    async def _previewed(self, schedule: Schedule) -> SchedulePreview:
        try:
            plan = await self._planner.plan(_spec_of_run(schedule, _next_run_number(schedule)))
        except (Invalid, OverLimit, WrongState) as error:
            return SchedulePreview(_shown(schedule), skip_reason=str(error))
        return SchedulePreview(_shown(schedule), plan.preview())

    async def _add(self, requested: Schedule, request_id: str, validate_only: bool) -> Schedule:
        async with self._adding:
            if name := await requests.answer(self._db, "schedule", request_id):
                return await schedules.get(self._db, name.decode())
            schedule, taken = self._checked(requested), await schedules.names(self._db)
            if schedule.name in taken:
                raise AlreadyExists(f"There is a schedule {schedule.name}. Edit it instead.")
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
        run = Run(number=_next_run_number(schedule))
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

    def _checked(self, requested: Schedule, may_be_past: bool = False) -> Schedule:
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
                is_past = requested.run_time.ToDatetime(UTC) < self._now() - timedelta(minutes=1)
                if is_past and not may_be_past:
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


def _with_changes(stored: Schedule, requested: Schedule, mask: FieldMask) -> Schedule:
    """Return a copy of the stored schedule, with the requested values of the mask's fields."""
    names = {path.partition(".")[0] for path in mask.paths}
    if not (names and names <= _EDITABLE and mask.IsValidForDescriptor(Schedule.DESCRIPTOR)):
        raise Invalid(
            "update_mask must name some of cron, run_time, time_zone and tournament, "
            "or fields within the tournament."
        )
    changed = copy(stored)
    for path in mask.paths:
        *parents, name = path.split(".")
        target: Message = reduce(getattr, parents, changed)
        source: Message = reduce(getattr, parents, requested)
        target.ClearField(name)
        if any(field.name == name for field, _ in source.ListFields()):
            FieldMask(paths=[name]).MergeMessage(source, target)
    return changed


def _when(schedule: Schedule) -> tuple[str, str, int]:
    return schedule.cron, schedule.cron and schedule.time_zone, schedule.run_time.seconds


def _next_run_number(schedule: Schedule) -> int:
    return 1 + (schedule.runs[0].number if schedule.runs else 0)


def _spec_of_run(schedule: Schedule, run: int) -> Tournament:
    spec = Tournament(schedule=schedule.name, title=f"{schedule.name} #{run}")
    spec.MergeFrom(schedule.tournament)
    if spec.HasField("seed"):
        # A schedule that is deleted and made again must not repeat seeds that are public by then.
        made = schedule.create_time.ToNanoseconds()
        digest = hashlib.sha256(f"{spec.seed} {made} {run}".encode()).digest()
        spec.seed = int.from_bytes(digest[:8]) >> 1
    return spec


def _shown(schedule: Schedule, hidden: Set[str] = frozenset()) -> Schedule:
    """Return the schedule without its hidden runs, or its seed, from which theirs follow."""
    for run in [run for run in schedule.runs if run.tournament_id in hidden]:
        schedule.runs.remove(run)
    schedule.tournament.ClearField("seed")
    return schedule
