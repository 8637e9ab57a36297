"""The pages /admin/grades, which start a grading and give out its sheet."""

import re
from collections.abc import Mapping
from datetime import datetime

from starlette.responses import Response

from arena.client.calls import Client
from arena.client.grades import GradeSheet, GradingOptions, get_grading, list_grades
from arena.client.times import parse_deadline
from arena.common.errors import Invalid
from arena.common.text import checked_name
from arena.competition.cron import zone
from arena.house import BOTS as HOUSE_BOTS
from arena.tournament.spec import ENDED
from arena.v1.grades_pb2 import ListGradingsRequest, ListGradingsResponse
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_FINISHED
from arena.web.admin.context import StaffContext
from arena.web.admin.fields import read_options, time_zone
from arena.web.admin.plans import forecast
from arena.web.admin.tournaments import start_if_confirmed
from arena.web.page import Page, Redirect

_ROWS = 100
_HINTS = {"house_bots": HOUSE_BOTS, "defaults": GradingOptions()}


async def gradings(context: StaffContext) -> Page:
    """Return a page of the gradings, newest first."""
    request = ListGradingsRequest(page_token=context.query.get("from", ""))
    found = await context.call(request, ListGradingsResponse)
    rows = context.token_slice(found.tournaments, found.next_page_token)
    return Page("admin/gradings", {"rows": rows}, 5)


async def new(context: StaffContext) -> Page:
    """Return the form for a new grading."""
    return Page("admin/new_grading", _HINTS, 0)


async def create(context: StaffContext) -> Page | Redirect:
    """Show the posted grading's forecast, or start the grading if that has been confirmed."""
    form, zone_name = context.form, time_zone(context.form)
    options, extensions = read_options(GradingOptions, form), _extensions(form, zone_name)
    if bool(options.tag) == bool(options.bots):
        raise Invalid("Say whom to grade, with either --tag or --bots.")
    spec = options.request(parse_deadline(options.as_of, zone_name), extensions)
    planned = await start_if_confirmed(context, spec)
    if planned.id:
        return Redirect(f"/admin/grades/{planned.id}")
    times = {f"Extension for {bot}": end for bot, end in extensions.items()}
    shown = forecast(planned, zone_name, times)
    return Page("admin/new_grading", _HINTS | {"forecast": shown}, 0)


async def grading(context: StaffContext) -> Page:
    """Return a grading's progress, and its grades once it has finished."""

    def build(client: Client) -> Page:
        found = get_grading(client, context.id)
        values = {"tournament": found, "rows": None}
        if found.state != TOURNAMENT_STATE_FINISHED:
            return Page("admin/grading", values, 0 if found.state in ENDED else 2)
        sheet = GradeSheet(found, list_grades(client, found.id))
        grades = {"rows": context.slice(sheet.json(), _ROWS), "notes": sheet.notes()}
        return Page("admin/grades", values | grades, 0)

    return await context.with_client(build)


async def download(context: StaffContext) -> Response:
    """Return a finished grading's sheet, with its times in the zone that the address names."""
    try:
        local = zone(time_zone(context.query))
    except ValueError as error:
        raise Invalid(str(error)) from None

    def build(client: Client) -> Response:
        found = get_grading(client, context.id)
        text = "".join(GradeSheet(found, list_grades(client, found.id)).csv(local))
        headers = {"content-disposition": f'attachment; filename="grades-{found.id}.csv"'}
        return Response(text, headers=headers, media_type="text/csv")

    return await context.with_client(build)


def _extensions(form: Mapping[str, str], zone_name: str) -> dict[str, datetime]:
    """Return the form's extensions. Each line has a bot's name and then its deadline."""
    extensions = {}
    for line in filter(str.strip, form.get("extensions", "").splitlines()):
        name, end = (*re.split(r"[\s=,;:]+", line.strip(), maxsplit=1), "")[:2]
        try:
            if (bot := checked_name(name)) in extensions:
                raise Invalid(f"{bot} has another line too.")
            extensions[bot] = parse_deadline(end, zone_name)
        except Invalid as error:
            raise Invalid(f"The extension {line.strip()[:80]!r} is wrong: {error}") from None
    return extensions
