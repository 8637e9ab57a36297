"""The organiser's page, command by command."""

import json
import re
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.rig import wait_for
from tests.rig.crowd import crowd

PAGE = (Path(__file__).parents[2] / "docs/organisers/README.md").read_text()


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_the_documented_commands_run_a_class_of_60_to_its_final(new_arena, cli, tmp_path, stack):
    arena = new_arena()
    students = "".join(f"bot-{n},Student {n}\n" for n in range(60))
    (tmp_path / "class.csv").write_text(f"name,author\n{students}")
    blocks = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).replace("\\\n", "")
    commands = [shlex.split(line, comments=True) for line in blocks.splitlines()]
    output = ""
    for _, *args in commands:
        if args[0] == "serve" or args[:2] == ["bot", "submit"]:  # it has its own server and bots
            continue
        target = args[-1] if ">" in args else None
        printed = cli(*(args[:-2] if target else args), on=arena, cwd=tmp_path, timeout=1500).stdout
        output += printed
        if target:
            (tmp_path / target).write_text(printed, "utf-8")
        if args[:2] == ["bot", "import"]:
            rows = (tmp_path / "class-tokens.csv").read_text("utf-8-sig").splitlines()[1:]
            tokens = {row.split(",")[0]: row.split(",")[2] for row in rows}
            stack.enter_context(crowd(arena.address, tokens))
            wait_for(lambda: arena.metrics()["arena_bots_connected"] == 60)
    for quoted in re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL):
        assert quoted in output
    assert arena.tournament("1").games_done == 3540 and arena.tournament("2").matches


@pytest.mark.long
def test_a_schedule_starts_its_run_by_itself_and_outlives_a_restore(
    arena, new_arena, cli, tmp_path
):
    soon = (datetime.now(UTC) + timedelta(seconds=2)).isoformat()
    flags = "--bots=house-random,house-greedy", "--boards=1"
    cli("schedule", "create", "soon", "--at", soon, *flags, on=arena)
    cli(
        "schedule", "create", "later", "--cron=0 3 1 1 *", "--timezone=Asia/Tokyo", *flags, on=arena
    )
    shown = lambda on: json.loads(cli("schedule", "list", "--json", on=on).stdout)  # noqa: E731
    [run] = wait_for(lambda: shown(arena)[1]["runs"])
    assert arena.finish(run["tournament"]).schedule == "soon"
    assert shown(arena)[0]["next_run"].endswith("-12-31T18:00:00Z")
    assert "paused" in cli("schedule", "pause", "later", on=arena).stdout
    cli("backup", tmp_path / "backup", on=arena)
    cli("restore", tmp_path / "backup", on=(copy := new_arena()))
    assert shown(copy) == shown(arena)
    for name in ("soon", "later"):
        cli("schedule", "delete", name, on=arena)
    assert shown(arena) == []
    assert (
        "time zone"
        in cli(
            "schedule", "create", "x", "--cron=0 3 * * *", "--timezone=Mars", on=arena, status=1
        ).stderr
    )
