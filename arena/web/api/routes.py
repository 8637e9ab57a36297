"""The routes under /api, and what they have in common: the token, CORS and errors as JSON."""

import logging
import re

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from arena.client.submissions import trial_json
from arena.common.errors import ArenaError, Denied, Invalid, Unauthenticated
from arena.v1.submissions_pb2 import SUBMISSION_STATE_PASSED, SUBMISSION_STATE_PENDING
from arena.web.api import unary
from arena.web.api.errors import error_response, refusal_response
from arena.web.api.uploads import Uploads
from arena.web.channel import SharedChannel
from arena.web.visitor import Visitor

log = logging.getLogger(__name__)

ROUTE = "/api/{route:path}"
# Any site's page may call. No cookie is read here, so it can do no more than its own token allows.
_HEADERS = {
    "access-control-allow-origin": "*",
    "access-control-expose-headers": "retry-after",
    "cache-control": "no-store",
}
_PREFLIGHT = {
    "access-control-allow-methods": "GET, POST",
    "access-control-allow-headers": "authorization, content-type, content-encoding, "
    "connect-protocol-version, connect-timeout-ms, x-user-agent",
    "access-control-max-age": "7200",
}
_LONGEST_TOKEN = 1000
_WAIT = {"1": True, "true": True, "0": False, "false": False}


class HttpApi:
    """The ASGI application that answers every request to ROUTE."""

    def __init__(self, channel: SharedChannel, uploads: Uploads) -> None:
        self._channel, self._uploads = channel, uploads

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer one request. Whatever goes wrong is answered as a Connect error."""
        try:
            response = await self._route(Request(scope, receive))
        except ArenaError as error:
            response = refusal_response(error)
        except Exception:
            log.exception("A call to the HTTP API failed")
            response = error_response("internal", "The web server failed. Its log has the details.")
        response.headers.update(_HEADERS)
        await response(scope, receive, send)

    async def _route(self, request: Request) -> Response:
        route = request.path_params["route"]
        if request.method == "OPTIONS":
            return Response(status_code=204, headers=_PREFLIGHT)
        visitor = Visitor.of(request, _bearer_token(request))
        if upload := re.fullmatch("bots/([^/]+)/submissions", route):
            return _wrong_verb(request, "POST") or await self._submit(request, visitor, upload[1])
        if not (method := unary.METHODS.get(route)):
            how = "There is no such call. One looks like /api/arena.v1.BotService/ListBots."
            return error_response("unimplemented", how, 404)
        if method.client_streaming or method.server_streaming:
            how = f"{method.name} is a stream, so it needs gRPC."
            if method.name == "Submit":
                how += " Over HTTP, post the code to /api/bots/NAME/submissions."
            return error_response("unimplemented", how)
        reads = unary.only_reads(method)
        if refusal := _wrong_verb(request, *(("GET", "HEAD", "POST") if reads else ("POST",))):
            return refusal
        # Browsers send Origin with every POST. It is not compared with Host, since the owner of a
        # name can point it at this machine.
        if not (reads or visitor.token) and "origin" in request.headers:
            raise Denied("A web page needs a token to change anything through the API.")
        return await unary.answer(self._channel, request, visitor, method)

    async def _submit(self, request: Request, visitor: Visitor, bot: str) -> Response:
        query = request.query_params
        if (wait := _WAIT.get(query.get("wait", "0"))) is None:
            raise Invalid("In the address, `wait` must be 1 or 0.")
        made = await self._uploads.submit(request, visitor, bot, query.get("request_id", ""))
        if wait:
            made = await self._uploads.verdict(request, visitor, made)
        pending = made.state == SUBMISSION_STATE_PENDING
        passed = None if pending else made.state == SUBMISSION_STATE_PASSED
        return JSONResponse(trial_json(made) | {"passed": passed})


def _bearer_token(request: Request) -> str | None:
    if (header := request.headers.get("authorization")) is None:
        return None
    scheme, _, token = header.partition(" ")
    if scheme.lower() != "bearer" or not 0 < len(token.strip()) <= _LONGEST_TOKEN:
        raise Unauthenticated('Send the token as "authorization: Bearer TOKEN".')
    return token.strip()


def _wrong_verb(request: Request, *allowed: str) -> Response | None:
    if request.method in allowed:
        return None
    response = error_response("unimplemented", f"This call takes {' or '.join(allowed)}.", 405)
    response.headers["allow"] = ", ".join(allowed)
    return response
