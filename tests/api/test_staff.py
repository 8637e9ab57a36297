"""Staff tokens and the audit log. tests/api/test_access.py says what staff may call."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena.common.errors import AlreadyExists, Invalid, Unauthenticated, WrongState
from arena.v1 import staff_pb2 as pb
from arena.v1.arena_pb2 import GetArenaRequest
from arena.v1.bots_pb2 import (
    EraseBotRequest,
    ImportBotsRequest,
    RotateBotTokenRequest,
    UpdateBotRequest,
)
from arena.v1.games_pb2 import VoidGameRequest
from arena.v1.tournaments_pb2 import CancelTournamentRequest, CreateTournamentRequest
from tests.rig import wait_for
from tests.rig.crowd import crowd


def add(arena, name):
    return arena.call("staff", "AddStaffMember", pb.AddStaffMemberRequest(name=name)).token


def log(arena, **request):
    with arena.client() as client:
        pages = client.pages(client.staff.ListAuditEntries, pb.ListAuditEntriesRequest(**request))
        return [(e.who, e.action, dict(e.details)) for page in pages for e in page.entries][::-1]


@pytest.mark.long
def test_the_log_says_who_changed_what_and_outlives_them_and_a_restore(new_arena):
    arena = new_arena()
    tokens, token = {bot: arena.register(bot) for bot in ("ada", "bob")}, add(arena, "Tom")
    spec = {"bots": ["ada", "bob"], "boards": 1, "time_control": {"move_time_ms": 60_000}}
    with arena.client(token) as tom, crowd(arena.address, tokens):
        assert tom.call(tom.arena.GetArena, GetArenaRequest()).caller_staff == "tom"
        for dry_run in (True, False):
            request = CreateTournamentRequest(tournament=spec, validate_only=dry_run)
            tom.call(tom.tournaments.CreateTournament, request)
        game = arena.games(arena.finish("1").id)[0].id
        with pytest.raises(WrongState):
            tom.call(tom.tournaments.CancelTournament, CancelTournamentRequest(id="1"))
        tom.call(tom.games.VoidGame, VoidGameRequest(id=game, reason="A power cut"))
        arena.finish("1")
        edit = {"bot": {"name": "ada", "author": "A Person"}, "update_mask": {"paths": ["author"]}}
        tom.call(tom.bots.UpdateBot, UpdateBotRequest(**edit))
    with arena.client(tokens["bob"]) as bob:
        bob.call(bob.bots.RotateBotToken, RotateBotTokenRequest(name="bob"))
    toms = [
        ("tom", "CreateTournament", {"bots": "ada,bob", "id": "1"}),
        ("tom", "VoidGame", {"id": game, "reason": "A power cut"}),
        ("tom", "UpdateBot", {"name": "ada", "paths": "author"}),
    ]
    first = [("admin", "RegisterBot", {"name": bot}) for bot in tokens]
    assert log(arena, page_size=2) == [*first, ("admin", "AddStaffMember", {"name": "Tom"}), *toms]

    add(arena, "gone")
    arena.call("staff", "RevokeStaffMember", pb.RevokeStaffMemberRequest(name="gone"))
    (copy := new_arena()).restore(arena.backup())
    assert log(copy) == [*log(arena), ("admin", "Restore", {})]
    assert copy.call("staff", "ListStaffMembers", pb.ListStaffMembersRequest()).names == ["tom"]
    with copy.client(token) as tom:
        tom.call(tom.bots.RotateBotToken, RotateBotTokenRequest(name="ada"))
        copy.call("staff", "RevokeStaffMember", pb.RevokeStaffMemberRequest(name="tom"))
        with pytest.raises(Unauthenticated):
            tom.call(tom.arena.GetArena, GetArenaRequest())
    assert log(copy, who="Tom", page_size=1) == [*toms, ("tom", "RotateBotToken", {"name": "ada"})]


def test_an_import_is_logged_without_those_who_were_erased(new_arena):
    arena = new_arena()
    bots = [{"bot": {"name": name, "tags": ["5b"]}} for name in ("ada", "bob")]
    arena.call("bots", "ImportBots", ImportBotsRequest(bots=bots))
    pseudonym = arena.call("bots", "EraseBot", EraseBotRequest(name="ada")).bot.name
    arena.call("bots", "ImportBots", ImportBotsRequest(bots=bots, update=True))
    assert [details for _, action, details in log(arena) if action == "ImportBots"] == [
        {"name": f"{pseudonym},bob", "tags": "5b"},
        {"name": "bob", "tags": "5b", "update": "true"},
    ]


def test_a_change_is_logged_although_the_server_dies_before_it_answers(new_arena, outside_redis):
    arena = new_arena(f"--redis={outside_redis.url}")
    with crowd(arena.address, {bot: arena.register(bot) for bot in ("ada", "bob")}):
        game = arena.games(arena.finish(arena.create(["ada", "bob"])).id)[0].id
    arena.child("results").suspend()  # so that the void, which waits for it, cannot end
    with ThreadPoolExecutor() as thread:
        request = VoidGameRequest(id=game, force=True)
        unanswered = thread.submit(arena.call, "games", "VoidGame", request)
        wait_for(lambda: outside_redis.client.hlen("arena:voids"))
        arena.kill()
        assert unanswered.exception()
    assert log(arena.start())[-1] == ("admin", "VoidGame", {"id": game, "force": "true"})


@pytest.mark.long
def test_the_commands(arena, cli, name):
    member = name()
    token = json.loads(cli("staff", "add", member, "--json", on=arena).stdout)["token"]
    for taken, error in ((member, AlreadyExists), ("Admin", Invalid), ("a b", Invalid)):
        with pytest.raises(error):
            add(arena, taken)
    assert f"as {member} of the staff" in cli("login", arena.address, input=token).stdout
    assert f"admin   AddStaffMember   name: {member}" in cli("audit", "--limit=1").stdout
    assert f"admin token, not {member}'s" in cli("staff", "list", status=1).stderr
    assert member in cli("staff", "list", on=arena).stdout
    cli("staff", "revoke", member, on=arena)
    assert "is not on the staff" in cli("staff", "revoke", member, on=arena, status=1).stderr
