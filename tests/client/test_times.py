"""Times, deadlines, durations and cron expressions as people type them."""

import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.client.times import parse_deadline, parse_time, spelled_out
from arena.common.errors import Invalid
from arena.common.text import parse_duration
from arena.competition.cron import next_time

PARIS = "Europe/Paris"


@pytest.mark.parametrize(
    "text",
    [
        *("2030-06-01 14:30", "2030-06-01 14.30", " 2030-06-01,\xa014.30.00", "20300601T1430"),
        *("2030-06-01t12:30:00.000z", "2030-06-01 12:30 UTC", "2030-06-01 7:30-05:00"),
        *("2030-06-01 18:00:00 +0530", "2030-W22-6T14:30"),
    ],
)
def test_a_time_is_read_whole(text):
    assert parse_time(text, PARIS) == datetime(2030, 6, 1, 12, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "rest",
    [
        " 14.5",
        " 14,30",
        " 14:30.5",
        " 14-05",
        " 14:00-15:00",
        "+02:00",
        "-14:30",
        " 2:30pm",
        " 25:00",
    ],
)
def test_a_time_that_could_be_taken_for_another_is_refused(rest):
    with pytest.raises(Invalid, match="is not a time"):
        parse_time("2030-06-01" + rest, PARIS)


@pytest.mark.parametrize("text", ["2030-03-31 02:30", "2030-10-27 02:30"])
def test_a_time_at_a_change_of_the_clocks_needs_an_offset(text):
    with pytest.raises(Invalid, match="twice or never"):
        parse_deadline(text, PARIS)


@given(st.datetimes(datetime(1980, 1, 1), datetime(9000, 1, 1), timezones=st.just(UTC)))
def test_an_iso_time_reads_back_exactly(moment):
    assert parse_time(moment.isoformat(), PARIS) == parse_deadline(str(moment), PARIS) == moment


@pytest.mark.parametrize(
    ("text", "zone", "last", "shown"),
    [
        ("2030-06-01 23:59", PARIS, "2030-06-01T21:59", "23:59:59 Europe/Paris (UTC+02:00)"),
        ("2030-06-01", "UTC", "2030-06-01T23:59", "Sat 2030-06-01 23:59:59 UTC"),
        ("2030-10-27", PARIS, "2030-10-27T22:59", "23:59:59 Europe/Paris (UTC+01:00)"),
        ("2018-02-17", "America/Sao_Paulo", "2018-02-18T02:59", "(UTC-03:00)"),  # 23:59 came twice
        ("2030-06-01 12:00-05:00", PARIS, "2030-06-01T17:00", "12:00:59 UTC-05:00"),
    ],
)
def test_a_deadline_includes_its_last_minute_or_day(text, zone, last, shown):
    deadline = parse_deadline(text, zone)
    assert deadline.astimezone(UTC).isoformat() == f"{last}:59.999999+00:00"
    assert spelled_out(deadline).endswith(shown)


@pytest.mark.parametrize(
    ("setting", "told", "answer"),
    [
        ("Asia/Tokyo", "'Asia/Tokyo'", "Asia/Tokyo"),
        ("Asia/Tokyo", "None", "has no name"),  # /etc/localtime is a copy
        ("Asia/Tokyo", "'Etc/UTC'", "has no name"),  # and /etc/timezone is out of date
        ("Europe/London", "None", "has no name"),  # which is UTC in winter only
        ("UTC", "None", "UTC"),
    ],
)
def test_the_machines_zone_is_its_real_one_or_refused(setting, told, answer):
    code = (
        f"import tzlocal; tzlocal.get_localzone_name = lambda: {told}\n"
        "from arena.client.times import local_zone; print(local_zone())"
    )
    env = os.environ | {"TZ": setting}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert answer in (done.stdout or done.stderr).splitlines()[-1]


def test_a_duration_can_have_several_units():
    texts = "1m30s", "1h 30M", "1s500ms", "1h1ms"
    assert list(map(parse_duration, texts)) == [90_000, 5_400_000, 1500, 3_600_001]
    for text in ("1m30", "30s1m", "1m1m", "", "m"):
        with pytest.raises(Invalid):
            parse_duration(text)


def test_cron_takes_nicknames():
    saturday = datetime(2030, 6, 1, 12, 10, tzinfo=UTC)
    due = [next_time(each, PARIS, saturday) for each in ("@hourly", " @Daily", "@monthly")]
    assert [f"{each:%d %H:%M}" for each in due] == ["01 13:00", "01 22:00", "30 22:00"]
    with pytest.raises(ValueError, match="not a cron expression"):
        next_time("@reboot", PARIS, saturday)
