"""The JSON shape of a schedule."""

from typing import Any

from arena.client.messages import iso_time
from arena.client.tournaments import spec_json
from arena.v1 import schedules_pb2 as pb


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
