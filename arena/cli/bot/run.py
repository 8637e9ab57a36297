"""`arena bot run`, which connects a bot on this machine to an arena."""

from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

import fishbot
from arena.cli.bot import tokens
from arena.cli.local_bots import BotArgument, build
from arena.cli.options import BotName, expand
from arena.cli.output import warn
from arena.client.connection import Connection
from arena.common.errors import ArenaError
from arena.common.text import checked_name
from arena.programs import playing, python
from arena.programs.bot_argument import named_bot
from arena.programs.playing import BotLogin, OutputSinks
from arena.programs.process import LOAD_TIME
from fishbot.running import log_to_terminal, run_until_stopped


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
    name, found = checked_name(name), named_bot(bot, capacity)
    program = found.program
    if not found.file:
        if (copies := capacity * processes) > 64:
            raise ArenaError("A program plays one game in each process, and 64 at most.")
        build(program)
        code = program.version
    else:
        data, authority = connection.folder.path, connection.tls_ca
        connection = replace(
            connection, data=data.absolute(), tls_ca=authority and authority.absolute()
        )
        found.enter()
        (choose, code), copies = python.load(found.file), processes
    with connection.client() as client:
        token = tokens.token_for(name, connection, client, invitation_code)
    login = BotLogin(client.target, token, program.label(code) if version is None else version)
    log_to_terminal()
    if found.file and processes == 1:  # in this process, where a debugger can stop it
        target = login.target
        where = {"address": target.address, "tls": target.tls, "tls_ca": target.tls_ca}
        play = partial(fishbot.play, choose, token=token, version=login.version, capacity=capacity)
        work = partial(play, **where)
    else:
        work = partial(playing.play, program, login, copies, LOAD_TIME, OutputSinks(warn, warn))
    try:
        run_until_stopped(lambda stop: work(stop=stop))
    except fishbot.Refused as refusal:
        raise ArenaError(str(refusal)) from None
