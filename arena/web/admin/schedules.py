"""The page /admin/schedules, and the forms that create, edit and control a schedule."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from arena.client.schedule_edits import stored_options, update_request
from arena.client.schedules import run_time
from arena.client.times import parse_time, spelled_out
from arena.common.errors import Invalid, WrongState
from arena.competition.cron import zone
from arena.v1 import schedules_pb2 as pb
from arena.web.admin.context import StaffContext, question
from arena.web.admin.fields import as_typed, time_zone
from arena.web.admin.plans import forecast, read_plan
from arena.web.page import Page, Redirect

_LIST = Redirect("/admin/schedules")


async def schedules(context: StaffContext) -> Page:
    """Return a page of the schedules, each with its next run."""
    request = pb.ListSchedulesRequest(page_token=context.query.get("from", ""))
    found = await context.call(request, pb.ListSchedulesResponse)
    rows = [
        (each, each.next_run_time.seconds and spelled_out(_next_run(each)))
        for each in found.schedules
    ]
    return Page("admin/schedules", {"rows": context.token_slice(rows, found.next_page_token)}, 10)


async def new(context: StaffContext) -> Page:
    """Return the form for a new schedule."""
    return Page("admin/schedule", {}, 0)


async def create(context: StaffContext) -> Page | Redirect:
    """Show the posted schedule's forecast, or create the schedule if that has been confirmed."""
    form, (cron, at) = context.form, _when(context.form)
    (options, game_options), zone_name = read_plan(form), time_zone(form)
    spec = options.tournament(game_options, zone_name)
    schedule = pb.Schedule(
        name=form.get("name", ""), cron=cron, time_zone=zone_name, tournament=spec
    )
    if at:
        schedule.run_time.FromDatetime(run_time(parse_time(at, zone_name), spec))
    request = pb.CreateScheduleRequest(schedule=schedule, validate_only=not context.is_confirmed)
    request.request_id = context.fingerprint if context.is_confirmed else ""
    return _answer(context, await context.call(request, pb.CreateScheduleResponse))


async def edit(context: StaffContext) -> Page:
    """Return the form of a schedule that exists."""
    stored = await _get(context)
    typed = context.form or _as_typed(stored)
    return Page("admin/schedule", {"typed": typed}, 0)


async def update(context: StaffContext) -> Page | Redirect:
    """Show the forecast of the changed schedule, or store the changes if they are confirmed."""
    stored = await _get(context)
    before, after = _settings(_as_typed(stored)), _settings(context.form)
    changes = {name: value for name, value in after.items() if value != before[name]}
    if "timezone" in changes:  # the times stand for other moments now
        changes |= {name: after[name] for name in ("at", "versions_as_of") if after[name]}
    if not changes:
        raise Invalid("The schedule already has these settings.")
    cron, at, zone_name = (changes.pop(name, "") for name in ("cron", "at", "timezone"))
    request = update_request(stored, changes, cron, at, zone_name)
    request.validate_only = not context.is_confirmed
    return _answer(context, await context.call(request, pb.UpdateScheduleResponse))


async def pause(context: StaffContext) -> Redirect:
    """Pause the schedule."""
    await context.call(pb.PauseScheduleRequest(name=context.id), pb.PauseScheduleResponse)
    return _LIST


async def resume(context: StaffContext) -> Redirect:
    """Resume the schedule."""
    await context.call(pb.ResumeScheduleRequest(name=context.id), pb.ResumeScheduleResponse)
    return _LIST


async def run(context: StaffContext) -> Page | Redirect:
    """Start a run now, after asking."""
    if not context.is_confirmed:
        consequence = "It starts a tournament besides those that are planned."
        return question(f"Run {context.id} now?", consequence, "Run it now", _LIST.path)
    request = pb.RunScheduleRequest(name=context.id, request_id=context.fingerprint)
    if why := (await context.call(request, pb.RunScheduleResponse)).run.skip_reason:
        raise WrongState(f"The run was skipped. {why}")
    return Redirect("/admin/tournaments")


async def delete(context: StaffContext) -> Page | Redirect:
    """Delete the schedule, after asking."""
    if not context.is_confirmed:
        consequence = "Its tournaments stay, and one that is running plays on."
        return question(f"Delete {context.id}?", consequence, "Delete the schedule", _LIST.path)
    await context.call(pb.DeleteScheduleRequest(name=context.id), pb.DeleteScheduleResponse)
    return _LIST


async def _get(context: StaffContext) -> pb.Schedule:
    request = pb.GetScheduleRequest(name=context.id)
    return (await context.call(request, pb.GetScheduleResponse)).schedule


def _answer(
    context: StaffContext, made: pb.CreateScheduleResponse | pb.UpdateScheduleResponse
) -> Page | Redirect:
    if context.is_confirmed:
        return _LIST
    schedule = made.schedule
    planned = schedule.tournament if made.skip_reason else made.tournament
    times = {"Next run": _next_run(schedule)} if schedule.next_run_time.seconds else {}
    shown = forecast(planned, schedule.time_zone, times, made.skip_reason)
    return Page("admin/schedule", {"forecast": shown}, 0)


def _when(form: Mapping[str, str]) -> tuple[str, str]:
    """Return the cron expression and the time of a single run. Just one of them is empty."""
    cron, at = (
        ("", form.get("at", "")) if form.get("when") == "once" else (form.get("cron", ""), "")
    )
    if not (cron or at):
        raise Invalid("Say when the schedule runs.")
    return cron, at


def _settings(form: Mapping[str, str]) -> dict[str, Any]:
    (options, game_options), (cron, at) = read_plan(form), _when(form)
    when = {"cron": cron, "at": at, "timezone": time_zone(form)}
    return asdict(options) | asdict(game_options) | when


def _as_typed(schedule: pb.Schedule) -> dict[str, str]:
    """Return the fields of a stored schedule's form."""

    def local(time: Timestamp) -> str:
        moment = time.ToDatetime(zone(schedule.time_zone))
        is_repeated = moment.replace(fold=0).utcoffset() != moment.replace(fold=1).utcoffset()
        return (
            moment.isoformat(" ", "seconds")[: None if is_repeated else 19] if time.seconds else ""
        )

    spec = schedule.tournament
    fields = as_typed(*stored_options(spec)) | {
        "format": spec.WhichOneof("format") if spec.WhichOneof("format") != "grading" else "",
        "groups": str(spec.bracket.groups or 1) if spec.HasField("bracket") else "",
        "versions_as_of": local(spec.versions_as_of),
        "when": "again" if schedule.cron else "once",
        "cron": schedule.cron,
        "at": local(schedule.run_time),
        "timezone": schedule.time_zone,
    }
    return {name: text for name, text in fields.items() if text}


def _next_run(schedule: pb.Schedule) -> datetime:
    return schedule.next_run_time.ToDatetime(zone(schedule.time_zone))
