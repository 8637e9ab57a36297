"""Helpers that turn protobuf messages into JSON values."""

from typing import Any

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp


def flat_json(message: Message) -> dict[str, Any]:
    """A flat message as JSON values, with every field present."""

    def plain(value: Any) -> Any:
        if isinstance(value, Timestamp):
            return iso_time(value)
        return value if isinstance(value, str | int | float) else list(value)

    return {name: plain(getattr(message, name)) for name in message.DESCRIPTOR.fields_by_name}


def iso_time(time: Timestamp) -> str | None:
    return Timestamp(seconds=time.seconds).ToJsonString() if time.seconds else None
