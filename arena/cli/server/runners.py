"""`arena runner`, `arena runners` and `arena rotate-runner-token`."""

import sys
from typing import Annotated, Any

import typer

from arena.cli.options import Json, expand
from arena.cli.output import print_json, print_table, say
from arena.client.connection import Connection
from arena.client.runners import queued_json, runner_json
from arena.common import logs
from arena.common.errors import ArenaError
from arena.common.settings import LogFormat, LogLevel, RunnerSettings
from arena.v1 import runners_pb2 as pb


@expand
def runner(
    connection: Connection,
    runner_settings: RunnerSettings,
    log_format: Annotated[
        LogFormat,
        typer.Option(envvar="ARENA_LOG_FORMAT", help="How to write the log on standard error."),
    ] = LogFormat.TEXT,
    log_level: Annotated[
        LogLevel, typer.Option(envvar="ARENA_LOG_LEVEL", help="The least important lines to log.")
    ] = LogLevel.INFO,
) -> None:
    """Run an arena's submitted bots until Ctrl-C.

    `arena rotate-runner-token` makes the token with which it joins from any machine.
    """
    if sys.platform == "win32":
        raise ArenaError("A runner needs Linux. On Windows, run it under WSL.")
    from arena.runner import process  # the other commands start quicker without it

    logs.configure(log_format, log_level)
    process.run(connection, runner_settings)


@expand
def runners(
    connection: Connection,
    queue: Annotated[
        bool, typer.Option("--queue", help="List only the work that waits for a core.")
    ] = False,
    json: Json = False,
) -> None:
    """List the connected runners, what each core is doing, and what is queued."""
    with connection.client() as client:
        pages = list(client.pages(client.runners.ListRunners, pb.ListRunnersRequest()))
    rows = [runner_json(each) for page in pages for each in page.runners]
    queued = [queued_json(work) for work in pages[0].queue]
    if json:
        print_json(queued if queue else rows)
        return
    if not queue:
        _print_runners(rows)
        say()
    for work in queued:
        games = f"{work['games']:,} games of tournament {work['tournament']}"
        what = f"the trial of {work['bot']}" if work["bot"] else games
        say(f"Queued: {what}. {work['waiting_for']}".strip())
    if not queued:
        say("Nothing is queued.")


def _print_runners(rows: list[dict[str, Any]]) -> None:
    columns = ["name", "cores", "jobs", "sandbox", "rules"]
    columns += ["problem"] * any(row["problem"] for row in rows)
    print_table(rows, columns, "No runner is connected. Start one: `arena runner`.")
    for row in rows:
        if row["installing"]:
            say(f"{row['name']} is installing the packages of --bot-packages.")
        if row["packages_problem"]:
            say(f"{row['name']} lacks the packages of --bot-packages. {row['packages_problem']}")
    if jobs := [{"runner": row["name"], **job} for row in rows for job in row["running"]]:
        say()
        print_table(jobs, ("runner", "doing", "bots", "tournament", "game", "since"))


@expand
def rotate_runner_token(connection: Connection, json: Json = False) -> None:
    """Make a token for other machines' runners. An earlier one stops working."""
    with connection.client() as client:
        token = client.call(client.runners.RotateRunnerToken, pb.RotateRunnerTokenRequest()).token
    if json:
        print_json({"token": token})
    else:
        say(f"The runners' token is now {token}")
        say("Join with: ARENA_TOKEN=… arena runner --addr HOST:PORT")
