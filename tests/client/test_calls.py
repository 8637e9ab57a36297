"""Which calls the client repeats when it cannot tell whether the server carried them out."""

from pathlib import Path

import grpc
import pytest
from google.protobuf import descriptor_pool, message_factory

from arena.client.calls import Client, is_repeatable
from arena.common.errors import Unavailable
from arena.v1.bots_pb2 import GetBotRequest, RegisterBotRequest, RotateBotTokenRequest
from fishbot import retry
from fishbot.channel import Target

PROTOS = sorted((Path(__file__).parents[2] / "proto/arena/v1").glob("*.proto"))
UNARY_METHODS = [
    method
    for proto in PROTOS
    if proto.stem != "referee"  # the client has no stub for it
    for service in descriptor_pool.Default()
    .FindFileByName(f"arena/v1/{proto.name}")
    .services_by_name.values()
    for method in service.methods
    if not (method.client_streaming or method.server_streaming)
]


def request_for(method, **fields):
    return message_factory.GetMessageClass(method.input_type)(**fields)


class Broken(grpc.RpcError):
    def code(self):
        return grpc.StatusCode.UNAVAILABLE

    def details(self):
        return "Socket closed"

    def trailing_metadata(self):
        return ()


def test_without_a_request_id_only_reads_and_a_persons_moves_are_repeatable():
    repeatable = {m.name for m in UNARY_METHODS if is_repeatable(request_for(m))}
    reads = {m.name for m in UNARY_METHODS if m.name.startswith(("Get", "List", "Review"))}
    assert repeatable == reads | {"PlayHumanTurn", "GiveUpHumanGame"}
    assert {"GetArena", "ListGames"} <= repeatable


def test_a_request_id_makes_a_write_repeatable():
    writes = [m for m in UNARY_METHODS if "request_id" in m.input_type.fields_by_name]
    assert writes and all(is_repeatable(request_for(m, request_id="a")) for m in writes)


@pytest.mark.parametrize(
    ("message", "repeated"),
    [
        (GetBotRequest(), True),
        (RegisterBotRequest(request_id="a"), True),
        (RegisterBotRequest(), False),
        (RotateBotTokenRequest(), False),
    ],
    ids=["read", "write-with-id", "write-without-id", "write"],
)
def test_a_broken_call_goes_to_the_standby_only_if_it_is_repeatable(monkeypatch, message, repeated):
    sent = []

    def break_once(request, **options):
        sent.append(request)
        if len(sent) == 1:
            raise Broken
        return "answer"

    monkeypatch.setattr(retry, "active_first", lambda target: target)
    with Client(Target("a.invalid:1,b.invalid:1"), None) as never_dialled:
        if repeated:
            assert never_dialled.call(break_once, message) == "answer"
        else:
            with pytest.raises(Unavailable, match="broke during the call"):
                never_dialled.call(break_once, message)
    assert len(sent) == 1 + repeated


def test_a_call_that_the_server_cancels_is_an_outage():
    class Cancelled(Broken):
        def code(self):
            return grpc.StatusCode.CANCELLED

        def details(self):
            return "CANCELLED"

    with Client(Target("unix:/nowhere"), None) as client:  # noqa: SIM117
        with pytest.raises(Unavailable, match="look whether it did"), client.translating():
            raise Cancelled
