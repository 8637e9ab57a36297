"""Choosing runners, with the time given in ticks."""

import asyncio
from itertools import count
from types import SimpleNamespace

import pytest

from arena.hosted.runner_pool import RunnerPool
from arena.referee.clock import Clock
from arena.v1 import runners_pb2 as pb
from arena.v1.submissions_pb2 import Submission


def wait(runner_pool, seconds):
    for _ in range(seconds):
        for runner in runner_pool.runners:
            runner_pool.receive(runner, pb.WorkRequest())
        runner_pool.tick(1)


@pytest.mark.parametrize("seconds", [1, 30, 120])
@pytest.mark.parametrize("runners", [1, 2, 8])
def test_a_version_that_starts_nowhere_has_its_last_chance_on_the_last_runner(runners, seconds):
    async def chances():
        runner_pool = RunnerPool(None, SimpleNamespace(pending=[]), Clock(), count(1), 50)
        for _ in range(runners):
            runner_pool.join(pb.Runner(cores=1), "").outgoing.get_nowait()
        last = []
        for _ in range(runners):
            job = runner_pool.assign_game(
                "game", [runner_pool.seat_for(Submission(bot="ada", version="v"))]
            )
            last.append(job.runner.outgoing.get_nowait().job.seats[0].last_chance)
            wait(runner_pool, seconds)
            report = pb.JobReport(job_id=job.id, error="It hung.", unfit_version="v")
            runner_pool.receive(job.runner, pb.WorkRequest(report=report))
        return last

    assert asyncio.run(chances()) == [False] * (runners - 1) + [True]
