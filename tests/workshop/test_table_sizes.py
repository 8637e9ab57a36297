"""Local commands and a bot.toml that says which table sizes its bot plays."""

import json

import pytest

from tests.docs.guides import Reader, blocks
from tests.workshop.test_sandbox import PATIENT, project


@pytest.mark.long
def test_the_example_prints_what_the_page_shows(tmp_path):
    page = blocks("authors/languages.md")
    [place] = [place for place, (_, text) in enumerate(page) if text.startswith("players")]
    manifest, commands, shown = (text for _, text in page[place : place + 3])
    (tmp_path / "duel").mkdir()
    (tmp_path / "duel/bot.py").write_text("def choose(turn): return turn.legal_actions[0]")
    (tmp_path / "duel/bot.toml").write_text(manifest)
    author = Reader(tmp_path, ARENA_MOVE_TIME="20s")
    author.run(commands)
    author.saw(shown)


@pytest.mark.parametrize("flags", [[], ["--sandbox"]])
@pytest.mark.long
def test_a_stdio_bot_is_tried_at_its_sizes_and_refused_at_others(cli, tmp_path, flags):
    bot = project(tmp_path / "crowd", "players = [3, 4]", think="assert rest[5].count('/') > 1")
    report = json.loads(cli("bot", "check", bot, "--json", PATIENT, *flags).stdout)
    assert len(report["passed"]) == 4 - len(flags) and "a table of two" in report["skipped"]
    error = cli("compare", bot, "house-random", *flags, status=1).stderr
    assert "crowd does not play at tables of 2, says its bot.toml." in error
