import io
import zipfile
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.client.roster_requests import import_request
from arena.client.rosters import RosterOptions, read_roster
from arena.common.errors import Invalid, OverLimit

SAMPLES = Path(__file__).parents[1] / "data" / "rosters"
CLASS = [("zoe", "Müller, Zoë", ["5b"]), ("li-2", "Li", [])]
PLAIN = 'name,author,tags\nzoe,"Müller, Zoë",5b\nli-2,Li,\n'


def read(data):
    bots = [each.bot for each in read_roster(data, "roster.csv").bots]
    return [(bot.name, bot.author, list(bot.tags)) for bot in bots]


def roster(source, **options):
    if isinstance(source, str):
        source = source.encode() if "\n" in source else (SAMPLES / source).read_bytes()
    return read_roster(source, "roster", RosterOptions(**options))


def authors(source, **options):
    return {each.bot.name: each.bot.author for each in roster(source, **options).bots}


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
        PLAIN.encode("cp1252") + b"\x1a",
    ],
    ids=["plain", "bom", "mac", "semicolons", "utf-16", "title-row", "order", "dos"],
)
def test_a_roster_is_read_as_people_save_it(data):
    assert read(data) == CLASS


def test_every_bad_row_is_reported_by_its_number():
    rows = ["Class 5", "name,author", "ok,A", "", "not ok,B", ",C", "OK,D", "house-x,E", "x,Doe, J"]
    with pytest.raises(Invalid) as refusal:
        read("\n".join(rows).encode())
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
def test_what_is_no_roster_says_so(data, why):
    with pytest.raises(Invalid, match=why):
        read(data)


CLASSROOM = "identifier,github_username,github_id,name"


@pytest.mark.parametrize(
    ("source", "expected", "note"),
    [
        ("canvas.csv", {"aalder": "Alder, Ann", "bbirch": "Birch, Ben"}, "row 6: it is Canvas's"),
        ("moodle.csv", {"ccedar": "Cara Cedar", "ddogwood": "Dan Dogwood"}, "from 'Email address'"),
        ("google-forms.csv", {"gumbot": "Gia Gum"}, "author from 'Your name'"),
        ("username-and-name.csv", {"koa3": "Kim", "lar4": "Lee"}, "name from 'Username'"),
        (
            f"{CLASSROOM}\nS1,Oct,1,Ann A\nS2,,,\nS3,cat,3,\n",
            {"oct": "Ann A", "cat": ""},
            "'S2' has",
        ),
        (f"{CLASSROOM},group_name\nS1,a,1,,G 1\nS2,b,2,,G 1\n", {"g-1": ""}, "rows 2, 3"),
        (f"{CLASSROOM},group_name\nS1,a,1,Ann,\n", {"a": "Ann"}, "'github_username'"),
        (
            "Team,Name\nÉquipe 1,Ann\nb,Cy\nÉquipe 1,Ben\n",
            {"equipe-1": "Ann, Ben", "b": "Cy"},
            "2, 4",
        ),
        (
            "Name,Email\nAnn Alder,ann.alder@example.edu\n",
            {"ann-alder": "Ann Alder"},
            "as ann-alder",
        ),
        ("Section,SIS Login ID,ID,Student\n,,,Points Possible\nA,a,1,Al\n", {"a": "Al"}, "row 2"),
        ("STUDENT,ID,SIS LOGIN ID\nAl,1,a\nTest Student,2,0f3c\n", {"a": "Al"}, "test student"),
        ("```csv\nbot,Surname\na,Alder\n```\n", {"a": "Alder"}, "Skipped row 4"),
        # These have always been imported so.
        ("name,email\npingu,a@example.edu\n", {"pingu": ""}, "and no author"),
        ("name,team\npingu,red\n", {"pingu": ""}, "by 'team' instead"),
        ("username,name,author\nu1,Pingu,Ann\n", {"pingu": "Ann"}, "by 'username' instead"),
        ("username,student,team\nu1,Ann,red\n", {"u1": "Ann"}, "by 'team' instead"),
    ],
)
def test_a_course_systems_export_is_read_and_explained(source, expected, note):
    assert authors(source) == expected
    assert note in "\n".join(roster(source).notes)


def test_each_member_keeps_a_row_with_every_column():
    found = roster("ID,Team,Student,,ID\n007,a,Ann,x,1\n008,a,Ben\n")
    assert found.headings == ["ID", "Team", "Student", "", "ID"]
    assert [(row.author, row.cells) for row in found.bots[0].rows] == [
        ("Ann", ["007", "a", "Ann", "x", "1"]),
        ("Ben", ["008", "a", "Ben", "", ""]),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Email,Student\na@example.edu,Ann\na@example.org,Al\n",
        "login,student\na,Ann\na,Al\n",
        "team,student\nA 1,Ann\na.1,Al\n",
        "bot,student\na,Ann\na,ann\n",
        "bot,student,title\na,Ann,One\na,Al,Two\n",
        "bot\na\na\n",
    ],
)
def test_rows_that_only_share_a_name_are_no_team(text):
    with pytest.raises(Invalid, match=r"Row 3: .* is in row 2 too"):
        roster(text)


