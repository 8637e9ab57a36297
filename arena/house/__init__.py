"""The bots that every arena has. Each file is also an example of a bot on the SDK."""

from pathlib import Path

_HERE = Path(__file__).parent

BOTS = {
    "house-random": _HERE / "random_play.py",
    "house-greedy": _HERE / "greedy.py",
    "house-territory": _HERE / "territory.py",
}
