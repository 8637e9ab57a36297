"""What the server gives to spectators."""

import json
import subprocess
from collections import Counter

import grpc
import pytest

from arena.client.calls import Client
from arena.common.errors import NotFound
from arena.scheduler.spectators import MOST_A_CALLER, safe_plies
from arena.system.children import clean_environment, python, spawn
from arena.v1 import games_pb2 as pb
from fishbot.channel import Target
from tests.rig import wait_for


def plies(*cells):
    return [101 * cell for cell in cells]


def running(arena, id):
    return arena.call("games", "GetGame", pb.GetGameRequest(id=id, allow_running=True)).game


@pytest.fixture
def watch(arena, stack):
    def watch(id, token=None):
        client = stack.enter_context(Client(Target(arena.address), token))
        request = pb.WatchGameRequest(id=id)
        return client.games.WatchGame(request, metadata=client.metadata, timeout=120)

    return watch


@pytest.mark.parametrize(
    ("others", "safe"),
    [
        ([], 5),
        ([()], 0),
        ([(1, 2)], 2),
        ([(3, 2)], 3),  # it could still come to the same position in another order
        ([(1, 9)], 5),
        ([(1, 2, 3, 4, 5, 6)], 5),
        ([(9,), (1,), (1, 2)], 1),
    ],
)
def test_a_ply_is_safe_once_no_other_game_can_reach_its_position(others, safe):
    assert safe_plies(plies(1, 2, 3, 4, 5), [plies(*other) for other in others]) == safe


def test_a_bot_cannot_copy_from_a_game_beside_its_own(arena, connect):
    champion, rival, copier, victim = bots = [connect(arena) for _ in range(4)]
    ids = [arena.create([b.name for b in two], 120_000, seed=77) for two in (bots[:2], bots[2:])]
    starts = {bot: bot.next("starts") for bot in bots}
    (first, second), (follower, _) = (
        sorted(two, key=lambda bot: starts[bot].seat)
        for two in ((champion, rival), (copier, victim))
    )
    first.reply(first.next("turns"))
    second.reply(second.next("turns"))
    first.next("turns")
    game = starts[champion].game_id
    assert not running(arena, game).replay.actions

    follower.reply(turn := follower.next("turns"), action=turn.legal_actions[-1])
    wait_for(lambda: running(arena, starts[copier].game_id).replay.actions)
    wait_for(lambda: len(running(arena, game).replay.actions) == 2)
    for id in ids:
        arena.cancel(id)


def test_a_watcher_gets_plies_at_once_and_notes_at_the_end(arena, connect, watch):
    bot = connect(arena)
    id = arena.create([bot.name, "house-greedy"], 120_000)
    start, turn = bot.next("starts"), bot.next("turns")
    listed = arena.call("games", "ListRunningGames", pb.ListRunningGamesRequest(bot=bot.name))
    assert ([game.id for game in listed.games], listed.total_size) == ([start.game_id], 1)
    with pytest.raises(NotFound):
        arena.call("games", "GetGame", pb.GetGameRequest(id=start.game_id))
    stream, unread = watch(start.game_id), watch(start.game_id)
    bot.reply(turn, note="mine")
    seen = next(u.game for u in stream if turn.legal_actions[0] in u.game.replay.actions)
    assert (seen.notes, seen.results) == ({}, [])
    end = bot.play_out()
    for watcher in (stream, unread, watch(start.game_id)):
        *earlier, last = (update.game for update in watcher)
        assert not any(game.notes or game.results for game in earlier)
        assert (last.results, list(last.notes.values())) == (end.results, ["mine"])
    arena.cancel(id)


def test_watchers_are_bounded_and_told_of_an_interruption(arena, connect, watch):
    bot = connect(arena)
    id = arena.create([bot.name, "house-greedy"], 120_000)
    game = bot.next("starts").game_id

    def admitted():
        try:
            return next(stream := watch(game, bot.token)) and stream
        except grpc.RpcError as error:
            assert error.code().name == "RESOURCE_EXHAUSTED"

    streams = [admitted() for _ in range(MOST_A_CALLER)]
    assert all(streams) and not admitted()
    streams.pop().cancel()
    streams.append(wait_for(admitted))
    arena.cancel(id)
    for stream in streams:
        with pytest.raises(grpc.RpcError, match="interrupted"):
            list(stream)
    assert Counter(stream.code().name for stream in streams) == {"ABORTED": MOST_A_CALLER}


def test_the_command_follows_a_game_to_its_result(arena, connect, cli, stack):
    bot = connect(arena)
    id = arena.create([bot.name, "house-greedy"], 120_000)
    game = bot.next("starts").game_id
    listed = cli("game", "list", "--running", f"--tournament={id}", "--json", on=arena).stdout
    assert [row["id"] for row in json.loads(listed)] == [game]
    command = python("arena", "game", "watch", f"--bot={bot.name}", f"--data={arena.data}")
    process = spawn(command, env=clean_environment(), stdout=subprocess.PIPE, text=True)
    stack.enter_context(process)
    stack.callback(process.kill)
    assert game in process.stdout.readline()
    end = bot.play_out()
    output = process.stdout.read()
    arena.cancel(id)
    assert process.wait() == 0
    assert output.count(" ms\n") == len(running(arena, game).replay.actions)
    assert all(f"{result.fish} fish on {result.floes} floes" in output for result in end.results)


def test_a_rating_has_the_form_of_its_last_ten_games(arena, connect):
    bot = connect(arena).play_on()
    arena.finish(id := arena.create([bot.name, "house-random"], boards=6))
    due = []
    for game in arena.games(id)[-10:]:
        own, other = game.results[:: 1 if game.bots[0] == bot.name else -1]
        due.append(1 if own.rank < other.rank else 0.5 if own.rank == other.rank else 0)
    assert arena.ratings()[bot.name].form == due


def test_a_bots_games_in_one_tournament_are_found_among_its_others(arena, connect):
    bots = [connect(arena).play_on().name for _ in range(3)]
    ids = [arena.finish(arena.create(bots)).id for _ in range(3)]
    request = pb.ListGamesRequest(tournament_id=ids[1], bot=bots[0], page_size=3)
    with arena.client() as client:
        pages = [list(page.games) for page in client.pages(client.games.ListGames, request)]
    theirs = [game.id for game in reversed(arena.games(ids[1])) if bots[0] in game.bots]
    assert [[game.id for game in page] for page in pages] == [theirs[:3], theirs[3:]]
