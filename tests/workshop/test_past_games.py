import json
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from arena.client.calls import Client
from arena.client.reviews import ask_for_review
from arena.review.game import review
from arena.review.own_ice import review_own_ice
from arena.rules import record
from fishbot.channel import Target
from tests.programs.scripts import script
from tests.rig import wait_for
from tests.samples import DATA, lines
from tests.workshop.test_play import write_bot

GAMES = DATA / "games.jsonl"
GAME = lines("games.jsonl")[0]


def test_an_arena_game_is_reviewed_and_its_bot_chooses_as_it_did(cli, arena):
    arena.finish(id := arena.create(["house-greedy", "house-random"], move_ms=60_000))
    game = arena.games(id)[0]
    again = json.loads(cli("game", "repro", game.id, "house-greedy", "--json", on=arena).stdout)
    assert again["differences"] == 0
    assert {turn["seat"] for turn in again["turns"]} == {list(game.bots).index("house-greedy")}
    seats = json.loads(cli("game", "review", game.id, "--json", on=arena).stdout)["seats"]
    assert [(s["bot"], s["fish"]) for s in seats] == [
        (bot, result.fish) for bot, result in zip(game.bots, game.results, strict=True)
    ]


def test_a_review_of_a_saved_file_prints_each_mistake_and_what_was_too_large(cli, tmp_path):
    (file := tmp_path / "saved.json").write_text(json.dumps([GAME], indent=1), encoding="utf-16")
    mistakes = [
        f"  {mistake.sentence}" for mistake in review_own_ice(record.from_json(GAME)).mistakes
    ]
    shown = cli("game", "review", file).stdout.splitlines()
    assert [line for line in shown if line.startswith("  ply")] == mistakes != []
    assert "too large to solve" in cli("game", "review", file, "--budget=1").stdout
    worst = review(played := record.from_json(GAME)).key_moves[0]
    assert shown[1] == f"  {(played.bots or ['seat 0', 'seat 1'])[worst.seat]}: {worst.sentence}"


@pytest.mark.long
def test_key_moves_wait_while_a_tournament_may_play_on_the_board(cli, arena, name):
    arena.register(absent := name())
    id = arena.create(["house-greedy", "house-random", absent], move_ms=60_000)
    game = wait_for(lambda: arena.games(id))[0]
    shown = cli("game", "review", game.id, on=arena).stdout
    assert "withheld while a tournament" in shown and "gave up" in shown and "cost" not in shown
    cli("tournament", "cancel", id, on=arena)
    found = json.loads(cli("game", "review", game.id, "--json", on=arena).stdout)
    assert found["why_missing"] is None and found["key_moves"] is not None
    assert [found["evaluations"][ply]["proved"] for ply in (0, -1)] == [False, True]


def test_an_arena_without_reviews_gives_a_reason_and_no_error(stack):
    server = grpc.server(stack.enter_context(ThreadPoolExecutor(1)))
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    stack.callback(server.stop, None)
    with Client(Target(address), None) as client:
        assert "older arena" in ask_for_review(client, "1").reason


@pytest.mark.parametrize("kind", ["file", "grpc", "stdio"])
@pytest.mark.long
def test_each_kind_of_bot_gets_the_seats_turns_and_is_waited_for(cli, tmp_path, kind):
    late = "print('thinking'); os.path.exists('slept') or (time.sleep(0.3), os.mkdir('slept'))"
    bot = script(tmp_path, think=late) if kind == "stdio" else write_bot(tmp_path, late)
    if kind == "grpc":
        bot.write_text(bot.read_text() + "import fishbot\nfishbot.run(choose)\n")
        bot = tmp_path / "bot.toml"
        bot.write_text("""run = '"$ARENA_PYTHON" -u first.py'\nprotocol = "grpc"\n""")
    flags = "--game=1", "--seat=1", "--move-time=1ms", "--json"
    done = cli("game", "repro", GAMES, bot, *flags, cwd=tmp_path)
    played = record.from_json(GAME)
    expected = [
        (number, str(position.legal_actions[0]), position.legal_actions[0] != ply.action)
        for number, (ply, position) in enumerate(
            zip(played.plies, record.positions(played), strict=False), 1
        )
        if ply.seat == 1
    ]
    assert [
        (t["ply"], t["now"], t["differs"]) for t in json.loads(done.stdout)["turns"]
    ] == expected
    assert "thinking" in done.stderr


@pytest.mark.parametrize(
    ("stage", "what"),
    [("load", "ended before it said `ready`"), ("think", "did not answer `turn`")],
)
def test_a_stdio_bot_that_ends_is_reported_with_its_output(cli, tmp_path, stage, what):
    bot = script(tmp_path, **{stage: "sys.exit('no weights')"})
    shown = cli("game", "repro", GAMES, bot, "--game=1", "--seat=1", status=1).stderr
    assert what in shown and "exit code 1" in shown and "  no weights" in shown


@pytest.mark.long
def test_a_projects_file_gets_that_projects_turns_and_is_shown_its_forfeit(cli, tmp_path):
    for name, line in (("ada", "if turn.position.players[turn.seat].fish: return 0"), ("bob", "0")):
        (tmp_path / name).mkdir()
        write_bot(tmp_path / name, line, "bot.py")
    cli("play", "ada/", "bob", "--boards=1", "--move-time=1m", "--export=g.jsonl", cwd=tmp_path)
    (tmp_path / "ada/bot.py").write_text((tmp_path / "ada/bot.py").read_text() + "# edited\n")
    shown = cli("game", "repro", "g.jsonl", "ada/bot.py", "--game=1", cwd=tmp_path).stdout
    assert "in 0 of 6 turns that ada/ had" in shown and "forfeit (illegal)" in shown


def test_a_debugger_stops_in_the_turn_and_the_pause_costs_no_time(cli, tmp_path):
    bot = write_bot(tmp_path, "breakpoint()")
    typed = "p turn.recent_actions\ntime.sleep(1)\np turn.time_left_ms > 0\ncontinue\n"
    done = cli("game", "repro", GAMES, bot, "--ply=12", "--move-time=1s", input=typed)
    assert f"(Pdb) [{GAME['plies'][10]['action']}]" in done.stderr
    assert "(Pdb) True" in done.stderr
    assert "of 1 turns" in done.stdout


def test_a_bot_that_thinks_until_its_time_is_up_still_answers(cli, tmp_path):
    bot = write_bot(tmp_path, "while turn.time_left_ms: time.sleep(0.001)")
    assert "of 1 turns" in cli("game", "repro", GAMES, bot, "--ply=1", "--move-time=20ms").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["review", GAMES, "--game=121"], "a place from 1 to 120"),
        (["review", DATA / "perft.jsonl"], "The game on line 1"),
        (["repro", GAMES, "house-random", "--game=1", "--ply=999"], "has only"),
        (["repro", GAMES, "house-random", "--game=1", "--seat=ada"], "has no seat 'ada'"),
    ],
)
def test_what_is_not_there_gets_one_line(cli, words, cause):
    (line,) = cli("game", *words, status=1).stderr.splitlines()
    assert cause in line
