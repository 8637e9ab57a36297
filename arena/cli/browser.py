"""Showing a command's own pages in the browser."""

import os
import socket
import sys
import threading
import webbrowser

from arena.cli.output import say, warn
from arena.web.listening import listen, url


def loopback_listener() -> socket.socket:
    """Return a socket on a free port that only this machine can reach."""
    return listen("127.0.0.1", 0)


def open_page(listener: socket.socket, path: str = "") -> None:
    """Print the address of a page, and open it if this machine has a browser with a window."""
    say(address := url(listener, "") + path)
    sys.stdout.flush()
    warn("Open that address in a browser, if it does not open by itself. Ctrl-C ends this command.")
    # Without a display, the module would start a text browser in this terminal.
    if sys.platform != "linux" or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
