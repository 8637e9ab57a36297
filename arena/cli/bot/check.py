"""`arena bot check`, which tries a bot on this machine."""

import asyncio
import logging
from dataclasses import asdict, dataclass

import typer

from arena.cli.local_bots import BotArgument, build
from arena.cli.options import Json, expand, flag
from arena.cli.output import print_json, say
from arena.cli.sandbox_options import SandboxOptions
from arena.common.errors import ArenaError
from arena.common.settings import Millis
from arena.programs.bot_argument import named_bot
from arena.workshop.check import Check, CheckReport
from arena.workshop.series import BotSpec


@dataclass(frozen=True, slots=True)
class _TimeOptions:
    move_time: Millis = flag(Millis(1000), "Time for each move.")
    load_time: Millis = flag(Millis(15_000), "Time to start, after the build.")


@expand
def check(
    bot: BotArgument, times: _TimeOptions, runner: SandboxOptions, json: Json = False
) -> None:
    """Try a bot and say what is wrong. It needs no server."""
    program = named_bot(bot).program
    logging.getLogger("fishbot").setLevel(logging.ERROR)  # the bridge's remarks on the trials
    try:
        build(program)
    except ArenaError as error:
        report = CheckReport(failed="building", problems=[str(error)])
    else:
        [spec] = runner.apply([bot], [BotSpec(bot, program)], times.load_time)
        trials = Check(spec, times.move_time, runner.limits(times.load_time))
        report = asyncio.run(trials.run(lambda name: None if json else say(f"ok      {name}")))
    if json:
        print_json({"ok": not report.failed, **asdict(report)})
    else:
        lines = [f"skipped {name}" for name in report.skipped]
        lines += [f"FAILED  {report.failed}", "", *report.problems, ""] if report.failed else []
        lines += [f"Warning: {warning}" for warning in report.warnings]
        if report.slowest_ms is not None:
            lines.append(f"Its slowest move took {report.slowest_ms} ms of {times.move_time}.")
        for line in "\n".join(lines).split("\n"):
            say(line)
    raise typer.Exit(bool(report.failed))
