"""`arena doctor` beside an arena that is running."""

import os
import signal
import socket

import pytest

from arena.v1.arena_pb2 import GetArenaRequest
from tests.hosted.hosts import runners, with_sandbox
from tests.rig import free_port, wait_for

pytestmark = pytest.mark.long


def own_flags(arena, http_port=0):
    ports = f"--port={arena.port}", f"--http-port={http_port or arena.http_port}"
    return f"--data={arena.data}", *ports, f"--metrics-port={arena.metrics_port}"


def test_its_own_ports_are_no_problem_and_its_runner_is_listed(doctor, new_arena, stack):
    arena = with_sandbox(new_arena("--web", "--runner"))
    checks = doctor(*own_flags(arena))
    assert ["held by the running" in port["message"] for port in checks["ports"]] == [True] * 3
    [runner] = checks["runners"]
    assert runner["status"] == "ok" and runners(arena)[0].name in runner["message"]
    taken = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
    checks = doctor(*own_flags(arena, taken), status=1)
    assert [port["status"] for port in checks["ports"]] == ["ok", "problem", "ok"]


def test_by_address_only_the_admin_sees_the_runners(doctor, new_arena):
    arena = new_arena()  # the shared one may have submissions, which make a runner's lack a problem
    flags = f"--addr={arena.address}", f"--port={arena.port}"
    checks = doctor(*flags)
    assert "only the admin" in checks["arena"][0]["message"] and "runners" not in checks
    [runner] = doctor(*flags, env={"ARENA_TOKEN": arena.admin_token})["runners"]
    assert runner["status"] == "warning" and "arena runner" in runner["fix"]


def test_an_address_at_which_nothing_answers_is_a_problem(doctor):
    checks = doctor(f"--addr=127.0.0.1:{free_port()}", status=1)
    assert "No arena answers" in checks["arena"][0]["message"]


def test_a_frozen_arena_is_a_problem(doctor, new_arena):
    arena = new_arena()
    arena.process.send_signal(signal.SIGSTOP)
    assert "within 3 s" in doctor(*own_flags(arena), status=1)["arena"][0]["message"]


def test_a_runner_without_a_sandbox_is_a_problem(doctor, new_arena, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bwrap").write_text("#!/bin/sh\necho --size is not permitted; exit 1\n")
    (tmp_path / "bin/bwrap").chmod(0o755)
    arena = new_arena("--runner", env={"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"})
    wait_for(lambda: runners(arena))
    [runner] = doctor(*own_flags(arena), status=1)["runners"]
    assert "not permitted" in runner["message"]


def test_the_trouble_that_the_server_reports_is_a_problem(cli, new_arena):
    arena = new_arena()
    arena.child("arena.results").kill()
    [trouble] = wait_for(lambda: arena.call("arena", "GetArena", GetArenaRequest()).problems)
    said = cli("doctor", "--no-runner", *own_flags(arena), status=1).stdout
    assert f"PROBLEM  arena       {trouble}".strip() in said
