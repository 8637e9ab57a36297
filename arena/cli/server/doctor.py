"""`arena doctor`, which checks a machine and its arena before an event."""

import asyncio
import logging
import sys
from dataclasses import asdict

import typer

from arena.cli.options import Json, expand
from arena.cli.output import print_json, say
from arena.client.connection import Connection
from arena.common.errors import ArenaError
from arena.common.settings import RunnerSettings, Settings
from arena.doctor.findings import Finding, Status


@expand
def doctor(
    settings: Settings, runner_settings: RunnerSettings, connection: Connection, json: Json = False
) -> None:
    """Check this machine, and its arena if one is running.

    Give it the flags and variables that you give `arena serve`. It changes nothing, and exits
    with 1 if it finds a problem that would stop an event.
    """
    if sys.platform == "win32":
        raise ArenaError("The server runs on Linux and macOS. On Windows, run it under WSL.")
    from arena.doctor.checks import run_checks  # the other commands start quicker without it

    logging.disable()  # the parts that it tries out log as if a server were starting
    checks = asyncio.run(run_checks(settings, runner_settings, connection))
    found = [(check, finding) for check, findings in checks.items() for finding in findings]
    ready = all(finding.status is not Status.PROBLEM for _, finding in found)
    if json:
        print_json({"ok": ready, "findings": [{"check": c, **asdict(f)} for c, f in found]})
    else:
        _print(found)
    raise typer.Exit(0 if ready else 1)


def _print(found: list[tuple[str, Finding]]) -> None:
    for check, finding in found:
        status = finding.status.upper() if finding.status is Status.PROBLEM else finding.status
        say(f"{status:9}{check:12}{' '.join(finding.message.splitlines())}")
        if finding.fix:
            say(f"{'':21}Fix: {finding.fix}")
    statuses = [finding.status for _, finding in found]
    problems, warnings = statuses.count(Status.PROBLEM), statuses.count(Status.WARNING)
    say()
    say(f"{'Not ready' if problems else 'Ready'}. Problems: {problems}. Warnings: {warnings}.")
