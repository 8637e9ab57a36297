"""The alert rules, the dashboard and the list of metrics, against real tools and a real arena."""

import itertools
import json
import re
import subprocess
import time
import urllib.parse
import urllib.request
from contextlib import suppress

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from arena.common.settings import Settings
from arena.system.children import spawn
from arena.v1.bots_pb2 import UpdateBotRequest
from tests.deploy.files import DEPLOY, ROOT, need, run
from tests.rig import free_port, wait_for
from tests.rig.arena import Arena

ALERTS = DEPLOY / "prometheus/alerts.yml"
RULE_TESTS = ROOT / "tests/deploy/alerts_test.yml"
MANUAL = (ROOT / "docs/operators/monitoring.md").read_text()
CONFIG = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
RULES = {rule["alert"]: rule for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]}
DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/fish-arena.json").read_text())
CHARTS = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]
QUERIES = [(panel["title"], target) for panel in CHARTS for target in panel["targets"]]


def get(url, **query):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{url}?{urllib.parse.urlencode(query)}", timeout=30) as response:
        return response.read().decode()


@pytest.fixture
def exported(arena):
    families = text_string_to_metric_families(get(f"http://127.0.0.1:{arena.metrics_port}/metrics"))
    return [family for family in families if family.name.startswith("arena_")]


def test_the_manual_lists_every_metric_with_its_type_and_labels(exported):
    def row(family):
        name = family.name + "_total" * (family.type == "counter")
        labels = {label for sample in family.samples for label in sample.labels} - {"le"}
        return name, ",".join(sorted(labels)), family.type

    listed = re.findall(r"^\| `(arena_\w+)\{?([\w,]*)\}?` \| (\w+) \|", MANUAL, re.M)
    assert sorted(listed) == sorted(map(row, exported))


def test_rules_and_panels_use_only_metrics_that_are_exported(exported):
    names = {sample.name for family in exported for sample in family.samples}
    for each in (*RULES.values(), *(target for _, target in QUERIES)):
        assert set(re.findall(r"arena_\w+", each["expr"])) <= names


def test_prometheus_takes_its_configuration_and_the_manuals(tmp_path):
    need("promtool")
    [example] = re.findall(r"```yaml\n(.*?)```", MANUAL, re.S)
    (tmp_path / "example.yml").write_text(example)
    paths = DEPLOY / "prometheus/prometheus.yml", tmp_path / "example.yml"
    assert f"{len(RULES)} rules found" in run("promtool", "check", "config", *paths)
    [job], [other] = CONFIG["scrape_configs"], yaml.safe_load(example)["scrape_configs"]
    assert job["job_name"] == other["job_name"]
    assert job["static_configs"] == [{"targets": [f"server:{Settings().metrics_port}"]}]


