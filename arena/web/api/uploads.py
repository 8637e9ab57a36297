"""Submitting the code in a multipart request as a bot's new version, and awaiting its verdict."""

import asyncio
import tempfile
import uuid
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from starlette.requests import ClientDisconnect, Request

from arena.client.calls import method_of
from arena.common.errors import ArenaError, Invalid, OverLimit, TimedOut, TooFast, Unavailable
from arena.v1 import submissions_pb2 as pb
from arena.v1.arena_pb2 import GetArenaRequest, GetArenaResponse
from arena.web.api.multipart import FormFiles, TooLarge
from arena.web.channel import SharedChannel
from arena.web.visitor import Visitor

_MB = 2**20
_MOST_UPLOADS = 500
_MOST_FOR_A_BOT = 2  # so that a new attempt need not wait for one whose connection has died
_MOST_LARGE = 8  # of more than a megabyte, which bounds the disk that uploads take
_MOST_SENDING = 8  # the server unpacks only two at a time
_QUEUE_SECONDS = 120
_HEAD_START, _SLOWEST = 30, 10_000  # seconds, and then bytes a second
_UPLOAD_SECONDS = 1800
_VERDICT_SECONDS = 600
_BUSY = "The arena is taking too many uploads. Try again in a moment."


class Uploads:
    """Takes a web process's uploads, and bounds how many are under way. Make one for a process."""

    def __init__(self, channel: SharedChannel) -> None:
        self._channel = channel
        self._under_way: Counter[str] = Counter()
        self._large = asyncio.Semaphore(_MOST_LARGE)
        self._sending = asyncio.Semaphore(_MOST_SENDING)

    async def submit(
        self, request: Request, visitor: Visitor, bot: str, request_id: str = ""
    ) -> pb.Submission:
        """Submit the request's field `file` for the bot, and return the new submission.

        The field holds one file or archive, or the files of a folder with their relative paths as
        their names. Other fields are ignored. The body is not read unless the visitor may submit
        for the bot. Raises an ArenaError, which is TooLarge if the size is the cause.
        """
        call = self._channel.call
        owners_only = pb.ListSubmissionsRequest(bot=bot, page_size=1)
        await call(visitor, owners_only, pb.ListSubmissionsResponse)
        most_mb = (await call(visitor, GetArenaRequest(), GetArenaResponse)).arena.max_upload_mb
        # With a chunked body, the length is unknown even if the header is there.
        chunked = "transfer-encoding" in request.headers
        length = None if chunked else int(request.headers.get("content-length", 0))
        _check_size(length or 0, most_mb)
        try:
            with self._counted(bot.strip().lower()), tempfile.TemporaryFile() as spool:
                files = FormFiles(request.headers.get("content-type", ""), spool)
                async with self._disk_for(length):
                    await _receive(request, files, most_mb)
                    return await self._send(visitor, bot, files, request_id or uuid.uuid4().hex)
        except OSError as error:
            why = error.strerror or error
            raise ArenaError(f"The web server could not keep the upload: {why}.") from None

    async def verdict(
        self, request: Request, visitor: Visitor, submission: pb.Submission
    ) -> pb.Submission:
        """Return the submission once its trial has ended, also across a restart of the server.

        It is returned still pending after ten minutes, or when the request's sender has left.
        """
        asked = pb.GetSubmissionRequest(bot=submission.bot, number=submission.number)
        pause = 0.1
        with suppress(TimeoutError):
            async with asyncio.timeout(_VERDICT_SECONDS):
                while submission.state == pb.SUBMISSION_STATE_PENDING:
                    await asyncio.sleep(pause := min(2, 1.2 * pause))
                    if await request.is_disconnected():
                        break
                    with suppress(Unavailable, OverLimit, TimedOut):
                        answer = await self._channel.call(visitor, asked, pb.GetSubmissionResponse)
                        submission = answer.submission
        return submission

    @contextmanager
    def _counted(self, bot: str) -> Iterator[None]:
        if self._under_way[bot] >= _MOST_FOR_A_BOT:
            raise TooFast(f"Another upload for {bot} is under way. Let it end first.")
        if self._under_way.total() >= _MOST_UPLOADS:
            raise TooFast(_BUSY)
        self._under_way[bot] += 1
        try:
            yield
        finally:
            self._under_way -= Counter([bot])

    @asynccontextmanager
    async def _disk_for(self, length: int | None) -> AsyncIterator[None]:
        """Wait for room for a body of this length. A small one never waits behind large ones."""
        if length is not None and length <= _MB:
            yield
            return
        try:
            async with asyncio.timeout(_QUEUE_SECONDS):
                await self._large.acquire()
        except TimeoutError:
            raise TooFast(_BUSY) from None
        try:
            yield
        finally:
            self._large.release()

    async def _send(
        self, visitor: Visitor, bot: str, files: FormFiles, request_id: str
    ) -> pb.Submission:
        name, size = await asyncio.to_thread(files.finish)
        first = pb.SubmitRequest(bot=bot, file_name=name, size=size, request_id=request_id)

        def requests() -> Iterator[bytes]:
            yield first.SerializeToString()
            for piece in filter(None, files.pieces()):
                yield pb.SubmitRequest(data=piece).SerializeToString()

        async with self._sending:
            answer = await self._channel.send(visitor, method_of(first.DESCRIPTOR), requests)
        return pb.SubmitResponse.FromString(answer).submission


def _check_size(body_bytes: int, most_mb: int) -> None:
    # The form's own lines get some room. The server holds the code itself to the exact limit.
    if body_bytes > most_mb * _MB + 2**16:
        raise TooLarge(f"An upload may have {most_mb} MB. Leave out what is not needed.")


async def _receive(request: Request, files: FormFiles, most_mb: int) -> None:
    """Read the body into `files`, as long as it is small enough and keeps coming."""
    started, size = asyncio.get_running_loop().time(), 0
    try:
        async with asyncio.timeout(_HEAD_START) as timeout:
            async for chunk in request.stream():
                _check_size(size := size + len(chunk), most_mb)
                timeout.reschedule(started + min(_UPLOAD_SECONDS, _HEAD_START + size / _SLOWEST))
                await asyncio.to_thread(files.write, chunk)
    except TimeoutError:
        raise TimedOut(
            f"The upload was too slow. It must bring {_SLOWEST // 1000} kB a second, "
            f"and may take {_UPLOAD_SECONDS // 60} minutes."
        ) from None
    except ClientDisconnect:
        raise Invalid("The upload stopped before its end. Submit it again.") from None
