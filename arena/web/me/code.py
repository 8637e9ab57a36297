"""A version's code, as a download and as the editor's text."""

import asyncio
import io
import tarfile
from collections.abc import Generator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

from starlette.responses import Response, StreamingResponse

from arena.v1.submissions_pb2 import DownloadVersionRequest
from arena.web.me.context import AuthorContext

EXAMPLE = Path(__file__).with_name("example_bot.py").read_text("utf-8")

_LONGEST_EDITED = 200_000  # bytes


async def download(context: AuthorContext) -> Response:
    """Return a response that streams the archive of the version in the address."""
    pieces = _pieces(context, context.id)
    first = await asyncio.to_thread(next, pieces, b"")  # so that a refusal becomes an error page
    headers = {"content-disposition": f'attachment; filename="{context.bot}-{context.id}.tar.gz"'}
    return StreamingResponse(chain([first], pieces), headers=headers, media_type="application/gzip")


async def one_file(context: AuthorContext, version: str) -> str | None:
    """Return a version's text if it is nothing but a bot.py that the editor can hold."""
    return await asyncio.to_thread(_one_file, context, version)


def _one_file(context: AuthorContext, version: str) -> str | None:
    archive = io.BytesIO()
    with closing(_pieces(context, version)) as pieces:
        for piece in pieces:
            archive.write(piece)
            if archive.tell() > _LONGEST_EDITED:
                return None
    archive.seek(0)
    with tarfile.open(fileobj=archive) as tar, suppress(UnicodeDecodeError):
        first = tar.next()
        fits = first and first.isfile() and first.name == "bot.py" and first.size <= _LONGEST_EDITED
        if first and fits and not tar.next() and (file := tar.extractfile(first)):
            return file.read().decode()
    return None


def _pieces(context: AuthorContext, version: str) -> Generator[bytes, None, None]:
    request, visitor = DownloadVersionRequest(bot=context.bot, version=version), context.visitor
    with context.channel.client(visitor.token, visitor) as client, client.translating():
        call = client.submissions.DownloadVersion(request, metadata=client.metadata)
        try:
            yield from (piece.data for piece in call)
        finally:
            call.cancel()
