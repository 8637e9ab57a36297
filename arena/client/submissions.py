"""The JSON shapes of submissions and their logs, and the download of a version's code."""

import tempfile
from pathlib import Path
from typing import Any

from arena.client.calls import Client
from arena.client.messages import iso_time
from arena.programs import archives
from arena.v1 import submissions_pb2 as pb


def submission_json(submission: pb.Submission) -> dict[str, Any]:
    """Return a submission as JSON values, without its trial's report."""
    state = pb.SubmissionState.Name(submission.state).removeprefix("SUBMISSION_STATE_")
    return {
        "bot": submission.bot,
        "number": submission.number,
        "version": submission.version or None,
        "digest": submission.digest or None,
        "bytes": submission.size,
        "state": state.lower(),
        "reused": submission.reused,
        "deleted": submission.deleted,
        "created": iso_time(submission.create_time),
    }


def trial_json(submission: pb.Submission) -> dict[str, Any]:
    """Return a submission as JSON values, with its trial's report."""
    return submission_json(submission) | {"report": submission.report}


def submission_rows(client: Client, bot: str) -> list[dict[str, Any]]:
    """Return a bot's submissions as JSON values, newest first.

    `current` marks the newest one that passed its trial.
    """
    pages = client.pages(client.submissions.ListSubmissions, pb.ListSubmissionsRequest(bot=bot))
    rows = [submission_json(each) for page in pages for each in page.submissions]
    current = next((row for row in rows if row["state"] == "passed"), None)
    return [row | {"current": row is current} for row in rows]


def log_json(log: pb.GameLog) -> dict[str, Any]:
    """Return what a hosted bot printed in one game, as JSON values."""
    return {
        "game": log.game_id,
        "version": log.version,
        "ended": iso_time(log.end_time),
        "runner": log.runner,
        "text": log.text,
    }


def download_version(client: Client, bot: str, version: str, folder: Path) -> None:
    """Download a submitted version's archive and unpack it into `folder`."""
    request = pb.DownloadVersionRequest(bot=bot, version=version)
    with tempfile.TemporaryDirectory() as scratch:
        with client.translating(), (archive := Path(scratch, "code")).open("wb") as file:
            pieces = client.submissions.DownloadVersion(request, metadata=client.metadata)
            file.writelines(piece.data for piece in pieces)
        folder.parent.mkdir(parents=True, exist_ok=True)
        archives.unpack(archive, folder)
