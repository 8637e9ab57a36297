"""Reading the dates, times and time zones that people type."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from arena.common.errors import Invalid
from arena.competition.cron import zone


def local_zone() -> str:
    """Return the name of this machine's time zone, from TZ or /etc/localtime, or else "UTC"."""
    linked = str(Path("/etc/localtime").resolve()).partition("zoneinfo/")[2]
    for name in filter(None, (os.environ.get("TZ", "").lstrip(":"), linked)):
        with suppress(ValueError):
            return zone(name).key
    return "UTC"


def parse_time(text: str, time_zone: str) -> datetime:
    """Return an ISO 8601 time in UTC.

    Without an offset it is read in `time_zone`. Raises Invalid for a wrong time or zone.
    """
    try:
        local = zone(time_zone)
    except ValueError as error:
        raise Invalid(str(error)) from None
    try:
        time = datetime.fromisoformat(text.strip())
        return (time if time.tzinfo else time.replace(tzinfo=local)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise Invalid(f'{text!r} is not a time. Write it like "2030-06-01 14:00".') from None
