"""Reading the small forms that pages post. Uploads have their own reader."""

import asyncio
from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect, Request

from arena.common.errors import Invalid

_LONGEST = 8000  # bytes
_SECONDS = 30


async def read_form(request: Request) -> dict[str, str]:
    """Return a posted form's fields, without spaces around them. Raises Invalid."""
    body = b""
    try:
        async with asyncio.timeout(_SECONDS):
            async for chunk in request.stream():
                if len(body := body + chunk) > _LONGEST:
                    raise Invalid(f"A form may have {_LONGEST // 1000} kB.")
    except (TimeoutError, ClientDisconnect):
        raise Invalid("The form stopped before its end. Send it again.") from None
    return {name: value.strip() for name, value in parse_qsl(body.decode(errors="replace"))}
