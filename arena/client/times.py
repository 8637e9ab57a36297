"""Reading the dates, times and time zones that people type."""

import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from arena.common.errors import Invalid
from arena.competition.cron import zone


def local_zone() -> str:
    """Return the name of this machine's time zone. Raises Invalid if it has none that fits."""
    import tzlocal  # few commands need it

    now, name = datetime.now().astimezone(), None
    seasons = now, (now + timedelta(days=182)).astimezone()
    # tzlocal warns of odd settings, and raises a LookupError for ones that contradict each other.
    with warnings.catch_warnings(action="ignore"), suppress(LookupError, ValueError):
        name = tzlocal.get_localzone_name()
    for candidate in filter(None, (name, "UTC")):
        with suppress(ValueError):
            if all(t.astimezone(zone(candidate)).utcoffset() == t.utcoffset() for t in seasons):
                return candidate
    raise Invalid(
        f"This machine's time zone ({now:%z}) has no name. Set TZ to one, such as Europe/Paris."
    )


def parse_time(text: str, time_zone: str) -> datetime:
    """Return an ISO 8601 time in UTC.

    Without an offset it is read in `time_zone`, or in this machine's zone if that is empty. Raises
    Invalid for a wrong time or zone.
    """
    try:
        local = zone(time_zone) if time_zone else None
    except ValueError as error:
        raise Invalid(str(error)) from None
    try:
        time = datetime.fromisoformat(text.strip())
        return time.replace(tzinfo=time.tzinfo or local or zone(local_zone())).astimezone(UTC)
    except (ValueError, OverflowError):
        raise Invalid(f'{text!r} is not a time. Write it like "2030-06-01 14:00".') from None
