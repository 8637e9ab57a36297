"""`arena web`, which serves the pages of an arena that runs elsewhere."""

from dataclasses import dataclass

from arena.cli.options import expand
from arena.cli.output import say
from arena.client.connection import Connection
from arena.common.settings import setting
from arena.web.listening import listen, url


@dataclass(frozen=True, slots=True)
class HttpOptions:
    """The flags that say where the pages are served."""

    http_host: str = setting("127.0.0.1", "The address to serve pages on.", metavar="HOST")
    http_port: int = setting(8080, "The pages' port; 0 picks a free one.", min=0, max=65535)


@expand
def web(http: HttpOptions, connection: Connection) -> None:
    """Serve an arena's pages until Ctrl-C. They use no token but a visitor's own."""
    from arena.web.serving import serve  # the other commands start quicker without it

    connection.target()  # so that a wrong address is an error here, and not on every page
    with listen(http.http_host, http.http_port) as listener:
        serve(connection, listener, lambda: say(f"The pages are ready on {url(listener)}"))
