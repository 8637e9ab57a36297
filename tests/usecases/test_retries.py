"""A retry gets its first answer, and no other."""

import pytest

from arena.accounts.caller import Caller
from arena.common.errors import NotReady, OverLimit
from arena.hosted.upload_spool import Upload
from arena.store import tournaments
from arena.v1 import tournaments_pb2 as pb
from tests.scheduler.in_process import ADMIN, in_process


@in_process
async def test_a_retried_upload_gets_its_first_answer_although_there_is_no_room(server):
    for number in range(3):
        await server.submit("a", passed=False, code=b"%d" % number, request_id=f"r{number}")
    unread, submit = Upload("bot.py", 0, None), server.usecases.submissions.submit
    assert (await submit(Caller("a"), "a", unread, "r2")).number == 3
    with pytest.raises(OverLimit, match="3 trials waiting"):
        await submit(Caller("a"), "a", unread, "another")


@pytest.mark.parametrize("whose", ["its own", "another"])
@in_process
async def test_a_creation_is_answered_with_its_own_tournament_or_none(server, monkeypatch, whose):
    await server.register(a=1, b=1)
    add, other = tournaments.add, pb.Tournament(bots="ba", title="other")
    plan = await server.usecases.tournaments._plan(ADMIN, other)
    plan.tournament.id = "1"

    async def add_after_a_late_write(db, id, commands):
        late = tournaments.create_commands(plan.tournament, plan.opening, plan.outcome)
        await add(db, id, commands if whose == "its own" else late)
        return await add(db, id, commands)

    monkeypatch.setattr(tournaments, "add", add_after_a_late_write)
    if whose == "its own":
        assert await server.create("ab") == "1"
    else:
        with pytest.raises(NotReady):
            await server.create("ab")
    assert list(server.parts.scheduler.runs.by_id) == ["1"]
