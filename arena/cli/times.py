"""Dates and times as they are typed."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from arena.cli.options import UsageError
from arena.competition.cron import zone


def local_zone() -> str:
    linked = str(Path("/etc/localtime").resolve()).partition("zoneinfo/")[2]
    for name in filter(None, (os.environ.get("TZ", "").lstrip(":"), linked)):
        with suppress(ValueError):
            return zone(name).key
    return "UTC"


def parse_time(text: str, time_zone: str) -> datetime:
    try:
        local = zone(time_zone)
    except ValueError as error:
        raise UsageError(str(error)) from None
    try:
        time = datetime.fromisoformat(text.strip())
        return (time if time.tzinfo else time.replace(tzinfo=local)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise UsageError(f'{text!r} is not a time. Write it like "2030-06-01 14:00".') from None
