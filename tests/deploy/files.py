"""The files in deploy/, as their own tools read them."""

import base64
import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def need(*tools):
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        pytest.skip(f"needs {', '.join(missing)} on PATH")


def run(*command, fails=False, **options):
    """Its output, or its errors if it is meant to fail."""
    options.setdefault("env", {"PATH": os.environ["PATH"]})
    done = subprocess.run(command, capture_output=True, text=True, timeout=150, **options)
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stderr if fails else done.stdout


def copy(folder):
    """Without the secrets and overrides of someone who deploys from this checkout."""
    own = shutil.ignore_patterns(*(DEPLOY / ".gitignore").read_text().split())
    return shutil.copytree(DEPLOY, folder / "deploy", ignore=own)


def variables(path):
    return dict(line.split("=") for line in path.read_text().splitlines())


def stage(name):
    """The Dockerfile's instructions for an image, from its base on, as (keyword, text)."""
    text = (DEPLOY / "Dockerfile").read_text().replace("\\\n", "")
    base, body = re.search(rf"^FROM (\S+) AS {name}\n((?:.+\n)+)", text, re.M).groups()
    return ([] if ":" in base else stage(base)) + re.findall(r"^([A-Z]+) (.*)", body, re.M)


@dataclass(frozen=True)
class Container:
    """What a Compose service and a Kubernetes pod have in common."""

    command: list[str]
    env: dict[str, str]
    user: str
    writable: list[str]
    privileges: set[str]
    """All that it has beyond a read-only root with no capabilities and the default profiles."""
    readiness: dict | None = None
    liveness: dict | None = None
    replicas: int = 1


def _image(target):
    """The entry point, variables and user of one of the arena's images, or of another."""
    if not target:
        return [], {}, ""
    said = dict(stage(target))
    env = dict(pair.split("=") for pair in said["ENV"].split())
    env["PATH"] = env["PATH"].replace("$PATH", os.environ["PATH"])
    return json.loads(said["ENTRYPOINT"]), env, said["USER"]


def _held(privileges):
    return {name for name, held in privileges.items() if held}


def compose(deploy):
    need("docker-compose")
    return json.loads(run("docker-compose", "config", "--format=json", cwd=deploy))


def service_container(service):
    entry, env, user = _image(service.get("build", {}).get("target"))
    options, check = service["security_opt"], service.get("healthcheck")
    volumes = [v["target"] for v in service.get("volumes", []) if not v.get("read_only")]
    privileges = {
        "seccomp": "seccomp=unconfined" in options,
        "apparmor": "apparmor=unconfined" in options,
        "proc": "systempaths=unconfined" in options,
        "escalation": "no-new-privileges" not in options or "privileged" in service,
        "capabilities": service["cap_drop"] != ["ALL"] or "cap_add" in service,
        "writable root": not service.get("read_only"),
    }
    return Container(
        entry + (service["command"] or []),
        env | service.get("environment", {}),
        service.get("user", user),
        service["tmpfs"] + volumes,
        _held(privileges),
        check and {"exec": {"command": check["test"][1:]}},
    )


def kubernetes(deploy):
    """Its resources, by kind and then by name."""
    need("kustomize")
    found = {}
    for resource in yaml.safe_load_all(run("kustomize", "build", deploy / "kubernetes")):
        found.setdefault(resource["kind"], {})[resource["metadata"]["name"]] = resource
    return found


def workloads(resources):
    return {n: w["spec"] for n, w in (resources["Deployment"] | resources["StatefulSet"]).items()}


def pod_container(workload, secrets):
    pod = workload["template"]["spec"]
    [container] = pod["containers"]
    targets = {"fish-arena": "server", "fish-arena-runner": "runner"}
    entry, env, _ = _image(targets.get(container["image"].partition(":")[0]))
    for variable in container["env"]:
        if key := variable.get("valueFrom", {}).get("secretKeyRef"):
            data = secrets[key["name"]]["data"]
            if key["key"] in data or not key.get("optional"):
                env[variable["name"]] = base64.b64decode(data[key["key"]]).decode()
        else:
            env[variable["name"]] = re.sub(r"\$\((\w+)\)", lambda m: env[m[1]], variable["value"])
    context = pod["securityContext"] | container["securityContext"]
    privileges = {
        "seccomp": context["seccompProfile"] != {"type": "RuntimeDefault"},
        "apparmor": "appArmorProfile" in context,
        "proc": context.get("procMount") == "Unmasked" and pod.get("hostUsers") is False,
        "escalation": context["allowPrivilegeEscalation"] or "privileged" in context,
        "capabilities": context["capabilities"] != {"drop": ["ALL"]},
        "writable root": not context["readOnlyRootFilesystem"],
        "service account": pod.get("automountServiceAccountToken", True),
    }
    ports = {port["name"]: port["containerPort"] for port in container.get("ports", [])}

    def probe(name):
        if http := container.get(name, {}).get("httpGet"):
            return {"httpGet": http | {"port": ports[http["port"]]}}
        return container.get(name)

    return Container(
        container.get("command", entry) + container.get("args", []),
        env,
        f"{context['runAsUser']}:{context['runAsGroup']}",
        [mount["mountPath"] for mount in container["volumeMounts"]],
        _held(privileges),
        probe("readinessProbe"),
        probe("livenessProbe"),
        workload.get("replicas", 1),
    )
