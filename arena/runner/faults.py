"""The errors of hosted bots, with the advice that their authors need on a runner."""

import re

from arena.common.errors import Unavailable
from arena.programs import failures

_LACKS = "This runner has no"
_MISSING = re.compile(
    r"^(?:/bin/)?sh: (?:(?:line )?\d+: )?(?:exec: )?([\w.+-]+): .*not found$", re.M
)
_HINTS = {
    "Read-only file system": "A hosted bot can write only in the folder that $TMPDIR names.",
    "`def choose(turn)`": "If it speaks the stdio protocol instead, give it a bot.toml.",
}


class BotFault(Exception):
    """A failure that is the bot's own. Any other error in a job is the runner's fault."""

    @property
    def lacks_tool(self) -> bool:
        """Return whether the cause is a program or a library that this runner does not have."""
        return _LACKS in str(self) or "error while loading shared libraries" in str(self)


class VersionCannotRun(Unavailable):
    """A version that has passed its trial does not start on this runner."""

    def __init__(self, bot: str, version: str, fault: BotFault) -> None:
        super().__init__(f"{bot} {version} does not run on this runner. {fault}")
        self.version = version


def failure_report(what: str, command: str, output: str, advice: str = "") -> str:
    """Return a report of a failed build or start, which ends with `advice`.

    If the output shows that a program is missing, advice about that takes its place.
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
