"""Uploads as people make them, and as they must not be."""

import io
import os
import stat
import tarfile
import unicodedata
import zipfile
from contextlib import suppress

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from arena.common.errors import ArenaError, Invalid, OverLimit
from arena.programs import archives, uploads
from fishbot.packing import pack, wanted_files
from fishbot.submitting import folder_files

FILES = {"bot.py": b"import data\n", "data/caf\u00e9 list.txt": b"1\r\n2\r\n"}


def zipped(files, **attributes):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            if isinstance(content, str):
                entry.external_attr = (stat.S_IFLNK | 0o777) << 16
            for key, value in attributes.items():
                setattr(entry, key, value)
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def tarred(files, mode="w:gz", kind=tarfile.SYMTYPE):
    """Text stands for a link to it."""
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname, content = kind, content, b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def under(folder, files=FILES):
    return {folder + name: content for name, content in files.items()}


@pytest.fixture
def take(tmp_path):
    """Gives the digest and the files of what the arena would store."""

    def take(data, name="upload"):
        (tmp_path / "upload").write_bytes(data)
        digest = uploads.normalise(tmp_path / "upload", name, tmp_path / "archive")
        with tarfile.open(tmp_path / "archive") as tar:
            assert all(info.mode == 0o755 for info in tar)
            return digest, {i.name: i.linkname or tar.extractfile(i).read() for i in tar}

    return take


def unflagged_utf8():
    """As Archive Utility writes names: UTF-8, decomposed, and not marked as either."""
    name = unicodedata.normalize("NFD", "caf\u00e9").encode()
    stand_in = "c" * len(name)
    files = {key.replace("caf\u00e9", stand_in): content for key, content in FILES.items()}
    return zipped(files).replace(stand_in.encode(), name)


MAC = {"__MACOSX/mine/._bot.py": b"x", "mine/.DS_Store": b"x", "mine/._bot.py": b"x"}
PROJECT = {
    "a/.git/HEAD": b"x",
    "a/__pycache__/bot.pyc": b"x",
    "a/target/CACHEDIR.TAG": b"",
    "a/target/debug/bot": b"x",
    "a/env/pyvenv.cfg": b"",
    "a/env/bin/python": "/usr/bin/python3",
}
PACKINGS = {
    "flat zip": zipped(FILES),
    "wrapped zip": zipped({"my bot/": b"", **under("my bot/")}),
    "twice wrapped": tarred(under("./work/mine/")),
    "from a Mac": zipped(under("mine/") | MAC),
    "from Windows": zipped(
        {n.replace("/", "\\"): c for n, c in under("mine/").items()}, create_system=0
    ),
    "unmarked accents": unflagged_utf8(),
    "plain tar": tarred(FILES, "w"),
    "tar.xz": tarred(FILES, "w:xz"),
    "a whole project": tarred(under("a/") | PROJECT),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_the_same_files_are_the_same_version_however_they_were_packed(take, packing):
    assert take(PACKINGS[packing]) == (take(tarred(FILES))[0], FILES)


def test_other_files_are_another_version(take):
    assert take(zipped(FILES))[0] != take(zipped(FILES | {"bot.py": b"import data \n"}))[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_scripts_lose_their_windows_line_ends_and_marks(take, encoding):
    script = "#!/bin/sh\r\necho \u00e9\r\n"
    files = {"bot.toml": 'run = "./go.sh"\r\n'.encode(encoding), "go.sh": script.encode(encoding)}
    assert take(zipped(files))[1]["go.sh"] == "#!/bin/sh\necho \u00e9\n".encode()


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("My Bot (2).PY", b"x", {"bot.py": b"x"}),
        (
            "a.js",
            b"x",
            {"bot.js": b"x", "bot.toml": b'run = "node ./bot.js"\nprotocol = "stdio"\n'},
        ),
        (
            "a.out",
            b"\x7fELF",
            {"bot": b"\x7fELF", "bot.toml": b'run = "./bot"\nprotocol = "stdio"\n'},
        ),
        ("a.zip", zipped({"mine.py": b"x", "README.md": b""}), {"bot.py": b"x", "README.md": b""}),
    ],
)
def test_one_file_of_code_needs_no_manifest(take, name, content, expected):
    assert take(content, name)[1] == expected


def test_a_manifest_that_has_only_table_sizes_is_completed(take):
    manifest = take(zipped({"a.js": b"x", "bot.toml": b"players = [2]"}))[1]["bot.toml"]
    assert manifest == b'run = "node ./a.js"\nprotocol = "stdio"\nplayers = [2]\n'


