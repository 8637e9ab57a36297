"""`python -m arena.web FD` serves the pages of ARENA_ADDR on an inherited listening socket."""

import select
import socket
import sys

_HEAD_START = 3  # seconds for which the arena has the processor, unless a visitor comes


def main() -> None:
    """Wait for the first visitor or a few seconds, and then load the web server and run it."""
    listener = socket.socket(fileno=int(sys.argv[1]))
    listener.listen()
    select.select([listener], [], [], _HEAD_START)

    from arena.client.connection import Connection
    from arena.web.serving import serve
    from arena.web.settings import SiteSettings
    from fishbot.channel import Target

    target = Target.of(None, None, None)
    connection = Connection(addr=target.address, tls=target.tls, tls_ca=target.tls_ca)
    serve(connection, listener, SiteSettings.inherited())


if __name__ == "__main__":
    main()
