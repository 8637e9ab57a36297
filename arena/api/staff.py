"""StaffService: the admin's assistants, and the audit log."""

from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.v1 import staff_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["StaffService"])


@service.rpc("AddStaffMember", Access.ADMIN)
async def add_member(call: Call, request: pb.AddStaffMemberRequest) -> pb.AddStaffMemberResponse:
    """Add a member, and give out the member's token."""
    name, token = await call.usecases.staff.add(request.name)
    return pb.AddStaffMemberResponse(name=name, token=token)


@service.rpc("ListStaffMembers", Access.ADMIN)
async def list_members(
    call: Call, request: pb.ListStaffMembersRequest
) -> pb.ListStaffMembersResponse:
    """Return the members' names."""
    return pb.ListStaffMembersResponse(names=call.usecases.staff.names())


@service.rpc("RevokeStaffMember", Access.ADMIN)
async def revoke_member(
    call: Call, request: pb.RevokeStaffMemberRequest
) -> pb.RevokeStaffMemberResponse:
    """End a member's token."""
    await call.usecases.staff.revoke(request.name)
    return pb.RevokeStaffMemberResponse()


@service.rpc("ListAuditEntries", Access.STAFF)
async def list_audit_entries(
    call: Call, request: pb.ListAuditEntriesRequest
) -> pb.ListAuditEntriesResponse:
    """Return a page of the audit log."""
    page = await call.usecases.audit_log.page(request)
    return pb.ListAuditEntriesResponse(entries=page.items, next_page_token=page.next_token)
