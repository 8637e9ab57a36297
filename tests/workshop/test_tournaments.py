"""Local tournaments: tables, ratings, time odds, start positions, and carrying a run on."""

import json
import random
import signal
import subprocess
from collections import Counter
from dataclasses import replace
from itertools import combinations

import pytest

import fishbot
from arena.cli.play import _tables
from arena.common.errors import Invalid
from arena.competition.rating_totals import RatingTotals
from arena.competition.stage import Stage
from arena.programs.program import Program
from arena.rules import record
from arena.system.children import python, spawn
from arena.workshop.export_file import ExportFile
from arena.workshop.ranking import Ranking
from arena.workshop.series import BotSpec, Played, Series, game_id, outcome_of_record
from arena.workshop.start_positions import read_positions
from tests.docs.guides import Reader, blocks
from tests.programs.scripts import script
from tests.rig import wait_for
from tests.workshop.test_play import records, write_bot

QUIET = "--jobs=1", "--move-time=1m", "--json"
ROWS = "12213113/2121112/1.211.11/113.221/221311.1/1322212/13221111/2233332"
MIDDLE = f"{ROWS} 1 e3,g7,h7,a4:2:2 a3,d2,f5,c3:3:2"
PUZZLE = "123...../......./......../......./......../......./......../31..... 0 a1:0:0 b8:0:0"


def series_of(bots, players, boards, gauntlet=False):
    specs = [BotSpec(f"bot-{n}", Program("", "stdio", None)) for n in range(bots)]
    return Series(specs, Stage.of(players, boards, _tables(bots, players, gauntlet)), 1, 1000, 0)


def games_of(series):
    """Return the records of all of a series' games, with random moves."""
    draws, games = random.Random(1), []
    bots = [lambda turn: draws.choice(turn.legal_actions)] * series.stage.players
    for number in range(series.stage.games):
        game = fishbot.play_game(bots, series.start(series.board(number)))
        names = tuple(series.specs[bot].name for bot in series.seats(number))
        games.append(replace(game, id=game_id(number), bots=names, versions=names))
    return games


@pytest.mark.parametrize("gauntlet", [False, True])
@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_board_seats_the_same_tables_in_every_order(players, gauntlet):
    for bots in range(players, 14):
        series = series_of(bots, players, 2, gauntlet)
        games = [series.seats(number) for number in range(series.stage.games)]
        half = len(games) // 2
        assert list(map(series.board, range(len(games)))) == [0] * half + [1] * half
        assert games[:half] == games[half:] and len(set(games)) == half
        assert all(Counter(g[0] for g in games) == Counter(s) for s in zip(*games, strict=True))
        met = {pair for game in games for pair in combinations(sorted(game), 2)}
        pairs = combinations(range(bots), 2)
        assert met == {pair for pair in pairs if 0 in pair or players > 2 or not gauntlet}
        assert not gauntlet or all(0 in game for game in games)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_ranking_agrees_with_its_games_wherever_they_stop(players):
    series = series_of(5, players, 2)
    ranking, totals, points = Ranking(series), RatingTotals(players, [1500] * 5), Counter()
    for number, game in enumerate(games_of(series)):
        bots = series.seats(number)
        ranking.add([outcome_of_record(bots, game)])
        totals.add(bots, game.ranks, [series.board(number)])
        for bot, rank in zip(bots, game.ranks, strict=True):
            points[bot] += sum((rank < other) + (rank == other) / 2 for other in game.ranks) - 0.5
        if number % 13 != 1:
            continue
        rows, fit = ranking.as_json(), totals.fit()
        assert [row["elo"] for row in rows] == pytest.approx(fit.elo, abs=0.06)
        assert [row["error"] for row in rows] == pytest.approx(fit.error, abs=0.06)
        for bot, row in enumerate(rows):
            assert sum(m["wins"] + m["draws"] / 2 for m in row["against"].values()) == points[bot]
            assert row["points"] == pytest.approx(points[bot] / (players - 1), abs=0.001)
            assert row["low"] <= row["score"] <= row["high"] if row["games"] else not row["score"]


