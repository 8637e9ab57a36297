"""Helpers that turn protobuf messages into JSON values."""

from typing import Any

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp


def flat_json(message: Message) -> dict[str, Any]:
    """Return a message as JSON values, with every field present.

    It may nest no message other than a timestamp.
    """

    def plain(value: Any) -> Any:
        if isinstance(value, Timestamp):
            return iso_time(value)
        return value if isinstance(value, str | int | float) else list(value)

    return {name: plain(getattr(message, name)) for name in message.DESCRIPTOR.fields_by_name}


def iso_time(time: Timestamp) -> str | None:
    """Return a time in UTC to the second, like "2030-06-01T14:00:00Z", or None if it is unset."""
    return Timestamp(seconds=time.seconds).ToJsonString() if time.seconds else None
