"""Turning plain functions into a gRPC service.

Each call is authenticated, measured and audited, and its errors become status codes. A call that
has begun to write runs to its end, even if its caller leaves.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, TypeVar

import grpc
from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message import Message

from arena.api.auth import Access, Authenticator
from arena.common import metrics
from arena.common.changes import run_to_the_end
from arena.common.errors import ArenaError
from arena.common.streams import Context, parse

log = logging.getLogger(__name__)

Handler = Callable[..., Coroutine[Any, Any, Any]]
H = TypeVar("H", bound=Handler)

_LONGEST_MESSAGE = 600  # a status travels as metadata, which clients limit
_HANDLERS: dict[tuple[bool, bool], Callable[..., Any]] = {
    (False, False): grpc.unary_unary_rpc_method_handler,
    (False, True): grpc.unary_stream_rpc_method_handler,
    (True, False): grpc.stream_unary_rpc_method_handler,
    (True, True): grpc.stream_stream_rpc_method_handler,
}


class Service:
    """The handlers of one service in the protos.

    A handler takes the `Call`, and then the request unless it reads a stream of them.
    """

    def __init__(self, descriptor: ServiceDescriptor) -> None:
        self.descriptor = descriptor
        self._rpcs: dict[str, tuple[Handler, Access]] = {}

    def rpc(self, name: str, access: Access) -> Callable[[H], H]:
        """Return a decorator that makes a function the handler of that RPC."""

        def register(handler: H) -> H:
            self._rpcs[name] = handler, access
            return handler

        return register

    def bind(self, authenticator: Authenticator) -> grpc.GenericRpcHandler:
        """Return the service as gRPC's server takes it. Every RPC must have its handler."""
        handlers = {
            method.name: _HANDLERS[method.client_streaming, method.server_streaming](
                _guarded(authenticator, method, *self._rpcs[method.name]),
                response_serializer=_serialised,
            )
            for method in self.descriptor.methods
        }
        return grpc.method_handlers_generic_handler(self.descriptor.full_name, handlers)


def _serialised(response: Message | bytes) -> bytes:
    return response if isinstance(response, bytes) else response.SerializeToString()


def _guarded(
    authenticator: Authenticator, method: MethodDescriptor, handler: Handler, access: Access
) -> Handler:
    request_type = message_factory.GetMessageClass(method.input_type)
    is_change = method.GetOptions().idempotency_level != MethodOptions.NO_SIDE_EFFECTS
    seconds = metrics.RPC_SECONDS.labels(method.name)
    for status in ("OK", "INTERNAL"):
        metrics.RPCS.labels(method.name, status)

    async def serve(data: Any, context: Context) -> Any:
        started, status = time.monotonic(), "OK"
        hints: tuple[tuple[str, str], ...] = ()
        try:
            call = authenticator.admit(context, access)
            request = () if method.client_streaming else (parse(request_type, data),)
            work = partial(handler, call, *request)
            if is_change:
                record = call.usecases.audit_log.record
                work = partial(record, call.caller, method.name, next(iter(request), None), work)
            return await run_to_the_end(work())
        except ArenaError as error:
            status, message = error.status, str(error)
            if error.retryable:
                hints = (("grpc-retry-pushback-ms", "200"),)
        except (asyncio.CancelledError, grpc.aio.BaseError):
            status = "CANCELLED"
            raise asyncio.CancelledError from None
        except Exception:
            log.exception("A call failed", extra={"method": method.name})
            status, message = "INTERNAL", "The server failed. Its log has the details."
        finally:
            metrics.RPCS.labels(method.name, status).inc()
            seconds.observe(time.monotonic() - started)
        return await context.abort(grpc.StatusCode[status], message[:_LONGEST_MESSAGE], hints)

    return serve
