"""`arena web`, which serves the pages of an arena that runs elsewhere."""

from dataclasses import dataclass

from arena.cli.options import expand
from arena.cli.output import say
from arena.client.connection import Connection
from arena.common.settings import parse_trusted_proxies, setting
from arena.web.listening import listen, url


@dataclass(frozen=True, slots=True)
class HttpOptions:
    """The flags that say where the pages are served, and behind which proxies."""

    http_host: str = setting("127.0.0.1", "The address to serve pages on.", metavar="HOST")
    http_port: int = setting(8080, "The pages' port; 0 picks a free one.", min=0, max=65535)
    trusted_proxies: str | None = setting(
        None,
        "The addresses or networks of the reverse proxies whose X-Forwarded-Proto is believed. "
        "Default: loopback.",
        metavar="IP,IP",
    )

    def __post_init__(self) -> None:
        parse_trusted_proxies(self.trusted_proxies)


@expand
def web(http: HttpOptions, connection: Connection) -> None:
    """Serve an arena's pages until Ctrl-C. They use no token but a visitor's own."""
    from arena.web.serving import serve  # the other commands start quicker without it

    connection.target()  # so that a wrong address is an error here, and not on every page
    with listen(http.http_host, http.http_port) as listener:
        ready = f"The pages are ready on {url(listener)}"
        serve(connection, listener, http.trusted_proxies, lambda: say(ready))
