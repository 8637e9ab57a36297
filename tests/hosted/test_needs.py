"""Reading lists of packages, and what an upload requires and imports."""

import io
import random
import tarfile

import pytest

from arena.common.errors import Invalid, OverLimit
from arena.hosted import needs
from arena.programs import requirements


def needs_of(tmp_path, files):
    with tarfile.open(archive := tmp_path / "code.tar.gz", "w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    found = needs.read(archive)
    return list(found.requirements), list(found.imports)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_list_is_read_as_editors_and_shells_save_it(encoding):
    text = "# für später\r\n\r\n  Numba >= 0.60  # fast\r\nonnxruntime\r\nonnxruntime\r\n"
    assert requirements.parse(text.encode(encoding), "f") == ["Numba>=0.60", "onnxruntime"]


@pytest.mark.parametrize(
    "line",
    [
        "-r other.txt",
        "-e .",
        "--index-url file:///wheels",
        "numba @ file:///numba.whl",
        "./numba",
        "numba-1.0-py3-none-any.whl",
        "numba.tar.gz",
        "numba=0.60",
        "numba onnxruntime",
        "numba==1 --hash=sha256:00",
        "numba; python_version ~= 'x' or",
    ],
)
def test_anything_but_a_package_is_refused_with_its_line(line):
    with pytest.raises(Invalid, match="Line 2 of f is"):
        requirements.parse(f"numpy\n{line}\n".encode(), "f")


@pytest.mark.parametrize("text", ["#" * 70_000, "a" * 201, "a\n" * 201])
def test_a_list_has_limits(text):
    with pytest.raises(OverLimit):
        requirements.parse(text.encode(), "f")


def test_any_line_is_refused_or_can_be_checked():
    draw, taken = random.Random(1), 0
    parts = ["a", "B_c", "==", ">=", "~=", "===", "1", ".0", ".*", ",", ";", " ", "[x]", "(", ")"]
    parts += ["; os_name ~= 'x'", "; extra == 'x'", "; 'a' in extras", "; python_version < '3'"]
    for _ in range(300):
        line = "a" + "".join(draw.choices(parts, k=draw.randrange(4)))
        try:
            found = requirements.parse(line.encode(), "f")
        except Invalid:
            continue
        taken += 1
        assert requirements.parse(found[0].encode(), "f") == found
        assert len(requirements.unmet(requirements.applying(found), {"a": "1.0"})) <= 1
    assert 50 < taken < 250


def test_unmet_requirements_are_named_with_what_there_is():
    wanted = ["Scikit_Learn>=1", "numba<0.60", "torch", "colorama; os_name == 'nt'", "rc>=1"]
    installed = {"scikit-learn": "1.5", "numba": "0.61", "rc": "2.0rc1"}
    assert requirements.unmet(requirements.applying(wanted), installed) == [
        "`numba<0.60` (the arena has 0.61)",
        "`torch` (not installed)",
    ]


def test_imports_are_found_without_pythons_the_sdks_and_the_bots_own(tmp_path):
    files = {
        "bot.py": "import os, one.sub as x, two\nimport fishbot, lib, helper\n"
        "# we import nothing\ntry: import three\nexcept ImportError: pass\n"
        "def choose(turn):\n    from four.sub import (a)\n    from . import b\n",
        "helper.py": "",
        "two.json": "",
        "lib/search.py": "import lib.table, table; import five",
        "lib/table.py": "",
        "start": "#!/usr/bin/env python3\nimport six",
        "Bot.java": "import java.util.List;",
    }
    assert needs_of(tmp_path, files) == ([], ["five", "four", "one", "six", "three", "two"])


def test_requirements_leave_out_what_the_upload_brings_along(tmp_path):
    files = {"requirements.txt": "numba\nMy-Lib==1\nother\n", "bot.py": ""}
    files |= {"my_lib-1.dist-info/METADATA": "", "wheels/other-2-py3-none-any.whl": ""}
    assert needs_of(tmp_path, files) == (["numba"], [])


def test_a_bot_with_no_python_has_no_requirements(tmp_path):
    assert needs_of(tmp_path, {"requirements.txt": "A C compiler", "bot.c": ""}) == ([], [])


def test_imports_have_a_limit(tmp_path):
    with pytest.raises(OverLimit, match="1,000 packages"):
        needs_of(tmp_path, {"bot.py": "".join(f"import m{n}\n" for n in range(1001))})
