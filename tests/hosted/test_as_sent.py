"""Code as authors really send it, each through a trial."""

import platform
import re
from pathlib import Path

import pytest

import fishbot
from tests.hosted.hosts import with_sandbox
from tests.programs.samples import ENDLESS, FIRST, PROJECTS, SUBMISSIONS, write
from tests.rig.arena import Arena

PYTHON = re.escape(f"This runner has Python {platform.python_version()}.")
long = pytest.mark.long


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    with Arena(tmp_path_factory.mktemp("as-sent"), "--runner", "--build-time=10m") as arena:
        yield with_sandbox(arena)
    assert "Traceback" not in arena.log()


@pytest.fixture
def submit(arena, name):
    return lambda path: fishbot.submit(path, address=arena.address, token=arena.register(name()))


@pytest.mark.parametrize(
    ("sent", "language"),
    [
        ("package-named-bot.zip", "Python"),
        ("own-arena-module.zip", "Python"),
        ("zip-in-zip.zip", "Python"),
        ("utf16.cpp", r"c\+\+"),
        pytest.param("java-two-files.zip", "Java", marks=long),
        pytest.param("java-package.zip", "Java", marks=long),
        pytest.param("java-heap", "Java", marks=long),
        pytest.param("go-build", "Go", marks=long),
    ],
)
def test_what_runs_at_home_plays_and_is_told_its_languages_version(submit, sent, language):
    verdict = submit(SUBMISSIONS / sent)
    assert verdict.passed, verdict.report
    assert re.search(rf"\nThis runner has {language} \d+\.\d+", verdict.report)


@pytest.mark.parametrize(
    ("sent", "advice"),
    [
        ("lfs-pointer.zip", "'weights.npy' is only a Git LFS pointer.*`git lfs pull`"),
        ("gbk-names.zip", "is garbled, because its zip.*Submit the folder itself"),
    ],
)
@pytest.mark.long
def test_a_damaged_file_is_named_with_the_remedy(submit, sent, advice):
    verdict = submit(SUBMISSIONS / sent)
    assert not verdict.passed and re.search(f"{advice}.*\n{PYTHON}", verdict.report)


def test_newer_syntax_is_told_the_runners_version(submit):
    verdict = submit(SUBMISSIONS / "newer-python.py")
    assert verdict.passed == (platform.python_version_tuple()[1] != "11")
    assert re.search(PYTHON, verdict.report)
    assert verdict.passed or "its syntax is newer than this runner's" in verdict.report


def test_a_notebook_is_refused_with_the_remedy(submit):
    with pytest.raises(fishbot.Refused, match=r"A notebook cannot play.*into a file bot\.py"):
        submit(SUBMISSIONS / "notebook.ipynb")


def test_a_file_without_its_neighbours_is_told_to_send_the_folder(submit, tmp_path):
    report = submit(write(tmp_path, PROJECTS["Python files"]) / "main.py").report
    assert re.search("No module named 'search'\n.*\n.*the whole folder.*holds bot.py.", report)


@pytest.mark.parametrize(
    "project",
    ["Python files", "C with a folder named bot", pytest.param("a Cargo project", marks=long)],
)
@pytest.mark.long
def test_a_project_needs_no_manifest(submit, tmp_path, project):
    verdict = submit(write(tmp_path, PROJECTS[project]))
    assert verdict.passed, verdict.report


@long
def test_too_much_for_javas_heap_is_told_the_remedy(submit, tmp_path):
    code = Path(SUBMISSIONS, "java-heap/Main.java").read_text().replace("25_000", "90_000")
    assert "--bot-memory-mb" in submit(write(tmp_path, {"Main.java": code})).report


@pytest.mark.long
def test_an_endless_loop_is_shown(submit, tmp_path):
    report = submit(write(tmp_path, {"bot.py": ENDLESS})).report
    assert re.search(r"line 4, in choose\n.*\n.*line 2, in search\n +while True", report)


def test_a_script_that_never_connects_is_told_to_drop_its_manifest(submit, tmp_path):
    files = {"bot.py": FIRST, "bot.toml": "run = '$ARENA_PYTHON -u bot.py'\nprotocol = 'grpc'"}
    assert "delete bot.toml" in submit(write(tmp_path, files)).report


def test_a_project_without_a_manifest_can_be_built_at_home(arena, cli, name, tmp_path):
    folder = write(tmp_path / "mine", PROJECTS["C with a folder named bot"])
    printed = cli("bot", "submit", name(), folder, "--build", "--wait", on=arena).stdout
    assert "passed its trial" in printed and "This runner has cc" not in printed
