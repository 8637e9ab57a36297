"""`arena bot new`, `check` and `run`."""

import asyncio
import logging
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import fishbot
from arena.cli.bot import tokens
from arena.cli.options import BotName, Json, expand, flag
from arena.cli.output import print_json, say, warn
from arena.client.connection import Connection
from arena.common.errors import ArenaError
from arena.common.settings import Millis
from arena.common.text import fold_name
from arena.programs import playing, python
from arena.programs.playing import BotLogin, OutputSinks, python_program
from arena.programs.program import Program, find
from arena.workshop.starters import Language, write_project
from fishbot.running import log_to_terminal, run_until_stopped

BOT_HELP = "A .py file, a folder with a bot.toml, 'stdio:COMMAND' or house-NAME."
BotArgument = Annotated[str, typer.Argument(metavar="BOT", help=BOT_HELP)]


@dataclass(frozen=True, slots=True)
class _TimeOptions:
    move_time: Millis = flag(Millis(1000), "Time for each move.")
    load_time: Millis = flag(Millis(15_000), "Time to start, after the build.")


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put the project.")],
    language: Annotated[
        Language, typer.Option(case_sensitive=False, help="What to write it in.")
    ] = Language.PYTHON,
    json: Json = False,
) -> None:
    """Write a working bot to start from."""
    files = write_project(folder, language)
    if json:
        print_json({"folder": str(folder), "language": language, "files": list(map(str, files))})
    else:
        say(f"Wrote a bot in {folder}. Its README.md says what to edit.")
        say(f"Try it with `arena bot check {folder}`, and play with `arena bot run NAME {folder}`.")
        say("The README also says how to submit it, for the arena to run.")


@expand
def check(bot: BotArgument, times: _TimeOptions, json: Json = False) -> None:
    """Try a bot and say what is wrong. It needs no server."""
    from arena.workshop.check import Check, Report  # the other commands start quicker without it

    program = found if isinstance(found := find(bot), Program) else python_program(found)
    logging.getLogger("fishbot").setLevel(logging.ERROR)  # the bridge's remarks on the trials
    try:
        build(program)
    except ArenaError as error:
        report = Report(failed="building", problems=[str(error)])
    else:
        trials = Check(program, times.move_time, times.load_time / 1000)
        report = asyncio.run(trials.run(lambda name: None if json else say(f"ok      {name}")))
    if json:
        print_json({"ok": not report.failed, **asdict(report)})
    else:
        lines = [f"skipped {name}" for name in report.skipped]
        lines += [f"FAILED  {report.failed}", "", *report.problems, ""] if report.failed else []
        if report.slowest_ms is not None:
            lines.append(f"Its slowest move took {report.slowest_ms} ms of {times.move_time}.")
        for line in "\n".join(lines).split("\n"):
            say(line)
    raise typer.Exit(bool(report.failed))


@expand
def run(
    name: BotName,
    bot: BotArgument,
    connection: Connection,
    capacity: Annotated[
        int, typer.Option(min=1, max=4096, metavar="N", help="Games to play at once.")
    ] = 1,
    processes: Annotated[
        int,
        typer.Option(
            min=1, max=64, metavar="N", help="Processes to play in, each with that capacity."
        ),
    ] = 1,
    version: Annotated[
        str | None,
        typer.Option(metavar="VERSION", help="A label for this code. Default: its hash."),
    ] = None,
    invitation_code: tokens.InvitationCode = "",
) -> None:
    """Play a bot from this machine. Its name is registered if it is new.

    Ctrl-C lets the running games end, and a second Ctrl-C quits at once.
    """
    name, found = fold_name(name), find(bot)
    if isinstance(found, Program):
        if (copies := capacity * processes) > 64:
            raise ArenaError("A program plays one game in each process, and 64 at most.")
        build(found)
        program, code = found, found.version
    else:
        choose, code = python.load(found)
        program, copies = python_program(found, capacity), processes
    with connection.client() as client:
        token = tokens.token_for(name, connection, client, invitation_code)
    login = BotLogin(client.target, token, code if version is None else version)
    log_to_terminal()
    if isinstance(found, Path) and processes == 1:  # in this process, where a debugger can stop it
        target = login.target
        where = {"address": target.address, "tls": target.tls, "tls_ca": target.tls_ca}
        play = partial(fishbot.play, choose, token=token, version=login.version, capacity=capacity)
        work = partial(play, **where)
    else:
        work = partial(
            playing.play, program, login, copies, playing.LOAD_TIME, OutputSinks(warn, warn)
        )
    try:
        run_until_stopped(lambda stop: work(stop=stop))
    except fishbot.Refused as refusal:
        raise ArenaError(str(refusal)) from None


def build(program: Program) -> None:
    if program.build:
        warn(f"Building {program.folder}")
        program.make(warn)
