"""The pages /me/versions and /me/trials/NUMBER, and going back to a version."""

from arena.common.errors import Invalid, NotFound
from arena.v1 import submissions_pb2 as pb
from arena.v1.bots_pb2 import GetBotRequest, GetBotResponse
from arena.v1.ladder_pb2 import ListVersionSummariesRequest, ListVersionSummariesResponse
from arena.web.me.context import AuthorContext
from arena.web.page import Page, Redirect

_ROWS = 20


async def versions(context: AuthorContext) -> Page:
    """Return the bot's submissions, newest first, each with what is known of its strength."""
    name, token = context.bot, context.query.get("from", "")
    request = pb.ListSubmissionsRequest(bot=name, page_size=_ROWS, page_token=token)
    found = await context.call(request, pb.ListSubmissionsResponse)
    rated = ListVersionSummariesRequest(bot=name, page_size=200)
    summaries = (await context.call(rated, ListVersionSummariesResponse)).summaries
    values = {
        "rows": context.token_slice(found.submissions, found.next_page_token),
        "current": (
            await context.call(GetBotRequest(name=name), GetBotResponse)
        ).bot.hosted_version,
        "sentences": {summary.version: summary.sentence for summary in summaries},
    }
    return Page("me/versions", values, 5)


async def trial(context: AuthorContext) -> Page:
    """Return the page of one submission's trial."""
    if not (context.id.isascii() and context.id.isdigit() and len(context.id) < 8):
        raise NotFound("A trial's address ends with the number of its submission.")
    submission = await get_submission(context, int(context.id))
    is_pending = submission.state == pb.SUBMISSION_STATE_PENDING
    return Page("me/trial", {"submission": submission}, 2 * is_pending)


async def use(context: AuthorContext) -> Redirect:
    """Make the posted version the current one again."""
    if not (version := context.form.get("version")):
        raise Invalid("Choose the version to go back to.")
    request = pb.UseVersionRequest(bot=context.bot, version=version)
    await context.call(request, pb.UseVersionResponse)
    return Redirect("/me/versions")


async def get_submission(context: AuthorContext, number: int) -> pb.Submission:
    """Return one of the bot's submissions with its report, or raise NotFound."""
    request = pb.GetSubmissionRequest(bot=context.bot, number=number)
    return (await context.call(request, pb.GetSubmissionResponse)).submission
