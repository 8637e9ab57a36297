"""Limits and rights go by the visitor, not by the web process that calls for them."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest
from starlette.requests import Request

from arena.v1.bots_pb2 import RegisterBotRequest
from arena.v1.bots_pb2_grpc import BotServiceStub
from arena.web.visitor import Visitor, VisitorMiddleware
from fishbot.channel import Target
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.http_api import HttpClient
from tests.rig.web import Web

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs several loopback addresses")

WEB_TOKEN = "the-web-token-of-this-test"
PROXY = "127.0.9.9"


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    """A private arena in which an address may register one bot, and call once a second."""
    limits = "--registrations-per-hour=1", "--calls-per-second=1", "--registration=open"
    flags = "--no-house-bots", "--web", "--private", f"--trusted-proxies={PROXY}", *limits
    with Arena(tmp_path_factory.mktemp("strict"), *flags, f"--web-token={WEB_TOKEN}") as arena:
        arena.url = f"http://127.0.0.1:{arena.http_port}"
        yield arena
    assert "Traceback" not in arena.log()


@pytest.fixture
def register(name):
    def register(url, source="127.0.0.1", headers={}):  # noqa: B006
        return HttpClient(url, source=source).call("BotService/RegisterBot", headers, name=name())

    return register


def registers_by_grpc(arena, name, metadata):
    with Target(arena.address).channel() as channel:
        try:
            BotServiceStub(channel).RegisterBot(RegisterBotRequest(name=name), metadata=metadata)
        except grpc.RpcError as error:
            return error.code().name
    return "OK"


def test_each_visitor_has_a_limit_of_their_own(strict, register):
    sources = "127.0.1.1", "127.0.1.2", "127.0.1.1"
    assert [register(strict.url, source).status for source in sources] == [200, 200, 429]


def test_only_a_trusted_proxy_names_the_visitor(strict, register):
    def status(source, forwarded):
        return register(strict.url, source, {"x-forwarded-for": forwarded}).status

    assert [status(PROXY, each) for each in ("192.0.2.1", "192.0.2.2")] == [200, 200]
    assert status(PROXY, "192.0.2.3, 192.0.2.1") == 429
    assert [status("127.0.2.1", each) for each in ("192.0.2.4", "192.0.2.5")] == [200, 429]


def test_only_the_web_token_lets_a_caller_on_the_network_name_a_visitor(strict, register, name):
    def claims(visitor, *more):
        return registers_by_grpc(strict, name(), [("arena-visitor", visitor), *more])

    assert [claims("192.0.2.10"), claims("192.0.2.11")] == ["OK", "RESOURCE_EXHAUSTED"]
    assert claims("192.0.2.12", ("arena-web-token", "a guess")) == "PERMISSION_DENIED"
    assert register(strict.url).status == 429  # the same address has one limit for both transports
    with Web(strict, f"--addr={strict.address}", env={"ARENA_WEB_TOKEN": WEB_TOKEN}) as web:
        sources = "127.0.3.1", "127.0.3.2", "127.0.3.1"
        assert [register(web.url, source).status for source in sources] == [200, 200, 429]
        assert HttpClient(web.url, WEB_TOKEN).call("BotService/ListBots").status == 401


def test_a_visitor_over_the_limit_spoils_no_shared_page(strict, name):
    greedy = HttpClient(strict.url, strict.register(name()))
    signed_in = strict_cookie(strict, strict.register(name())), strict_cookie(strict, greedy.token)
    refusal = wait_for(lambda: (a := greedy.call("BotService/ListBots")).status == 429 and a)
    assert refusal.json["message"] == "A caller may make 1 calls a second. Slow down."
    assert refusal.headers["retry-after"] == "1"

    def view(number):
        visitor, path = HttpClient(strict.url), f"/bots?ply={number // 2}"
        return visitor.request("GET", path, headers={"cookie": signed_in[number % 2]}).status

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(view, range(1, 60))) == {200}


def strict_cookie(arena, token):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    answer = HttpClient(arena.url, source="127.0.4.1").request(
        "POST", "/", f"token={token}", headers
    )
    return answer.headers["set-cookie"].partition(";")[0]


def test_registration_that_is_open_by_default_is_only_for_this_machine(arena, register):
    # This web process is not trusted, as it has neither the private socket nor the web token.
    with Web(arena, f"--addr={arena.address}") as web:
        assert register(web.url).status == 200
        # The name is that of a page which has pointed it at a forwarded port on this machine.
        signs = {"x-forwarded-for": "127.0.0.1", "x-real-ip": "127.0.0.1", "host": "other.test:9"}
        for header, value in signs.items():
            refusal = register(web.url, headers={header: value})
            assert (refusal.status, "--registration" in refusal.json["message"]) == (403, True)
        described = HttpClient(web.url).call("ArenaService/GetArena", {"forwarded": "for=x"})
        assert described.json["arena"]["registration"] == "REGISTRATION_CLOSED"


@pytest.mark.parametrize(
    ("peer", "proxies", "local"),
    [
        ("127.0.0.1", None, True),
        ("::1", None, True),
        ("192.0.2.1", None, False),
        ("127.0.0.1", "127.0.0.1", False),
    ],
)
def test_a_visitor_is_local_only_on_loopback_and_with_no_proxy(peer, proxies, local):
    seen = []

    async def app(scope, receive, send):
        seen.append(Visitor.of(Request(scope), None))

    scope = {"type": "http", "client": (peer, 1), "headers": []}
    with pytest.raises(StopIteration):
        VisitorMiddleware(app, proxies, ())(scope, None, None).send(None)
    assert seen == [Visitor(peer, local)]


def test_one_visitor_cannot_fill_the_page_cache_for_the_others(arena, stack):
    web = stack.enter_context(Web(arena))
    web.process.send_signal(signal.SIGSTOP)  # so that it finds all the requests at once
    for number, source in enumerate(["127.0.5.1"] * 700 + ["127.0.5.2"]):
        connection = stack.enter_context(closing(HttpClient(web.url, source=source).connect()))
        connection.request("GET", f"/tournaments?ply={number}")
    web.process.send_signal(signal.SIGCONT)
    assert connection.getresponse().status == 200
