"""The bots that every arena has. Weakest first."""

from pathlib import Path

_HERE = Path(__file__).parent

BOTS = {
    "house-random": _HERE / "random_play.py",
    "house-greedy": _HERE / "greedy.py",
    "house-territory": _HERE / "territory.py",
    "house-deep": _HERE / "deep.py",
    "house-master": _HERE / "master.py",
}
