import csv
import io
import json

import pytest

from tests.rig import free_port

HOUSE = "--bots=house-random,house-greedy"


def value(done):
    return json.loads(done.stdout)


def test_a_tournament_from_creation_to_a_verified_export(arena, cli):
    made = value(cli("tournament", "create", HOUSE, "--boards=2", "--wait", "--json", on=arena))
    assert (made["state"], made["games_total"], made["games_done"]) == ("finished", 4, 4)
    assert sum(line["points"] for line in made["standings"]) == 4
    assert {"bot", "place", "points", "games"} <= set(made["standings"][0])
    id, viewer = made["id"], {"ARENA_ADDR": arena.address}
    assert value(cli("tournament", "show", id, "--json", env=viewer)) == made
    assert value(cli("tournament", "list", "--json", env=viewer))[0]["id"] == id

    exported = cli("tournament", "export", id, env=viewer).stdout
    assert cli("verify", "-", input=exported).stdout == "All 4 games hold.\n"
    records = [json.loads(line) for line in exported.splitlines()]
    assert {"id", "bots", "versions"} <= set(records[0]) and "ms" in records[0]["plies"][0]
    table = cli("tournament", "export", id, "--format=csv", env=viewer).stdout
    rows = list(csv.DictReader(io.StringIO(table.removeprefix("\ufeff"))))
    assert [int(row["fish"]) for row in rows] == [fish for r in records for fish in r["fish"]]

    newest = value(cli("game", "list", "--tournament", id, "--json", env=viewer))[0]
    assert newest["id"] == records[-1]["id"]
    drawn = [cli("game", "show", newest["id"], f"--ply={n}", env=viewer).stdout for n in (0, 3)]
    assert [text.count("[A]") for text in drawn] == [1, 3]
    cli("verify", "-", input=cli("game", "show", newest["id"], "--json", env=viewer).stdout)
    assert "has only" in cli("game", "show", newest["id"], "--ply=999", on=arena, status=1).stderr

    ratings = value(cli("ratings", "--json", env=viewer))
    assert {"bot", "version", "elo", "error", "running_elo", "games"} <= set(ratings[0])
    assert "house-greedy" in cli("ratings", env=viewer).stdout


def test_a_dry_run_counts_and_creates_nothing(arena, cli):
    before = value(cli("tournament", "list", "--json", on=arena))
    dry = value(cli("tournament", "create", HOUSE, "--dry-run", "--json", on=arena))
    assert dry["games_total"] == 10
    assert len(value(cli("tournament", "list", "--json", on=arena))) == len(before)


@pytest.mark.long
def test_a_cancelled_tournament_says_who_it_was_waiting_for(arena, cli, name):
    arena.register(bot := name())
    id = arena.create([bot, "house-random"])
    assert f"Waiting for {bot} to come online." in cli("tournament", "show", id, on=arena).stdout
    assert value(cli("tournament", "cancel", id, "--json", on=arena))["state"] == "cancelled"
    assert "was cancelled" in cli("tournament", "show", id, "--wait", on=arena, status=1).stderr


@pytest.mark.long
def test_a_registered_token_is_remembered_and_its_text_stays_inert(arena, cli, name):
    bot, env = name(), {"ARENA_ADDR": arena.address}
    title = "[bold]\x1b[2J\u202e:smile: Zoë"
    made = value(cli("bot", "register", bot.upper(), "--title", title, "--json", env=env))
    assert made["name"] == bot
    for command in (["list"], ["show", bot]):
        assert r"[bold]\x1b[2J\u202e:smile: Zoë" in cli("bot", *command, env=env).stdout
    assert value(cli("bot", "show", bot, "--json", env=env))["title"] == title
    assert value(cli("bot", "rotate-token", bot, "--json", env=env))["token"] != made["token"]
    cli("bot", "revoke-token", bot, env=env)
    assert "is taken" in cli("bot", "run", bot, "house-random", env=env, status=1).stderr


@pytest.mark.long
def test_an_author_reads_a_private_arena_with_the_saved_token(new_arena, cli):
    env = {"ARENA_ADDR": new_arena("--private").address}
    assert "needs a token" in cli("ratings", env=env, status=1).stderr
    cli("bot", "register", "ada", env=env)
    assert value(cli("ratings", "--json", env=env)) == []


@pytest.mark.long
def test_the_admin_token_goes_to_no_other_arena(arena, new_arena, cli):
    other = f"--addr={new_arena().address}"
    assert "needs the admin" in cli("tournament", "pause", "1", other, on=arena, status=1).stderr


@pytest.mark.parametrize(
    ("args", "status", "why"),
    [
        (["tournament", "create", HOUSE, "--move-time=5"], 2, "200ms, 1.5s, 2m or 1m30s"),
        (["tournament", "create", HOUSE, "--players=5"], 2, "--players"),
        (["tournament", "create", "--bots="], 2, "--bots"),
        (["tournament", "create", "--bots=house-random,typo"], 1, "Not registered: typo"),
        (["tournament", "show", "1:done"], 1, "There is no tournament"),
        (["game", "show", "nope"], 1, "There is no finished game"),
        (["bot", "run", "ada", "missing.py"], 1, "There is no file missing.py"),
        (["bot", "register", "no spaces"], 1, "1 to 32"),
        (["ratings", "--addr=http://localhost:1"], 1, "not an address"),
        (["ratings", f"--addr=localhost:{free_port()}"], 1, "No arena answers"),
        (["ratings", "--token=fish_é"], 1, "Copy it again"),
        (["verify", "missing.jsonl"], 1, "missing.jsonl: No such file"),
        (["serve", "--tls-cert=x"], 2, "--tls-key"),
        (["nonsense"], 2, "No such command"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.long
def test_an_expected_error_is_a_line_or_two(arena, cli, args, status, why):
    failed = cli(*args, on=arena, status=status)
    assert why in failed.stderr and len(failed.stderr.splitlines()) <= 2 and not failed.stdout


def test_metrics_have_their_names_from_the_start_and_no_bots_name(new_arena, connect):
    arena = new_arena()
    metrics = arena.metrics()
    for name in (
        *("games_total", "moves_total", "forfeits_total{reason=timeout}", "move_seconds_count"),
        *("games_running", "games_pending", "referee_lag_seconds_count", "commit_seconds_count"),
        *("rpcs_total{code=OK,method=GetGame}", "rpc_seconds_count{method=GetGame}"),
    ):
        assert metrics[f"arena_{name}"] == 0
    bot, metrics = connect(arena), arena.metrics()
    assert metrics["arena_bots_connected"] == 1
    assert metrics["arena_rpcs_total{code=OK,method=RegisterBot}"] == 1
    assert bot.name not in str(list(metrics))


def test_a_new_schedule_gives_either_a_forecast_or_why_its_run_would_be_skipped(arena, cli):
    create = "schedule", "create", "yearly", "--cron=0 0 1 1 *", "--dry-run"
    assert (
        "2 bots play 10 games" in cli(*create, "--bots=house-random,house-greedy", on=arena).stdout
    )
    assert "would be skipped" in cli(*create, "--tag=nobody", on=arena).stdout
