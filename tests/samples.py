"""The expected values in tests/data."""

import json
from pathlib import Path

DATA = Path(__file__).parent / "data"
COMPETITION = json.loads((DATA / "competition.json").read_text())


def lines(name):
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]
