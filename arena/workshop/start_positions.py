"""The file of positions from which local games can start."""

from pathlib import Path

from arena.common.errors import Invalid
from arena.common.text_files import decode
from arena.rules.record import parse_start

LARGEST_FILE = 16_000_000  # bytes, which hold about 100,000 positions


def read_positions(file: Path, players: int) -> list[str]:
    """Return the different positions in a file that has one on each line. Raises Invalid.

    A # starts a comment. A position counts once, since games that repeat it would tell less than
    their number suggests.
    """
    with file.open("rb") as opened:
        if len(data := opened.read(LARGEST_FILE + 1)) > LARGEST_FILE:
            raise Invalid(f"{file} is too large. A file of positions may have 16 MB.")
    positions: dict[bytes, str] = {}
    for number, line in enumerate(decode(data)[0].split("\n"), 1):
        if text := line.partition("#")[0].replace("\ufeff", "").replace("\x1a", "").strip():
            try:
                position = parse_start(text, players)
            except ValueError as error:
                raise Invalid(f"Line {number} of {file}: {error}.") from None
            positions.setdefault(position.key(), text)
    if not positions:
        raise Invalid(f"{file} holds no positions. Write one on each line, as str(position) does.")
    return list(positions.values())
