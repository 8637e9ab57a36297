"""The errors of hosted bots, with the advice that their authors need on a runner."""

import errno
import re
from collections.abc import Sequence

from arena.common.errors import Unavailable
from arena.programs import failures
from arena.runner.sandbox.factory import SandboxFactory, SandboxSpec
from arena.runner.sandbox.sandbox import Sandbox
from arena.v1.runners_pb2 import JobSeat
from arena.v1.submissions_pb2 import FailedTurn

_LACKS = "This runner has no"
_MISSING = re.compile(
    r"^(?:/bin/)?sh: (?:(?:line )?\d+: )?(?:exec: )?([\w.+-]+): .*not found$", re.M
)
_HINTS = {
    "Read-only file system": "A hosted bot can write only in the folder that $TMPDIR names.",
    "ModuleNotFoundError": "`arena bot packages` lists the packages that a hosted bot can import.",
    "`def choose(turn)`": "If it speaks the stdio protocol instead, give it a bot.toml.",
    "SyntaxError: ": (
        "If the code runs on your machine, its syntax is newer than this runner's version of the "
        "language. Rewrite that line, or ask the organiser for a newer version."
    ),
    "UnsupportedClassVersionError": (
        "It was compiled for a newer Java. Compile it with `--release` and this runner's version."
    ),
    "OutOfMemoryError: Java heap": (
        "Java's heap gets 70% of a bot's memory, and one array can fill two thirds of the heap. "
        "Use less, or ask the organiser for a higher --bot-memory-mb."
    ),
    **dict.fromkeys(
        ("Exec format error", "version `GLIBC"),
        "The program was built for another system than this runner's. Submit its source instead.",
    ),
}


class BotFault(Exception):
    """A failure that is the bot's own. Any other error in a job is the runner's fault."""

    def __init__(self, report: str, turn: FailedTurn | None = None) -> None:
        """`turn` is the turn of a trial at which the bot forfeited, if it came that far."""
        super().__init__(report)
        self.turn = turn


class VersionCannotRun(Unavailable):
    """A version that has passed its trial does not start on this runner."""

    def __init__(self, seat: JobSeat, fault: BotFault, missing: Sequence[str] = ()) -> None:
        """`missing` names the programs and libraries that the version needs and does not find."""
        why = f"{_LACKS} {', '.join(f'`{tool}`' for tool in missing)}." if missing else fault
        super().__init__(f"{seat.bot} {seat.version} does not run on this runner. {why}")
        self.version, self.missing = seat.version, missing


async def start_sandbox(factory: SandboxFactory, spec: SandboxSpec, core: int) -> Sandbox:
    """Start a sandbox for a bot's command. Raises BotFault if no process can be given that."""
    try:
        return await factory.start(spec, core)
    except OSError as error:
        if error.errno == errno.E2BIG:
            raise BotFault("A command in its bot.toml is too long. Put it in a script.") from None
        raise


def failure_report(what: str, command: str, output: str, advice: str = "") -> str:
    """Return a report of a failed build or start, which ends with `advice`.

    If the output shows that a program is missing, advice about that takes its place. A bot can
    print anything, so nothing but advice may depend on this.
    """
    if missing := _MISSING.search(re.sub(r"(?m)^\s+", "", output)):
        advice = (
            f"{_LACKS} `{missing[1]}`. Ask the organiser to install it, or build a "
            "program that does not need it and send that with `arena bot submit --build`."
        )
    return failures.report(what, command, [*output_with_hints(output), advice]).rstrip()


def output_with_hints(output: str) -> list[str]:
    """Return the lines that quote a bot's output, and a hint for each known mistake in it."""
    hints = [hint for sign, hint in _HINTS.items() if sign in output]
    return [*failures.hosted_output(output), *hints]
