"""The routes of /admin, which take the session of the admin or of a member of the staff."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.common.errors import Unauthenticated
from arena.web.admin import bots, grades, ladder, overview, roster, schedules, tournaments
from arena.web.admin.context import StaffContext
from arena.web.admin.fields import label, with_labels
from arena.web.forms import read_form, read_form_with_file
from arena.web.page import Page, Redirect
from arena.web.personal import PersonalPages
from arena.web.sessions import session_of
from arena.web.visitor import Visitor

_LONGEST_FORM = 100_000  # bytes, which hold the names of all of a tournament's entrants

_PAGES: dict[str, Callable[[StaffContext], Awaitable[Page]]] = {
    "/admin": overview.overview,
    "/admin/tournaments": tournaments.tournaments,
    "/admin/tournaments/new": tournaments.new,
    "/admin/schedules": schedules.schedules,
    "/admin/schedules/new": schedules.new,
    "/admin/schedules/{id}/edit": schedules.edit,
    "/admin/ladder": ladder.ladder,
    "/admin/bots": bots.bots,
    "/admin/bots/{id}": bots.bot,
    "/admin/roster": roster.roster,
    "/admin/grades": grades.gradings,
    "/admin/grades/new": grades.new,
    "/admin/grades/{id}": grades.grading,
    "/admin/audit": overview.audit,
}
# What each form does, and the page that shows the form again if it is refused.
_FORMS: dict[str, tuple[Callable[[StaffContext], Awaitable[Page | Redirect]], str]] = {
    "/admin/tournaments/new": (tournaments.create, "/admin/tournaments/new"),
    "/admin/tournaments/{id}/pause": (tournaments.pause, "/admin/tournaments"),
    "/admin/tournaments/{id}/resume": (tournaments.resume, "/admin/tournaments"),
    "/admin/tournaments/{id}/cancel": (tournaments.cancel, "/admin/tournaments"),
    "/admin/tournaments/{id}/reveal": (tournaments.reveal, "/admin/tournaments"),
    "/admin/schedules/new": (schedules.create, "/admin/schedules/new"),
    "/admin/schedules/{id}/edit": (schedules.update, "/admin/schedules/{id}/edit"),
    "/admin/schedules/{id}/pause": (schedules.pause, "/admin/schedules"),
    "/admin/schedules/{id}/resume": (schedules.resume, "/admin/schedules"),
    "/admin/schedules/{id}/run": (schedules.run, "/admin/schedules"),
    "/admin/schedules/{id}/delete": (schedules.delete, "/admin/schedules"),
    "/admin/ladder": (ladder.start, "/admin/ladder"),
    "/admin/ladder/stop": (ladder.stop, "/admin/ladder"),
    "/admin/bots/{id}/token": (bots.reset_token, "/admin/bots/{id}"),
    "/admin/bots/{id}/disqualify": (bots.disqualify, "/admin/bots/{id}"),
    "/admin/bots/{id}/reinstate": (bots.reinstate, "/admin/bots/{id}"),
    "/admin/roster": (roster.import_, "/admin/roster"),
    "/admin/grades/new": (grades.create, "/admin/grades/new"),
}


class Console(PersonalPages[StaffContext, Page]):
    """Serves the console. Every call is made with the visitor's own session."""

    def routes(self) -> list[Route]:
        """Return the routes of the pages, of their forms, and of the grade sheets."""
        return [*self._routes(_PAGES, _FORMS), Route("/admin/grades/{id}/sheet.csv", self._sheet)]

    async def _sheet(self, request: Request) -> Response:
        return await grades.download(await self._context(request))

    async def _answer(self, request: Request, context: StaffContext, done: Page) -> Response:
        return self._render(request, context, done)

    async def _read_form(self, request: Request) -> Mapping[str, str]:
        if request.headers.get("content-type", "").startswith("multipart/form-data"):
            return await read_form_with_file(request, roster.LONGEST_FORM)
        return await read_form(request, _LONGEST_FORM)

    def _render(
        self, request: Request, context: StaffContext, page: Page, status: int = 200
    ) -> Response:
        values = {"typed": context.form, "label": label, "with_labels": with_labels} | page.values
        return super()._render(request, context, replace(page, values=values), status)

    async def _context(self, request: Request) -> StaffContext:
        if session := session_of(request):
            known, fields = await self._identify(request, Visitor.of(request, session))
            if known.caller_staff:
                return StaffContext(**fields, who=known.caller_staff, problems=list(known.problems))
        raise Unauthenticated("")
