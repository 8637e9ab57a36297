"""Choosing runners, with the time given in ticks."""

import asyncio
from itertools import count
from types import SimpleNamespace

import pytest

from arena.hosted.runner_pool import RunnerPool
from arena.referee.clock import Clock
from arena.v1 import runners_pb2 as pb
from arena.v1.games_pb2 import Game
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
                Game(id="game"), [runner_pool.seat_for(Submission(bot="ada", version="v"))]
            )
            last.append(job.runner.outgoing.get_nowait().job.seats[0].last_chance)
            wait(runner_pool, seconds)
            report = pb.JobReport(job_id=job.id, error="It hung.", unfit_version="v")
            runner_pool.receive(job.runner, pb.WorkRequest(report=report))
        return last

    assert asyncio.run(chances()) == [False] * (runners - 1) + [True]


def pool_of(runners, pending=()):
    runner_pool = RunnerPool(None, SimpleNamespace(pending=pending), Clock(), count(1), 50)
    for _ in range(runners):
        runner_pool.join(pb.Runner(cores=1), "")
    return runner_pool


def fail(runner_pool, job, **fields):
    report = pb.JobReport(job_id=job.id, error="It broke.", **fields)
    runner_pool.receive(job.runner, pb.WorkRequest(report=report))


@pytest.mark.parametrize(("missing", "free"), [([], 2), (["rare"], None)])
def test_a_version_that_fails_on_all_runners_at_once_waits_only_for_a_missing_tool(missing, free):
    async def main():
        runner_pool, version = pool_of(2), Submission(bot="ada", version="v")
        for job in [
            runner_pool.assign_game(Game(id="g"), [runner_pool.seat_for(version)]) for _ in "ab"
        ]:
            fail(runner_pool, job, unfit_version="v", missing_tools=missing)
        assert runner_pool.free_for(version) == free
        assert free or "`rare`" in runner_pool.why_not(version)
        wait(runner_pool, 61)
        assert runner_pool.free_for(version) == 2

    asyncio.run(main())


def test_a_trial_that_always_breaks_leaves_its_core_to_games_and_says_why():
    async def main():
        runner_pool = pool_of(1, [trial := Submission(bot="ada", number=1)])
        [runner], tries, seconds_free = runner_pool.runners, 0, 0
        for _ in range(300):
            for job in list(runner.jobs.values()):
                tries += 1
                fail(runner_pool, job)
                assert "It broke." in runner_pool.trial_status(trial)
            wait(runner_pool, 1)
            seconds_free += runner_pool.free
        assert tries > 5 and seconds_free > 200

    asyncio.run(main())


NEW = {"cores": 1, "toolchains": {"python": "3"}}


def orders(runner):
    frames = [runner.outgoing.get_nowait() for _ in range(runner.outgoing.qsize())]
    return [kind for frame in frames if (kind := frame.WhichOneof("order"))]


def installed(runner_pool, runner, **fields):
    runner_pool.receive(runner, pb.WorkRequest(installed=pb.InstallReport(**fields)))


def test_an_install_takes_a_core_and_holds_up_only_the_trials_that_may_need_it():
    async def main():
        needy = Submission(bot="ada", number=1, imports=["numba"])
        pending = [needy, Submission(bot="bob", number=1, imports=["numpy"])]
        runner_pool = RunnerPool(
            None, SimpleNamespace(pending=pending), Clock(), count(1), 50, ["numba"]
        )
        runner = runner_pool.join(pb.Runner(**NEW | {"cores": 2}), "")
        assert orders(runner) == ["install", "job"] and runner_pool.free == 0
        assert "to install" in runner_pool.trial_status(needy)
        for pause in (10, 20):
            installed(runner_pool, runner, error="No network.")
            wait(runner_pool, pause - 1)
            assert orders(runner) == [] and runner_pool.waiting_trials() == [needy]
            assert "no runner could install" in runner_pool.trial_status(needy)
            wait(runner_pool, 1)
            assert orders(runner) == ["install"]
        installed(runner_pool, runner, packages={"numba": "1"})
        assert orders(runner) == ["job"] and not runner.about.packages_problem

    asyncio.run(main())


def test_a_version_goes_only_to_a_runner_with_its_packages():
    async def main():
        runner_pool = RunnerPool(
            None, SimpleNamespace(pending=[]), Clock(), count(1), 50, ["numba"]
        )
        version = Submission(bot="ada", version="v", packages={"numba": "1"})
        older = runner_pool.join(pb.Runner(cores=8), "")
        assert orders(older) == [] and "Upgrade" in older.about.packages_problem
        assert runner_pool.free_for(version) is None and "`numba`" in runner_pool.why_not(version)
        newer = runner_pool.join(pb.Runner(**NEW), "")
        installed(runner_pool, newer, packages={"numba": "2"})
        assert runner_pool.free_for(version) == 1
        assert (
            runner_pool.assign_game(Game(id="g"), [runner_pool.seat_for(version)]).runner is newer
        )

    asyncio.run(main())
