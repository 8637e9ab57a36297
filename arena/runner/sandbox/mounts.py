"""What a sandbox sees of the machine: its programs and libraries, to read, and nothing else."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import arena
import fishbot
from arena.rules.core import COMPILED, PURE_VARIABLE

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_BINS = ("/usr/local/bin", "/usr/bin", "/bin")
_SETTINGS = ("alternatives", "ld.so.*", "java*", "maven", "mono", "localtime", "ssl/openssl.cnf")
# These mark the folder of Go and of a toolchain of rustup's, as a file `release` does a JDK.
_KIT_MARKS = ("pkg/tool", "lib/rustlib/multirust-channel-manifest.toml")
_PACKAGES = [Path(str(package.__file__)).parent for package in (arena, fishbot)]


class Mounts:
    """The read-only folders that every sandbox gets, and the environment that goes with them."""

    def __init__(self, toolchains: Sequence[Path], hidden: Iterable[Path]) -> None:
        """Find the machine's tools. A `hidden` folder is covered even inside one that is shown."""
        found = _tools()
        tools = [tool.parents[1] if _is_kit(tool.parents[1]) else tool for tool in found]
        settings = [path for pattern in _SETTINGS for path in Path("/etc").glob(pattern)]
        self._shown = _outermost([*settings, *_python(), *tools, *toolchains])
        self._hidden = [folder.resolve() for folder in hidden]
        bins = [*(folder / "bin" for folder in toolchains), Path(sys.executable).parent]
        bins += [*(tool.parent for tool in found), *map(Path, _BINS)]
        bins += [path for path in map(Path, os.get_exec_path()) if path.is_relative_to("/usr")]
        homes = [package.parent for package in _PACKAGES]
        self.environment = {
            "PATH": os.pathsep.join(dict.fromkeys(map(str, bins))),
            "PYTHONPATH": os.pathsep.join(dict.fromkeys(map(str, [*_libraries(), *homes]))),
            "ARENA_PYTHON": sys.executable,
            PURE_VARIABLE: "0" if COMPILED else "1",
            "LANG": "C.UTF-8",
            "PYTHONUNBUFFERED": "1",
            "GRPC_ENABLE_FORK_SUPPORT": "0",  # with it, a bot's forked helper can crash
            "GRPC_VERBOSITY": "NONE",
        }

    def programs(self) -> set[str]:
        """Return the names of the programs that a sandbox finds on its PATH."""
        visible, names = {*map(Path, _SYSTEM), *self._shown}, set[str]()
        for folder in map(Path, self.environment["PATH"].split(os.pathsep)):
            whole = not visible.isdisjoint([folder, *folder.parents])
            with suppress(OSError):
                names.update(path.name for path in folder.iterdir() if whole or path in visible)
        return names

    def arguments(self) -> Iterator[str]:
        """Yield the bubblewrap arguments that mount the shown folders and cover the hidden ones."""
        roots = [Path(name) for name in _SYSTEM if Path(name).exists()]
        for root in roots:
            link = ("--symlink", str(root.readlink())) if root.is_symlink() else None
            yield from (*(link or ("--ro-bind", str(root))), str(root))
        for path in self._shown:
            if path.exists() and not any(map(path.is_relative_to, roots)):
                yield from bind(path, path)
        for folder in self._hidden:
            for shown in (*roots, *self._shown):
                if folder.is_dir() and folder.is_relative_to(real := shown.resolve()):
                    seen = str(shown / folder.relative_to(real))
                    yield from ("--tmpfs", seen, "--remount-ro", seen)


def bind(source: Path, target: Path) -> Iterator[str]:
    """Yield the bubblewrap arguments that show `source` at `target`, read-only.

    They also make the folders above it, which bubblewrap would make for root alone.
    """
    for parent in reversed(target.parents[:-1]):
        yield from ("--perms", "0755", "--dir", str(parent))
    yield from ("--ro-bind", str(source), str(target))


def _tools() -> list[Path]:
    """Return the real files of the languages' programs on PATH, wherever they are installed."""
    found = [Path(tool).resolve() for tool in map(shutil.which, ("node", "java", "go")) if tool]
    with suppress(OSError, subprocess.SubprocessError):  # its `rustc` only passes the call on
        env = os.environ | {"RUSTUP_AUTO_INSTALL": "0"}
        rustc = subprocess.check_output(
            ["rustup", "which", "rustc"], cwd="/", env=env, stderr=subprocess.DEVNULL, timeout=20
        )
        found.append(Path(os.fsdecode(rustc.strip())))
    return found


def _is_kit(folder: Path) -> bool:
    """Return whether the folder is one toolchain's own. Any other may hold anything."""
    return (folder / "release").is_file() or any((folder / m).exists() for m in _KIT_MARKS)


def _python() -> Iterator[Path]:
    """Yield the parts of Python's prefixes that are its own, as a prefix can be a project or a
    home.
    """
    for prefix in map(Path, {sys.prefix, sys.base_prefix, os.path.realpath(sys.base_prefix)}):
        yield from (prefix / part for part in ("bin", "lib", "lib64", "include", "pyvenv.cfg"))
    yield from (*_libraries(), *_PACKAGES)


def _libraries() -> list[Path]:
    return [path for path in map(Path, sys.path) if path.name in ("site-packages", "dist-packages")]


def _outermost(paths: Sequence[Path]) -> list[Path]:
    return sorted({path for path in paths if not set(path.parents).intersection(paths)})
