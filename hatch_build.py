"""Compiles the package's Cython modules, as a hook of the wheel's build and for `make core`.

Either all of the modules get built or none, and then the package runs as pure Python.
"""

import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from Cython.Build import cythonize
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Distribution, Extension
from setuptools.errors import BaseError, CCompilerError

ROOT = Path(__file__).parent
SOURCES = sorted(ROOT.glob("arena/*/*.pyx"))
FLAGS = () if sys.platform == "win32" else ("-O2", "-g0")
DIRECTIVES = {
    "language_level": 3,
    "cdivision": True,
    "annotation_typing": False,
    "binding": False,  # Python's own method objects check the type of `self`, and Cython's do not
    "embedsignature": True,
    "embedsignature.format": "clinic",  # for `inspect.signature`
}
# Classes made from specs take new attributes, as those written in Python do.
MACROS: list[tuple[str, str | None]] = [("CYTHON_USE_TYPE_SPECS", "1")]


def build(target: Path, flags: Sequence[str] = FLAGS) -> list[Path]:
    """Bring the compiled modules under `target` up to date, and return their files.

    Returns none, and prints a notice, if this machine cannot compile them.
    """
    suffix = sysconfig.get_config_var("EXT_SUFFIX")
    files = {source: target / source.relative_to(ROOT).with_suffix(suffix) for source in SOURCES}
    shared = Path(__file__), *ROOT.glob("arena/*/*.pxd")
    try:
        for source, file in files.items():
            changed = max(each.stat().st_mtime for each in (source, *shared))
            if not file.exists() or file.stat().st_mtime < changed:
                _compile(source, file, flags)
    except (BaseError, CCompilerError) as error:
        for file in files.values():
            file.unlink(missing_ok=True)
        print(
            f"Fish Arena will run as pure Python, which is slower. Its compiled core needs a C "
            f"compiler and Python's headers, and could not be built: {error}",
            file=sys.stderr,
        )
        return []
    for file in files.values():
        file.touch()  # arena/rules/core.py compares one of them with all the sources
    return list(files.values())


def _compile(source: Path, file: Path, flags: Sequence[str]) -> None:
    name = ".".join(source.relative_to(ROOT).with_suffix("").parts)
    extension = Extension(name, [str(source)], define_macros=MACROS)
    extension.extra_compile_args = extension.extra_link_args = list(flags)
    with tempfile.TemporaryDirectory() as scratch:
        modules = cythonize(  # type: ignore[no-untyped-call]
            [extension],
            build_dir=scratch,
            include_path=[str(ROOT)],
            compiler_directives=DIRECTIVES,
            quiet=True,
        )
        command = Distribution({"ext_modules": modules}).get_command_obj("build_ext")
        command.build_lib = command.build_temp = scratch
        command.ensure_finalized()
        command.run()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)  # writing into it would crash the processes that use it
        shutil.copy(command.get_ext_fullpath(name), file)


class CoreHook(BuildHookInterface[Any]):
    """Adds the compiled modules to a wheel, or for an editable install to the checkout."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Compile the modules, before the wheel is written."""
        self._scratch = tempfile.TemporaryDirectory()
        target = Path(self._scratch.name)
        if version == "editable":
            build(ROOT)
        elif files := build(target):
            build_data["force_include"] |= {str(f): f.relative_to(target).as_posix() for f in files}
            build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        """Remove the modules that the wheel now holds."""
        self._scratch.cleanup()


if __name__ == "__main__":
    build(ROOT, sys.argv[1:] or FLAGS)
