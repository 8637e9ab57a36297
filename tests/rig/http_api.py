"""A client of an arena's HTTP API, as plain as curl."""

import http.client
import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

BOUNDARY = "the-boundary"
FORM = f"multipart/form-data; boundary={BOUNDARY}"


@dataclass(frozen=True)
class Answer:
    """A response that has been read in full."""

    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self) -> Any:
        """The body, parsed."""
        return json.loads(self.body)


def form(files: Sequence[tuple[str, bytes]]) -> bytes:
    """Return a multipart body with each of these names and contents in the field `file`."""
    head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="{{}}"\r\n\r\n'
    parts = (head.format(name).encode() + data + b"\r\n" for name, data in files)
    return b"".join(parts) + f"--{BOUNDARY}--\r\n".encode()


@dataclass(frozen=True)
class HttpClient:
    """Calls the pages at `url` with a token, if any, and from the loopback address `source`."""

    url: str
    token: str | None = None
    source: str = "127.0.0.1"

    def connect(self) -> http.client.HTTPConnection:
        """Return a new connection, for the caller to close."""
        return http.client.HTTPConnection(
            urlsplit(self.url).netloc, timeout=900, source_address=(self.source, 0)
        )

    def request(
        self, verb: str, path: str, body: Any = None, headers: Mapping[str, str] = {}
    ) -> Answer:
        """Make one request, and return its response."""
        bearer = {"authorization": f"Bearer {self.token}"} if self.token else {}
        with closing(self.connect()) as connection:
            connection.request(verb, urlsplit(self.url).path + path, body, {**bearer, **headers})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def call(self, rpc: str, headers: Mapping[str, str] = {}, /, **fields: Any) -> Answer:
        """Post the fields as JSON to a method with a name like BotService/GetBot."""
        headers = {"content-type": "application/json", **headers}
        return self.request("POST", f"/api/arena.v1.{rpc}", json.dumps(fields), headers)

    def submit(self, bot: str, files: Sequence[tuple[str, bytes]], query: str = "") -> Answer:
        """Upload files, each a name with its contents, as a version of the bot."""
        path = f"/api/bots/{bot}/submissions{query}"
        return self.request("POST", path, form(files), {"content-type": FORM})
