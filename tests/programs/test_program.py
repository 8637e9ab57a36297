import pytest

from arena.common.errors import ArenaError
from arena.programs.lookup import find
from arena.programs.manifest import manifest_text

MANIFEST = 'build = """\ncp source bot\n"""\nrun = "./bot"  # é\nprotocol = "stdio"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_manifest_is_read_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "bot.toml").write_bytes(MANIFEST.replace("\n", "\r\n").encode(encoding))
    program = find(str(tmp_path))
    assert (program.build, program.run, program.protocol) == ("cp source bot\n", "./bot", "stdio")


@pytest.mark.parametrize(("value", "sizes"), [("3", (3,)), ("[4, 2, 2]", (2, 4))])
def test_table_sizes_are_read_and_written(tmp_path, value, sizes):
    (tmp_path / "bot.py").touch()
    for text in f"players = {value}", manifest_text("./bot", "stdio", players=sizes):
        (tmp_path / "bot.toml").write_text(text)
        assert find(str(tmp_path)).players == sizes


def test_no_break_spaces_are_spaces_unless_they_are_escaped(tmp_path):
    (tmp_path / "bot.toml").write_text('run\xa0=\xa0"./bot\xa0--fast"', "utf-8")
    assert find(str(tmp_path)).run == "./bot --fast"
    (tmp_path / "bot.toml").write_text(manifest_text("./my\xa0bot", "stdio"), "utf-8")
    assert find(str(tmp_path)).run == "./my\xa0bot"


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("run = ./bot", "not TOML.*line 1"),
        ('build = "make"', "needs a command"),
        ('run = ["./bot"]', "needs a command"),
        ('run = "x"\nprotcol = "grpc"', "has 'protcol'"),
        ('run = "x"\nprotocol = "http"', '"stdio" or "grpc"'),
        ("players = []", "table sizes from 2 to 4"),
        ("players = [2, 5]", "table sizes from 2 to 4"),
        ('players = "2-3"', "table sizes from 2 to 4"),
        ("players = [[2]]", "table sizes from 2 to 4"),
        ('run = "x"\nbuild = "echo oops; exit 2"', r"(?s)build failed.*exit code 2.*oops"),
    ],
)
def test_a_wrong_manifest_names_its_fault(tmp_path, text, why):
    (tmp_path / "bot.toml").write_text(text)
    with pytest.raises(ArenaError, match=why):
        find(str(tmp_path)).run_build(print)


def test_the_version_follows_the_source_and_not_what_is_built_or_ignored(tmp_path):
    files = {"bot.toml": MANIFEST, "source": "1", ".gitignore": "bin\\\n!\n/out/\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    first = find(str(tmp_path))
    first.run_build(print)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/cache").touch()
    assert (tmp_path / "bot").exists() and find(str(tmp_path)).version == first.version
    (tmp_path / "source").write_text("2")
    assert find(str(tmp_path)).version != first.version
