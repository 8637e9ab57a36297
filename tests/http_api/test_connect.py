"""The unary calls in the Connect protocol. tests/api/test_access.py has who may make them."""

import base64
import gzip
import json
import signal
import subprocess
import sysconfig
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.common.errors import NotFound
from arena.v1.bots_pb2 import GetBotRequest, GetBotResponse
from arena.web.api.unary import METHODS, only_reads
from tests.rig import wait_for
from tests.rig.http_api import HttpClient
from tests.rig.web import Web

GET_BOT = "/api/arena.v1.BotService/GetBot"
JSON = {"content-type": "application/json"}
GREEDY = '{"name": "house-greedy"}'


@pytest.fixture(scope="module")
def api(shared_arena):
    with Web(shared_arena) as web:
        yield HttpClient(web.url)
    assert "Traceback" not in web.log_file.read_text()


def test_a_read_takes_post_and_get_in_json_and_binary(api):
    binary = GetBotRequest(name="house-greedy").SerializeToString()
    packed = base64.urlsafe_b64encode(gzip.compress(binary)).decode().rstrip("=")
    as_json = [
        api.request("POST", GET_BOT, GREEDY, {"content-type": "Application/JSON; charset=utf-8"}),
        api.request("POST", GET_BOT, GREEDY.encode("utf-16"), JSON),
        api.request("GET", f"{GET_BOT}?connect=v1&encoding=json&message={quote(GREEDY)}"),
    ]
    as_binary = [
        api.request("POST", GET_BOT, binary, {"content-type": "application/proto"}),
        api.request("GET", f"{GET_BOT}?encoding=proto&base64=1&compression=gzip&message={packed}"),
    ]
    assert {answer.json["bot"]["name"] for answer in as_json} == {"house-greedy"}
    assert {GetBotResponse.FromString(a.body).bot.name for a in as_binary} == {"house-greedy"}
    assert as_json[0].json["bot"]["retired"] is False
    assert as_binary[0].headers["content-type"] == "application/proto"


def test_a_refusal_has_the_message_that_grpc_gives(api, arena):
    with pytest.raises(NotFound) as by_grpc:
        arena.call("bots", "GetBot", GetBotRequest(name="nobody"))
    answer = api.call("BotService/GetBot", name="nobody")
    assert answer.status == 404
    assert answer.json == {"code": "not_found", "message": str(by_grpc.value)}


