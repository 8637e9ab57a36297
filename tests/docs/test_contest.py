"""The guide to running an open contest, block by block."""

import shlex
from datetime import UTC, datetime

import pytest

import fishbot
from tests.docs.guides import Reader, blocks
from tests.hosted.hosts import python_bot, with_sandbox
from tests.rig import wait_for
from tests.rig.web import Web


@pytest.mark.long
def test_the_guide_leads_from_sign_up_to_a_revealed_final(new_arena, tmp_path, stack):
    (_, serve), *steps = blocks("organisers/contests.md")
    arena = with_sandbox(new_arena("--runner", *shlex.split(serve)[2:]))
    organiser, web = (
        Reader(tmp_path / "home", ARENA_DATA=arena.data),
        stack.enter_context(Web(arena)),
    )
    code, deadline = python_bot(tmp_path / "ada"), ""
    for kind, block in steps:
        if kind == "text":
            organiser.saw(block)
        elif "arena bot register" in block:
            Reader(code, ARENA_ADDR=arena.address, ARENA_DATA=tmp_path / "tokens").run(block)
            for name, path in [("bob", python_bot(tmp_path / "bob", pick=-1)), ("mallory", code)]:
                token = arena.register(name)
                assert fishbot.submit(path, address=arena.address, token=token).passed
            deadline = datetime.now(UTC).isoformat()
        else:
            if "disqualify" in block:
                wait_for(lambda: "mallory" in arena.ratings())
            if "reveal" in block:
                assert web.get("/tournaments/2").status == 404
            organiser.run(block.replace("2030-06-01 23:59", deadline))

    assert set(arena.ratings()) == set(arena.tournament("1").bots) == {"ada", "bob"}
    assert len(arena.tournament("1").rounds) == 3
    assert (organiser.home / "mallory-code/bot.py").exists()
    wait_for(lambda: web.get("/tournaments/2").status == 200)
    assert "It is a copy of ada." in web.get("/bots/mallory").text