def test_links_within_the_bot_are_kept(take):
    links = {"bin/run": "../bot.py", "alias": "bin"}
    assert take(tarred(FILES | links))[1] == take(zipped(FILES | links))[1] == FILES | links
    hard = tarred(FILES | {"copy.py": "bot.py"}, kind=tarfile.LNKTYPE)
    assert take(hard)[1]["copy.py"] == FILES["bot.py"]


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"../escaped": b"x"}, "leads outside"),
        ({"a\\..\\..\\escaped": b"x"}, "leads outside"),
        ({"C:\\escaped": b"x"}, "leads outside"),
        ({"link": "../escaped"}, "points outside"),
        ({"here": ".", "link": "here/.."}, "points outside"),
        ({"link": "data", "link/escaped": b"x"}, "not a folder"),
        ({"bot.py/escaped": b"x"}, "not a folder"),
        ({"x" * 300: b"x"}, "too long"),
        ({"bot.toml": b"run ./bot"}, "^bot.toml is not TOML"),
    ],
)
def test_a_bad_archive_is_refused_with_the_cause(take, tmp_path, pack, files, cause):
    with pytest.raises(Invalid, match=cause):
        take(pack(FILES | files))
    assert os.listdir(tmp_path) == ["upload"]  # noqa: PTH208


def test_absolute_paths_devices_and_links_out_of_a_wrapper_are_refused(take, tmp_path):
    outside = str(tmp_path / "escaped")
    for data in (
        tarred(FILES | {outside: b"x"}),
        tarred(FILES | {"link": outside}),
        tarred(FILES | {"link": outside}, kind=tarfile.LNKTYPE),
        tarred(under("mine/", FILES | {"link": "../upload"})),
        tarred(under("mine/", FILES | {"C:/log.txt": b""})),
    ):
        with pytest.raises(Invalid, match="outside"):
            take(data)
    with pytest.raises(Invalid, match="device or a pipe"):
        take(tarred(FILES | {"pipe": ""}, kind=tarfile.FIFOTYPE))


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (b"", "bot.py", "is empty"),
        (b"Rar!", "bot.rar", "not a zip or a tar.gz"),
        (b"MZ", "bot.exe", "no Linux program or jar. Use its source"),
        (zipped(FILES)[:-30], "bot.zip", "cannot be read"),
        (tarred(FILES)[:-40], "bot.tgz", "cannot be read"),
        (zipped({}), "bot.zip", "no bot.py, no source file"),
        (zipped({"notes.txt": b"", "src/bot.toml": b""}), "bot.zip", "has 'src/bot.toml'"),
        (zipped({"a.py": b"", "b.py": b""}), "bot.zip", "None of the Python files has"),
        (zipped({"a.c": b"main(){}", "b.c": b"main(){}"}), "bot.zip", "any of 'a.c', 'b.c'"),
        (zipped({"a.zip": zipped(FILES), "notes.txt": b""}), "bot.zip", "packed in 'a.zip'"),
    ],
)
def test_what_is_no_bot_is_refused(take, data, name, cause):
    with pytest.raises(Invalid, match=cause):
        take(data, name)


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_the_limits_on_files_and_unpacked_size_hold(take, monkeypatch, pack):
    monkeypatch.setattr(archives, "MOST_FILES", 10)
    monkeypatch.setattr(archives, "MOST_MB", 1)
    assert take(pack(FILES | {f"f{n}": bytes(100_000) for n in range(8)}))
    with pytest.raises(OverLimit, match="10 files"):
        take(pack(FILES | {f"f{n}": b"" for n in range(9)}))
    with pytest.raises(OverLimit, match="1 MB"):
        take(pack(FILES | {"zeros": bytes(2**20)}))


PATHS = st.lists(st.sampled_from(["a", "b", "..", "."]), min_size=1, max_size=4).map("/".join)


@given(st.dictionaries(PATHS, st.one_of(PATHS, st.just(b"x")), max_size=4), st.booleans())
def test_whatever_is_unpacked_stays_inside_its_folder(tmp_path_factory, files, tidy):
    top = tmp_path_factory.mktemp("unpack")
    (top / "archive").write_bytes(tarred(files))
    try:
        archives.unpack(top / "archive", top / "bot", tidy)
    except Invalid:
        return
    assert {path.name for path in top.iterdir()} == {"archive", "bot"}
    for folder, folders, names in os.walk(top / "bot"):
        for name in folders + names:
            assert os.path.realpath(f"{folder}/{name}").startswith(str(top / "bot"))


