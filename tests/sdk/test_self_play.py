"""The SDK without a server: turns, games between functions, and files of records."""

import json
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import fishbot
from arena.house import BOTS, greedy
from arena.rules.record import to_json, verify
from arena.v1.game_pb2 import TimeControl
from arena.workshop.repro import Rerun
from fishbot import BadRecord, IllegalAction, Position, Turn, deal, play_game, read_records
from tests.samples import lines

BOARD = deal(seed=1)
TALKER = "def choose(turn):\n    turn.note = f'é {turn.seat}'\n    return turn.legal_actions[0]\n"


def first(turn):
    return turn.legal_actions[0]


def talker(turn):
    turn.note = "Pingüino " * 30
    return turn.legal_actions[-1]


def actions(record):
    return [ply.action for ply in record.plies]


def test_nothing_is_imported_before_it_is_used():
    code = "import sys, fishbot; print(*sys.modules); from fishbot import *; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    at_first, after_all = (set(line.split()) for line in output.splitlines())
    assert {"arena.rules.record", "arena.house", "fishbot.observation"} <= after_all - at_first
    assert not after_all & {"numpy", "pettingzoo", "chardet", "arena.house.deep"}
    assert set(fishbot.__all__) <= set(dir(fishbot)) and not hasattr(fishbot, "play_games")


def test_a_seed_fixes_the_board():
    assert deal(np.int64(1)) == BOARD and len({BOARD, deal(2), deal(1, 1), deal(), deal()}) == 5


def test_a_turn_of_a_position_has_all_that_a_bot_may_read():
    position = Position.start(BOARD, 3).play(Position.start(BOARD, 3).legal_actions[0])
    turn = Turn.of(position, time_left_ms=60_000)
    assert (turn.position, turn.seat, turn.recent_actions, turn.bank_ms) == (position, 1, [], 0)
    assert turn.legal_actions == list(position.legal_actions) and len(turn.bots) == 3
    assert 0 < turn.time_left_ms < 60_000
    with pytest.raises(ValueError, match="game is over"):
        Turn.of(position.forfeit().forfeit())


@pytest.mark.parametrize("players", [2, 3, 4])
def test_functions_get_the_turns_that_the_referee_gives(players):
    turns = []
    record = play_game([lambda turn: turns.append(turn) or greedy.choose(turn)] * players, BOARD)
    verify(record)
    refereed = Rerun.of(record, TimeControl(move_time_ms=1000), 0, range(1, len(turns) + 1))
    for ours, theirs in zip(turns, refereed.sdk_turns(), strict=True):
        for name in "position", "legal_actions", "recent_actions", "seat", "bots", "game_id":
            assert getattr(ours, name) == getattr(theirs, name)


def test_house_bots_play_by_name_and_functions_are_named():
    for table in tuple(BOTS)[:3], tuple(BOTS)[3:]:
        assert play_game(table, move_time_ms=10).bots == table
    record = play_game([greedy.choose, partial(first), "house-greedy"], BOARD)
    assert record.bots == ("arena.house.greedy", "first", "house-greedy")
    assert actions(record) == actions(play_game(["house-greedy", first, greedy.choose], BOARD))


@pytest.mark.parametrize("form", [str, int, np.int16, np.uint64, np.array])
def test_actions_and_boards_can_come_in_any_form(form):
    plain = play_game([first, first], BOARD)
    for board in np.array(list(BOARD)), to_json(plain)["board"]:
        record = play_game([first, lambda turn: form(first(turn))], board)
        assert record.board == BOARD and str(actions(record)) == str(actions(plain))
    position = Position.start(board, 2)
    for action in actions(plain)[:30]:
        position = position.play(form(action))
    twin = list(fishbot.positions(plain))[30]
    assert fishbot.regions(position) == fishbot.regions(twin) and position.key() == twin.key()
    assert fishbot.solve(position, np.int64(0)).fish == fishbot.solve(twin, 0).fish


