"""Pins the house bots' version labels.

A label is a hash of the bot's file in arena/house and of the files beside it that the bot imports.
Ratings belong to a version, so any edit to those files, even to a comment, starts a new rating in
every arena that upgrades. Change a label here only if that is what you want.
"""

import subprocess
import sys

import pytest

from arena.house import BOTS

VERSIONS = {
    "house-random": "va014702",
    "house-greedy": "vdb56a1f",
    "house-territory": "v26880ea",
    "house-deep": "v1ec38f1",
    "house-master": "v090c31c",
}

# A label covers only the modules that loading the bot imports for the first time. So each bot is
# loaded in a fresh process, after the same imports as in arena/house/__main__.py.
PRINT_VERSION = """
import sys
from arena.house import BOTS
from fishbot.loading import load
print(load(BOTS[sys.argv[1]])[1])
"""


@pytest.mark.parametrize("name", BOTS)
def test_a_house_bot_keeps_the_version_that_its_rating_belongs_to(name):
    label = subprocess.check_output([sys.executable, "-P", "-c", PRINT_VERSION, name], text=True)
    assert label.strip() == VERSIONS[name]
