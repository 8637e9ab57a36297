"""Cron expressions and time zones, for working out when a schedule is next due."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def zone(name: str) -> ZoneInfo:
    """Return the time zone with this IANA name, or UTC for an empty name. Raises ValueError."""
    try:
        return ZoneInfo(name or "UTC")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone. Name one like Europe/Amsterdam.") from None


def next_time(cron: str, time_zone: str, after: datetime) -> datetime:
    """Return the first time after `after` at which the expression is due, in UTC.

    A daily time that a clock change repeats or skips is due once. Raises ValueError if the
    expression or the time zone is not valid.
    """
    try:
        if len(cron.split()) > 5:  # cronsim would take the first of six for seconds
            raise CronSimError("it has more than five fields")
        fields = _NICKNAMES.get(cron.strip().lower(), cron)
        times = CronSim(fields, after.astimezone(zone(time_zone)))
        # From within a repeated hour, cronsim can offer that hour's first pass again.
        return next(utc for time in times if (utc := time.astimezone(UTC)) > after)
    except (CronSimError, StopIteration) as error:
        raise ValueError(
            f"{cron!r} is not a cron expression ({str(error) or 'it is never due'}). "
            'Give minute, hour, day, month and weekday, like "0 22 * * *", or write @daily.'
        ) from None
