import asyncio
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from arena.common.errors import Unavailable
from arena.system import conda

PAGE = (Path(__file__).parents[2] / "docs/organisers/api.md").read_text()


@pytest.mark.long
def test_the_documented_grpcurl_commands_work_by_reflection(new_arena):
    try:
        grpcurl = shutil.which("grpcurl") or asyncio.run(conda.fetch("grpcurl", "*", "grpcurl"))
    except Unavailable:
        pytest.skip("needs grpcurl, or to reach conda-forge")
    arena = new_arena("--house-bots")

    def run(line):
        line = line.replace("localhost:50051", arena.address).replace("$ADMIN", arena.admin_token)
        return subprocess.check_output([grpcurl, *shlex.split(line)[1:]], text=True)

    services, registered, created, ratings = re.findall(
        r"(?m)^grpcurl .*", PAGE.replace("\\\n", "")
    )
    assert "arena.v1.RefereeService" in run(services)
    assert json.loads(run(registered))["token"]
    arena.finish(json.loads(run(created))["tournament"]["id"])
    assert len(json.loads(run(ratings))["ratings"]) == 2
