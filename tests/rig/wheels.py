"""Tiny Python packages, in a folder from which pip installs with no network."""

import zipfile
from collections.abc import Sequence
from pathlib import Path


def wheel(
    folder: Path, name: str, version: str, module: str, code: str = "", needs: Sequence[str] = ()
) -> None:
    """Write a wheel of one module into the folder, which is made if need be."""
    stem = f"{name.replace('-', '_')}-{version}"
    facts = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    facts += [f"Requires-Dist: {each}" for each in needs]
    files = {
        f"{module}/__init__.py": code,
        f"{stem}.dist-info/METADATA": "\n".join(facts) + "\n",
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join(f"{path},,\n" for path in [*files, record])
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)


def only_from(folder: Path) -> dict[str, str]:
    """Return the variables with which pip looks in this folder and nowhere else."""
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder)}
