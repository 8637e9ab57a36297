"""A receiver of webhooks on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self


class Post(NamedTuple):
    """A request that the receiver has had."""

    path: str
    headers: dict[str, str]
    body: bytes


class MockReceiver:
    """Keeps what is posted to `url`, for the length of a `with` block."""

    def __init__(self) -> None:
        self.posts: list[Post] = []
        self.status, self.headers = 204, dict[str, str]()
        self.answering = threading.Event()
        """While it is clear, requests get no answer."""
        self.answering.set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, headers = receiver.status, {k.lower(): v for k, v in self.headers.items()}
                receiver.posts.append(Post(self.path, headers, body))
                receiver.answering.wait()
                self.send_response(status)
                for header in receiver.headers.items():
                    self.send_header(*header)
                self.end_headers()

            do_GET = do_POST

            def log_message(self, *_: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/secret-path"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.05]).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def events(self) -> list[Any]:
        """The parsed bodies of all posts so far."""
        return [json.loads(post.body) for post in self.posts]