@given(
    st.sampled_from(list(PACKINGS.values())), st.integers(0, 400), st.binary(min_size=1, max_size=4)
)
def test_a_damaged_archive_never_raises_anything_unexpected(tmp_path_factory, data, at, noise):
    top = tmp_path_factory.mktemp("damaged")
    (top / "upload").write_bytes(data[:at] + noise + data[at + len(noise) :])
    try:
        assert len(uploads.normalise(top / "upload", "bot.zip", top / "archive")) == 64
    except ArenaError as error:
        assert str(error)


SOURCE_NAMES = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "src/", "bot/", "tests/"]),
    st.sampled_from(["main", "bot", "-o", "it's \u00e9"]),
    st.sampled_from([".c", ".h", ".go", ".java", ".js", ".py", ".rs", ".jar"]),
)
CODE = [
    "void main(",
    "class $A {",
    "}",
    "/*",
    '"',
    "\nfunc main(",
    "fn main(",
    "\ndef choose",
    "\xff",
]
SOURCE_TEXTS = st.lists(st.sampled_from(CODE)).map(lambda parts: " ".join(parts).encode("latin-1"))


@given(st.dictionaries(SOURCE_NAMES, SOURCE_TEXTS, max_size=4))
def test_sources_are_refused_or_become_a_version_that_stays_the_same(tmp_path_factory, files):
    top = tmp_path_factory.mktemp("sources")
    (top / "upload").write_bytes(zipped(files))
    with suppress(Invalid):
        digest = uploads.normalise(top / "upload", "bot.zip", top / "archive")
    if (top / "archive").exists():  # as after `arena bot download`
        assert uploads.normalise(top / "archive", "bot.tar.gz", top / "again") == digest


def test_a_folder_goes_without_its_history_environments_and_caches(tmp_path):
    kept = ["bot.py", ".gitignore", "node_modules/lib/index.js", "weights.bin"]
    dropped = [".git/HEAD", "any/pyvenv.cfg", "any/lib/x.py", "target/CACHEDIR.TAG", ".env"]
    for name in [*kept, *dropped, "sub/__pycache__/a.pyc", ".mypy_cache/x"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert sorted(map(str, wanted_files(tmp_path))) == sorted(kept)


def digest_of_folder(top, files):
    """Writes the files to a folder, and uploads that as `arena bot submit` does."""
    for name, content in files.items():
        (top / "bot" / name).parent.mkdir(parents=True, exist_ok=True)
        (top / "bot" / name).write_bytes(content)
    with (top / "upload").open("wb") as file:
        pack(folder_files(top / "bot"), file)
    return uploads.normalise(top / "upload", "bot.tar.gz", top / "archive")


def test_a_folder_keeps_the_digest_that_it_was_released_with(tmp_path):
    clutter = {"target/CACHEDIR.TAG": b"", "target/bot": b"x", "env/pyvenv.cfg": b"", ".env": b"x"}
    digest = digest_of_folder(tmp_path, FILES | clutter | {"CACHEDIR.TAG": b""})
    assert digest == "16f4703f7985497709819f90b1a1554f42f7646d5f4890fa43f7a6579eb40008"


FOLDER_NAMES = st.sampled_from(["a", "b", ".git", "__pycache__", "conda-meta"])
FILE_NAMES = st.sampled_from(["x.txt", ".DS_Store", "._x", "pyvenv.cfg", "CACHEDIR.TAG"])
TREES = st.sets(
    st.builds(
        lambda folders, name: "/".join([*folders, name]),
        st.lists(FOLDER_NAMES, max_size=3),
        FILE_NAMES,
    ),
    max_size=6,
)


@given(TREES, st.sampled_from(["", "mine/", "work/mine/"]))
@example({"target/CACHEDIR.TAG", "target/x.txt"}, "")
@example({"pyvenv.cfg", "CACHEDIR.TAG"}, "mine/")
def test_a_folder_and_its_zip_are_the_same_version(tmp_path_factory, tree, wrapper):
    top = tmp_path_factory.mktemp("tree")
    files = {name: name.encode() for name in ["bot.py", *tree]}
    (top / "bot.zip").write_bytes(zipped(under(wrapper, files)))
    of_zip = uploads.normalise(top / "bot.zip", "bot.zip", top / "archive")
    assert of_zip == digest_of_folder(top, files)
