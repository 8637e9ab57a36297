"""Installing the organiser's packages with pip, and finding those that a bot uses."""

import asyncio
import tarfile

import pytest

from arena.common.errors import Unavailable
from arena.common.settings import RunnerSettings
from arena.runner.faults import BotFault, VersionCannotRun
from arena.runner.packages import BotPackages
from arena.runner.sandbox.factory import SandboxFactory
from arena.system.cores import allowed_cores
from arena.v1.runners_pb2 import JobSeat
from tests.rig.wheels import only_from, wheel


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Returns a function that gives a runner's packages, as after a start of its process."""
    for name, value in only_from(tmp_path / "wheels").items():
        monkeypatch.setenv(name, value)
    wheel(tmp_path / "wheels", "ice-tools", "1.0", "ice", needs=["floes"])
    wheel(tmp_path / "wheels", "floes", "2.0", "floes")
    factory = SandboxFactory(RunnerSettings(unsafe_no_sandbox=True), [], tmp_path)
    return lambda: BotPackages(tmp_path / "packages", factory)


def install(packages, *listed):
    asyncio.run(packages.install(listed, allowed_cores()[0]))


def test_a_bot_uses_what_it_requires_or_imports_and_that_outlasts_a_restart(start, tmp_path):
    install(start(), "ice-tools")
    for each in (tmp_path / "wheels").iterdir():
        each.unlink()
    install(packages := start(), "ice-tools")
    assert packages.used_by(JobSeat(imports=["ice", "other"])) == {"ice-tools": "1.0"}
    assert packages.used_by(JobSeat(requirements=["Floes>1", "numpy"])) == {"floes": "2.0"}
    with pytest.raises(BotFault, match=r"`floes<2` \(the arena has 2.0\), `x` \(not installed\)"):
        packages.used_by(JobSeat(requirements=["floes<2", "x"]))
    earlier = JobSeat(packages={"floes": "1.0"})
    assert (packages.folder_for(earlier) / "floes").is_dir() and not packages.folder_for(JobSeat())
    assert packages.changed_for(earlier) == ["floes==1.0"]
    install(packages)
    with pytest.raises(VersionCannotRun, match="has no `floes`"):
        packages.folder_for(earlier)


def test_a_package_with_no_wheel_is_not_built(start, tmp_path):
    (setup := tmp_path / "setup.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with tarfile.open(tmp_path / "wheels/source-1.0.tar.gz", "w:gz") as tar:
        tar.add(setup, "source-1.0/setup.py")
    with pytest.raises(Unavailable, match="No matching distribution found for source"):
        install(start(), "source")
    assert not (tmp_path / "ran").exists() and not list((tmp_path / "packages").iterdir())


def test_packages_that_break_the_sdk_are_not_put_into_use(start, tmp_path):
    wheel(tmp_path / "wheels", "grpcio", "0.1", "grpc", "raise ImportError('It is too old.')")
    with pytest.raises(Unavailable, match=r"(?s)The SDK does not load with them.*too old"):
        install(packages := start(), "grpcio")
    assert packages.versions["grpcio"] != "0.1"
