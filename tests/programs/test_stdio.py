"""The text of the stdio protocol, and how the arena's end copes with what a bot prints."""

import asyncio
from contextlib import suppress
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.programs import python_turn_line
from arena.programs.game_lines import start_line
from arena.programs.stdio import StdioLink, read_answer
from arena.programs.turn_line import turn_line
from arena.referee.game import RefereedGame
from arena.rules.board import deal
from arena.rules.core import COMPILED
from arena.rules.notation import Action
from arena.v1.game_pb2 import (
    ENDING_FINISHED,
    ENDING_TIMEOUT,
    Player,
    Position,
    SeatResult,
    TimeControl,
)
from arena.v1.games_pb2 import Game
from arena.v1.referee_pb2 import GameEnd, GameStart, PlayResponse, Turn

PLAYERS = [
    Player(penguins=[36, 0], fish=4, floes=2, forfeited=True),
    Player(unplaced=4),
    Player(penguins=[9], unplaced=2),
]
POSITION = Position(floes=[1, 0, *[1] * 58], players=PLAYERS)
TURN = Turn(
    seat=1,
    position=POSITION,
    legal_actions=[202, 1234],
    time_left_ms=57,
    bank_ms=7,
    recent_actions=[909, 3536],
)
FRAME = PlayResponse(turns=[TURN]).SerializeToString()

needs_core = pytest.mark.skipif(not COMPILED, reason="needs the compiled core")


def test_a_turn_is_one_line_of_words_after_one_with_the_last_moves():
    assert turn_line(2, FRAME) == (
        b"moves b2 f5-g5\n"
        b"turn 2 1 57 7 10111111/1111111/11111111/1111111/11111111/1111111/11111111/1111111 "
        b"g5,a1:4:2:0:out/-:0:0:4/b2:0:0:2 c1 e2-e5\n"
    )


@needs_core
@given(st.integers(2, 4), st.integers(0, 2**31 - 1), st.integers(1, 2**64 - 1))
def test_both_cores_write_the_same_lines(players, ms, id):
    control = TimeControl(move_time_ms=ms, bank_ms=ms // 3)
    game = RefereedGame(Game(id="é", bots="abcd"[:players], time_control=control), deal(ms, 0), 0)
    while not game.is_over:
        frame = game.write_turn(10**15)
        assert turn_line(id, frame) == python_turn_line.turn_line(id, frame)
        actions = game.turn().legal_actions
        game.answer(None if id % 50 == game.seat else actions[(id + ms) % len(actions)], "", ms)


@needs_core
@given(st.lists(st.tuples(st.integers(0, len(FRAME)), st.binary(max_size=3)), max_size=4))
def test_a_damaged_frame_gives_a_line_or_an_error(damage):
    frame = bytearray(FRAME)
    for place, data in damage:
        frame[place : place + 1] = data
    with suppress(ValueError):
        line = turn_line(1, bytes(frame))
        assert line.startswith((b"moves ", b"turn 1 ")) and line.endswith(b"\n")


@given(st.text("ae25 -\t>x", max_size=12))
def test_any_answer_is_an_action_or_says_what_one_looks_like(text):
    action, note = read_answer(text, Action(1234))
    assert str(action) == text.split()[0] if action is not None else "like e2-e5" in note


@given(st.lists(st.text(min_size=1) | st.just("é /\n" * 99), min_size=2, max_size=4))
def test_any_names_make_one_short_word_of_a_start_line(names):
    line = start_line(GameStart(game_id=names[0], bots=names)).decode("ascii")
    *before, word = line.split()
    assert len(before) == 5 and line.count("\n") == 1 and len(line) < 400
    for name, shown in zip(names, word.split("/"), strict=True):
        assert name.startswith(unquote(shown)) and (unquote(shown) == name or len(shown) > 50)


def test_games_are_told_in_order_though_a_stream_gives_starts_before_ends():
    results = [
        SeatResult(rank=2, fish=3, floes=2, ending=ENDING_TIMEOUT),
        SeatResult(rank=1, fish=9, floes=5, ending=ENDING_FINISHED),
    ]

    async def tell():
        link, control = StdioLink(), TimeControl(move_time_ms=50, bank_ms=7)
        for id in ("g1", "g2"):
            link.begin(GameStart(game_id=id, seat=1, bots=["a", "b"], time_control=control))
        link.end(GameEnd(game_id="g1", results=results))
        link.ask(FRAME, print)
        link.end(GameEnd(game_id="g2", aborted=True))
        told = link.their_input.read(4096)
        link.close()
        return told

    assert asyncio.run(tell()) == (
        b"hello\nstart g1 1 50 7 a/b\nend 2:3:2:out/1:9:5\n"
        b"start g2 1 50 7 a/b\n%bend aborted\n" % turn_line(1, FRAME)
    )


def hear(*pieces):
    """Return the answers to one turn, and the log, when the bot prints these pieces and ends."""

    async def listen():
        link, answers, log = StdioLink(), [], []
        link.listen(log.append)
        link.ask(FRAME, lambda *answer: answers.append(answer))
        for piece in pieces:
            link.their_output.write(piece)
            link.catch_up()
        link.close()
        return answers, b"".join(log).decode(errors="replace")

    return asyncio.run(listen())


OUTPUTS = {
    b"play 1 c1\n": ([(202, "")], ""),
    b"c1\n": ([], "c1\n"),
    b"\xef\xbb\xbf play  1\tE2-E5  so there\r\n": ([(1234, "so there")], ""),
    b"a\nplay 11 a1\nplay 1 c1\nplay 1 a1\n": ([(202, "")], "a\nplay 11 a1\nplay 1 a1\n"),
    b"I may play 1 a1\nplay 1 c1\n": ([(202, "")], "I may play 1 a1\n"),
    b"play 1 c1": ([(202, "")], ""),
}


@given(st.sampled_from(list(OUTPUTS)), st.lists(st.integers(0, 40), max_size=5))
def test_output_means_the_same_wherever_the_pipe_splits_it(output, cuts):
    ends = [0, *sorted(cuts), len(output)]
    assert hear(*map(output.__getitem__, map(slice, ends, ends[1:]))) == OUTPUTS[output]


def test_an_answer_is_found_at_the_end_of_other_output_however_long():
    answers, log = hear(b"thinking... play 1 c1\n")
    assert answers == [(202, "")] and "ran on from other output" in log
    answers, log = hear(*[b"x" * 30_000] * 10, b"play 1 c1\n")
    assert answers == [(202, "")] and log.count("x") == 300_000


def test_a_bot_that_reads_nothing_blocks_nobody():
    async def ask():
        link = StdioLink()
        for _ in range(10_000):
            link.ask(FRAME, print)
        first = link.their_input.read(20)
        link.close()
        return first

    assert asyncio.run(ask()).startswith(b"hello\nmoves b2 ")
