"""`arena bot edit`."""

import json

import pytest


@pytest.mark.long
def test_an_author_changes_only_the_fields_that_are_named(arena, cli, name):
    own = f"--addr={arena.address}", f"--token={arena.register(ada := name())}"

    def edit(*flags):
        shown = json.loads(cli("bot", "edit", ada, *flags, *own, "--json").stdout)
        return shown["title"], shown["author"]

    assert edit("--title=Deep Fish", "--author=Ada") == ("Deep Fish", "Ada")
    assert edit("--title=") == ("", "Ada")
    assert "--title" in cli("bot", "edit", ada, *own, status=2).stderr
