"""The advice for a machine on which AppArmor keeps a runner from making a sandbox."""

import os

import pytest

from arena.runner.sandbox import advice, inside

REFUSED = "bwrap: setting up uid map: Permission denied"


def test_a_profile_that_keeps_root_from_being_given_up_is_named(monkeypatch):
    def refuse(_):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setenv("ARENA_DROP_ROOT", "1")
    monkeypatch.setattr(os, "setgroups", refuse)
    monkeypatch.setattr(inside, "_profile", lambda: "bwrap//&unpriv_bwrap (enforce)")
    with pytest.raises(SystemExit) as ending:
        inside.main(-1, "true", [])
    remedy = advice.remedy(str(ending.value), True, "/usr/bin/bwrap")
    assert "bwrap-userns-restrict" in remedy and "ordinary user" in remedy


@pytest.mark.parametrize(
    ("setting", "as_root", "failure", "named"),
    [
        ("1", False, REFUSED, True),
        ("0", False, REFUSED, False),
        ("1", True, REFUSED, False),
        ("1", False, "bwrap: No space left on device", False),
    ],
)
def test_the_restriction_of_user_namespaces_is_named_only_where_it_applies(
    tmp_path, monkeypatch, setting, as_root, failure, named
):
    (file := tmp_path / "restriction").write_text(f"{setting}\n")
    monkeypatch.setattr(advice, "_RESTRICTION", file)
    remedy = advice.remedy(failure, as_root, "/opt/bwrap")
    assert ("AppArmor" in remedy and '"/opt/bwrap"' in remedy) == named
