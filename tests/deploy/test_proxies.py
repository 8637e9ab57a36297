"""The SDK, the command and the pages behind real reverse proxies."""

import asyncio
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

import fishbot
from arena.cli.tournament.progress import wait_for_end
from arena.client.calls import Client
from arena.client.connection import Connection
from arena.common.errors import Denied, Unavailable
from arena.v1.arena_pb2 import GetArenaRequest
from arena.v1.bots_pb2 import RegisterBotRequest
from arena.v1.games_pb2 import WatchGameRequest
from arena.v1.referee_pb2 import Hello, PlayRequest, Reply
from arena.v1.referee_pb2_grpc import RefereeServiceStub
from arena.v1.submissions_pb2 import ListSubmissionsRequest
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_CANCELLED
from fishbot.channel import authorization
from tests import proxied
from tests.commands import endings
from tests.hosted.hosts import FINISHED, python_bot, with_sandbox
from tests.proxied import ProxiedBot, start_proxy
from tests.rig import wait_for
from tests.rig.proxies import Caddy, Nginx, Traefik

SDK_BOT = [sys.executable, "-c", "import fishbot; fishbot.run(lambda turn: turn.legal_actions[0])"]
AS_DOCUMENTED = "--trusted-proxies=127.0.0.1"
examples = pytest.mark.parametrize("kind", [Nginx, Caddy])


def heavy_bot(folder, megabytes):
    (python_bot(folder) / "weights").write_bytes(os.urandom(megabytes * 2**20))
    return folder


def through(proxy):
    return {"address": proxy.address, "tls_ca": proxy.certificate.authority}


@examples
@pytest.mark.long
def test_bots_play_before_and_after_a_restart(new_arena, stack, kind):
    proxy = start_proxy(stack, kind, arena := new_arena(AS_DOCUMENTED))
    ada, bob = (ProxiedBot(stack, proxy, name, SDK_BOT) for name in ("ada", "bob"))
    assert endings(arena, arena.create(["ada", "bob"]), "ada") == FINISHED
    proxied.notices_a_restart(ada)
    assert endings(arena, arena.create(["ada", "bob"]), "ada") == FINISHED
    proxied.stops_when_revoked(ada)
    bob.process.terminate()
    assert bob.process.wait(20) == 0


@examples
@pytest.mark.long
def test_one_port_serves_the_pages_and_grpc_and_no_stranger_registers(new_arena, stack, kind):
    proxy = start_proxy(stack, kind, arena := new_arena(AS_DOCUMENTED, "--web", "--private"))
    signed = proxy.get("/bots", form=f"token={arena.register('hidden-ada')}")
    cookie, *attributes = signed.headers["set-cookie"].split("; ")
    assert "Secure" in attributes
    assert "hidden-ada" in proxy.get("/bots", {"cookie": cookie}).text
    assert proxy.get("/metrics").status == 404
    with proxy.target.channel() as channel:
        health = HealthStub(channel).Check(HealthCheckRequest(), timeout=20)
    assert health.status == HealthCheckResponse.SERVING
    with Client(proxy.target, None) as stranger, pytest.raises(Denied):
        stranger.call(stranger.bots.RegisterBot, RegisterBotRequest(name="eve"))


@examples
def test_ten_megabytes_are_uploaded(arena, stack, name, tmp_path, kind):
    proxy, token = start_proxy(stack, kind, arena), arena.register(bot := name())
    fishbot.submit(heavy_bot(tmp_path, 10), token=token, wait=False, **through(proxy))
    [made] = arena.call(
        "submissions", "ListSubmissions", ListSubmissionsRequest(bot=bot)
    ).submissions
    assert made.size >= 10 * 2**20


@examples
def test_a_stream_may_carry_megabytes(arena, stack, name, kind):
    proxy, token = start_proxy(stack, kind, arena), arena.register(name())
    padding = [PlayRequest(replies=[Reply(note="x" * 500_000)])] * 6
    frames = [PlayRequest(hello=Hello()), *padding, PlayRequest(hello=Hello())]
    with proxy.target.channel() as channel:
        stream = RefereeServiceStub(channel).Play(iter(frames), 20, authorization(token))
        with pytest.raises(grpc.RpcError, match="Only the first frame"):
            list(stream)


