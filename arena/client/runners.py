"""The JSON shapes of runners and of the work that is queued for them."""

from typing import Any

from arena.client.messages import iso_time
from arena.v1 import runners_pb2 as pb


def runner_json(runner: pb.Runner) -> dict[str, Any]:
    """Return a runner as JSON values, with what each of its busy cores is doing."""
    return {
        "name": runner.name,
        "cores": runner.cores,
        "sandbox": runner.sandbox,
        "rules": runner.rules or "python",
        "problem": runner.problem,
        "toolchains": dict(sorted(runner.toolchains.items())),
        "packages": dict(sorted(runner.packages.items())),
        "installing": runner.installing,
        "packages_problem": runner.packages_problem,
        "jobs": runner.jobs,
        "running": [
            {
                "doing": "starting" if job.starting else "game" if job.game_id else "trial",
                "bots": list(job.bots),
                "game": job.game_id or None,
                "tournament": job.tournament_id or None,
                "since": iso_time(job.start_time),
            }
            for job in runner.running_jobs
        ],
    }


def queued_json(work: pb.QueuedWork) -> dict[str, Any]:
    """Return a waiting trial, or a tournament's waiting games, as JSON values."""
    return {
        "kind": "trial" if work.bot else "games",
        "bot": work.bot or None,
        "tournament": work.tournament_id or None,
        "games": work.games,
        "waiting_for": work.waiting_for,
    }
