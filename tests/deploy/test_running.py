"""The containers' own commands, variables and probes, run with no container engine.

Bubblewrap stands in for one. It gives each command this machine's programs as a read-only root, its
declared volumes, a user with no capabilities, and a private network where every name is loopback.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
import yaml

from arena.system.children import spawn
from tests.deploy import files
from tests.deploy.files import DEPLOY, ROOT, need, run
from tests.rig import wait_for

pytestmark = pytest.mark.long

GET = "import sys, urllib.request as r; print(r.urlopen(sys.argv[1], timeout=30).read().decode())"
CHECK = """
import sys, grpc
from grpc_health.v1 import health_pb2 as pb, health_pb2_grpc as rpc
health = rpc.HealthStub(grpc.insecure_channel(sys.argv[1]))
sys.exit(health.Check(pb.HealthCheckRequest(), timeout=30).status != pb.HealthCheckResponse.SERVING)
"""


def bubblewrap(*mounts):
    own = {"dev", "proc", "opt", "tmp", "data", "source"}
    shown = [path for path in Path("/").iterdir() if path.name not in own]
    words = ["bwrap", "--unshare-user", "--uid", "10001", "--gid", "10001", "--cap-drop", "ALL"]
    for path in (*shown, *Path("/opt").glob("*")):
        words += ["--ro-bind-try", path, path]
    words += ["--dev", "/dev", "--bind", "/proc", "/proc", *mounts, "--remount-ro", "/"]
    return list(map(str, words))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """/opt/arena, as the Dockerfile's build stage makes it from the files that it copies."""
    need("bwrap")
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("opt")
    patterns = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    ignore = shutil.ignore_patterns(*(p[3:] for p in patterns if p.startswith("**/")))
    steps = files.stage("build")[len(files.stage("base")) :]
    for *names, into in (text.split() for keyword, text in steps if keyword == "COPY"):
        for path in map(ROOT.joinpath, names):
            if path.is_dir():
                shutil.copytree(path, source / into, symlinks=True, ignore=ignore)
            else:
                shutil.copy(path, source / into)
    folder, script = dict(steps)["WORKDIR"], dict(steps)["RUN"]
    mounts = "--bind", source, folder, "--bind", target, "/opt/arena", "--tmpfs", "/tmp"
    env = os.environ | {"PATH": f"{sys.base_prefix}/bin:{os.environ['PATH']}"}
    run(*bubblewrap(*mounts, "--chdir", folder), "sh", "-c", script, env=env)
    return target


def test_the_image_compiles_no_module_when_it_runs(installed, tmp_path):
    stdlib, copy = sysconfig.get_path("stdlib"), tmp_path / "stdlib"
    absent = shutil.ignore_patterns("__pycache__", "site-packages", "test", "tests", "*.a")
    shutil.copytree(stdlib, copy, ignore=absent)  # as the base image has it
    env = {"PATH": f"{sys.base_prefix}/bin:{os.environ['PATH']}"}

    def compiled():
        mounts = "--ro-bind", copy, stdlib, "--ro-bind", installed, "/opt/arena", "--chdir", "/"
        imports = "import fishbot, numpy, arena.cli.main, arena.server.process"
        script = f"/opt/arena/bin/python -v -c '{imports}' 2>&1"
        lines = run(*bubblewrap(*mounts), "sh", "-c", script, env=env).splitlines()
        return [line for line in lines if "code object from" in line and line.endswith(".py")]

    assert compiled()
    [script] = [text for _, text in files.stage("base") if "compileall" in text]
    run(*bubblewrap("--bind", copy, stdlib, "--chdir", "/"), "sh", "-c", script, env=env)
    for source in (*copy.rglob("*.py"), *installed.rglob("*.py")):
        os.utime(source, (0, 0))  # as a reproducible build does
    assert compiled() == []


