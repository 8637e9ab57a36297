"""A TCP relay on loopback that can be cut."""

import socket
import threading
from contextlib import suppress
from typing import Self


class Wire:
    """A relay from `address` to a port on loopback, with which a test breaks connections."""

    def __init__(self, port: int) -> None:
        self.refusing = False
        """Whether new connections are closed at once."""
        self.cut_at: bytes | None = None
        """A connection is closed when these bytes come along it."""
        self.port = port
        """The port to which new connections lead."""
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets: set[socket.socket] = set()
        self._silent: set[socket.socket] = set()

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        _close(self._listener)
        self.cut()

    def cut(self) -> None:
        """Close every connection, so that both ends notice."""
        for end in self._sockets.copy():
            _close(end)

    def silence(self) -> None:
        """Swallow all traffic on the present connections, so that neither end is told."""
        self._silent |= self._sockets

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                try:
                    if self.refusing:
                        raise ConnectionRefusedError
                    far = socket.create_connection(("127.0.0.1", self.port))
                except OSError:
                    near.close()
                    continue
                for ends in ((near, far), (far, near)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._sockets |= {near, far}
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(65536):
                if self.cut_at and self.cut_at in data:
                    break
                if source not in self._silent:
                    sink.sendall(data)
        if source not in self._silent:
            _close(sink)
        _close(source)
        self._sockets.discard(source)


def _close(end: socket.socket) -> None:
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
    end.close()
