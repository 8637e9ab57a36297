import json
import subprocess

import pytest

from arena.system.children import clean_environment, python


@pytest.fixture
def doctor(tmp_path):
    """Runs `arena doctor`, perhaps `under` another command, and gives the findings by check."""

    def run(*flags, status=0, env=None, under=()):
        given = {str(flag).partition("=")[0] for flag in flags}
        ports = (port for port in ("--port", "--http-port", "--metrics-port") if port not in given)
        defaults = *(f"{port}=0" for port in ports), "--no-runner"
        done = subprocess.run(
            [*map(str, under), *python("arena", "doctor", "--json", *defaults, *flags)],
            env=clean_environment() | {"ARENA_DATA": str(tmp_path / "data")} | (env or {}),
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (status, ""), done.stdout
        report, checks = json.loads(done.stdout), {}
        assert report["ok"] == (status == 0)
        for finding in report["findings"]:
            assert (finding["status"] == "ok") == (finding["fix"] is None)
            checks.setdefault(finding["check"], []).append(finding)
        return checks

    return run
