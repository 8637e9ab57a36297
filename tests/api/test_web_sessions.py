"""Web sessions, as the gRPC API offers them."""

import asyncio
import time
from contextlib import suppress

import grpc
import pytest
from google.protobuf import message_factory

from arena.accounts.tokens import hash_secret
from arena.accounts.web_sessions import LIFETIME, MOST_SESSIONS, WebSessions
from arena.client.calls import Client
from arena.common.errors import Unauthenticated
from arena.store.database import Database
from arena.store.lease import Lease
from arena.v1 import staff_pb2
from arena.v1 import web_sessions_pb2 as pb
from arena.v1.arena_pb2 import GetArenaRequest
from arena.v1.bots_pb2 import RevokeBotTokenRequest, RotateBotTokenRequest
from fishbot.channel import Target, authorization
from tests.api.test_access import ACCESS, served_methods


def sign_in(arena, token):
    with Client(Target(arena.address), token) as client:
        return client.call(client.web_sessions.CreateWebSession, pb.CreateWebSessionRequest())


def sign_out(arena, secret):
    with Client(Target(arena.address), secret) as client:
        client.call(client.web_sessions.DeleteWebSession, pb.DeleteWebSessionRequest())


def whose(arena, secret):
    with Client(Target(arena.address), secret) as client:
        try:
            return client.call(client.arena.GetArena, GetArenaRequest()).caller_bot
        except Unauthenticated:
            return None


def test_a_session_ends_alone_or_with_all_of_its_owners(arena, name):
    token, others = arena.register(ada := name()), sign_in(arena, arena.register(bob := name()))
    assert others.expire_time.seconds == pytest.approx(time.time() + LIFETIME, abs=600)
    secrets = [sign_in(arena, token).secret for _ in range(3)]
    sign_out(arena, secrets[1])
    assert [whose(arena, secret) for secret in secrets] == [ada, None, ada]
    sign_out(arena, token)
    assert [whose(arena, each) for each in (*secrets, token)] == [None, None, None, ada]
    assert whose(arena, others.secret) == bob


@pytest.mark.parametrize("request_type", [RotateBotTokenRequest, RevokeBotTokenRequest])
def test_a_session_ends_with_its_token(arena, name, request_type):
    secret = sign_in(arena, arena.register(ada := name())).secret
    arena.call("bots", request_type.__name__.removesuffix("Request"), request_type(name=ada))
    assert whose(arena, secret) is None


def test_the_oldest_session_makes_way(arena, name):
    token = arena.register(ada := name())
    secrets = [sign_in(arena, token).secret for _ in range(MOST_SESSIONS + 1)]
    assert [whose(arena, secret) for secret in secrets] == [None] + [ada] * MOST_SESSIONS


def refused(arena, secret, rpcs, bot):
    """Those of the RPCs for which the session's rights are too few."""
    found = set()
    with Target(arena.address).channel() as channel:
        methods = served_methods(channel)
        for rpc in rpcs:
            request = message_factory.GetMessageClass(methods[rpc].input_type)()
            if "name" in methods[rpc].input_type.fields_by_name:
                request.name = bot
            call = channel.stream_stream(f"/arena.v1.{rpc.replace('.', '/')}")
            outcome = call(iter([request.SerializeToString()]), metadata=authorization(secret))
            with suppress(grpc.RpcError):
                list(outcome)
            assert outcome.code() != grpc.StatusCode.UNAUTHENTICATED
            if outcome.code() == grpc.StatusCode.PERMISSION_DENIED:
                found.add(rpc)
    return found


def test_a_stolen_session_of_a_bot_can_neither_play_nor_get_a_token(arena, name):
    forbidden = {rpc for rpc, row in ACCESS.items() if row[3] == "-"} - {
        "TournamentService.CreateTournament",  # an owner may start and cancel a match
        "TournamentService.CancelTournament",
    }
    forbidden |= {"RefereeService.Play", "WebSessionService.CreateWebSession"}
    forbidden |= {"BotService.RotateBotToken", "BotService.RevokeBotToken"}
    secret = sign_in(arena, arena.register(ada := name())).secret
    assert refused(arena, secret, forbidden, ada) == forbidden


@pytest.mark.long
def test_a_session_of_the_staff_or_the_admin_may_do_what_a_staff_token_may(new_arena):
    arena = new_arena()
    tom = arena.call("staff", "AddStaffMember", staff_pb2.AddStaffMemberRequest(name="tom")).token
    forbidden = {rpc for rpc, row in ACCESS.items() if row[4] == "-"}
    forbidden |= {"WebSessionService.CreateWebSession"}
    assert {"ArenaService.Backup", "StaffService.AddStaffMember"} < forbidden
    rpcs = [rpc for rpc in ACCESS if rpc != "WebSessionService.DeleteWebSession"]
    for who, token in {"admin": arena.admin_token, "tom": tom}.items():
        arena.register(bot := f"of-{who}")
        assert refused(arena, secret := sign_in(arena, token).secret, rpcs, bot) == forbidden
        request = staff_pb2.ListAuditEntriesRequest(who=who)
        entries = arena.call("staff", "ListAuditEntries", request).entries
        assert ("RotateBotToken", bot) in [(e.action, e.details.get("name")) for e in entries]
    arena.call("staff", "RevokeStaffMember", staff_pb2.RevokeStaffMemberRequest(name="tom"))
    assert whose(arena, secret) is None


def test_a_session_is_stored_as_hashes_until_it_expires(outside_redis):
    async def main():
        now, db = 1000, Database(outside_redis.url)
        assert await Lease(db, "home").acquire()
        secret, _ = await WebSessions(db, lambda: now).start("ada", "a-token")
        await (restarted := WebSessions(db, lambda: now)).load()
        now += LIFETIME - 1
        assert restarted.token_hash(secret) == hash_secret("a-token")
        now += 1
        assert restarted.token_hash(secret) == ""
        await db.close()
        return secret

    secret, stored = asyncio.run(main()), outside_redis.client.hget("arena:web-sessions", "ada")
    assert hash_secret(secret) in str(stored)
    assert secret not in str(stored) and "a-token" not in str(stored)
