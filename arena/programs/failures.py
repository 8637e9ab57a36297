"""The pieces of the report that tells an author why a bot failed, locally or on a runner."""

import signal
from collections.abc import Iterable

from arena.rules.drawing import draw
from arena.rules.record import Record, positions

NO_OUTPUT = "It printed nothing."

_IN_EVERY_DRAWING = "[A] seat 0"


def report(what: str, command: str, details: Iterable[str]) -> str:
    """Return what happened, the command that ran and the details, each on its own line."""
    return "\n".join([what, f"Command: {command.strip()}", *details])


def ending(code: int) -> str:
    """Return "ended with exit code N", with the signal's name if a signal ended the process.

    The code can be a shell's, or negative as `subprocess` gives it for a signal.
    """
    code = 128 - code if code < 0 else code
    cause = f" ({signal.strsignal(code - 128)})" if 128 < code < 160 else ""
    return f"ended with exit code {code}{cause}"


def last_output(lines: Iterable[str]) -> list[str]:
    """Return a local bot's latest lines under a heading, or no lines if it printed none."""
    return _quoted("Its last output:", [line[-300:] for line in lines])


def hosted_output(output: str) -> list[str]:
    """Return the end of a hosted bot's output under a heading, or a line that says it had none.

    This quotes more than `last_output`, because the author has seen none of it on a terminal.
    """
    lines = output[-6000:].split("\n")[-60:] if output else []
    return _quoted("Its output:", [line[:500] for line in lines]) or [NO_OUTPUT]


def forfeit_position(record: Record, seat: int, output: str) -> list[str]:
    """Return a drawing of the position in which the seat forfeited, as a list of one.

    The list is empty if the bot's output has a drawing already, as the SDK prints one.
    """
    if _IN_EVERY_DRAWING in output:
        return []
    forfeit = next(n for n, ply in enumerate(record.plies) if ply.forfeit and ply.seat == seat)
    return [draw(list(positions(record))[forfeit])]


def _quoted(heading: str, lines: list[str]) -> list[str]:
    return [heading, *(f"  {line}" for line in lines)] if lines else []
