"""Importing rosters: the rows that are kept, and names that pass to next term's authors."""

import pytest
from google.protobuf.field_mask_pb2 import FieldMask

from arena.accounts.caller import Caller
from arena.common.errors import Denied, Invalid, OverLimit, WrongState
from arena.store import backup, keys
from arena.v1 import bots_pb2 as pb
from arena.v1.submissions_pb2 import ListSubmissionsRequest
from tests.scheduler.in_process import ADMIN, in_process


def team(name, tag, *members, token=""):
    rows = [{"author": member, "cells": [member, f"id-{member}"]} for member in members]
    bot = {"name": name, "author": ", ".join(members), "tags": [tag]}
    return {"bot": bot, "rows": rows, "token": token}


async def load(server, *bots, headings=("Student", "ID"), **options):
    request = pb.ImportBotsRequest(bots=bots, headings=headings, **options)
    return await server.usecases.rosters.import_bots(request)


async def ids(server, **which):
    page = await server.usecases.rosters.page(pb.ListRosterRowsRequest(**which))
    return {each.bot: [row.cells[1] for row in each.rows] for each in page.items}


@in_process
async def test_rows_are_kept_by_bot_and_tag_whatever_the_owner_edits(server):
    await load(server, team("one", "t1", "Ann", "Ben"), team("two", "t2", "Cy"))
    edit = pb.Bot(name="one", author="Nobody"), FieldMask(paths=["author"])
    await server.usecases.bots.update(Caller("one", ""), *edit)
    await load(server, {"bot": {"name": "one", "tags": ["final"]}})
    await server.restart()
    assert await ids(server) == {"one": ["id-Ann", "id-Ben"], "two": ["id-Cy"]}
    assert await ids(server, tag="T2") == await ids(server, bot="two") == {"two": ["id-Cy"]}
    assert "id-Ann" not in str(server.usecases.bots.get("one"))
    [same] = await load(server, team("one", "t3", "Ben", "Ann"))
    assert not same.handed_over and await ids(server, tag="t3") == {"one": ["id-Ben", "id-Ann"]}


@in_process
async def test_a_preview_and_a_refused_import_store_nothing(server):
    [seen] = await load(server, team("one", "t1", "Ann"), validate_only=True)
    assert (seen.created, seen.token, seen.bot.author) == (True, "", "Ann")
    for rows, headings, error in [
        ([{"cells": ["a"]}], ["A", "B"], Invalid),
        ([{"cells": ["a"]}] * 101, ["A"], OverLimit),
        ([{"cells": ["a" * 64_000]}], ["A"], OverLimit),
        ([], ["A" * 8_000], OverLimit),
    ]:
        with pytest.raises(error):
            await load(server, {"bot": {"name": "two"}, "rows": rows}, headings=headings)
    assert not server.parts.registry.bots and not await server.db.read("EXISTS", keys.ROSTER_ROWS)


@in_process
async def test_nothing_of_last_terms_team_passes_to_the_next(server):
    registry, code = server.parts.registry, server.usecases.submissions
    [old] = await load(server, team("team2", "t1", "Ann"))
    session, _ = await registry.sessions.start("team2", old.token)
    server.strengths["team2"] = 1
    version = await server.submit("team2")
    next_term = team("new", "t2", "Di"), team("team2", "t2", "Cy", token=old.token)
    with pytest.raises(WrongState, match=r"(?s)team2 is by 'Ann'.*--update"):
        await load(server, *next_term)
    assert "new" not in registry.bots and registry.caller(session, "").name == "team2"

    _, new = await load(server, *next_term, update=True)
    owner = Caller("team2", "")
    for _ in ("in memory", "as stored"):
        registry, code = server.parts.registry, server.usecases.submissions
        assert new.handed_over and registry.owner(new.token) == "team2"
        assert not registry.owner(old.token) and not registry.caller(session, "").name
        bot = server.usecases.bots.get("team2")
        assert (bot.author, bot.tags, bot.hosted_version) == ("Cy", ["t2"], "")
        assert await ids(server, bot="team2") == {"team2": ["id-Cy"]}
        assert not code.page(owner, "team2", ListSubmissionsRequest()).items
        with pytest.raises(Denied):
            code.download(owner, "team2", version)
        for call in (code.use_version, code.delete_version):
            with pytest.raises(Denied):
                await call(owner, "team2", version)
        with pytest.raises(Denied):
            await code.get(owner, "team2", 1)
        assert [piece async for piece in code.download(ADMIN, "team2", version)] == [b"code"]
        await server.restart()
    [again] = await load(server, team("team2", "t2", "Cy", token=new.token), update=True)
    assert (again.handed_over, again.token) == (False, new.token)


@pytest.mark.parametrize("recorded", [True, False], ids=["today", "version-0.1"])
@in_process
async def test_a_tournament_keeps_its_authors_also_in_a_backup(server, recorded):
    await load(server, team("one", "t1", "Ann"), team("two", "t1", "Ben"))
    id = await server.create(["one", "two"])
    if not recorded:
        await server.db.write_all([("HDEL", keys.tournament(id), "authors")])
    with pytest.raises(WrongState, match="one is in tournament 1"):
        await load(server, team("one", "t2", "Cy"), update=True)
    await server.usecases.tournaments.cancel(ADMIN, id)
    await load(server, team("one", "t2", "Cy"), update=True)

    chunks = [chunk async for chunk in backup.dump(server.db)]
    await server.db.write_all([("DEL", keys.ROSTER_ROWS, keys.tournament(id))])

    async def saved():
        for chunk in chunks:
            yield chunk

    await backup.restore(server.db, saved())
    assert (await server.tournament(id)).authors == {"one": "Ann", "two": "Ben"}
    assert await ids(server) == {"one": ["id-Cy"], "two": ["id-Ben"]}
