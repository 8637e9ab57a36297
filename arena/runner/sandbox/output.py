"""What a sandbox prints, of which only the start and the end are kept."""

_START, _END = 4_000, 12_000  # bytes


class Output:
    """A buffer of bounded size, which drops the middle of a long output."""

    def __init__(self) -> None:
        self.size = 0
        """The bytes added since the last `take`, including those dropped."""
        self._start = self._end = b""

    def add(self, data: bytes) -> None:
        """Append bytes, dropping those that are no longer in the start or the end."""
        room = _START - len(self._start)
        self.size += len(data)
        self._start += data[:room]
        self._end = (self._end + data[room:][-_END:])[-_END:]

    def take(self) -> str:
        """Return the text so far, with a note where it was cut, and empty the buffer."""
        cut = self.size - len(self._start) - len(self._end)
        gap = f"\n[the output was cut: {cut:,} bytes are left out]\n".encode() if cut else b""
        text = (self._start + gap + self._end).decode(errors="replace")
        self.size, self._start, self._end = 0, b"", b""
        return text.replace("\r\n", "\n").rstrip("\n")
