"""`arena doctor` on a machine where no arena runs."""

import os
import shlex
import socket

import pytest

from arena.rules.core import COMPILED
from tests.deploy.files import need
from tests.rig import free_port


def statuses(findings):
    return [finding["status"] for finding in findings]


def flags_of(finding):
    """The flags that a fix gives `arena serve`."""
    arena, serve, *flags = shlex.split(finding["fix"])
    assert (arena, serve) == ("arena", "serve")
    return flags


def language(checks, name):
    return next(each for each in checks["toolchains"] if each["message"].startswith(f"{name} bots"))


def test_it_prints_each_problem_with_its_fix_and_reads_the_servers_variables(cli, stack, tmp_path):
    port = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
    env = {"ARENA_PORT": "0", "ARENA_METRICS_PORT": "0", "ARENA_HTTP_PORT": str(port)}
    lines = cli("doctor", "--no-runner", env=env, status=1).stdout.splitlines()
    [at] = [number for number, line in enumerate(lines) if line.startswith("PROBLEM")]
    assert f":{port} (--http-port)" in lines[at] and lines[-1].startswith("Not ready")
    mended = cli(
        "doctor", "--no-runner", *lines[at + 1].split("Fix: arena serve")[1].split(), env=env
    )
    assert mended.stdout.splitlines()[-1].startswith("Ready")
    assert not list(tmp_path.iterdir())


def test_two_settings_cannot_share_a_port(doctor):
    port = free_port()
    checks = doctor(f"--port={port}", f"--metrics-port={port}", status=1)
    assert statuses(checks["ports"]) == ["ok", "ok", "problem"]


@pytest.mark.parametrize(("files", "status"), [(256, "problem"), (1024, "warning"), (2048, "ok")])
@pytest.mark.long
def test_the_file_limit_is_the_one_that_the_server_can_raise_it_to(doctor, files, status):
    under = "sh", "-c", f'ulimit -S -n 128 && ulimit -H -n {files} && exec "$@"', "sh"
    checks = doctor("--max-bots=1000", under=under, status=int(status == "problem"))
    assert statuses(checks["file limit"]) == [status]


@pytest.mark.parametrize(("megabytes", "status"), [(10, "problem"), (500, "warning")])
def test_a_small_disk_is_found_before_the_data_folder_exists(doctor, tmp_path, megabytes, status):
    need("bwrap")
    under = "bwrap", "--dev-bind", "/", "/", "--size", megabytes * 2**20, "--tmpfs", tmp_path
    [disk] = doctor(under=under, status=int(status == "problem"))["disk"]
    assert disk["status"] == status and f"{megabytes} MB free" in disk["message"]


def test_a_data_folder_that_cannot_be_made_is_a_problem(doctor, tmp_path):
    need("bwrap")
    under = "bwrap", "--dev-bind", "/", "/", "--ro-bind", tmp_path, tmp_path
    assert "cannot write" in doctor(under=under, status=1)["disk"][0]["message"]
    (tmp_path / "data").touch()
    assert "not a folder" in doctor(status=1)["disk"][0]["message"]


@pytest.mark.long
def test_the_core_of_the_rules_is_named(doctor):
    assert statuses(doctor()["rules"]) == ["ok" if COMPILED else "warning"]
    [pure] = doctor(env={"ARENA_PURE_PYTHON": "1"})["rules"]
    assert "as pure Python" in pure["message"] and pure["fix"] == "unset ARENA_PURE_PYTHON"


@pytest.mark.long
def test_the_time_zone_is_named_and_one_without_a_name_is_not_taken_for_utc(doctor):
    assert "in Asia/Tokyo" in doctor(env={"TZ": "Asia/Tokyo"})["time zone"][0]["message"]
    assert statuses(doctor(env={"TZ": "AAA0BBB,M3.5.0,M10.5.0"})["time zone"]) == ["warning"]


def test_missing_programs_that_cannot_be_fetched_are_problems(doctor, tmp_path):
    nowhere = f"http://127.0.0.1:{free_port()}"
    env = {"PATH": "", "XDG_CACHE_HOME": str(tmp_path), "https_proxy": nowhere, "no_proxy": ""}
    checks = doctor("--runner", env=env, status=1)
    fixes = [(each["status"], each["fix"]) for each in checks["redis"] + checks["sandbox"]]
    assert fixes == [("problem", f"sudo apt install {p}") for p in ("redis-server", "bubblewrap")]
    assert not list(tmp_path.iterdir())


@pytest.mark.long
def test_missing_programs_that_can_be_fetched_are_warnings_and_are_not_fetched(doctor, tmp_path):
    checks = doctor("--runner", env={"PATH": "", "XDG_CACHE_HOME": str(tmp_path)})
    assert statuses(checks["redis"] + checks["sandbox"]) == ["warning", "warning"]
    assert not list(tmp_path.iterdir())


@pytest.mark.long
def test_toolchains_are_tried_in_a_real_sandbox(doctor, tmp_path):
    need("bwrap", "cc")
    (tools := tmp_path / "my tools/bin").mkdir(parents=True)
    (tools / "c++").write_text("#!/bin/sh\necho cc1plus is gone; exit 1\n")
    (tools / "c++").chmod(0o755)
    checks = doctor("--runner", "--no-cgroups", f"--toolchains={tools.parent}")
    assert "rlimits" in checks["sandbox"][0]["message"]
    assert language(checks, "C")["status"] == "ok"
    assert "cc1plus is gone" in language(checks, "C++")["message"]


@pytest.mark.long
def test_a_toolchain_that_only_the_machine_has_is_offered_to_the_sandbox(doctor, tmp_path):
    need("bwrap")
    (tools := tmp_path / "my tools/bin").mkdir(parents=True)
    (tools / "rustc").write_text("#!/bin/sh\ncp /bin/true a\n")
    (tools / "rustc").chmod(0o755)
    env = {"PATH": f"{tools}:{os.environ['PATH']}"}
    if (rust := language(doctor("--runner", env=env), "Rust"))["fix"]:  # else it was seen already
        rust = language(doctor("--runner", *flags_of(rust)), "Rust")
    assert rust["status"] == "ok"


def test_a_machine_without_user_namespaces_has_a_problem(doctor):
    need("bwrap")
    under = "bwrap", "--unshare-user", "--disable-userns", "--uid", 1000, "--dev-bind", "/", "/"
    checks = doctor("--runner", "--no-cgroups", under=under, status=1)
    assert statuses(checks["sandbox"]) == ["problem"] and "toolchains" not in checks