@pytest.mark.long
def test_a_silent_stream_outlasts_the_usual_minute(arena, stack, name):
    """A bot that sends no empty frames must stay too, and proxies' timeouts are often 60 s."""
    streams = []
    for kind in (Nginx, Caddy, Traefik):
        proxy, token = start_proxy(stack, kind, arena), arena.register(name())
        outgoing = SimpleQueue()
        stack.callback(outgoing.put, None)
        outgoing.put(PlayRequest(hello=Hello()))
        stub = RefereeServiceStub(stack.enter_context(proxy.target.channel()))
        streams.append(stub.Play(iter(outgoing.get, None), 65, authorization(token)))
    assert [stream.code().name for stream in streams] == ["DEADLINE_EXCEEDED"] * 3


def test_an_upload_over_the_default_limit_of_nginx_names_it(arena, stack, name, tmp_path, cli):
    proxy = start_proxy(stack, Nginx, arena, {"client_max_body_size 0;": ""})
    folder, token = heavy_bot(tmp_path / "bot", 2), arena.register(bot := name())
    with pytest.raises(fishbot.Refused, match=r"reverse proxy .* client_max_body_size"):
        fishbot.submit(folder, token=token, **through(proxy))
    done = cli("bot", "submit", bot, folder, f"--token={token}", env=proxy.env, status=1)
    assert "client_max_body_size" in done.stderr


@pytest.mark.long
def test_the_sdk_outlasts_a_restart_and_a_lost_route_behind_traefik(new_arena, stack):
    proxied.check_behind_traefik(stack, new_arena(), SDK_BOT)


@pytest.mark.long
def test_the_sdk_outlasts_every_error_that_nginx_makes_up(new_arena, stack):
    proxied.check_behind_failing_nginx(stack, new_arena(), SDK_BOT)


@pytest.mark.long
def test_a_server_that_dies_in_a_call_is_unavailable_behind_each_proxy(new_arena, stack, connect):
    arena, watchers = new_arena(), []
    ada, bob = connect(arena), connect(arena)
    arena.create([ada.name, bob.name], move_ms=100_000)
    request = WatchGameRequest(id=ada.next("starts").game_id)
    for kind in (Nginx, Caddy, Traefik):
        client = stack.enter_context(Client(start_proxy(stack, kind, arena).target, None))
        next(updates := client.games.WatchGame(request, timeout=60))
        watchers.append((client, updates))
    arena.kill()
    for client, updates in watchers:
        with pytest.raises(Unavailable, match="broke during the call"), client.translating():
            list(updates)
        with pytest.raises(Unavailable, match="HTTP 502"):
            client.all_bots()


def test_a_404_before_any_welcome_means_a_wrong_address(arena, stack, name):
    proxy, token = start_proxy(stack, Nginx, arena), arena.register(name())
    with proxy.answering(404):
        with pytest.raises(fishbot.Refused, match=r"HTTP 404 .* Check the address"):
            asyncio.run(fishbot.play(print, token=token, **through(proxy)))
        with Client(proxy.target, None) as client, pytest.raises(Unavailable, match="HTTP 404"):
            client.call(client.arena.GetArena, GetArenaRequest())


def test_a_wait_for_a_tournament_outlasts_a_404(arena, stack, name, tmp_path):
    proxy = start_proxy(stack, Nginx, arena)
    arena.register(absent := name())
    id = arena.create([absent, "house-random"])
    connection = Connection(proxy.address, tls_ca=proxy.certificate.authority, data=tmp_path)
    waiting = stack.enter_context(ThreadPoolExecutor()).submit(wait_for_end, connection, id)
    wait_for(lambda: "GetTournament" in proxy.log())
    with proxy.answering(404):
        wait_for(lambda: proxy.answers(404) >= 2 or waiting.done())
    arena.cancel(id)
    assert waiting.result(30).state == TOURNAMENT_STATE_CANCELLED


@pytest.mark.long
def test_a_wait_for_a_trial_outlasts_a_404(new_arena, stack, tmp_path):
    proxy = start_proxy(stack, Nginx, arena := new_arena())
    folder, token = python_bot(tmp_path / "bot"), arena.register("ada")
    pool = stack.enter_context(ThreadPoolExecutor())
    waiting = pool.submit(fishbot.submit, folder, token=token, **through(proxy))
    wait_for(lambda: "GetSubmission" in proxy.log())
    with proxy.answering(404):
        wait_for(lambda: proxy.answers(404) >= 2 or waiting.done())
    arena.stop()
    arena.flags.append("--runner")
    with_sandbox(arena.start())
    assert waiting.result(120).passed
