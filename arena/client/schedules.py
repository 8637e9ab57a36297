"""The time of a schedule's single run, and the JSON shape of a schedule."""

from datetime import UTC, datetime, timedelta
from typing import Any

from arena.client.messages import iso_time
from arena.client.tournaments import spec_json
from arena.common.errors import Invalid
from arena.v1 import schedules_pb2 as pb
from arena.v1.tournaments_pb2 import Tournament


def run_time(at: datetime, tournament: Tournament) -> datetime:
    """Return when to run once. A run in the last minute of its deadline waits for that to pass."""
    after = tournament.versions_as_of.ToDatetime(UTC) + timedelta(microseconds=1)
    if after - at > timedelta(minutes=1):
        raise Invalid("--at is before the deadline of --versions-as-of, so it could not run.")
    return max(at.astimezone(UTC), after)


def schedule_json(schedule: pb.Schedule) -> dict[str, Any]:
    """Return a schedule as JSON values, with its tournament's settings and its latest runs."""
    return {
        "name": schedule.name,
        "cron": schedule.cron or None,
        "at": iso_time(schedule.run_time),
        "timezone": schedule.time_zone,
        "paused": schedule.paused,
        "next_run": iso_time(schedule.next_run_time),
        "tournament": spec_json(schedule.tournament),
        "runs": [
            {
                "run": run.number,
                "started": iso_time(run.start_time),
                "tournament": run.tournament_id or None,
                "skipped": run.skip_reason or None,
            }
            for run in schedule.runs
        ],
    }
