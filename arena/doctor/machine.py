"""The checks of the machine's ports, file limit, disk, core of the rules and time zone."""

import errno
import os
import resource
import shlex
import shutil
import socket
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from arena.client.times import local_zone
from arena.common.errors import Invalid
from arena.common.settings import Settings
from arena.competition.cron import zone
from arena.doctor.findings import Finding, install, ok, problem, warning
from arena.rules.core import OBSTACLE, PURE_VARIABLE, Obstacle
from arena.system.file_limit import allow_many_files

_OWN_FILES = 200  # what the server needs besides a connection for each bot
_LEAST_FILES = 512
_LEAST_DISK_MB = 100


def check_ports(settings: Settings, held: Collection[int]) -> Iterator[Finding]:
    """Bind the server's ports for a moment. One that the running arena has `held` may be taken."""
    with ExitStack() as bound:  # together, so that two settings cannot name one port
        for prefix, host, port in _listeners(settings):
            name, family = (
                f"{host}:{port} (--{prefix}port)",
                socket.AF_INET6 if ":" in host else socket.AF_INET,
            )
            try:
                bound.enter_context(socket.create_server((host.strip("[]"), port), family=family))
                yield ok(f"{name} is free.")
            except OSError as error:
                reason = (error.strerror or str(error)).partition(" (while")[0]
                by_port = error.errno in (errno.EADDRINUSE, errno.EACCES)
                if by_port and port in held:
                    yield ok(f"{name} is held by the running arena.")
                else:
                    flag = f"port {_free_port()}" if by_port else "host 127.0.0.1"
                    yield problem(
                        f"{name} cannot be used: {reason}.", f"arena serve --{prefix}{flag}"
                    )


def check_file_limit(settings: Settings) -> Finding:
    """Compare the limit on open files, once raised as the server raises it, with --max-bots."""
    allow_many_files()
    limit, wanted = resource.getrlimit(resource.RLIMIT_NOFILE)[0], settings.max_bots + _OWN_FILES
    if limit == resource.RLIM_INFINITY or limit >= wanted:
        return ok(f"The limit on open files lets all {settings.max_bots:,} bots connect.")
    fix = f"sudo prlimit --pid $$ --nofile={wanted}"
    if sys.platform == "darwin":
        fix = f"sudo launchctl limit maxfiles {wanted} {wanted}"
    return (problem if limit < _LEAST_FILES else warning)(
        f"A process may open only {limit:,} files, which lets about "
        f"{max(0, limit - _OWN_FILES):,} bots connect.",
        fix,
    )


def check_disk(settings: Settings, data: Path) -> Finding:
    """Check that the data folder can be written or made, and that its disk has room."""
    there = next(folder for folder in (data, *data.parents) if os.path.lexists(folder))
    elsewhere = "arena serve --data FOLDER"
    if not there.is_dir():
        return problem(f"{there} is not a folder.", elsewhere)
    if not os.access(there, os.W_OK | os.X_OK):
        owned_by_another = there == data and there.stat().st_uid != os.geteuid()
        as_owner = f"sudo -u '#{there.stat().st_uid}' arena serve --data {shlex.quote(str(data))}"
        return problem(
            f"This user cannot write to {there}.", as_owner if owned_by_another else elsewhere
        )
    free = shutil.disk_usage(there).free // 2**20
    said = f"The disk of {data} has {free:,} MB free."
    if free < _LEAST_DISK_MB:
        return problem(f"{said} Make room, or move the folder to another disk.", elsewhere)
    if not settings.redis and free < settings.code_quota_mb:
        return warning(
            f"{said} Submitted code alone may take {settings.code_quota_mb:,} MB.",
            f"arena serve --code-quota-mb {free // 4}",  # Redis copies its data as it compacts it
        )
    return ok(said)


def check_rules() -> Finding:
    """Say whether the rules run in the compiled core, and if not, how to get it."""
    if OBSTACLE is None:
        return ok("The compiled core is in use.")
    tools = "xcode-select --install" if sys.platform == "darwin" else install("gcc python3-dev")
    pip = f"{shlex.quote(sys.executable)} -m pip install --force-reinstall --no-deps --no-cache-dir"
    fixes = {
        Obstacle.SWITCHED_OFF: f"unset {PURE_VARIABLE}",
        Obstacle.NOT_BUILT: f"{tools} && {pip} SOURCE",
        Obstacle.OUTDATED: "make core",
    }
    message = f"The rules run as pure Python, which is slower, because {OBSTACLE.value}."
    return warning(message, fixes[OBSTACLE])


def check_time_zone() -> Finding:
    """Name the zone in which typed times, such as deadlines, are read."""
    try:
        name = local_zone()
    except Invalid as error:
        return warning(str(error), "export TZ=AREA/CITY")
    return ok(f"Typed times are read in {name}, where it is {datetime.now(zone(name)):%F %H:%M}.")


def _listeners(settings: Settings) -> Iterator[tuple[str, str, int]]:
    """Yield the start of its flags' names, the host and the port of each listener."""
    yield "", settings.host, settings.port
    if settings.web:
        yield "http-", settings.http_host, settings.http_port
    yield "metrics-", settings.metrics_host, settings.metrics_port


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
