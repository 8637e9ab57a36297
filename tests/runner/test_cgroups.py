"""Which cgroup a runner takes for its own, and whom it blames, in a tree of plain files."""

import os
import sys

import pytest

from arena.runner.sandbox.cgroups import Cgroup, claim

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

SHELL = "1"
SERVICE = "system.slice/fish-arena.service"
LOGIN = "user.slice/user-1000.slice/session-1.scope"
TERMINAL = "user.slice/user-1000.slice/user@1000.service/app.slice/vte-spawn-1.scope"
USERS = pytest.mark.parametrize("user", [0, 1000])


class Tree:
    """A cgroup file system that root owns, and a `systemctl` that knows of no unit."""

    def __init__(self, folder, monkeypatch):
        self.root, self._systemctl = folder / "cgroup", folder / "systemctl"
        self._monkeypatch, self.marks, self._owners = monkeypatch, {}, {}
        stat = type(folder).stat

        def with_owner(path, **options):
            fields = list(stat(path, **options))
            fields[4] = next(
                (self._owners[p] for p in (path, *path.parents) if p in self._owners), 0
            )
            return os.stat_result(fields)

        monkeypatch.setattr(type(folder), "stat", with_owner)
        monkeypatch.setattr(os, "listxattr", lambda path: self.marks.get(path, []))
        monkeypatch.setenv("PATH", str(folder))
        self.give("user.slice/user-1000.slice/user@1000.service", 1000)

    def give(self, name, user):
        self._owners[self.root / name] = user

    def group(self, name, controllers="cpu memory pids"):
        """Make a group that holds a shell and this process."""
        (folder := self.root / name).mkdir(parents=True, exist_ok=True)
        (folder / "cgroup.procs").write_text(f"{SHELL}\n{os.getpid()}\n")
        (folder / "cgroup.controllers").write_text(controllers)
        (folder / "cgroup.subtree_control").write_text("")
        (folder / "cgroup.type").write_text("domain")
        return folder

    def systemd_says(self, manager, name, delegate):
        answer = f"printf 'ControlGroup=/{name}\\nDelegate={delegate}\\n'"
        self._systemctl.write_text(f'#!/bin/sh\n[ "$1" = {manager} ] && {answer}\n')
        self._systemctl.chmod(0o755)

    def claims(self, folder, user):
        """Whether that user takes the group. One that is refused must be left as it was."""
        self._monkeypatch.setattr(os, "geteuid", lambda: user)
        before = self._files()
        try:
            assert claim(folder, self.root) == folder
        except PermissionError:
            assert self._files() == before
            return False
        assert (folder / "fish-arena/cgroup.procs").exists()
        assert (folder / "cgroup.subtree_control").read_text()
        return True

    def _files(self):
        return {path: path.is_file() and path.read_text() for path in self.root.rglob("*")}


@pytest.fixture
def tree(tmp_path, monkeypatch):
    return Tree(tmp_path, monkeypatch)


@USERS
@pytest.mark.parametrize("name", [TERMINAL, LOGIN, SERVICE])
def test_a_group_that_is_only_writable_is_left_alone(tree, name, user):
    assert not tree.claims(tree.group(name), user)


@pytest.mark.parametrize(
    ("manager", "name", "user"), [("--user", TERMINAL, 1000), ("--system", SERVICE, 0)]
)
@pytest.mark.parametrize("delegate", ["yes", "no"])
def test_systemd_is_asked_about_a_group_without_a_mark(tree, manager, name, user, delegate):
    tree.systemd_says(manager, name, delegate)
    assert tree.claims(tree.group(name), user) == (delegate == "yes")


def test_a_delegated_unit_of_the_same_name_elsewhere_does_not_count(tree):
    tree.systemd_says("--user", TERMINAL.replace("1000", "0"), "yes")
    assert not tree.claims(tree.group(TERMINAL), 0)


@pytest.mark.parametrize("mark", ["user.delegate", "trusted.delegate"])
def test_a_marked_group_is_used(tree, mark):
    tree.marks[folder := tree.group(SERVICE)] = [mark]
    assert tree.claims(folder, 0)


def test_the_mark_on_a_users_systemd_does_not_reach_its_terminals(tree):
    folder = tree.group(TERMINAL)
    tree.marks[folder.parents[1]] = ["user.delegate"]
    assert not tree.claims(folder, 1000)


@USERS
def test_a_group_that_was_handed_to_a_user_is_for_that_user_alone(tree, user):
    tree.give(SERVICE, 1000)
    assert tree.claims(tree.group(SERVICE), user) == (user == 1000)


@USERS
def test_a_container_uses_the_root_of_its_namespace(tree, user):
    assert tree.claims(tree.group(""), user)


def test_a_root_that_systemd_manages_is_left_alone(tree):
    tree.group("init.scope")
    assert not tree.claims(tree.group(""), 0)


def test_the_root_of_another_namespace_is_left_alone(tree):
    (tree.group("") / "cgroup.procs").write_text(SHELL)
    assert not tree.claims(tree.root, 0)


def test_a_delegated_group_without_the_memory_controller_is_left_alone(tree):
    tree.marks[folder := tree.group(SERVICE, controllers="pids")] = ["user.delegate"]
    assert not tree.claims(folder, 0)


def test_a_restarted_runner_uses_the_group_above_its_leaf(tree):
    tree.marks[folder := tree.group(SERVICE)] = ["user.delegate"]
    assert claim(tree.group(f"{SERVICE}/fish-arena"), tree.root) == folder


@pytest.mark.parametrize(("full", "kills"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_only_a_kill_at_the_groups_own_limit_is_the_bots_fault(tmp_path, full, kills):
    (tmp_path / "memory.events").write_text(f"max 9\noom {full}\noom_kill {kills}\n")
    (tmp_path / "memory.oom_control").write_text(f"oom_kill_disable 0\noom_kill {kills}\n")
    (tmp_path / "memory.limit_in_bytes").write_text("1000\n")
    (tmp_path / "memory.max_usage_in_bytes").write_text("1000\n" if full else "300\n")
    version_1, version_2 = Cgroup(tmp_path, tmp_path / "pids", tmp_path), Cgroup(*[tmp_path] * 3)
    assert version_1.ran_out_of_memory() == version_2.ran_out_of_memory() == bool(full and kills)
