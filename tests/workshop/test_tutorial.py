"""The author's tutorial, block by block."""

import pytest

from tests.docs.guides import Reader, blocks


def words(line):
    """Without the last column of `arena play`, which is a time."""
    return line.split()[:-1] if "%" in line else line.split()


@pytest.mark.long
def test_the_tutorial_leads_from_a_new_bot_to_a_stronger_one_in_an_arena(new_arena, tmp_path):
    address = new_arena("--runner").address
    author = Reader(tmp_path / "author", ARENA_ADDR=address, ARENA_DATA=tmp_path / "tokens")
    del author.env["ARENA_REVIEW_WORK"]  # the page shows a full review
    for kind, block in blocks("authors/README.md"):
        if kind == "python":
            (author.home / "ada/bot.py").write_text(block)
        elif kind == "sh":
            author.run(block)
        else:
            author.saw(block, words)
    assert "arena bot submit" in block
