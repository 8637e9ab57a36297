"""What a check finds, and the commands that several checks offer as a fix."""

import sys
from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    """How much a finding matters. Only a problem would stop an event."""

    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that a check has found, as sentences."""

    status: Status
    message: str
    fix: str | None = None
    """The shell command that mends it. A word in capitals is for the reader to fill in."""


def ok(message: str) -> Finding:
    """Return a finding that needs no action."""
    return Finding(Status.OK, message)


def warning(message: str, fix: str | None) -> Finding:
    """Return a finding with which an event can still take place."""
    return Finding(Status.WARNING, message, fix)


def problem(message: str, fix: str | None) -> Finding:
    """Return a finding that would stop an event."""
    return Finding(Status.PROBLEM, message, fix)


def install(package: str) -> str:
    """Return the command that installs a package, which is given by its name in Debian."""
    if sys.platform == "darwin":
        return f"brew install {package.removesuffix('-server')}"
    return f"sudo apt install {package}"
