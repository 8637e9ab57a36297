"""Real reverse proxies in front of an arena. They listen on loopback and dial nothing else."""

import json
import shutil
import socket
import ssl
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.client import HTTPSConnection
from pathlib import Path
from typing import Self

from arena.system.children import clean_environment, spawn
from fishbot.channel import Target
from tests.rig import free_port, wait_for
from tests.rig.arena import Arena
from tests.rig.certificates import Certificate
from tests.rig.web import HttpResponse

_DEPLOY = Path(__file__).parents[2] / "deploy"


class Proxy(ABC):
    """A proxy that serves an arena on one HTTPS port, for the length of a `with` block."""

    program: str

    def __init__(self, arena: Arena) -> None:
        self.arena, self.port = arena, free_port()
        self.folder = arena.data.with_name(f"{self.program}-{self.port}")
        self.certificate = Certificate.issue(self.folder, "localhost")
        self.address = f"localhost:{self.port}"
        self.target = Target(self.address, tls=True, tls_ca=self.certificate.authority)
        self.env = {"ARENA_ADDR": self.address, "ARENA_TLS_CA": str(self.certificate.authority)}
        """The variables that lead a bot or a command through the proxy."""

    @classmethod
    def is_installed(cls) -> bool:
        """Return whether the proxy's program is on the PATH."""
        return bool(shutil.which(cls.program))

    @abstractmethod
    def configure(self) -> list[str]:
        """Write the configuration into the proxy's folder, and return the program's arguments."""

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Start the proxy, and wait until it serves its certificate."""
        homes = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"], str(self.folder))
        command, env = [self.program, *self.configure()], clean_environment() | homes
        with (self.folder / "log").open("ab") as log:
            self._process = spawn(
                command, cwd=self.folder, env=env, stdout=log, stderr=subprocess.STDOUT
            )
        wait_for(self._is_ready)

    def stop(self) -> None:
        """End the proxy at once, with all its connections."""
        self._process.kill()
        self._process.wait()

    def restart(self) -> None:
        """Drop all connections, and take up the configuration as it is now."""
        self.stop()
        self.start()

    def log(self) -> str:
        """Return all that the proxy has printed."""
        return (self.folder / "log").read_text()

    def answers(self, status: int) -> int:
        """Return how many gRPC calls the proxy has logged with this HTTP status."""
        return self.log().count(f'HTTP/2.0" {status} ')

    def get(
        self, path: str, headers: Mapping[str, str] = {}, form: str | None = None
    ) -> HttpResponse:
        """Request a path, or POST `form` to it, and return the response without any redirecting."""
        connection = HTTPSConnection(self.address, timeout=60, context=self._trust())
        try:
            connection.request("GET" if form is None else "POST", path, form, headers)
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
            return HttpResponse(response.status, response.headers, text)
        finally:
            connection.close()

    def _example(self, name: str, changes: Mapping[str, str]) -> str:
        """Return a file of deploy/ with this proxy's ports, name and certificate."""
        text = (_DEPLOY / name).read_text()
        for old, new in {
            **changes,
            "arena.example.org": "localhost",
            "/etc/ssl/fish-arena": str(self.folder),
            ":50051": f":{self.arena.port}",
            ":8080": f":{self.arena.http_port}",
        }.items():
            if old not in text:
                raise ValueError(f"deploy/{name} no longer holds {old!r}.")
            text = text.replace(old, new)
        return text

    def _trust(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.certificate.authority)

    def _is_ready(self) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"{self.program} did not start:\n{self.log()}")
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 5) as plain:
            self._trust().wrap_socket(plain, server_hostname="localhost").close()
            return True
        return False


class Nginx(Proxy):
    """nginx with deploy/nginx.conf, in one process that writes only to its own folder."""

    program = "nginx"

    def __init__(self, arena: Arena, changes: Mapping[str, str] = {}) -> None:
        """Take the arena. `changes` replaces texts of the example, to try other configurations."""
        super().__init__(arena)
        self._changes = changes

    def configure(self) -> list[str]:
        listen = {"listen 443": f"listen 127.0.0.1:{self.port}"}
        example = self._example("nginx.conf", {**listen, **self._changes})
        (self.folder / "site.conf").write_text(example)
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        scratch = "".join(f"{kind}_temp_path {kind}; " for kind in kinds)
        (self.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid pid; error_log stderr; events {}\n"
            f"http {{ access_log /dev/stdout; {scratch} include site.conf; }}\n"
        )
        return ["-p", str(self.folder), "-c", "nginx.conf", "-e", "stderr"]

    @contextmanager
    def answering(self, status: int) -> Iterator[None]:
        """Drop all connections, and answer every call with this HTTP status during the block."""
        usual = self._changes
        self._changes = {**usual, "grpc_pass": f"return {status}; grpc_pass"}
        self.restart()
        yield
        self._changes = usual
        self.restart()


class Caddy(Proxy):
    """Caddy with deploy/Caddyfile, and without its admin port and its automatic certificates."""

    program = "caddy"

    def configure(self) -> list[str]:
        (self.folder / "site").write_text(self._example("Caddyfile", {":443": f":{self.port}"}))
        options = "admin off", "auto_https off", "ocsp_stapling off", "default_bind 127.0.0.1"
        no_udp = "servers {", "protocols h1 h2", "}"  # `free_port` holds the UDP port
        lines = "{", *options, *no_udp, "}", "import site\n"
        (self.folder / "Caddyfile").write_text("\n".join(lines))
        return ["run", "--config", "Caddyfile"]


class Traefik(Proxy):
    """Traefik with a route for gRPC alone, and with no check for updates."""

    program = "traefik"
    _rule = "Host(`localhost`)"

    @contextmanager
    def without_route(self) -> Iterator[None]:
        """Drop all connections, and have no route to the arena during the block: Traefik's 404."""
        self._rule = "Path(`/other`)"
        self.restart()
        yield
        self._rule = Traefik._rule
        self.restart()

    def configure(self) -> list[str]:
        files = {"certFile": str(self.certificate.chain), "keyFile": str(self.certificate.key)}
        servers = [{"url": f"h2c://{self.arena.address}"}]
        routes = {
            # Java does not tell a server a name without a dot, so it needs a default certificate.
            "tls": {"stores": {"default": {"defaultCertificate": files}}},
            "http": {
                "routers": {"arena": {"rule": self._rule, "service": "arena", "tls": {}}},
                "services": {"arena": {"loadBalancer": {"servers": servers}}},
            },
        }
        (self.folder / "routes.yml").write_text(json.dumps(routes))
        return [
            "--global.checkNewVersion=false",
            "--global.sendAnonymousUsage=false",
            f"--entryPoints.arena.address=127.0.0.1:{self.port}",
            "--entryPoints.arena.transport.respondingTimeouts.readTimeout=0",
            "--accessLog=true",
            "--providers.file.filename=routes.yml",
        ]
