"""Reading the forms that pages post. Uploads of code have their own reader."""

import asyncio
from base64 import b64encode
from urllib.parse import parse_qsl

from python_multipart import create_form_parser
from python_multipart.multipart import Field, File
from starlette.requests import ClientDisconnect, Request

from arena.common.errors import Invalid

_SECONDS, _SLOWEST = 30, 50_000  # and then bytes a second
_MOST_PARTS = 100


async def read_form(request: Request, longest: int = 8000) -> dict[str, str]:
    """Return a posted form's fields, without spaces around them. Raises Invalid."""
    body = await _read_body(request, longest)
    return {name: value.strip() for name, value in parse_qsl(body.decode(errors="replace"))}


async def read_form_with_file(request: Request, longest: int) -> dict[str, str]:
    """Return a multipart form's fields that are not empty, as `read_form` does.

    A file in the field `file` is given in base64, and its name as `file_name`. A page can so put
    both in hidden fields, and a file that is chosen in a later field takes their place.
    """
    body = await _read_body(request, longest)
    return await asyncio.to_thread(_parse_multipart, request.headers["content-type"], body)


async def _read_body(request: Request, longest: int) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(_SECONDS + longest / _SLOWEST):
            async for chunk in request.stream():
                body += chunk
                if len(body) > longest:
                    raise Invalid(f"A form may have {longest // 1000:,} kB.")
    except (TimeoutError, ClientDisconnect):
        raise Invalid("The form stopped before its end. Send it again.") from None
    return bytes(body)


def _parse_multipart(content_type: str, body: bytes) -> dict[str, str]:
    parts: list[tuple[bytes | None, bytes | None]] = []

    def on_field(field: Field) -> None:
        parts.append((field.field_name, field.value))
        if len(parts) > _MOST_PARTS:
            raise Invalid(f"A form may have {_MOST_PARTS} fields.")

    def on_file(file: File) -> None:
        if file.file_name:  # a browser sends an empty name if no file was chosen
            file.file_object.seek(0)
            parts.append((file.field_name, b64encode(file.file_object.read())))
            parts.append((b"file_name", file.file_name))

    headers, config = {"Content-Type": content_type.encode()}, {"MAX_MEMORY_FILE_SIZE": len(body)}
    try:
        create_form_parser(headers, on_field, on_file, config).write(body)
    except ValueError:
        raise Invalid("The form cannot be read. Send it again.") from None
    fields = {_text(name): _text(value) for name, value in parts}
    return {name: value for name, value in fields.items() if value}


def _text(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace").strip()
