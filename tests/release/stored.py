"""The arenas that are kept for later releases to open, one folder for each format."""

import json
import tarfile
from dataclasses import dataclass
from pathlib import Path

from google.protobuf import descriptor_pool, json_format, message_factory


@dataclass(frozen=True)
class Stored:
    name: str

    @property
    def folder(self):
        return Path(__file__).with_name(self.name)

    @property
    def redis(self):
        return self.folder / "redis.tar.xz"

    @property
    def backup(self):
        return self.folder / "backup.gz"

    def tokens(self):
        return json.loads((self.folder / "tokens.json").read_text())

    def answers(self):
        """Each is a service, a method, a request, and the response that it got."""
        return map(json.loads, (self.folder / "answers.jsonl").read_text().splitlines())

    def unpack(self, data):
        with tarfile.open(self.redis) as archive:
            archive.extractall(data, filter="data")


def ask(arena, service, method, **fields):
    """A call as the admin, with JSON both ways. Of a stream, it gives the first message."""
    kind = descriptor_pool.Default().FindMessageTypeByName(f"arena.v1.{method}Request")
    request = json_format.ParseDict(fields, message_factory.GetMessageClass(kind)())
    with arena.client() as client:
        call = getattr(getattr(client, service), method)
        if method == "DownloadVersion":
            response = next(call(request, metadata=client.metadata))
        else:
            response = client.call(call, request)
    return json_format.MessageToDict(
        response, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )
