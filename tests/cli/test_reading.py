import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.cli.verify import verify
from arena.common.errors import Invalid
from arena.common.text import duration, parse_duration
from tests.samples import lines

GAMES = lines("games.jsonl")[:2]
ONE, TWO = map(json.dumps, GAMES)


@pytest.mark.parametrize(
    "data",
    [
        f"\ufeff{ONE}\r\n\r\n{TWO}".encode(),
        f"\ufeff{ONE}\n\ufeff{TWO}\n".encode(),
        f"{ONE}\r\n{TWO}\r\n".encode("utf-16"),
        f'{{"kind": "tournament", "title": "Zoë"}}\n{ONE}\n{TWO}\n'.encode("cp1252"),
        json.dumps(GAMES, indent=2).encode(),
    ],
    ids=["bom-crlf", "joined", "utf-16", "cp1252-kind", "indented-list"],
)
def test_records_are_read_as_people_save_them(tmp_path, capsys, data):
    (tmp_path / "games").write_bytes(data)
    verify(tmp_path / "games")
    assert capsys.readouterr().out == "All 2 games hold.\n"


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("\n", "holds no game records"),
        (f"{ONE}\n{TWO[:50]}\n", "line 2 is not JSON"),
        (
            f"{ONE}\n\n{json.dumps(GAMES[1] | {'id': 'x7', 'plies': GAMES[1]['plies'][1:]})}",
            r"Game 2 \(id x7, line 3\): ply 1: ",
        ),
    ],
    ids=["empty", "cut", "wrong"],
)
def test_the_first_wrong_game_and_ply_are_named(tmp_path, text, why):
    (tmp_path / "games").write_text(text)
    with pytest.raises(Invalid, match=why):
        verify(tmp_path / "games")


@given(st.integers(0, 2**32 - 1))
def test_a_duration_reads_back(ms):
    assert parse_duration(duration(ms)) == ms


def test_durations_are_read_as_documented():
    assert [parse_duration(text) for text in ("200ms", "1.5s", " 2M ", "0")] == [
        200,
        1500,
        120_000,
        0,
    ]
    for text in ("5", "-1s", "1,5s", "nan s", "9999h"):
        with pytest.raises(Invalid):
            parse_duration(text)
