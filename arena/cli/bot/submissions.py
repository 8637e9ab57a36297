"""`arena bot submit`, `versions`, `use`, `delete-version` and `logs`, for hosted bots."""

import tempfile
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

import fishbot
from arena.cli.bot import tokens
from arena.cli.bot.rating_wait import wait_for_rating
from arena.cli.options import BotName, Json, Limit, UsageError, expand
from arena.cli.output import print_json, print_table, say, warn
from arena.client.connection import Connection
from arena.client.ladders import summary_json, version_summaries
from arena.client.submissions import log_json, submission_json, submission_rows, trial_json
from arena.common.errors import ArenaError, NotFound
from arena.common.text import checked_name
from arena.programs.lookup import find
from arena.programs.manifest import manifest_text
from arena.programs.program import Program
from arena.programs.source_hash import named_files
from arena.v1 import submissions_pb2 as pb
from arena.v1.ladder_pb2 import VersionSummary
from fishbot import submitting

Version = Annotated[str, typer.Argument(metavar="VERSION", help="From `arena bot versions`.")]


@expand
def submit(
    name: BotName,
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A file, folder, zip or tar.gz.")],
    connection: Connection,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for its trial's verdict.")] = False,
    rate: Annotated[
        bool, typer.Option("--rate", help="Also wait until the ladder has rated it.")
    ] = False,
    build: Annotated[
        bool, typer.Option("--build", help="Build it on this machine, and send the result.")
    ] = False,
    invitation_code: tokens.InvitationCode = "",
    json: Json = False,
) -> None:
    """Upload a bot for the arena to run. Its name is registered if it is new."""
    name, path = checked_name(name), path.expanduser()
    if not path.exists():
        raise NotFound(f"There is no file or folder {path}.")
    path = path.parent if path.name == "bot.toml" else path
    with tempfile.TemporaryDirectory() as folder, connection.client() as client:
        token = tokens.owner_token(name, connection, client, invitation_code)
        try:
            code = _built(path, Path(folder)) if build else path
            with client.translating():
                made = submitting.upload(client.target, token, name, code)
                if wait or rate:
                    made = submitting.await_trial(client.target, token, made, _WarnOnce())
        except fishbot.Refused as refusal:
            raise ArenaError(str(refusal)) from None
    shown, failed = trial_json(made), made.state == pb.SUBMISSION_STATE_FAILED
    if not json:
        _print_trial(made)
    if rate and not failed:
        summary = wait_for_rating(connection, name, made.version)
        shown["summary"], failed = summary_json(summary), not summary.rating.games
        if not json:
            _print_summary(summary)
    if json:
        print_json(shown)
    raise typer.Exit(failed)


@expand
def versions(
    name: BotName,
    connection: Connection,
    report: Annotated[
        int | None, typer.Option(min=1, metavar="NUMBER", help="Show that submission's trial.")
    ] = None,
    json: Json = False,
) -> None:
    """List a bot's submissions, newest first, and say how good the current one is."""
    with connection.acting_for(name := checked_name(name)) as client:
        if report:
            asked = pb.GetSubmissionRequest(bot=name, number=report)
            one = client.call(client.submissions.GetSubmission, asked).submission
            return print_json(trial_json(one)) if json else _print_trial(one)
        rows = submission_rows(client, name)
        summaries = {summary.version: summary for summary in version_summaries(client, name)}
    for row in rows:
        summary = summaries.get(row["version"]) if row["state"] == "passed" else None
        row["summary"] = summary and summary_json(summary)
    if json:
        return print_json(rows)
    columns = ["number", "version", "state", "current", "created", "bytes"]
    columns += [key for key in ("reused", "deleted") if any(row[key] for row in rows)]
    rows = [row | _rating_cells(row["summary"] or {}) for row in rows]
    columns += [key for key in ("elo", "against_previous") if any(row[key] for row in rows)]
    print_table(rows, columns, f"No submissions yet: `arena bot submit {name} PATH`.")
    for summary in summaries.values():
        if summary.current:
            say()
            _print_summary(summary)
    return None


