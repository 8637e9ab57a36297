"""The unary calls of the protos in the Connect protocol, derived from their descriptors."""

import asyncio
import base64
import importlib
import json
import pkgutil
import zlib
from concurrent.futures import ThreadPoolExecutor

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pb2 import MethodOptions
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

import arena.v1
from arena.common.errors import Invalid, OverLimit, TimedOut, Unauthenticated
from arena.v1.arena_pb2 import GetArenaRequest, GetArenaResponse
from arena.web.api.errors import error_response
from arena.web.channel import SharedChannel
from arena.web.turns import Turns
from arena.web.visitor import Visitor

_LARGEST = 2**20  # bytes in a request, as over gRPC
_BODY_SECONDS = 60
_QUICK = 4096  # bytes that are converted on the event loop; more go to a thread
_LARGE = 2**14  # bytes of JSON beyond which a request needs a token
_LARGE_TURNS, _LARGE_THREAD = Turns(1, _BODY_SECONDS), ThreadPoolExecutor(1)
_ENCODINGS = ("json", "proto")
_COMPRESSIONS = ("identity", "gzip")
# protobuf raises SystemError for a field's name that is not valid Unicode.
_MALFORMED = (
    json_format.ParseError,
    ValueError,
    TypeError,
    OverflowError,
    RecursionError,
    SystemError,
)


def _all_methods() -> dict[str, MethodDescriptor]:
    modules = (each.name for each in pkgutil.iter_modules(arena.v1.__path__))
    files = (importlib.import_module(f"arena.v1.{m}") for m in modules if m.endswith("_pb2"))
    services = (service for file in files for service in file.DESCRIPTOR.services_by_name.values())
    return {f"{s.full_name}/{method.name}": method for s in services for method in s.methods}


METHODS = _all_methods()
"""Every method of the protos, by a name like arena.v1.BotService/GetBot."""


def only_reads(method: MethodDescriptor) -> bool:
    """Return whether the protos say that the method has no side effects."""
    return method.GetOptions().idempotency_level == MethodOptions.NO_SIDE_EFFECTS


async def answer(
    channel: SharedChannel, request: Request, visitor: Visitor, method: MethodDescriptor
) -> Response:
    """Make the call that a GET or a POST stands for, and return its response.

    Raises an ArenaError if the request is malformed or the server refuses it.
    """
    query, headers = request.query_params, request.headers
    if request.method == "POST":
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        encoding = media_type.partition("application/")[2]
        compression = headers.get("content-encoding", "identity")
    else:
        encoding, compression = query.get("encoding", "json"), query.get("compression", "identity")
    if encoding not in _ENCODINGS:
        how = 'Send JSON, with the header "Content-Type: application/json", or application/proto.'
        return error_response("invalid_argument", how, 415)
    if compression not in _COMPRESSIONS:
        return error_response("unimplemented", "A request may be compressed only with gzip.")
    seconds = _timeout(headers.get("connect-timeout-ms"))
    data = await _body(request) if request.method == "POST" else _query_message(request)
    if compression == "gzip" and data:
        data = _decompressed(data)
    try:
        async with asyncio.timeout(seconds):
            if encoding == "json":
                data = await _request_from_json(channel, visitor, method, data)
            data = await channel.send(visitor, method, lambda: data)
    except TimeoutError:
        raise TimedOut("The call took longer than its Connect-Timeout-Ms.") from None
    if encoding == "json":
        quick = len(data) <= _QUICK
        data = _to_json(method, data) if quick else await asyncio.to_thread(_to_json, method, data)
    return Response(data, media_type=f"application/{encoding}")


def _timeout(milliseconds: str | None) -> float | None:
    if milliseconds is None:
        return None
    if not (milliseconds.isascii() and milliseconds.isdigit() and len(milliseconds) <= 10):
        raise Invalid("Connect-Timeout-Ms must be a whole number of at most 10 digits.")
    return int(milliseconds) / 1000


async def _body(request: Request) -> bytes:
    _check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except (TimeoutError, ClientDisconnect):
        raise TimedOut(f"A request must arrive within {_BODY_SECONDS} seconds.") from None
    return bytes(body)


def _query_message(request: Request) -> bytes:
    query = request.query_params
    # Connect ignores other parameters. Without a message, they are surely meant as its fields.
    if "message" not in query and set(query) - {"encoding", "connect", "base64", "compression"}:
        raise Invalid('A GET takes its fields as JSON in `message`, like ?message={"players":2}.')
    message = query.get("message", "")
    if query.get("base64") != "1":
        return message.encode()
    try:
        return base64.b64decode(message + "=" * (-len(message) % 4), b"-_", validate=True)
    except ValueError:
        raise Invalid("With base64=1, `message` must be in URL-safe base64.") from None


def _decompressed(data: bytes) -> bytes:
    gunzip = zlib.decompressobj(wbits=31)
    try:
        data = gunzip.decompress(data, _LARGEST + 1)
    except zlib.error:
        raise Invalid("The request is not valid gzip.") from None
    _check_size(len(data))
    if not gunzip.eof:
        raise Invalid("The request's gzip stops before its end.")
    return data


def _check_size(size: int) -> None:
    if size > _LARGEST:
        raise OverLimit(f"A request may have {_LARGEST // 2**20} MiB.")


async def _request_from_json(
    channel: SharedChannel, visitor: Visitor, method: MethodDescriptor, data: bytes
) -> bytes:
    """Return the serialised request. A large one can take seconds, so its sender is checked."""
    if len(data) <= _QUICK:
        return _from_json(method, data)
    if len(data) > _LARGE and not visitor.token:
        raise Unauthenticated(f"A request with over {_LARGE // 1024} KiB of JSON needs a token.")
    async with _LARGE_TURNS.of(visitor.address):
        await channel.call(visitor, GetArenaRequest(), GetArenaResponse)  # the token and the limit
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(_LARGE_THREAD, _from_json, method, data)


def _from_json(method: MethodDescriptor, data: bytes) -> bytes:
    """Return the serialised request. A misspelt field is refused rather than ignored."""
    request = message_factory.GetMessageClass(method.input_type)()
    try:
        fields = json.loads(data) if data.strip() else {}  # which also takes a BOM, and UTF-16
        if not isinstance(fields, dict):
            raise ValueError("It must be a JSON object.")
        return json_format.ParseDict(fields, request).SerializeToString()
    except _MALFORMED as error:
        why = " ".join(ascii(word)[1:-1] for word in str(error)[:500].split())
        raise Invalid(f"The message is not a valid {method.input_type.full_name}: {why}") from None


def _to_json(method: MethodDescriptor, data: bytes) -> bytes:
    """Return the response as JSON, with its zeros and empty lists, which scripts would miss."""
    response = message_factory.GetMessageClass(method.output_type).FromString(data)
    fields = json_format.MessageToDict(response, always_print_fields_with_no_presence=True)
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()
