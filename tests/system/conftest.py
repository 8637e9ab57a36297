import asyncio

import pytest

from arena.common.errors import Unavailable
from arena.system import conda


@pytest.fixture(scope="session")
def fetched():
    """Gives the path of conda-forge's redis-server or valkey-server."""

    def fetch(name):
        try:
            return conda.cached(name, name) or asyncio.run(conda.fetch(name, ">=7", name))
        except Unavailable:
            pytest.skip("needs to reach conda-forge")

    return fetch
