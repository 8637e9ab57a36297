"""What the Compose file and the Kubernetes manifests say."""

import copy
import itertools
import stat

import kubernetes_validate
import pytest
import typer.main

from arena.cli.main import app
from arena.common.settings import Settings
from tests.deploy import files
from tests.deploy.files import need, run


def settings_of(command, env):
    """As the real command line reads them. Raises if it does not know a word or a variable."""
    name, *flags = command[command.index("arena") + 1 :]
    subcommand = typer.main.get_command(app).commands[name].load()
    known = {parameter.envvar for parameter in subcommand.params}
    if unknown := {name for name in env if name.startswith("ARENA_")} - known:
        raise LookupError(unknown)
    return subcommand.make_context(name, flags).params


def test_every_command_flag_and_variable_exists(containers):
    for name in ("server", "web", "runner"):
        command, env = containers[name].command, containers[name].env
        assert settings_of(command, env)
        with pytest.raises(typer.TyperException, match="--no-such"):
            settings_of([*command, "--no-such"], env)
        with pytest.raises(LookupError, match="ARENA_NO_SUCH"):
            settings_of(command, env | {"ARENA_NO_SUCH": ""})


def test_only_the_runner_has_the_privileges_of_a_sandbox(containers):
    held = {name: each.privileges for name, each in containers.items() if each.privileges}
    assert held == {"runner": {"seccomp", "apparmor", "proc"}}


def test_nothing_runs_as_root(containers):
    for name in ("redis", "server", "web", "runner"):
        assert containers[name].user.partition(":")[0] not in ("", "0", "root")
    assert containers["server"].user == dict(files.stage("server"))["USER"]
    assert containers["runner"].user == dict(files.stage("runner"))["USER"]


def test_a_secret_reaches_only_those_that_need_it(containers, deploy):
    holders = {
        key: {name for name, container in containers.items() if secret in repr(container)}
        for key, secret in files.variables(deploy / ".env").items()
    }
    assert holders == {
        "REDIS_PASSWORD": {"redis", "server"},
        "ARENA_ADMIN_TOKEN": {"server"},
        "ARENA_RUNNER_TOKEN": {"server", "runner"},
        "ARENA_WEB_TOKEN": {"server", "web"},
        "GRAFANA_PASSWORD": {"grafana"} & set(containers),
    }


def test_new_secrets_are_private_and_never_replace_old_ones(deploy, tmp_path):
    run(deploy / "new-secrets", path := tmp_path / ".env")
    made = files.variables(path)
    assert len({*made.values(), *files.variables(deploy / ".env").values()}) == 2 * len(made)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    run(deploy / "new-secrets", path, fails=True)
    assert files.variables(path) == made


def test_compose_refuses_to_start_without_any_one_secret(deploy):
    need("docker-compose")
    # An .env from before there was a web token still works.
    for key in files.variables(deploy / ".env").keys() - {"ARENA_WEB_TOKEN"}:
        command = "env", f"{key}=", "docker-compose", "config"
        assert f"{key} is missing" in run(*command, cwd=deploy, fails=True)


def test_kubernetes_refuses_to_start_without_secrets(kubernetes_containers, tmp_path):
    assert ".env" in run("kustomize", "build", files.copy(tmp_path) / "kubernetes", fails=True)
    redis = kubernetes_containers["redis"]
    empty = dict.fromkeys(redis.env, "") | {"PATH": str(tmp_path)}
    assert "REDISCLI_AUTH" in run("/bin/sh", *redis.command[1:], env=empty, fails=True)


def test_compose_keeps_redis_and_the_runner_to_the_server(compose):
    networks = {name: set(service["networks"]) for name, service in compose["services"].items()}
    for name in ("redis", "runner"):
        assert {other for other in networks if networks[other] & networks[name]} == {name, "server"}
        assert all(compose["networks"][network]["internal"] for network in networks[name])


