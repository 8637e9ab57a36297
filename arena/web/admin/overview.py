"""The pages /admin, with the runners and what is waiting, and /admin/audit."""

from arena.v1 import runners_pb2, staff_pb2
from arena.web.admin.context import StaffContext
from arena.web.admin.tournaments import unfinished
from arena.web.page import Page


async def overview(context: StaffContext) -> Page:
    """Return the server's problems, what is being played or is waiting, and the runners."""
    request = runners_pb2.ListRunnersRequest(page_size=200)
    found = await context.call(request, runners_pb2.ListRunnersResponse)
    values = {
        "tournaments": await unfinished(context),
        "runners": found.runners,
        "queue": found.queue,
    }
    return Page("admin/overview", values, 3)


async def audit(context: StaffContext) -> Page:
    """Return a page of the audit log, which the address can narrow to one person."""
    who, token = context.query.get("who", ""), context.query.get("from", "")
    request = staff_pb2.ListAuditEntriesRequest(who=who, page_token=token)
    found = await context.call(request, staff_pb2.ListAuditEntriesResponse)
    rows = context.token_slice(found.entries, found.next_page_token)
    return Page("admin/audit", {"rows": rows, "who": who}, 0)
