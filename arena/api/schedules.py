"""ScheduleService."""

from arena.api import paging
from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.api.tournaments import preview
from arena.common.errors import Invalid, OverLimit, WrongState
from arena.store import schedules
from arena.usecases.schedules import spec_of_run
from arena.v1 import schedules_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["ScheduleService"])


@service.rpc("CreateSchedule", Access.ADMIN)
async def create(call: Call, request: pb.CreateScheduleRequest) -> pb.CreateScheduleResponse:
    requested, request_id = request.schedule, request.request_id
    schedule = await call.term.timetable.create(requested, request_id, request.validate_only)
    try:
        plan = await call.term.office.plan(spec_of_run(schedule, 1))
    except (Invalid, OverLimit, WrongState) as error:
        return pb.CreateScheduleResponse(schedule=_shown(schedule), skip_reason=str(error))
    return pb.CreateScheduleResponse(schedule=_shown(schedule), tournament=preview(plan))


@service.rpc("GetSchedule", Access.READER)
async def get(call: Call, request: pb.GetScheduleRequest) -> pb.GetScheduleResponse:
    return pb.GetScheduleResponse(schedule=_shown(await schedules.get(call.term.db, request.name)))


@service.rpc("ListSchedules", Access.READER)
async def list_(call: Call, request: pb.ListSchedulesRequest) -> pb.ListSchedulesResponse:
    names, token = paging.of_names(request, await schedules.names(call.term.db))
    found = await schedules.several(call.term.db, names)
    for schedule in found:
        del schedule.runs[1:]
    return pb.ListSchedulesResponse(schedules=map(_shown, found), next_page_token=token)


@service.rpc("PauseSchedule", Access.ADMIN)
async def pause(call: Call, request: pb.PauseScheduleRequest) -> pb.PauseScheduleResponse:
    schedule = await call.term.timetable.pause(request.name, paused=True)
    return pb.PauseScheduleResponse(schedule=_shown(schedule))


@service.rpc("ResumeSchedule", Access.ADMIN)
async def resume(call: Call, request: pb.ResumeScheduleRequest) -> pb.ResumeScheduleResponse:
    schedule = await call.term.timetable.pause(request.name, paused=False)
    return pb.ResumeScheduleResponse(schedule=_shown(schedule))


@service.rpc("DeleteSchedule", Access.ADMIN)
async def delete(call: Call, request: pb.DeleteScheduleRequest) -> pb.DeleteScheduleResponse:
    await call.term.timetable.delete(request.name)
    return pb.DeleteScheduleResponse()


@service.rpc("RunSchedule", Access.ADMIN)
async def run(call: Call, request: pb.RunScheduleRequest) -> pb.RunScheduleResponse:
    return pb.RunScheduleResponse(
        run=await call.term.timetable.run_now(request.name, request.request_id)
    )


def _shown(schedule: pb.Schedule) -> pb.Schedule:
    schedule.tournament.ClearField("seed")
    return schedule