@expand
def use(name: BotName, version: Version, connection: Connection, json: Json = False) -> None:
    """Go back to a submitted version. With `none`, the bot plays from your machine again."""
    if not version:
        raise UsageError("Name a version from `arena bot versions`, or `none`.")
    request = pb.UseVersionRequest(
        bot=checked_name(name), version="" if version == "none" else version
    )
    with connection.acting_for(request.bot) as client:
        made = client.call(client.submissions.UseVersion, request).submission
    if json:
        print_json(submission_json(made))
    else:
        how = f"as {made.version}" if made.version else "from its author's machine"
        say(f"{made.bot} enters new tournaments {how}.")


@expand
def delete_version(
    name: BotName, version: Version, connection: Connection, json: Json = False
) -> None:
    """Delete a version's code, to make room. Its games and ratings stay."""
    request = pb.DeleteVersionRequest(bot=checked_name(name), version=version)
    with connection.acting_for(request.bot) as client:
        client.call(client.submissions.DeleteVersion, request)
    if json:
        print_json({"bot": request.bot, "version": version, "deleted": True})
    else:
        say(f"Deleted the code of {version}.")


@expand
def logs(
    name: BotName,
    connection: Connection,
    game: Annotated[str, typer.Option(metavar="ID", help="Only this game's.")] = "",
    limit: Limit = 5,
    json: Json = False,
) -> None:
    """Show what a hosted bot printed. Its latest game comes first."""
    request = pb.ListLogsRequest(bot=checked_name(name), game_id=game, page_size=20)
    with connection.acting_for(request.bot) as client:
        pages = client.pages(client.submissions.ListLogs, request)
        found = list(islice((log for page in pages for log in page.logs), limit or None))
    rows = [log_json(log) for log in found]
    if json:
        print_json(rows)
        return
    for row in rows:
        _print_lines("Game {game}, version {version}, ended {ended}\n{text}\n".format_map(row))
    if not rows:
        say("No log. One is kept for each of the latest 200 hosted games in which it printed.")


class _WarnOnce:
    """A callback that prints what a trial is waiting for, once for each thing."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def __call__(self, news: str) -> None:
        if news not in self._said:
            self._said.add(news)
            warn(news)


def _built(path: Path, scratch: Path) -> dict[Path, Path]:
    """Build the project, and return the files to upload by their paths in the archive.

    The bot.toml among them has no build command, so the arena runs the result as it is.
    """
    program = find(str(path)) if path.is_dir() else None
    if not isinstance(program, Program):
        raise UsageError("--build takes a folder with a bot.toml, or with sources to compile.")
    warn(f"Building {path.resolve()}")
    path = program.folder
    program.run_build(warn)
    manifest = manifest_text(program.run, program.protocol, players=program.players)
    (scratch / "bot.toml").write_text(manifest, "utf-8")
    # What `run` names can lie in a cache, as Cargo's programs do.
    named = [file for file in named_files(program.run, path) if file.is_relative_to(path)]
    made = {file.relative_to(path): file for file in named}
    return submitting.folder_files(path) | made | {Path("bot.toml"): scratch / "bot.toml"}


def _print_trial(made: pb.Submission) -> None:
    which = f"Version {made.version or 'none'} of {made.bot}"
    if made.state == pb.SUBMISSION_STATE_PENDING:
        say(f"{which} is stored, and plays once it has passed its trial. {made.report}")
        say(f"See the verdict with `arena bot versions {made.bot} --report {made.number}`.")
    elif made.state == pb.SUBMISSION_STATE_PASSED:
        _print_lines(f"{which} passed its trial.\n{made.report}".strip())
    else:
        _print_lines(f"{which} failed its trial, so it will not play.\n{made.report}")


def _print_summary(summary: VersionSummary) -> None:
    say(f"{summary.sentence} {summary.waiting_for}".strip())


def _rating_cells(summary: dict[str, Any]) -> dict[str, str]:
    rating, comparison = summary.get("rating"), summary.get("comparison")
    return {
        "elo": f"{rating['elo']:.0f} ± {rating['error']:.0f}" if rating else "",
        "against_previous": comparison["conclusion"] if comparison else "",
    }


def _print_lines(text: str) -> None:
    for line in text.expandtabs().split("\n"):
        say(line)
