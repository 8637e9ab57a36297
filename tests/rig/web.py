"""An `arena web` process, and plain requests to it."""

import http.client
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from arena.system.children import clean_environment, python, spawn
from tests.rig.arena import Arena


@dataclass(frozen=True)
class HttpResponse:
    """A response that has been read in full, with its body decoded as UTF-8 unless a zip."""

    status: int
    headers: http.client.HTTPMessage
    text: str


class Web:
    """A web process for the length of a `with` block, which serves an arena's pages at `url`.

    The process finds the arena as an organiser's command does, through the data folder.
    """

    def __init__(self, arena: Arena, *flags: str, env: Mapping[str, str] = {}) -> None:
        self._env = env
        self._command = python("arena", "web", f"--data={arena.data}", "--http-port=0", *flags)
        self.log_file = arena.log_file.with_name("web-log")

    def __enter__(self) -> Self:
        with self.log_file.open("ab") as log:
            env = clean_environment() | dict(self._env)
            self.process = spawn(self._command, env=env, stdout=subprocess.PIPE, stderr=log)
        if not (self.process.stdout and b"ready" in (line := self.process.stdout.readline())):
            raise RuntimeError(f"The pages did not start:\n{self.log_file.read_text()}")
        self.url = line.decode().split()[-1].rstrip("/")
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def get(
        self, path: str, headers: Mapping[str, str] = {}, form: str | None = None
    ) -> HttpResponse:
        """Request a path, or POST `form` to it, and return the response without any redirecting."""
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60)
        try:
            connection.request("GET" if form is None else "POST", path, form, headers)
            response = connection.getresponse()
            is_zip = response.headers.get("content-type") == "application/zip"
            text = response.read().decode("latin-1" if is_zip else "utf-8")
            return HttpResponse(response.status, response.headers, text)
        finally:
            connection.close()
