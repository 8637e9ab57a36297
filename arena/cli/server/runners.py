"""`arena runner`, `arena runners` and `arena rotate-runner-token`."""

import sys
from typing import Annotated

import typer

from arena.cli.options import Json, expand
from arena.cli.output import print_json, print_list, say
from arena.client.connection import Connection
from arena.client.messages import flat_json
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
def runners(connection: Connection, json: Json = False) -> None:
    """List the connected runners."""
    with connection.client() as client:
        pages = client.pages(client.runners.ListRunners, pb.ListRunnersRequest())
        rows = [flat_json(each) for page in pages for each in page.runners]
    columns = ["name", "cores", "jobs", "sandbox", *["problem"] * any(r["problem"] for r in rows)]
    print_list(rows, json, columns, "No runner is connected. Start one: `arena runner`.")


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
