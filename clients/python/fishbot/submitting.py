"""The upload of a bot's code to the arena, which then runs it."""

import os
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import grpc

from arena.v1 import submissions_pb2 as pb
from arena.v1.arena_pb2 import GetArenaRequest
from arena.v1.arena_pb2_grpc import ArenaServiceStub
from arena.v1.submissions_pb2_grpc import SubmissionServiceStub
from fishbot.channel import Target, authorization
from fishbot.discovery import active_first
from fishbot.packing import MOST_FILES, pack, wanted_files
from fishbot.proxies import explain, is_proxy_outage
from fishbot.retry import RetryingChannel
from fishbot.streams import Refused

_PIECE = 256 * 1024
_OUTAGE = 120  # seconds for which a wait outlasts the server


@dataclass(frozen=True, slots=True)
class Verdict:
    """The outcome of a submission: its version, whether it passed, and its trial's report."""

    version: str
    passed: bool | None
    """None while its trial has not ended."""
    report: str


def submit(
    path: str | os.PathLike[str],
    *,
    address: str | None = None,
    token: str | None = None,
    wait: bool = True,
    tls: bool | None = None,
    tls_ca: str | os.PathLike[str] | None = None,
) -> Verdict:
    """Upload a file, folder, zip or tar.gz as a new version of the bot whose token it is.

    The other arguments have the defaults of `play`. Raises `Refused`.
    """
    target = Target.of(address, tls, tls_ca)
    if not (token := token or os.environ.get("ARENA_TOKEN")):
        raise ValueError("Pass token= or set ARENA_TOKEN. `arena bot register NAME` gives one.")
    try:
        retrying, metadata = RetryingChannel(active_first(target)), authorization(token)
        with closing(retrying):
            get = partial(
                ArenaServiceStub(retrying.channel).GetArena, GetArenaRequest(), 60, metadata
            )
            bot, target = retrying.call_with_retry(get, repeatable=True).caller_bot, retrying.target
        if not bot:
            raise Refused("Submitting takes a bot's own token.")
        made = upload(target, token, bot, Path(path))
        made = await_trial(target, token, made) if wait else made
    except grpc.RpcError as error:
        raise Refused(explain(error, target.first)) from None
    pending = made.state == pb.SUBMISSION_STATE_PENDING
    passed = None if pending else made.state == pb.SUBMISSION_STATE_PASSED
    return Verdict(made.version, passed, made.report)


def upload(target: Target, token: str, bot: str, code: Path | dict[Path, Path]) -> pb.Submission:
    """Send a bot's code, and return the new submission. Raises RpcError or Refused.

    `code` is a file, a folder, or files by their names in the bot.
    """
    with ExitStack() as stack:
        if isinstance(code, Path) and not code.is_dir():
            path = code
        else:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "bot.tar.gz")
            with path.open("wb") as file:
                pack(folder_files(code) if isinstance(code, Path) else code, file)
        name, request_id = path.name.encode(errors="replace").decode(), uuid.uuid4().hex
        retrying = stack.enter_context(closing(RetryingChannel(target)))
        stub = SubmissionServiceStub(retrying.channel)

        def send() -> pb.Submission:
            with path.open("rb") as file:
                size = file.seek(0, os.SEEK_END)
                first = pb.SubmitRequest(bot=bot, file_name=name, size=size, request_id=request_id)
                return stub.Submit(_requests(first, file), metadata=authorization(token)).submission

        return retrying.call_with_retry(send, repeatable=True) if target.has_standby else send()


def folder_files(folder: Path) -> dict[Path, Path]:
    """Return the files to upload, by their names in the bot. Raises Refused if too many."""
    files = {}
    for path in wanted_files(folder):
        files[path] = folder / path
        if len(files) > MOST_FILES:
            raise Refused(f"{folder} has more than {MOST_FILES:,} files. Name the bot's own.")
    return files


def await_trial(
    target: Target,
    token: str,
    submission: pb.Submission,
    on_pending: Callable[[str], None] = lambda report: None,
) -> pb.Submission:
    """Poll until the submission's trial has ended, and return the submission. Raises RpcError.

    `on_pending` gets the report of what the trial is waiting for, before each poll.
    """
    request = pb.GetSubmissionRequest(bot=submission.bot, number=submission.number)
    heard = time.monotonic()
    while submission.state == pb.SUBMISSION_STATE_PENDING:
        on_pending(submission.report)
        time.sleep(0.15)
        try:
            with target.channel() as channel:
                get = SubmissionServiceStub(channel).GetSubmission
                submission = get(request, 10, authorization(token)).submission
            heard = time.monotonic()
        except grpc.RpcError as error:
            retryable = is_proxy_outage(error) or error.code().name in (
                "UNAVAILABLE",
                "DEADLINE_EXCEEDED",
                "RESOURCE_EXHAUSTED",
            )
            if not retryable or time.monotonic() - heard > _OUTAGE:
                raise
            target = active_first(target)
    return submission


def _requests(first: pb.SubmitRequest, file: IO[bytes]) -> Iterator[pb.SubmitRequest]:
    yield first
    file.seek(0)
    while not file.closed and (data := file.read(_PIECE)):
        yield pb.SubmitRequest(data=data)