@pytest.mark.parametrize(
    ("bot", "error", "why"),
    [
        (lambda turn: 1 / 0, ZeroDivisionError, "division by zero"),
        (lambda turn: "a1-b1", IllegalAction, "returned a1-b1, but no penguin moves until all"),
        (lambda turn: -1, IllegalAction, "returned -1, but an action is 100"),
        (lambda turn: None, IllegalAction, "returned None, not one of turn.legal_actions"),
        (lambda turn: "z9", IllegalAction, "returned 'z9', not one of"),
    ],
)
def test_a_bots_fault_is_raised_with_the_position(bot, error, why):
    with pytest.raises(error, match=why) as raised:
        play_game([first, bot], BOARD)
    position = (start := Position.start(BOARD, 2)).play(start.legal_actions[0])
    assert raised.value.__notes__ == [
        f'<lambda> had seat 1 at ply 2, in Position.parse("{position}")'
    ]


@pytest.mark.parametrize(
    ("bots", "board", "why"),
    [
        ([first], BOARD, "2 to 4 bots"),
        ([first, "greedy"], BOARD, "'greedy' is not a function, nor one of house-random, "),
        ([first, first], [1] * 60, "30 floes of one fish"),
    ],
)
def test_a_game_that_no_record_could_hold_is_refused(bots, board, why):
    with pytest.raises(ValueError, match=why):
        play_game(bots, board)


@pytest.fixture(scope="module")
def records():
    return [play_game([talker, *[first] * others], BOARD) for others in (1, 2, 3)]


def test_written_records_read_back_with_their_notes_and_pass_verify(records, tmp_path, cli):
    fishbot.write_records(file := tmp_path / "games.jsonl", iter(records))
    assert read_records(str(file)) == records
    assert [ply.note for ply in records[0].plies[:2]] == [("Pingüino " * 30)[:200], ""]
    assert "All 3 games hold." in cli("verify", file).stdout
    with pytest.raises(TypeError):
        fishbot.write_records(file, records[0])
    assert read_records(file) == records


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("indent", [None, 2])
def test_records_are_read_as_people_save_them(records, tmp_path, encoding, indent):
    text = "".join(
        f"{json.dumps(to_json(r), ensure_ascii=False, indent=indent)}\n" for r in records
    )
    (file := tmp_path / "games.jsonl").write_text(f"{text}\n", encoding, newline="\r\n")
    assert read_records(file) == records


@pytest.mark.parametrize(
    ("last", "why"),
    [
        ('{"players": 2, "bo', "The record that starts on line 4 is not JSON"),
        ("{}", r'Game 2 \(line 4\): "players" is missing'),
        (json.dumps(lines("games.jsonl")[0] | {"fish": [0, 0]}), r"\(line 4\): .* fish should be"),
    ],
)
def test_a_wrong_file_names_its_line(records, tmp_path, last, why):
    file = tmp_path / "games.jsonl"
    file.write_text(f'{json.dumps(to_json(records[0]))}\n\n{{"kind": "void"}}\n{last}')
    with pytest.raises(BadRecord, match=f"games.jsonl: .*{why}"):
        read_records(file)


def assert_has_the_talkers_notes(file, name):
    found = read_records(file)
    assert len(found) == 2
    for record in found:
        seat = record.bots.index(name)
        assert {(ply.seat, ply.note) for ply in record.plies} == {
            (seat, f"é {seat}"),
            (1 - seat, ""),
        }
    return found


@pytest.mark.long
def test_a_local_export_has_the_notes_and_the_same_bytes(tmp_path, cli):
    (bot := tmp_path / "talker.py").write_text(TALKER, "utf-8")
    file, again = tmp_path / "games.jsonl", tmp_path / "again.jsonl"
    cli("play", bot, "house-greedy", "--seed=1", "--boards=1", "--move-time=10s", "--export", file)
    fishbot.write_records(again, found := assert_has_the_talkers_notes(file, str(bot)))
    assert found[0].board == BOARD and read_records(again) == found


@pytest.mark.long
def test_an_arenas_exports_have_the_notes(arena, run_bot, tmp_path, cli):
    (tmp_path / "talker.py").write_text(TALKER, "utf-8")
    name, *_ = run_bot("talker.py")
    arena.finish(id := arena.create([name, "house-random"]))
    for flags in [], ["--full"]:
        file = tmp_path / "games.jsonl"
        file.write_text(cli("tournament", "export", id, *flags, on=arena).stdout)
        assert_has_the_talkers_notes(file, name)
