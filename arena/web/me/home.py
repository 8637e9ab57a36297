"""The page /me, with the editor, and its part that follows the latest trial and the rating."""

from dataclasses import replace

from arena.v1 import submissions_pb2 as pb
from arena.v1.bots_pb2 import GetBotRequest, GetBotResponse
from arena.v1.ladder_pb2 import (
    ListVersionSummariesRequest,
    ListVersionSummariesResponse,
    VersionSummary,
)
from arena.web.me import code
from arena.web.me.context import AuthorContext
from arena.web.me.versions import get_submission
from arena.web.page import Page


async def home(context: AuthorContext) -> Page:
    """Return the page. The editor holds the version in the address, or else the latest one."""
    shown = await status(context)
    latest = shown.values["submission"]
    version = context.query.get("version") or (
        latest.version if latest and not latest.deleted else ""
    )
    text = await code.one_file(context, version) if version else None
    values = {
        "code": code.EXAMPLE if text is None else text,
        "version": version,
        "is_example": text is None,
        "software": await context.call(pb.GetSoftwareRequest(), pb.GetSoftwareResponse),
        "status_refresh": shown.refresh,
    }
    # The page as a whole never refreshes, since the editor is in it.
    return replace(shown, template="me/home", values=shown.values | values, refresh=0)


async def status(context: AuthorContext) -> Page:
    """Return the fragment with the latest submission's trial and the current version's rating."""
    request = pb.ListSubmissionsRequest(bot=context.bot, page_size=1)
    newest = (await context.call(request, pb.ListSubmissionsResponse)).submissions
    submission = await get_submission(context, newest[0].number) if newest else None
    summary = await _current_summary(context)
    refresh = 2.0 if summary and summary.pending else 8.0
    if submission and submission.state == pb.SUBMISSION_STATE_PENDING:
        refresh = 0.5
    return Page("me/status", {"submission": submission, "summary": summary}, refresh)


async def _current_summary(context: AuthorContext) -> VersionSummary | None:
    bot = (await context.call(GetBotRequest(name=context.bot), GetBotResponse)).bot
    if not (bot.hosted_version or bot.HasField("last_seen_time")):
        return None
    request = ListVersionSummariesRequest(bot=bot.name, version=bot.hosted_version or bot.version)
    summaries = (await context.call(request, ListVersionSummariesResponse)).summaries
    return summaries[0] if summaries else None