def write_all(file, series, games):
    """Carry the file on to the series' end, and return how many games it held."""
    size = series.games_a_board
    lines = [json.dumps(record.to_json(game)) + "\n" for game in games]
    with ExportFile(file, series) as export:
        held = sum(map(len, export.read_back()))
        for first in range(held, len(games), size):
            export.write([Played(0, b"", [], line, {}) for line in lines[first : first + size]])
    return held


def test_a_file_that_is_cut_off_anywhere_is_carried_on_to_the_same_end(tmp_path):
    file, games = tmp_path / "games.jsonl", games_of(series := series_of(3, 2, 1))
    write_all(file, series, games)
    whole = file.read_bytes()
    ends = [at + step for at, byte in enumerate(whole) if byte == 10 for step in (0, 1, 2)]
    for cut in [0, 1, *ends, *random.Random(1).sample(range(len(whole)), 20)]:
        file.write_bytes(whole[:cut])
        assert write_all(file, series, games) == whole[:cut].count(b"\n") // 2 * 2
        assert file.read_bytes() == whole


@pytest.mark.parametrize(
    ("change", "edit", "said"),
    [
        ({"seed": 2}, list, "from the seed"),
        ({"move_times": {1: 5}}, list, "move times"),
        ({"positions": [MIDDLE]}, list, "positions"),
        ({"stage": Stage.of(2, 1, [(0, 1), (0, 2)])}, list, "gauntlet"),
        ({}, lambda lines: lines[:2] + lines, "local-3 of bot-0, bot-1 should be next"),
        ({}, lambda lines: lines * 2, "holds more"),
        ({}, lambda lines: lines[1:], "does not start"),
        ({}, lambda lines: ["my notes"], "does not start"),
        ({}, lambda lines: [lines[0], "{\n", *lines[1:]], "Game 2 of"),
    ],
)
def test_another_series_file_is_refused_and_left_as_it_is(tmp_path, change, edit, said):
    file, games = tmp_path / "games.jsonl", games_of(series := series_of(3, 2, 1))
    write_all(file, series, games)
    file.write_text(text := "".join(edit(file.read_text().splitlines(keepends=True))))
    with pytest.raises(Invalid, match=said):
        write_all(file, replace(series, **change), games)
    assert file.read_text() == text


def test_two_commands_cannot_write_one_file(tmp_path):
    one, other = (ExportFile(tmp_path / "games", series_of(2, 2, 1)) for _ in range(2))
    with one, pytest.raises(Invalid, match="Another command"), other:
        pass


@pytest.mark.parametrize("number", [signal.SIGINT, pytest.param(9, marks=pytest.mark.long)])
@pytest.mark.long
def test_an_interrupted_run_ends_as_one_that_was_not(cli, tmp_path, stack, number):
    hold = "while turn.game_id == 'local-8' and not os.path.exists('go'): time.sleep(0.01)"
    bots = write_bot(tmp_path, hold), write_bot(tmp_path, name="b.py"), script(tmp_path)
    words, file = ("play", *map(str, bots), "--players=2", *QUIET), tmp_path / "games.jsonl"
    command = python("arena", *words, "--boards=3", f"--export={file}")
    process = stack.enter_context(spawn(command, cwd=tmp_path, stdout=subprocess.DEVNULL))
    stack.callback(process.kill)
    wait_for(lambda: file.exists() and file.read_text().count("\n") >= 6)
    process.send_signal(number)
    (tmp_path / "go").touch()
    process.wait()
    kept = file.read_text()
    resumed = json.loads(cli(*words, "--export", file, "--resume", cwd=tmp_path).stdout)
    unbroken = cli(*words, "--boards=3", f"--seed={resumed['seed']}", cwd=tmp_path)
    assert file.read_text().startswith(kept) and kept.count("\n") < 18
    assert [game["id"] for game in records(file)] == list(map(game_id, range(18)))
    for ours, theirs in zip(resumed["bots"], json.loads(unbroken.stdout)["bots"], strict=True):
        assert ours | {"slowest_ms": 0} == theirs | {"slowest_ms": 0}


