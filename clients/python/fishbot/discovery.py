"""The search for the active one among an arena's servers.

They are asked for the arena, not for their health: one that is stopping or waiting for Redis is
unhealthy, but it still has its bots' games.
"""

import queue
from contextlib import ExitStack
from dataclasses import replace
from enum import IntEnum
from functools import partial
from typing import Any

import grpc

from arena.v1.arena_pb2 import GetArenaRequest
from arena.v1.arena_pb2_grpc import ArenaServiceStub
from fishbot.channel import Target

_ANSWER_TIME = 2.0


class _State(IntEnum):
    ACTIVE = 0
    STANDING_BY = 1
    UNREACHABLE = 2
    SILENT = 3


def active_first(target: Target) -> Target:
    """Return the same servers, led by the active one or else by the likeliest to become it."""
    if not target.has_standby:
        return target
    states = _ask(target)
    return replace(target, address=",".join(sorted(states, key=states.__getitem__)))


def active(target: Target) -> str | None:
    """Ask the servers, and return the active one's address, or None if none is active."""
    return next((address for address, s in _ask(target).items() if s is _State.ACTIVE), None)


def pushback(error: Any) -> float:
    """Return the seconds that a server which turned a call away asks its caller to wait, or 0."""
    return int(dict(error.trailing_metadata() or ()).get("grpc-retry-pushback-ms", 0)) / 1000


def _ask(target: Target) -> dict[str, _State]:
    """Ask all the servers at once, and only until one is active, so that a silent one delays
    nobody.
    """
    states = {server.address: _State.SILENT for server in target.servers}
    answers: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
    with ExitStack() as stack:
        for server in target.servers:
            stub = ArenaServiceStub(stack.enter_context(server.channel()))
            call = stub.GetArena.future(GetArenaRequest(), _ANSWER_TIME)
            stack.callback(call.cancel)
            call.add_done_callback(partial(lambda *answer: answers.put(answer), server.address))
        for _ in states:
            address, call = answers.get()
            states[address] = _state(call)
            if states[address] is _State.ACTIVE:
                break
    return states


def _state(call: Any) -> _State:
    match call.code():
        case grpc.StatusCode.OK | grpc.StatusCode.RESOURCE_EXHAUSTED:
            return _State.ACTIVE  # only the active server counts calls
        case grpc.StatusCode.DEADLINE_EXCEEDED:
            return _State.SILENT
    return _State.STANDING_BY if pushback(call) else _State.UNREACHABLE