def test_compose_publishes_on_loopback_and_names_files_that_exist(compose, deploy):
    for service in compose["services"].values():
        assert {port["host_ip"] for port in service.get("ports", [])} <= {"127.0.0.1"}
        for volume in service.get("volumes", []):
            assert volume["type"] == "volume" or any((deploy / volume["source"]).iterdir())
        if build := service.get("build"):
            assert (deploy / build["context"] / build["dockerfile"]).is_file()


@pytest.mark.parametrize("version", ["1.33", kubernetes_validate.utils.latest_version()])
def test_the_manifests_follow_the_kubernetes_schemas(kubernetes, version):
    for resources in kubernetes.values():
        for resource in resources.values():
            kubernetes_validate.validate(resource, version, strict=True)
    misspelt = copy.deepcopy(kubernetes["Deployment"]["runner"])
    misspelt["spec"]["template"]["spec"]["hostUser"] = False
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(misspelt, version, strict=True)


def test_services_lead_to_the_ports_that_are_listened_on(kubernetes):
    pods, led = [w["template"] for w in files.workloads(kubernetes).values()], {}
    for name, service in kubernetes["Service"].items():
        [pod] = [pod for pod in pods if pod["metadata"]["labels"] == service["spec"]["selector"]]
        [port] = service["spec"]["ports"]
        ports = {p["name"]: p["containerPort"] for p in pod["spec"]["containers"][0]["ports"]}
        assert port["port"] == ports[port["targetPort"]]
        led[name] = port["port"], service["spec"].get("publishNotReadyAddresses", False)
    usual = Settings()
    assert led == {
        "redis": (6379, False),
        "server": (usual.port, False),
        "metrics": (usual.metrics_port, True),
        "web": (usual.http_port, False),
    }


def test_a_stopping_server_has_time_to_drain(compose, kubernetes):
    pod = kubernetes["Deployment"]["server"]["spec"]["template"]["spec"]
    in_compose = int(compose["services"]["server"]["stop_grace_period"].removesuffix("s"))
    assert min(in_compose, pod["terminationGracePeriodSeconds"]) > Settings().drain_time / 1000 + 5


def allowed(policies, source, target, port):
    """By the rules of network policies. What is not one of the arena's pods is a namespace."""
    ours = ("redis", "server", "web", "runner")

    def selects(selector, name):
        [(kind, wanted)] = selector.items()
        assert wanted.keys() <= {"matchLabels"}
        label = {"podSelector": "app", "namespaceSelector": "kubernetes.io/metadata.name"}[kind]
        fits = wanted.get("matchLabels", {}).items() <= {label: name}.items()
        return fits and (name in ours or kind == "namespaceSelector")

    def lets(pod, direction, side, peer):
        own = [p for p in policies if selects({"podSelector": p["podSelector"]}, pod)]
        own = [policy for policy in own if direction.title() in policy["policyTypes"]]
        return not own or any(
            (not rule.get(side) or any(selects(selector, peer) for selector in rule[side]))
            and (not rule.get("ports") or port in [each["port"] for each in rule["ports"]])
            for policy in own
            for rule in policy.get(direction, [])
        )

    return lets(source, "egress", "to", target) and lets(target, "ingress", "from", source)


def test_network_policies_allow_only_what_is_needed(kubernetes):
    policies = [policy["spec"] for policy in kubernetes["NetworkPolicy"].values()]
    sources = ["redis", "server", "web", "runner", "monitoring", "other"]
    targets = [("redis", 6379), ("server", 50051), ("server", 9464), ("web", 8080)]
    reach = {target: set() for target in [*targets, ("other", 443), ("other", 53)]}
    for source, target in itertools.product(sources, reach):
        if allowed(policies, source, *target):
            reach[target].add(source)
    assert reach == {
        ("redis", 6379): {"server"},
        ("server", 50051): {"web", "runner", "monitoring", "other"},
        ("server", 9464): {"monitoring"},
        ("web", 8080): {"monitoring", "other"},
        ("other", 443): {"monitoring", "other"},
        ("other", 53): set(sources),
    }
