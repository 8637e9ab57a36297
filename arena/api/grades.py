"""GradeService: the gradings and their grades."""

from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.v1 import grades_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["GradeService"])


@service.rpc("ListGradings", Access.STAFF)
async def list_gradings(call: Call, request: pb.ListGradingsRequest) -> pb.ListGradingsResponse:
    """Return a page of the gradings."""
    page = await call.usecases.grades.gradings(request)
    return pb.ListGradingsResponse(tournaments=page.items, next_page_token=page.next_token)


@service.rpc("ListGrades", Access.STAFF)
async def list_grades(call: Call, request: pb.ListGradesRequest) -> pb.ListGradesResponse:
    """Return a page of one grading's grades."""
    page = await call.usecases.grades.page(request.id, request)
    return pb.ListGradesResponse(grades=page.items, next_page_token=page.next_token)
