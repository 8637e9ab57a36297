"""Choosing runners, with the time given in ticks."""

import asyncio
from itertools import count
from types import SimpleNamespace

import pytest

from arena.hosted.runner_pool import Fleet
from arena.referee.clock import Clock
from arena.v1 import runners_pb2 as pb
from arena.v1.submissions_pb2 import Submission


def wait(fleet, seconds):
    for _ in range(seconds):
        for runner in fleet.runners:
            fleet.hear(runner, pb.WorkRequest())
        fleet.tick(1)


@pytest.mark.parametrize("seconds", [1, 30, 120])
@pytest.mark.parametrize("runners", [1, 2, 8])
def test_a_version_that_starts_nowhere_has_its_last_chance_on_the_last_runner(runners, seconds):
    async def chances():
        fleet = Fleet(None, SimpleNamespace(pending=[]), Clock(), count(1), 50)
        for _ in range(runners):
            fleet.join(pb.Runner(cores=1), "").orders.get_nowait()
        last = []
        for _ in range(runners):
            job = fleet.assign({0: Submission(bot="ada", version="v")}, "game")
            last.append(job.runner.orders.get_nowait().job.seats[0].last_chance)
            wait(fleet, seconds)
            report = pb.JobReport(job_id=job.id, error="It hung.", unfit_version="v")
            fleet.hear(job.runner, pb.WorkRequest(report=report))
        return last

    assert asyncio.run(chances()) == [False] * (runners - 1) + [True]