@pytest.mark.parametrize(
    ("verb", "path", "body", "headers", "status", "says"),
    [
        ("GET", "/api/arena.v1.BotService/RegisterBot", None, {}, 405, "takes POST"),
        ("GET", "/api/bots/ada/submissions", None, {}, 405, "takes POST"),
        ("POST", "/api/arena.v1.BotService/Nothing", "{}", JSON, 404, "no such call"),
        ("POST", "/api/arena.v1.SubmissionService/Submit", "{}", JSON, 501, "/api/bots/NAME"),
        ("POST", GET_BOT, GREEDY, {"content-type": "text/plain"}, 415, "application/json"),
        ("POST", GET_BOT, "{", JSON, 400, "not a valid arena.v1.GetBotRequest"),
        ("POST", GET_BOT, "[]", JSON, 400, "JSON object"),
        ("POST", GET_BOT, '{"nmae": 1}', JSON, 400, "nmae"),
        ("POST", GET_BOT, r'{"name": "\ud800"}', JSON, 400, "not a valid"),
        ("POST", GET_BOT, r'{"\ud800": 1}', JSON, 400, "not a valid"),
        ("POST", GET_BOT, b"\xff", {"content-type": "application/proto"}, 400, "not a valid"),
        ("POST", GET_BOT, "{}", JSON | {"content-encoding": "br"}, 501, "gzip"),
        ("POST", GET_BOT, "{}", JSON | {"content-encoding": "gzip"}, 400, "gzip"),
        ("POST", GET_BOT, "{}", JSON | {"connect-timeout-ms": "-1"}, 400, "whole number"),
        ("POST", GET_BOT, "{}", JSON | {"authorization": "Basic YQ=="}, 401, "Bearer"),
        ("POST", GET_BOT, "{}", JSON | {"authorization": "Bearer é"}, 401, "characters"),
        ("GET", f"{GET_BOT}?name=ada", None, {}, 400, "?message="),
        ("GET", f"{GET_BOT}?base64=1&message=%C3%A9", None, {}, 400, "base64"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(api, verb, path, body, headers, status, says):
    answer = api.request(verb, path, body, headers)
    assert (answer.status, set(answer.json)) == (status, {"code", "message"})
    assert says in answer.json["message"]


def test_a_request_is_limited_in_size_and_depth(api):
    large = b" " * 2**20 + b"{}"
    for body, more in [(large, {}), (iter([large]), {}), (gzip.compress(large), "gzip")]:
        headers = JSON | ({"content-encoding": more} if more else {})
        assert "1 MiB" in api.request("POST", GET_BOT, body, headers).json["message"]
    assert api.request("POST", GET_BOT, "[" * 10_000, JSON).status == 400
    costly = json.dumps({"bots": [{}] * 200_000})
    for token, says in (({}, "16 KiB"), ({"authorization": "Bearer wrong"}, "does not know")):
        answer = api.request("POST", "/api/arena.v1.BotService/ImportBots", costly, JSON | token)
        assert answer.status == 401 and says in answer.json["message"]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)
READS = sorted(n for n, m in METHODS.items() if only_reads(m) and not m.server_streaming)


@given(st.sampled_from(READS), st.data())
@pytest.mark.long
def test_no_json_makes_the_web_server_fail(api, rpc, data):
    names = st.sampled_from([*METHODS[rpc].input_type.fields_by_name, "other"])
    fields = data.draw(st.dictionaries(names, VALUES, max_size=2))
    assert api.request("POST", f"/api/{rpc}", json.dumps(fields), JSON).status < 500


def test_another_sites_page_reads_but_changes_nothing_without_a_token(api, arena, name):
    origin = {"origin": "http://127.0.0.1:1"}
    read = api.call("BotService/ListBots", origin)
    assert (read.status, read.headers["access-control-allow-origin"]) == (200, "*")
    preflight = api.request("OPTIONS", GET_BOT, headers=origin)
    assert "authorization" in preflight.headers["access-control-allow-headers"]
    assert "access-control-allow-credentials" not in preflight.headers
    bot = name()
    for sender in (origin, {"origin": "null"}, {"origin": api.url}):
        assert api.call("BotService/RegisterBot", sender, name=bot).status == 403
    for token in ("Bearer", "Bearer fish_00"):
        answer = api.call("BotService/RegisterBot", origin | {"authorization": token}, name=bot)
        assert answer.status == 401
    admin = HttpClient(api.url, arena.admin_token)
    registered = admin.call("BotService/RegisterBot", origin, name=bot)
    assert registered.status == 200
    assert "no-store" in registered.headers.get_all("cache-control")


def test_a_cookie_counts_for_nothing(api, arena, name):
    token = arena.register(bot := name())
    form = {"content-type": "application/x-www-form-urlencoded"}
    cookie = api.request("POST", "/", f"token={token}", form).headers["set-cookie"].split(";")[0]
    assert api.call("SubmissionService/ListSubmissions", {"cookie": cookie}, bot=bot).status == 401


def test_buf_curl_calls_it(api, arena, name):
    def buf_curl(rpc, fields, *flags):
        buf, protos = (
            Path(sysconfig.get_path("scripts"), "buf"),
            Path(__file__).parents[2] / "proto",
        )
        command = [buf, "curl", "--schema", protos, "--data", json.dumps(fields), *flags]
        return subprocess.run([*command, f"{api.url}/api/arena.v1.{rpc}"], capture_output=True)

    token = arena.register(bot := name())
    done = buf_curl("ArenaService/GetArena", {}, "--header", f"authorization: Bearer {token}")
    assert json.loads(done.stdout)["callerBot"] == bot
    refused = buf_curl("BotService/RegisterBot", {"name": bot})
    assert json.loads(refused.stderr)["code"] == "already_exists"


@pytest.mark.long
def test_calls_that_wait_hold_no_thread_and_an_outage_names_no_address(new_arena, stack):
    arena = new_arena()
    api = HttpClient(stack.enter_context(Web(arena, f"--addr={arena.address}")).url)
    assert api.call("BotService/ListBots").status == 200
    arena.process.send_signal(signal.SIGSTOP)
    waiting = [stack.enter_context(closing(api.connect())) for _ in range(100)]
    for connection in waiting:
        connection.request("GET", "/api/arena.v1.BotService/ListBots")
    large = "{}" + " " * 10_000  # which a thread must convert
    hurried = api.request("POST", GET_BOT, large, JSON | {"connect-timeout-ms": "50"})
    arena.process.send_signal(signal.SIGCONT)
    assert (hurried.status, hurried.json["code"]) == (504, "deadline_exceeded")
    assert {connection.getresponse().status for connection in waiting} == {200}

    arena.kill()
    away = wait_for(lambda: "retry-after" in (a := api.call("BotService/ListBots")).headers and a)
    assert (away.status, str(arena.port) in away.json["message"]) == (503, False)
    arena.start()
    assert api.call("BotService/ListBots").status == 200
