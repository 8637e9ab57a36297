"""Each language's usual commands, for a bot that comes without a bot.toml."""

import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from arena.programs.bot_files import HEADERS

PYTHON_LOADER = 'exec "$ARENA_PYTHON" -u -P -m arena.programs'
"""The start of the command that plays a Python file with a function `choose`."""

_COMMENT_OR_STRING = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)'
    r"""|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?""",
    re.S,
)
_JAVA_CLASS = r"(?<!\.)\b(?:class|interface|enum|record)\s++([\w$]+)"
_JAVA_MAIN = r"\bvoid\s++main\s*+\("


@dataclass(frozen=True, slots=True)
class Commands:
    """How to build and start a bot, as a bot.toml would say it."""

    run: str
    build: str = ""
    protocol: str = "stdio"


@dataclass(frozen=True, slots=True)
class Project:
    """A bot's files, with paths that are relative to its folder."""

    main: Path
    """The file in which the bot starts."""
    text: str
    """The text of that file."""
    companions: dict[Path, str]
    """The other sources to compile with it, with their texts."""
    files: list[Path]

    def unused(self, name: str) -> str:
        """Return a name for what the build makes, which none of the bot's folders has."""
        folders = {file.parts[0] for file in self.files if len(file.parts) > 1}
        while name in folders:
            name += "_"
        return name


@dataclass(frozen=True, slots=True)
class Language:
    """The suffixes of a language's sources, the sign of a main file, and its commands."""

    suffixes: tuple[str, ...]
    main: str
    """A pattern that is found in each file where a bot can start."""
    commands: Callable[[Project], Commands]
    lists_sources: bool = False
    """Whether its commands name every source, and not just the main one."""

    def is_main(self, text: str) -> bool:
        """Return whether a bot can start in a file with this text."""
        code = text if self is _PYTHON else _COMMENT_OR_STRING.sub(" ", text)
        return bool(re.search(self.main, code, re.M))


def of(path: Path) -> Language | None:
    """Return the language of a source file, or None for any other file."""
    return next((each for each in _LANGUAGES if path.suffix.lower() in each.suffixes), None)


def names_used(main: Path, text: str) -> set[str]:
    """Return the names, without suffixes, of the other sources that a file may need."""
    if of(main) is _C:
        return {path.stem for path in _includes(text)}
    code = _COMMENT_OR_STRING.sub(" ", text)
    return set(re.findall(r"\w+", code)).difference(re.findall(_JAVA_CLASS, code))


def words(paths: Iterable[Path]) -> str:
    """Return relative paths as words for a shell, none of which looks like an option."""
    return shlex.join(f"./{path.as_posix()}" for path in paths)


def _python(project: Project) -> Commands:
    return Commands(f"{PYTHON_LOADER} {words([project.main])} 1", protocol="grpc")


def _c(project: Project) -> Commands:
    texts = [project.text, *project.companions.values()]
    included = {path.name for text in texts for path in _includes(text)}
    others = [
        path
        for path, text in project.companions.items()
        if path.name not in included and not _C.is_main(text)
    ]
    sources, program = [project.main, *others], project.unused("bot")
    headers = {path.parent for path in project.files if path.suffix.lower() in HEADERS}
    folders = sorted(headers - {Path()}) if others else []
    flags = "".join(f"-I {words([folder])} " for folder in folders)
    arguments = f"-O2 {flags}-o {program} {words(sources)}"
    is_c = all(path.suffix.lower() == ".c" for path in sources)
    return Commands(f"./{program}", f"cc {arguments} -lm" if is_c else f"c++ {arguments}")


def _includes(text: str) -> list[Path]:
    return [Path(name) for name in re.findall(r'include *+"([^"\n]{1,200})"', text)]


def _java(project: Project) -> Commands:
    code = _COMMENT_OR_STRING.sub(" ", project.text)
    classes, main = _classes_up_to_main(code), project.main
    if not (project.companions or classes[1:]):  # `java FILE` starts a file's first class
        return Commands(f"java {words([main])}")
    name, out = classes[-1] if classes else main.stem, project.unused("classes")
    package = re.search(r"\bpackage\s++([\w.]+)", code)
    path = shlex.quote(":".join([out, *(str(f) for f in project.files if f.suffix == ".jar")]))
    prepare = ""
    if not project.companions:  # a file that was sent alone has lost the name that javac wants
        copy = Path(out, f"{name}.java")
        prepare, main = f"mkdir -p {out} && cp {words([main, copy])} && ", copy
    return Commands(
        f"java -cp {path} {shlex.quote(f'{package[1]}.{name}' if package else name)}",
        f"{prepare}javac -cp {path} -d {out} {words([main, *project.companions])}",
    )


def _classes_up_to_main(code: str) -> list[str]:
    """Return the names of a Java file's outermost classes, as far as the one that has `main`."""
    names, depth = [], 0
    for found in re.finditer(f"[{{}}]|{_JAVA_CLASS}|{_JAVA_MAIN}", code):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if found[1] and not depth:
            names.append(found[1])
        elif found[0].endswith("(") and depth <= 1:
            return names
    return []


def _go(project: Project) -> Commands:
    program, package = project.unused("bot"), project.main.parent
    beside = [
        path
        for path, text in project.companions.items()
        if path.parent == package and not _GO.is_main(text)
    ]
    return Commands(f"./{program}", f"go build -o {program} {words([project.main, *beside])}")


def _rust(project: Project) -> Commands:
    program = project.unused("bot")
    if Path("Cargo.toml") in project.files:
        out = project.unused("installed")
        return Commands(f"exec {out}/bin/*", f"cargo install --quiet --path . --root {out}")
    return Commands(f"./{program}", f"rustc -O --edition 2021 -o {program} {words([project.main])}")


def _javascript(project: Project) -> Commands:
    return Commands(f"node {words([project.main])}")


_PYTHON = Language((".py",), r"^(?:def choose\b|choose *[:=]|from .*\bchoose\b)", _python)
_C = Language((".c", ".cc", ".cpp", ".cxx"), r"\bmain\s*+\(", _c, lists_sources=True)
_GO = Language((".go",), r"^func main\(", _go, lists_sources=True)
_LANGUAGES = (
    _PYTHON,
    _C,
    _GO,
    Language((".java",), _JAVA_MAIN, _java, lists_sources=True),
    Language((".rs",), r"\bfn main\(", _rust),
    Language((".js", ".mjs", ".cjs"), r"\bstdin\b|\brequire\(|^import\b", _javascript),
)
