"""`arena web`, which serves the pages of an arena that runs elsewhere."""

from arena.cli.options import expand
from arena.cli.output import say
from arena.client.connection import Connection
from arena.web.listening import listen, url
from arena.web.settings import HttpOptions, SiteSettings


@expand
def web(http: HttpOptions, connection: Connection) -> None:
    """Serve an arena's pages until Ctrl-C. They use no token but a visitor's own."""
    from arena.web.serving import serve  # the other commands start quicker without it

    connection.target()  # so that a wrong address is an error here, and not on every page
    settings = SiteSettings.of(http)
    with listen(http.http_host, http.http_port) as listener:
        ready = f"The pages are ready on {url(listener, settings.base_path)}"
        serve(connection, listener, settings, lambda: say(ready))
