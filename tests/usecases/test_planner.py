"""Planning a large tournament."""

import asyncio

import pytest

from arena.common.errors import OverLimit
from arena.usecases import planner
from arena.v1 import tournaments_pb2 as pb
from arena.v1.bots_pb2 import ImportBotsRequest
from tests.scheduler.in_process import in_process


@in_process
async def test_pairing_comes_after_counting_and_blocks_nothing(server, monkeypatch):
    names = [f"bot{n}" for n in range(2000)]
    roster = ImportBotsRequest(bots=[{"bot": {"name": name}} for name in names])
    await server.usecases.rosters.import_bots(roster)
    pairing = asyncio.Event()

    async def pair_for_ever(*_):
        pairing.set()
        await asyncio.Future()

    monkeypatch.setattr(planner, "offload", pair_for_ever)
    with pytest.raises(OverLimit, match="at least 6,663,340 games"):
        await server.create(names, players=4, boards=5)
    assert not pairing.is_set()
    server.run_beside(server.create(names[:100], players=4))
    await pairing.wait()
    id = await server.create(names[:2])
    assert (await server.usecases.tournaments.pause(id)).state == pb.TOURNAMENT_STATE_PAUSED
