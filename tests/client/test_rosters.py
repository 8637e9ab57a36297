import pytest

from arena.client.rosters import read_roster
from arena.common.errors import Invalid

CLASS = [("zoe", "Müller, Zoë", ["5b"]), ("li-2", "Li", [])]
PLAIN = 'name,author,tags\nzoe,"Müller, Zoë",5b\nli-2,Li,\n'


def read(tmp_path, data):
    (tmp_path / "roster.csv").write_bytes(data)
    return [(b.name, b.author, list(b.tags)) for b in read_roster(tmp_path / "roster.csv", [])]


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace("\n", "\r").encode("cp1252"),
        "sep=;\nName;Author;Tags\nzoe;Müller, Zoë;5b\nli-2;Li\n".encode("cp1252"),
        "NAME\tAUTHOR\tTAG\r\nZoe\tMüller, Zoë\t5B\r\nli-2\tLi\t\r\n".encode("utf-16"),
        f"Our class, spring term,\n,,\n{PLAIN}\n,,\n".encode(),
        'Tags, Name , Row, Bot name (short)\n5b, "Müller, Zoë", z, zoe\n,Li,,li-2'.encode(),
    ],
    ids=["plain", "bom", "mac", "semicolons", "utf-16", "title-row", "order"],
)
def test_a_roster_is_read_as_people_save_it(tmp_path, data):
    assert read(tmp_path, data) == CLASS


def test_every_bad_row_is_reported_by_its_number(tmp_path):
    rows = ["Class 5", "name,author", "ok,A", "", "not ok,B", ",C", "OK,D", "house-x,E", "x,Doe, J"]
    with pytest.raises(Invalid) as refusal:
        read(tmp_path, "\n".join(rows).encode())
    faults = str(refusal.value).splitlines()[1:]
    assert [fault.partition(":")[0] for fault in faults] == [f"Row {n}" for n in range(5, 10)]
    assert "in row 3 too" in faults[2]


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"zoe\nli\n", "no row of headings"),
        (b"name\n", "no bots"),
        (b"PK\x03\x04\x14\x00", "save it as CSV"),
        (b'name,author,notes\nzoe,Z,"late\nli,L,ok\n', "Row 2: .*quote that is not closed"),
        (b'name,author,notes\nzoe,Z,"late\nli,L,6 ft 2"\n', "Row 2: .*quote that is not closed"),
        (b"name,author,\nzoe,Smith, Zoe\n", "Row 2: It has more cells"),
        (b"tags,name\n#5b,zoe\n", "Row 2: '#5b' cannot be a tag"),
        (b"name,author\nzoe,Z\nTotal,1\n", "Row 3: It looks like a row of totals"),
        (b'name,author\nzoe,"Zoe\nli,Li\n', "quote that is not closed"),
    ],
)
def test_what_is_no_roster_says_so(tmp_path, data, why):
    with pytest.raises(Invalid, match=why):
        read(tmp_path, data)