class Host:
    """Its processes all end with the one that holds its namespaces."""

    def __init__(self, folder, installed, stack, names):
        need("unshare", "nsenter", "ip", "tini", "redis-server", "redis-cli")
        self._folder, self._installed, self._stack = folder, installed, stack
        self._containers, self._processes = {}, {}
        (folder / "hosts").write_text(f"127.0.0.1 localhost {' '.join(names)}\n")
        spaces = "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"
        script = "ip link set lo up && echo && exec sleep infinity"
        holder = spawn(["unshare", *spaces, "sh", "-c", script], stdout=subprocess.PIPE)
        self._own(holder)
        if not holder.stdout.readline():
            pytest.skip("needs user namespaces")
        [first] = psutil.Process(holder.pid).children()
        spaces = "--user", "--net", "--pid", "--mount", "--preserve-credentials"
        self._enter = ["nsenter", f"--target={first.pid}", *spaces]

    def _own(self, process):
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def _inside(self, name, command, *mounts):
        container = self._containers[name]
        mounts += "--ro-bind", self._installed, "/opt/arena"
        mounts += "--ro-bind", self._folder / "hosts", "/etc/hosts"
        for path in container.writable:
            (volume := self._folder / name / path[1:]).mkdir(parents=True, exist_ok=True)
            mounts += "--bind", volume, path
        mounts += "--chdir", container.writable[-1]
        if "proc" not in container.privileges:
            mounts += "--ro-bind", "/dev/null", "/proc/cmdline"
        if "seccomp" not in container.privileges:
            mounts += ("--disable-userns",)
        return [*self._enter, *bubblewrap(*mounts), *command]

    def _env(self, name):
        return {"PATH": os.environ["PATH"]} | self._containers[name].env

    def start(self, name, container, *mounts):
        self._containers[name] = container
        command = self._inside(name, container.command, *mounts)
        with (self._folder / f"{name}.log").open("w") as log:
            process = spawn(command, env=self._env(name), stdout=log, stderr=log)
        self._processes[name] = self._own(process)

    def stop(self, name):
        """As an engine does it: SIGTERM to the entry point."""
        process = self._processes.pop(name)
        [entry] = [p for p in psutil.Process(process.pid).children(True) if p.name() == "tini"]
        entry.terminate()
        return process.wait(60)

    def log(self, name):
        return (self._folder / f"{name}.log").read_text()

    def exec(self, name, *command):
        return run(*self._inside(name, command), env=self._env(name))

    def passes(self, name, probe):
        for other, process in self._processes.items():
            assert process.poll() is None, self.log(other)
        if "grpc" in probe:
            command = "python", "-c", CHECK, f"localhost:{probe['grpc']['port']}"
        elif http := probe.get("httpGet"):
            command = "python", "-c", GET, f"http://localhost:{http['port']}{http['path']}"
        else:
            command = probe["exec"]["command"]
        inside, env = self._inside(name, command), self._env(name)
        return not subprocess.run(inside, env=env, capture_output=True, timeout=60).returncode

    def await_probe(self, name, probe):
        wait_for(lambda: self.passes(name, probe), every=0.2)

    def bring_up(self, containers, *names):
        for name in names:
            self.start(name, containers[name])
            if probe := containers[name].readiness:
                self.await_probe(name, probe)

    def runners(self, count):
        def listed():
            rows = json.loads(self.exec("server", "arena", "runners", "--json"))
            return rows if len(rows) == count else None

        return wait_for(listed, every=0.2)


@pytest.fixture
def new_host(installed, tmp_path, stack):
    return lambda names: Host(tmp_path, installed, stack, names)


def play_a_submitted_bot(host, admin_token):
    as_admin = f"export ARENA_ADDR=server:50051 ARENA_TOKEN={admin_token}"
    submit = "arena bot new /tmp/ada --language python && arena bot submit ada /tmp/ada --wait"
    host.exec("web", "sh", "-c", f"{as_admin} && {submit}")
    create = "arena tournament create --bots ada,house-random --boards 1 --move-time 30s --wait"
    played = json.loads(host.exec("server", *create.split(), "--json"))
    assert played["games_done"] == 2
    host.await_probe("web", {"httpGet": {"port": 8080, "path": "/"}})
    wait_for(lambda: "/bots/ada" in host.exec("web", "python", "-c", GET, "http://web:8080/"))
    assert "Redis" not in host.log("server")  # it warns of any setting that can lose data


def test_the_compose_services_play_a_submitted_bot_and_are_scraped(new_host, compose_containers):
    need("prometheus", "promtool")
    containers, host = compose_containers, new_host(compose_containers)
    host.bring_up(containers, "redis", "server", "web", "runner")
    prometheus = ["prometheus", "--config.file=/config/prometheus.yml", "--storage.tsdb.path=/tmp"]
    config = "--ro-bind", DEPLOY / "prometheus", "/config"
    host.start("prometheus", replace(containers["prometheus"], command=prometheus), *config)
    assert "NOAUTH" in host.exec("web", "redis-cli", "-h", "redis", "ping")
    [runner] = host.runners(1)
    assert (runner["sandbox"], runner["problem"]) == ("rlimits", "")
    play_a_submitted_bot(host, containers["server"].env["ARENA_ADMIN_TOKEN"])

    sources = DEPLOY / "grafana/provisioning/datasources/prometheus.yml"
    [source] = yaml.safe_load(sources.read_text())["datasources"]
    query = "promtool", "query", "instant", source["url"], "arena_active"
    host.await_probe("web", {"httpGet": {"port": 9090, "path": "/-/ready"}})
    wait_for(lambda: "=> 1" in host.exec("web", *query), every=0.2)

    for lost in ("seccomp", "proc"):
        fewer = containers["runner"].privileges - {lost}
        host.start(f"runner-{lost}", replace(containers["runner"], privileges=fewer))
    problems = [runner["problem"] for runner in host.runners(3)]
    assert sum("No sandbox can be made" in problem for problem in problems) == 2


def test_the_pods_play_a_submitted_bot_and_a_standby_is_alive_until_it_is_ready(
    new_host, kubernetes, kubernetes_containers
):
    containers, host = kubernetes_containers, new_host(kubernetes["Service"])
    host.bring_up(containers, "redis", "server", "web", "runner")
    server = containers["server"]
    play_a_submitted_bot(host, server.env["ARENA_ADMIN_TOKEN"])
    assert all(host.passes(name, containers[name].liveness) for name in ("server", "web"))

    # The pods share one address here, so the second server takes other ports.
    assert server.replicas == 2
    ready = {"grpc": server.readiness["grpc"] | {"port": 2000}}
    alive = {"httpGet": server.liveness["httpGet"] | {"port": 2001}}
    ports = {"ARENA_PORT": "2000", "ARENA_METRICS_PORT": "2001", "ARENA_DATA": "/data/standby"}
    host.start("standby", replace(server, env=server.env | ports))
    wait_for(lambda: "stands by" in host.log("standby"))
    assert host.passes("standby", alive)
    assert not host.passes("standby", ready)
    assert host.stop("server") == 0
    host.await_probe("standby", ready)