def test_every_alert_fires_when_it_should_and_is_in_the_manual():
    need("promtool")
    run("promtool", "test", "rules", RULE_TESTS)
    tests = yaml.safe_load(RULE_TESTS.read_text())["tests"]
    checks = {(c["alertname"], "exp_alerts" in c) for t in tests for c in t["alert_rule_test"]}
    assert checks == set(itertools.product(RULES, (True, False)))
    assert set(re.findall(r"^\| `(Arena\w+)` \|", MANUAL, re.M)) == set(RULES)


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {(path, value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf for key, item in items for leaf in leaves(item, (*path, key))}


@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")  # which importing the model raises
def test_grafanas_own_model_knows_all_that_the_dashboard_says():
    from grafana_foundation_sdk.cog import encoder, plugins, runtime
    from grafana_foundation_sdk.models import dashboard, units

    def lost(said):
        kept = json.dumps(dashboard.Dashboard.from_json(said), cls=encoder.JSONEncoder)
        return {path for path, _ in leaves(said) - leaves(json.loads(kept))}

    plugins.register_default_plugins()
    assert not lost(DASHBOARD)
    misspelt = json.loads(json.dumps(DASHBOARD).replace('"expr"', '"exp"', 1))
    assert lost(misspelt) == {("panels", 0, "targets", 0, "exp")}
    for panel in CHARTS:
        assert runtime.panelcfg_config(panel["type"])
        assert panel["fieldConfig"]["defaults"]["unit"] in vars(units).values()


def test_panels_have_their_own_ids_and_places_and_the_chosen_data_source():
    panels, cells = DASHBOARD["panels"], []
    assert len({panel["id"] for panel in panels}) == len(panels)
    for x, y, w, h in ([panel["gridPos"][key] for key in "xywh"] for panel in panels):
        cells += itertools.product(range(x, x + w), range(y, y + h))
    assert sorted(cells) == list(itertools.product(range(24), range(len(cells) // 24)))
    [variable] = DASHBOARD["templating"]["list"]
    for panel in CHARTS:
        assert panel["datasource"] == {"type": variable["query"], "uid": f"${{{variable['name']}}}"}
        assert len({target["refId"] for target in panel["targets"]}) == len(panel["targets"])


def test_grafana_is_provisioned_with_what_compose_gives_it(compose, deploy):
    grafana = compose["services"]["grafana"]
    mounts = {volume["target"]: deploy / volume["source"] for volume in grafana["volumes"]}
    provisioning = mounts["/etc/grafana/provisioning"]
    providers = provisioning / "dashboards/fish-arena.yml"
    [provider] = yaml.safe_load(providers.read_text())["providers"]
    folder = provider["options"]["path"]
    home = grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
    assert [f"{folder}/{path.name}" for path in mounts[folder].iterdir()] == [home]
    sources = provisioning / "datasources/prometheus.yml"
    [source] = yaml.safe_load(sources.read_text())["datasources"]
    assert source["jsonData"]["timeInterval"] == CONFIG["global"]["scrape_interval"]


@pytest.fixture
def start_prometheus(tmp_path, stack):
    """With the shipped job and rules, but other targets and a quicker pace. Gives its API."""
    need("prometheus")

    def start(*arenas):
        targets = [{"targets": [f"127.0.0.1:{arena.metrics_port}" for arena in arenas]}]
        config = {
            "global": {"scrape_interval": "250ms", "evaluation_interval": "250ms"},
            "rule_files": [str(ALERTS)],
            "scrape_configs": [CONFIG["scrape_configs"][0] | {"static_configs": targets}],
        }
        (tmp_path / "prometheus.yml").write_text(json.dumps(config))
        address = f"127.0.0.1:{free_port()}"
        flags = "--config.file=prometheus.yml", "--storage.tsdb.path=series"
        command = ["prometheus", *flags, f"--web.listen-address={address}"]
        process = stack.enter_context(spawn(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        stack.callback(process.kill)

        def api(path, **query):
            return json.loads(get(f"http://{address}/api/v1/{path}", **query))["data"]

        def scrapes():
            with suppress(OSError):
                return len(api("query", query="arena_active")["result"]) == len(arenas)

        wait_for(scrapes, every=0.2)
        return api

    return start


@pytest.mark.long
@pytest.mark.timeout(400)
def test_every_panel_has_data_from_an_arena_under_load_and_its_end_raises_alerts(
    new_arena, outside_redis, start_prometheus, connect, cli, stack, tmp_path
):
    need("bwrap")
    arena = new_arena("--house-bots", "--runner", f"--redis={outside_redis.url}")
    standby = Arena(tmp_path / "standby", "--no-house-bots", f"--redis={outside_redis.url}")
    standby.launch()
    stack.callback(standby.kill)
    api, began = start_prometheus(arena, standby), time.time()

    def alerts():
        rules = api("rules")["groups"][0]["rules"]
        assert not any(rule["health"] == "err" for rule in rules)
        return {rule["name"] for rule in rules if rule["alerts"]}

    def series(target):
        query = target["expr"].replace("$__rate_interval", "10s")
        return api("query_range", query=query, start=began, end=time.time(), step=0.25)["result"]

    def flat():
        """The panels with a query that has never been above 0."""
        return {
            title
            for title, target in QUERIES
            if not any(float(value) > 0 for each in series(target) for _, value in each["values"])
        }

    # A trial waits while its runner is stopped, so a scrape cannot miss it.
    wait_for(lambda: arena.metrics()["arena_runners_connected"])
    (runner := arena.child(" runner ")).suspend()
    cli("bot", "submit", "ada", ROOT / "clients/python/starter/bot.py", on=arena)
    wait_for(lambda: api("query", query="arena_trials_pending > 0")["result"])
    runner.resume()
    wait_for(lambda: arena.metrics()["arena_bots_hosted"])

    for bot in ("ada", "house-random"):
        tagged = UpdateBotRequest(bot={"name": bot, "tags": ["t"]}, update_mask={"paths": ["tags"]})
        arena.call("bots", "UpdateBot", tagged)
    arena.start_ladder(tag="t", precision=400, time_control={"move_time_ms": 5000})
    wait_for(lambda: arena.metrics()["arena_time_to_rating_seconds_count"], every=0.5)
    cli("ladder", "stop", on=arena)

    arena.create(["ada", "house-random", "house-greedy"], boards=1000, games_at_once=4)
    silent, waiting = connect(arena), connect(arena)
    arena.finish(arena.create([silent.name, "house-random"], move_ms=50))
    interrupted = arena.create([waiting.name, "house-random"], move_ms=100_000)
    waiting.next("turns")
    arena.cancel(interrupted)
    arena.register("away"), arena.create(["away", "house-random"])
    (worker := arena.child("results.worker")).suspend()
    faults = {"Redis errors a minute", "Runner failures a minute", "Games held"}
    with suppress(TimeoutError):
        wait_for(lambda: flat() <= faults, every=0.5)
    worker.kill()
    wait_for(lambda: arena.metrics()["arena_results_worker_failures_total"] == 1)
    assert flat() <= faults
    for _, target in QUERIES:
        labels = set(re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", "")))
        assert (found := series(target)), target
        assert all(labels <= set(each["metric"]) for each in found), target
    wait_for(lambda: alerts() <= {"ArenaRefereeLag"})  # which a busy machine may well have

    outside_redis.kill()
    wait_for(lambda: "ArenaRedisErrors" in alerts() and "Redis errors a minute" not in flat())
    arena.kill()
    wait_for(lambda: "ArenaNoActiveServer" in alerts())
