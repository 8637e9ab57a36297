"""ScheduleService: tournaments that start at a set time."""

from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.v1 import schedules_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["ScheduleService"])


@service.rpc("CreateSchedule", Access.STAFF)
async def create_schedule(
    call: Call, request: pb.CreateScheduleRequest
) -> pb.CreateScheduleResponse:
    """Create a schedule, and say what its first run would be if it started now."""
    created = await call.usecases.schedules.create(
        request.schedule, request.request_id, request.validate_only
    )
    if created.preview is None:  # the two are a oneof, so even an empty reason would replace it
        return pb.CreateScheduleResponse(schedule=created.schedule, skip_reason=created.skip_reason)
    return pb.CreateScheduleResponse(schedule=created.schedule, tournament=created.preview)


@service.rpc("UpdateSchedule", Access.STAFF)
async def update_schedule(
    call: Call, request: pb.UpdateScheduleRequest
) -> pb.UpdateScheduleResponse:
    """Change a schedule, and say what its next run would be if it started now."""
    changed = await call.usecases.schedules.update(
        request.schedule, request.update_mask, request.validate_only
    )
    if changed.preview is None:
        return pb.UpdateScheduleResponse(schedule=changed.schedule, skip_reason=changed.skip_reason)
    return pb.UpdateScheduleResponse(schedule=changed.schedule, tournament=changed.preview)


@service.rpc("GetSchedule", Access.READER)
async def get_schedule(call: Call, request: pb.GetScheduleRequest) -> pb.GetScheduleResponse:
    """Return one schedule."""
    return pb.GetScheduleResponse(
        schedule=await call.usecases.schedules.get(call.caller, request.name)
    )


@service.rpc("ListSchedules", Access.READER)
async def list_schedules(call: Call, request: pb.ListSchedulesRequest) -> pb.ListSchedulesResponse:
    """Return a page of schedules."""
    page = await call.usecases.schedules.page(call.caller, request)
    return pb.ListSchedulesResponse(schedules=page.items, next_page_token=page.next_token)


@service.rpc("PauseSchedule", Access.STAFF)
async def pause_schedule(call: Call, request: pb.PauseScheduleRequest) -> pb.PauseScheduleResponse:
    """Pause a schedule."""
    schedule = await call.usecases.schedules.set_paused(request.name, True)
    return pb.PauseScheduleResponse(schedule=schedule)


@service.rpc("ResumeSchedule", Access.STAFF)
async def resume_schedule(
    call: Call, request: pb.ResumeScheduleRequest
) -> pb.ResumeScheduleResponse:
    """Resume a schedule."""
    schedule = await call.usecases.schedules.set_paused(request.name, False)
    return pb.ResumeScheduleResponse(schedule=schedule)


@service.rpc("DeleteSchedule", Access.STAFF)
async def delete_schedule(
    call: Call, request: pb.DeleteScheduleRequest
) -> pb.DeleteScheduleResponse:
    """Delete a schedule."""
    await call.usecases.schedules.delete(request.name)
    return pb.DeleteScheduleResponse()


@service.rpc("RunSchedule", Access.STAFF)
async def run_schedule(call: Call, request: pb.RunScheduleRequest) -> pb.RunScheduleResponse:
    """Start a run of a schedule now."""
    run = await call.usecases.schedules.run_now(request.name, request.request_id)
    return pb.RunScheduleResponse(run=run)
