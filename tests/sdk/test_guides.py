"""The examples in the authors' pages on the SDK without a server."""

import re

import pytest

from fishbot import deal, play_game
from tests.docs.guides import Reader, blocks

SELF_PLAY = blocks("authors/self-play.md")
FILES = {block.split()[1]: block for _, block in SELF_PLAY if block.startswith("# learner/")}


def test_the_examples_of_self_play_run_one_after_another(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, block in SELF_PLAY:
        if kind == "python" and block not in FILES.values():
            exec(block, names)
    assert " 30 to choose from" in capsys.readouterr().out and names["game"].position.is_over


def test_the_examples_of_text_and_keys_print_what_the_page_shows(capsys):
    page = blocks("authors/python-sdk.md")
    [place] = [place for place, (_, block) in enumerate(page) if "Position.parse" in block]
    [transposing] = [block for _, block in page if ".key()" in block]
    exec(page[place][1] + transposing, {})
    assert capsys.readouterr().out == page[place + 1][1]


@pytest.mark.long
def test_the_learner_beats_house_greedy_and_passes_a_trial(new_arena, tmp_path):
    address = new_arena("--runner").address
    author = Reader(tmp_path / "author", ARENA_ADDR=address, ARENA_DATA=tmp_path / "tokens")
    (author.home / "learner").mkdir()
    for name, code in FILES.items():
        (author.home / name).write_text(code)
    [commands] = [block for kind, block in SELF_PLAY if kind == "sh"]
    output = author.run(commands)
    score_at_least = re.search(r"learner +[\d.]+% +([\d.]+)% to", output)[1]
    assert float(score_at_least) > 50 and "passed" in output + author.stderr


def test_the_example_of_a_forecast_beats_house_greedy():
    [example] = [block for _, block in blocks("authors/python-sdk.md") if "forecast" in block]
    exec(example, names := {})
    assert play_game([names["choose"], "house-greedy"], deal(1)).ranks == (1, 2)
