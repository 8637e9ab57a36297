"""The page /admin/roster, which imports a roster after a preview and hands out its tokens."""

import asyncio
from base64 import b64decode
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from arena.client.roster_requests import import_request
from arena.client.rosters import Roster, RosterOptions, read_roster
from arena.client.spreadsheet import MOST_BYTES
from arena.client.token_files import token_sheet
from arena.client.tournament_options import split_names
from arena.common.errors import Invalid
from arena.v1 import bots_pb2 as pb
from arena.web.admin.context import StaffContext
from arena.web.page import Page

_LONGEST_CARRIED = 4 * (MOST_BYTES // 3 + 1)  # a roster's length in base64
LONGEST_FORM = _LONGEST_CARRIED + MOST_BYTES + 100_000
"""The bytes of a form that carries one roster from its preview, and brings another."""


async def roster(context: StaffContext, preview: Mapping[str, Any] | None = None) -> Page:
    """Return the form. It carries the posted file along, so that no web process has to keep it."""
    file = context.form.get("file", "")
    values = {"carried": file if len(file) <= _LONGEST_CARRIED else "", "preview": preview}
    return Page("admin/roster", values, 0)


async def import_(context: StaffContext) -> Page:
    """Show what the posted roster would do, or import it if that has been confirmed."""
    found, request, notes = await asyncio.to_thread(_read, context.form)
    request.update, request.validate_only = "update" in context.form, not context.is_confirmed
    done = (await context.call(request, pb.ImportBotsResponse)).bots
    if request.validate_only:
        return await roster(context, {"roster": found, "bots": done, "notes": notes})
    rows = [
        {"name": each.bot.name, "author": each.bot.author, "token": each.token}
        for each in done
        if each.token
    ]
    values = {
        "bots": done,
        "tokens": len(rows),
        "sheet": f"data:text/csv;charset=utf-8,{quote(token_sheet(rows))}",
        "sheet_name": f"{context.form['file_name'].rsplit('.', 1)[0]}-tokens.csv",
    }
    return Page("admin/imported", values, 0)


def _read(form: Mapping[str, str]) -> tuple[Roster, pb.ImportBotsRequest, list[str]]:
    """Return the form's roster, the request that imports it, and the notes to show."""
    if "file_name" not in form:
        raise Invalid("Choose the file with the roster.")
    try:
        data = b64decode(form.get("file", ""), validate=True)
    except ValueError:
        raise Invalid("The file did not arrive whole. Choose it again.") from None
    options = RosterOptions(
        split_names(form.get("tag", "")),
        form.get("name_column", ""),
        form.get("author_column", ""),
        form.get("encoding", ""),
    )
    found = read_roster(data, form["file_name"], options)
    return found, *import_request(found, {})
