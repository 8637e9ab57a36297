"""Reading the dates, times and time zones that people type."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from arena.common.errors import Invalid
from arena.competition.cron import zone

# ISO 8601, in which "14.30" would be a fraction of an hour and "14-05" an hour with an offset.
_TIME = re.compile(
    r"""(?P<date> \d{4}-\d\d-\d\d | \d{8} | \d{4}-?W\d\d-?\d )
    (?: (?: [T_] | ,?\s+ )
        (?P<hour> \d\d | \d(?=[:.]) )
        (?: (?P<mark> [:.]? ) (?P<minute> \d\d )
            (?: (?P=mark) (?P<second> \d\d (?: [.,]\d+ )? ) )? )?
        \s* (?P<offset> Z | UTC | (?: \+(?:0\d|1[0-4]) | (?(minute)-(?:0\d|1[0-2])|(?!)) )
                                  (?: :?[0-5]\d )? )?
    )?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_TICK = timedelta(microseconds=1)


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
    """Return a typed date and time, in the zone in which it was read. A date alone is its start.

    Without an offset it is read in `time_zone`, or in this machine's zone if that is empty. Raises
    Invalid for a wrong time or zone, and for a time that a change of the clocks skips or repeats.
    """
    return _span(text, time_zone)[0]


def parse_deadline(text: str, time_zone: str) -> datetime:
    """Return the last moment that a typed deadline includes, as `parse_time` would.

    A date includes its whole day, and a time without seconds its whole minute.
    """
    return _span(text, time_zone)[1]


def spelled_out(moment: datetime) -> str:
    """Return a time with its weekday and zone, for people to check."""
    name = getattr(moment.tzinfo, "key", "UTC")
    offset = f"UTC{moment.isoformat()[-6:]}" if moment.utcoffset() else "UTC"
    return f"{moment:%a %Y-%m-%d %H:%M:%S} {offset if name == 'UTC' else f'{name} ({offset})'}"


def _span(text: str, time_zone: str) -> tuple[datetime, datetime]:
    """Return the first and the last moment that a typed time stands for."""
    wrong = Invalid(f'{text!r} is not a time. Write it like "2030-06-01 14:00".')
    try:
        local: tzinfo | None = zone(time_zone) if time_zone else None
    except ValueError as error:
        raise Invalid(str(error)) from None
    if not (typed := _TIME.fullmatch(" ".join(text.split()))):
        raise wrong
    offset = (typed["offset"] or "").upper().replace("UTC", "Z")
    clock = f"{typed['hour'] or 0:0>2}:{typed['minute'] or '00'}:{typed['second'] or '00'}{offset}"
    try:
        first = datetime.combine(date.fromisoformat(typed["date"]), time.fromisoformat(clock))
        first = first.replace(tzinfo=first.tzinfo or local or zone(local_zone()))
        if not typed["hour"]:
            midnight = (first + timedelta(days=1)).astimezone(UTC)
            return first, (midnight - _TICK).astimezone(first.tzinfo)
        first.astimezone(UTC)  # which fails at the ends of the calendar
    except (ValueError, OverflowError):
        raise wrong from None
    if first.utcoffset() != first.replace(fold=1).utcoffset():
        raise Invalid(
            f"The clocks change at {text!r} in {first.tzinfo}, so that time comes twice or never. "
            f'Add an offset, like "{first.isoformat(" ", "minutes")}".'
        )
    return first, first if typed["second"] else first + (timedelta(minutes=1) - _TICK)