def test_unknown_headings_are_listed_and_can_be_chosen():
    text = "Klasse 5\nKürzel;Schüler\nab1;Ann\n"
    with pytest.raises(Invalid, match=r"'Kürzel', 'Schüler'.*--name-column"):
        roster(text)
    assert authors(text, name_column="kürzel", author_column="Schüler") == {"ab1": "Ann"}
    with pytest.raises(Invalid, match=r"--name-column.*'Name', 'Number'"):
        roster("Name,Number\nAnn Alder,1\n")
    with pytest.raises(Invalid, match="no column 'Autor'"):
        roster(text, name_column="Kürzel", author_column="Autor")


@pytest.mark.parametrize(
    ("source", "encoding", "author"),
    [
        ("cp1250.csv", "cp1250", "Łukasz Świerk"),
        ("gbk.csv", "gbk", "王小松"),
        ("name,author\na,Zoë\nb,Ren".encode() + b"\xe9e\n", "utf-8", "Zoë"),
    ],
)
def test_a_file_that_is_not_unicode_shows_a_name_as_read(source, encoding, author):
    guessed = roster(source)
    assert f"as cp1252, which gives {guessed.bots[0].bot.author!r}" in guessed.notes[1]
    assert roster(source, encoding=encoding).bots[0].bot.author == author
    with pytest.raises(Invalid, match="not an encoding"):
        roster(source, encoding="hex")


def test_short_lists_in_windows_1252_are_read_right():
    for a, b in combinations(["José Núñez", "Åsa Öberg", "Héloïse", "Gößmann", "Ümit Öz"], 2):
        assert authors(f"name;author\na;{a}\nb;{b}\n".encode("cp1252")) == {"a": a, "b": b}


@given(st.text('ab,;"\n\r\0#é@. ', max_size=30), st.sampled_from(["", "bot,student\n", "Email\n"]))
def test_any_text_is_read_or_refused(text, headings):
    try:
        found = roster((headings + text).encode())
    except Invalid:
        return
    assert {len(row.cells) for bot in found.bots for row in bot.rows} == {len(found.headings)}


def test_a_roster_too_large_for_one_call_loses_its_last_columns_and_says_so():
    rows = "".join(f"b{n},S{n},{'x' * 600},1\n" for n in range(2000))
    request, notes = import_request(roster(f"bot,ID,Essay,Mark\n{rows}"), {"b0": "token"})
    assert request.headings == ["bot", "ID"] and "from 'Essay' on" in notes[-1]
    assert (request.bots[0].token, request.bots[-1].rows[0].cells) == ("token", ["b1999", "S1999"])
    assert not import_request(roster("bot,tags\na,final\n"), {})[0].bots[0].rows


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def xlsx(cells, merged=""):
    """Return a workbook with one sheet, given its cells by places such as A1."""
    rows = "".join(
        f'<row><c r="{at}"><v>{value}</v></c></row>'
        if isinstance(value, int)
        else f'<row><c r="{at}" t="inlineStr"><is><t>{value}</t></is></c></row>'
        for at, value in cells.items()
    )
    merges = merged and f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="a" Type="{}/{}" Target="{}"/></Relationships>'.format
    return zipped(
        {
            "_rels/.rels": link(kinds, "officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{kinds}"><sheets>'
            '<sheet name="Class" sheetId="1" r:id="a"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": link(kinds, "worksheet", "worksheets/1.xml"),
            "xl/worksheets/1.xml": f"<worksheet><sheetData>{rows}</sheetData>{merges}</worksheet>",
        }
    )


def ods(repeats=1, **sheets):
    cell = (
        f'<table:table-cell table:number-columns-repeated="{min(repeats, 16_000)}" '
        'office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    ).format
    row = f'<table:table-row table:number-rows-repeated="{repeats}">{{}}</table:table-row>'.format
    tables = "".join(
        f'<table:table table:name="{name}">'
        f"{''.join(row(''.join(map(cell, cells))) for cells in rows)}</table:table>"
        for name, rows in sheets.items()
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:spreadsheet>{tables}</office:spreadsheet>",
        }
    )


def test_workbooks_are_read_with_merged_teams_and_whole_numbers():
    cells = {"A2": "Team", "B2": "Student", "C2": "ID", "A3": "one", "B3": "Zoë", "C3": 20301234}
    found = roster(xlsx(cells | {"B4": "Li"}, merged="A3:A4"))
    rows = [row.cells for row in found.bots[0].rows]
    assert rows == [["one", "Zoë", "20301234"], ["one", "Li", ""]]
    assert "one is a team, in rows 3, 4." in found.notes
    found = roster(ods(About=[["Spring"]], Class=[["bot", "author"], ["zoe", "Zoë"]]))
    assert found.bots[0].bot.author == "Zoë" and "Only the sheet 'Class' was read." in found.notes


@pytest.mark.parametrize(
    "data",
    [xlsx({"A1": "name", "XFD1048576": "far"}), ods(5_000, S=[["name"]]), b"a" * (10 * 2**20 + 1)],
    ids=["far-cell", "repeats", "long"],
)
def test_a_file_that_would_fill_the_memory_is_refused(data):
    with pytest.raises((Invalid, OverLimit), match=r"very far|large"):
        roster(data)
