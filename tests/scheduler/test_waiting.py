"""Whatever waits says why, costs nothing meanwhile, and goes on when its cause is gone."""

import asyncio

from arena.accounts.caller import Caller
from arena.competition.dispatch import Dispatcher
from arena.results.progress import ResultsProgress, wait_for_results
from arena.scheduler import scheduler
from arena.scheduler.stage_entrants import StageEntrants
from arena.store.database import Database
from arena.v1 import tournaments_pb2 as pb
from arena.v1.game_pb2 import TimeControl
from arena.v1.runners_pb2 import Runner
from tests.scheduler.in_process import in_process

QUICK = TimeControl(move_time_ms=5000)


async def why(server, id):
    return (await server.tournament(id)).waiting_for


@in_process
async def test_an_absent_bot_is_named_with_what_it_lacks(server):
    await server.register(a=1, b=1, c=1)
    id = await server.create("abc", boards=2)
    assert await why(server, id) == (
        "Waiting for a, b, c to come online. A bot that stays away for 2m is a no-show."
    )
    a, _ = server.connect("a", version="old"), server.connect("b")
    server.connect("c", player_counts=[3])
    assert (await why(server, id)).startswith("Waiting for c to offer to play at tables of 2.")
    a.leave(), server.connect("a", version="new"), server.connect("c")
    assert (await why(server, id)).startswith("Waiting for a to come online as version 'old'")
    await server.usecases.tournaments.pause(id)
    assert await why(server, id) == "The organiser has paused it."
    await server.usecases.tournaments.resume(id)
    server.connect("a", version="old")
    ended = await server.tournament(id)
    assert (ended.state, ended.waiting_for) == (pb.TOURNAMENT_STATE_FINISHED, "")


@in_process
async def test_a_match_names_its_tournament_and_a_tournament_its_busy_bots(server):
    a, *_ = await server.join(a=1, b=1, c=1)
    a.think()
    first = await server.create("ab")
    await server.settle()
    second = await server.create("ac")
    match = await server.create("bc", Caller("b"), unrated=True, time_control=QUICK)
    assert [await why(server, id) for id in (first, second, match)] == [
        "",
        "Waiting for other games of a to end.",
        "Waiting for tournament 1, which goes first and needs b. "
        "Waiting for tournament 2, which goes first and needs c.",
    ]
    await server.wait(1)
    for id in (first, second):
        await server.usecases.tournaments.pause(id)
    a.carry_on()
    assert (await server.tournament(match)).state == pb.TOURNAMENT_STATE_FINISHED


@in_process
async def test_hosted_bots_wait_for_a_trial_a_runner_and_a_core(server):
    await server.join(b=1, c=1)
    await server.submit("a", passed=False)
    id, pool = await server.create("ab"), server.parts.runner_pool
    assert await why(server, id) == "Waiting for the trial of a. No runner is connected."
    assert [work.bot or work.games for work in server.usecases.runners.queue()] == ["a", 2]
    await server.parts.versions.record_verdict("a", 1, True, "")
    await server.wait(130)
    assert await why(server, id) == "Waiting for a runner to play a. No runner is connected."
    assert server.parts.scheduler.longest_stall() == 130
    pool.join(Runner(name="box:1", cores=1), "")
    server.stuck_games = 1
    await server.settle()
    other = await server.create("ac")
    assert await why(server, id) == "Waiting for a runner to build and start its bots."
    assert await why(server, other) == "Waiting for a free core on a runner."
    [runner] = server.usecases.runners.page(pb.ListTournamentsRequest()).items
    [job] = runner.running_jobs
    assert (job.bots, job.tournament_id, job.starting) == (["a"], id, True)


@in_process
async def test_a_results_worker_that_is_behind_or_failing_is_reported(server):
    await server.join(a=1, b=1)
    now = [0]
    progress = ResultsProgress(server.db, lambda: now[0])
    id = await server.create("ab")
    while id in server.parts.scheduler.runs.by_id:  # noqa: ASYNC110
        await asyncio.sleep(0.001)
    assert (await server.usecases.tournaments.get(id)).waiting_for.endswith("to be counted.")
    await wait_for_results(server.db, patience=0)  # it gives up on a worker that gets no further
    await progress.measure()
    assert (progress.backlog, progress.lag, progress.problem) == (2, 0, "")
    now[0] = 40
    await progress.measure()
    progress.worker_failed("It ended.")
    assert progress.lag == 40 and progress.problem.endswith("2 games and voids to count. It ended.")
    await server.settle()
    now[0] = 60
    await progress.measure()
    assert (progress.backlog, progress.lag, progress.problem) == (0, 0, "")


@in_process
async def test_tournaments_that_cannot_play_are_not_looked_at(server, monkeypatch):
    await server.join(a=2, b=1, c=1)
    await server.register(away=1)
    await server.submit("hosted")
    for _ in range(5):
        await server.create(["a", "away"], patience_ms=10**9)
        await server.create(["a", "hosted"])
        await server.usecases.tournaments.pause(await server.create(["b", "away"]))
    await server.create("ac", Caller("c"), unrated=True, time_control=QUICK)
    await server.wait(1)
    looks = []

    def spy(kind, name, describe):
        real = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda *args: looks.append(describe(*args)) or real(*args))

    spy(StageEntrants, "submission", lambda entrants, _: entrants._tournament.id)
    spy(Dispatcher, "_has_room", lambda _, queue, bot: queue.free_slots.__self__._tournament.id)
    spy(Database, "read_all", lambda _, reads: " ".join(str(read[1]) for read in reads))
    id = await server.create("ab")
    await server.wait(5)
    seen = {word.removeprefix("arena:tournament:") for look in looks for word in look.split()}
    assert {word for word in seen if word.isdigit()} == {id}
    assert (await server.tournament(id)).state == pb.TOURNAMENT_STATE_FINISHED


@in_process
async def test_a_match_that_has_to_give_way_lets_go_of_its_other_bots(server):
    _, b = await server.join(a=1, b=1)
    await server.register(away=1)
    b.think()
    await server.create("ab", Caller("b"), unrated=True, time_control=QUICK)
    await server.settle()
    await server.create("ab", Caller("a"), unrated=True, time_control=QUICK)
    await server.wait(1)
    runs = server.parts.scheduler.runs
    assert runs.by_id["2"] in runs.unblocked.values()
    await server.create(["b", "away"])
    await server.wait(1)
    assert runs.by_id["2"] not in runs.unblocked.values()


@in_process
async def test_a_stage_that_cannot_be_loaded_says_so_and_holds_up_no_other(server, monkeypatch):
    async def fail(*_):
        raise ChildProcessError

    await server.register(a=1, b=1, c=1)
    large, small = await server.create("abc"), await server.create("ab")
    with monkeypatch.context() as patch:
        patch.setattr(scheduler, "QUICK_ENTRANTS", 2)
        patch.setattr(scheduler, "offload", fail)
        await server.restart()
        server.connect("a"), server.connect("b")
        assert (await server.tournament(small)).state == pb.TOURNAMENT_STATE_FINISHED
        assert "cannot load its games" in await why(server, large)
    assert "Waiting for c to come online" in await why(server, large)


@in_process
async def test_a_pending_submission_whose_code_is_gone_holds_nothing_up(server):
    await server.submit("a", passed=False)
    await server.db.write_all([("DEL", *await server.db.read("KEYS", "arena:archive:*"))])
    await server.restart()
    assert not server.parts.versions.pending
