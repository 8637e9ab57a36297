import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def test_a_client_made_from_the_protos_alone_plays_every_table_size(arena, tmp_path):
    buf = shutil.which("buf", path=Path(sys.executable).parent)
    if not buf:
        pytest.skip("needs buf, which `make lint` installs")
    subprocess.run(
        [buf, "build", HERE.parents[1] / "proto", "-o", tmp_path / "set.binpb"], check=True
    )
    args = tmp_path / "set.binpb", arena.address, arena.admin_token
    output = subprocess.check_output([sys.executable, HERE / "foreign_client.py", *args], text=True)
    assert output.splitlines() == ["12 0", "24 0", "4 0"]
