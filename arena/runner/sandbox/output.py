"""What a sandbox prints, of which only the start and the end are kept."""

_START, _END = 4_000, 12_000  # bytes


class Output:
    def __init__(self) -> None:
        self.size = 0
        """Bytes since it was last taken."""
        self._start = self._end = b""

    def add(self, data: bytes) -> None:
        room = _START - len(self._start)
        self.size += len(data)
        self._start += data[:room]
        self._end = (self._end + data[room:][-_END:])[-_END:]

    def take(self) -> str:
        cut = self.size - len(self._start) - len(self._end)
        gap = f"\n[the output was cut: {cut:,} bytes are left out]\n".encode() if cut else b""
        text = (self._start + gap + self._end).decode(errors="replace")
        self.size, self._start, self._end = 0, b"", b""
        return text.replace("\r\n", "\n").rstrip("\n")
