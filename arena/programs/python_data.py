"""The data files of a Python bot, which are those beside it that its code names."""

import ast
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from arena.programs.source_hash import NEVER_CODE, source_files


def code_files(file: Path) -> list[Path]:
    """Return the bot's file, and whatever it imports from beside it. Nothing is run."""
    folder, code = file.parent, [file]
    for source in code:
        for module in _imports(_nodes(source)):
            found = [folder / f"{module}.py", *(folder / module).glob("**/*.py")]
            code += [path for path in found if path not in code and path.is_file()]
    return code


def data_files(file: Path, runs_in: Path | None = None) -> list[Path]:
    """Return the files that a string names in the bot's code, by themselves or by their folder.

    They lie beside the bot's file, or in the folder that it runs in.
    """
    folders = dict.fromkeys([file.parent, runs_in or file.parent])
    return list(dict.fromkeys(path for folder in folders for path in _named_in(folder, file)))


def _named_in(folder: Path, file: Path) -> list[Path]:
    named = set[str]()
    entries = os.listdir(folder)  # noqa: PTH208
    for source in code_files(file):
        for pattern in _patterns(_nodes(source)):
            named.update(
                entry for entry in entries if entry == pattern or fnmatchcase(entry, pattern)
            )
        if source.parent != folder == file.parent:  # a package keeps its data among its modules
            named.add(source.relative_to(folder).parts[0])
    only_named = ["/*", *("!/" + re.sub(r"\W", r"\\\g<0>", name) for name in named)]
    return [folder / path for path in source_files(folder, [*only_named, *NEVER_CODE, "*.py"])]


def _nodes(source: Path) -> list[ast.AST]:
    # Loading the bot will say what is wrong with a file that cannot be parsed.
    with (
        suppress(OSError, SyntaxError, ValueError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        return list(ast.walk(ast.parse(source.read_bytes())))
    return []


def _imports(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _patterns(nodes: list[ast.AST]) -> set[str]:
    """Return the parts of the strings that could be paths. A field to fill in matches anything."""
    texts = [node.value for node in nodes if isinstance(node, ast.Constant)]
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            parts = (part.value if isinstance(part, ast.Constant) else "*" for part in node.values)
            texts.append("".join(map(str, parts)))
    paths = (text for text in texts if isinstance(text, str) and len(text) < 256)
    names = {re.sub(r"\{\w*\}|%[sd]", "*", name) for path in paths for name in path.split("/")}
    return {name for name in names if "*" not in name or re.search(r"\.\w+$", name)}