@pytest.mark.long
def test_compare_carries_on_only_with_the_same_code(cli, tmp_path):
    bot, file = script(tmp_path), tmp_path / "games.jsonl"
    words = "compare", bot, bot, *QUIET, "--export", file, "--resume"
    cli(*words, "--max-games=2")
    assert sum(json.loads(cli(*words, "--max-games=6").stdout)["pairs"]) == 3
    script(tmp_path, load="'changed'")
    assert "has changed" in cli(*words, status=1).stderr and len(records(file)) == 6


@pytest.mark.parametrize("pure", ["0", "1"])
@pytest.mark.long
def test_games_start_from_positions_and_each_bot_has_its_own_time(cli, tmp_path, pure):
    (tmp_path / "starts").write_text(f"{MIDDLE}\n{PUZZLE}\n")
    bot = script(tmp_path, answer="print('play', id, action, rest[2], flush=True)")
    flags = "--positions=starts", "--export=games", f"--move-time-for={bot}#2=2m", *QUIET
    cli("play", bot, bot, *flags, cwd=tmp_path, env={"ARENA_PURE_PYTHON": pure})
    games = fishbot.read_records(tmp_path / "games")
    assert [str(next(fishbot.positions(game))) for game in games] == [MIDDLE] * 2 + [PUZZLE] * 2
    times = {(game.bots[ply.seat][-1], ply.note) for game in games for ply in game.plies}
    assert times == {("1", "60000"), ("2", "120000")}
    again = cli("game", "repro", "games", bot, "--game=1", "--json", cwd=tmp_path)
    assert json.loads(again.stdout)["differences"] == 0


@pytest.mark.parametrize("start", [7, "nonsense", PUZZLE, MIDDLE.replace(":3:2", ":300:2")])
def test_a_record_with_a_wrong_start_is_refused(start):
    value = record.to_json(games_of(series_of(2, 2, 1))[0])
    with pytest.raises(record.BadRecord, match="start_position"):
        record.from_json(value | {"start_position": start})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_positions_are_read_as_editors_save_them(tmp_path, encoding):
    same = MIDDLE.replace("e3,g7", "g7,e3")
    text = f"# Zoë's\r\n\r\n  {MIDDLE}  # hard\r\n{same}\r{PUZZLE}"
    (file := tmp_path / "starts").write_bytes(text.encode(encoding))
    assert read_positions(file, 2) == [MIDDLE, PUZZLE]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("", "holds no positions"),
        (ROWS, "Line 2 of .* is not a position"),
        (f"{MIDDLE} -:0:0", "for 3 players"),
        (f"{MIDDLE}:forfeited", "game is over"),
        (MIDDLE.replace(":3:2", ":4:2"), "101 fish"),
        (f"{ROWS} 0 e3:0:0 :0:0", "1 to 4 penguins"),
    ],
)
def test_a_position_that_cannot_be_played_is_refused(tmp_path, line, said):
    (file := tmp_path / "starts").write_text(f"# one\n{line}")
    with pytest.raises(Invalid, match=said):
        read_positions(file, 2)


@pytest.mark.parametrize(
    ("flag", "said"),
    [
        ("--players=3", "needs as many bots"),
        ("--resume", "needs the --export"),
        ("--move-time-for=house-deep=1s", "any of house-random, house-greedy"),
        ("--move-time-for=house-greedy=0s", "at least 1ms"),
    ],
)
def test_wrong_flags_get_one_line(cli, flag, said):
    (line,) = cli("play", "house-random", "house-greedy", flag, status=2).stderr.splitlines()
    assert said in line


@pytest.mark.long
def test_the_examples_in_the_docs_run(tmp_path):
    author = Reader(tmp_path / "author")
    (_, tuned), *rest = blocks("authors/local-bots.md") + blocks("authors/local-tournaments.md")
    (author.home / "tuned.py").write_text(tuned)
    for kind, block in rest:
        if kind == "text":  # the ranking's last column is a time
            author.saw(block, lambda line: line.split()[: -1 if "±" in line else None])
        else:
            author.run(block if kind == "sh" else f"python <<'END'\n{block}END")
    assert "24 games at" in author.stdout and "after the 12 games" in author.stderr
