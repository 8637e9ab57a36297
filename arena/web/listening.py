"""The pages' listening socket. It has its own module, so that binding one loads no web server."""

import socket

from arena.common.errors import ArenaError


def listen(host: str, port: int) -> socket.socket:
    """Return a socket that listens on this address, or raise ArenaError with the reason."""
    host = host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise ArenaError(
            f"Cannot serve pages on {host}:{port}: {reason}. "
            "Stop what is using it, or choose another --http-port or --http-host."
        ) from None


def url(listener: socket.socket, base_path: str) -> str:
    """Return the address at which a browser on this machine reaches the front page."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "localhost", "::": "localhost"}.get(host, host)
    return (
        f"http://[{host}]:{port}{base_path}/"
        if ":" in host
        else f"http://{host}:{port}{base_path}/"
    )
