"""An arena with a long and untidy history, and its pages."""

import itertools
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from google.protobuf.timestamp_pb2 import Timestamp

import fishbot
from arena.v1.bots_pb2 import DisqualifyBotRequest, UpdateBotRequest
from arena.v1.games_pb2 import ListRunningGamesRequest, VoidGameRequest
from arena.v1.ladder_pb2 import StopLadderRequest
from arena.v1.ratings_pb2 import ListRatingsRequest
from arena.v1.schedules_pb2 import CreateScheduleRequest, GetScheduleRequest, Schedule
from tests.hosted.hosts import host, python_bot, with_sandbox
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.web import Web
from tests.wire_bots import WireBot

ONE, TWO = "the-penguins-of-class-5b-team-01", "the-penguins-of-class-5b-team-02"
PATIENCE = 600  # seconds for a test, with the making of the arena


@dataclass
class Untidy:
    arena: Arena
    web: Web
    tokens: dict[str, str]
    ids: dict[str, str]
    """The tournaments, by what they are there for."""


def last_action(bot, turn):
    bot.reply(turn, action=turn.legal_actions[-1])


def some_action(bot, turn):
    bot.reply(turn, action=turn.legal_actions[sum(turn.legal_actions) % len(turn.legal_actions)])


def no_action(bot, turn):
    bot.reply(turn, action=None)


def void(arena, game):
    arena.call("games", "VoidGame", VoidGameRequest(id=game.id, reason="A power cut", force=True))


@contextmanager
def untidy_arena(folder):
    flags = "--runner", "--calls-per-second=10000", "--registration=open"
    with Arena(folder, *flags) as arena, ExitStack() as stack:
        with_sandbox(arena)
        names = "ada", "bob", "clumsy", "cheat", "ghost", "stray", ONE, TWO
        tokens, ids = {name: arena.register(name) for name in names}, {}

        def connect(name, version, answer=None):
            bot = WireBot(
                arena.address, name, tokens[name], seconds=PATIENCE, version=version, capacity=4
            )
            return stack.enter_context(bot).play_on(answer)

        def play(what, bots, **options):
            ids[what] = arena.finish(arena.create(bots, seed=1, **options)).id

        old = connect("ada", "old", no_action)
        connect("bob", "", last_action)
        connect("clumsy", "<v 1&>", no_action)
        connect("cheat", "1", some_action)
        connect(ONE, "1")
        connect(TWO, "1")
        play("first", ["ada", "bob", "cheat"], boards=2)
        void(arena, next(game for game in arena.games(ids["first"]) if "cheat" not in game.bots))
        arena.finish(ids["first"])
        old.close()
        wait_for(lambda: not next(bot for bot in arena.bots() if bot.name == "ada").online)
        connect("ada", "new", some_action)
        play("long", ["ada", "bob"], boards=3)
        play("absent", ["ada", "clumsy", "ghost", "cheat"], patience_ms=1)
        play("three", ["ada", "bob", "clumsy", "ghost"], players=3, patience_ms=1)
        bots = ["ada", "bob", "clumsy", "house-greedy", ONE, TWO]
        play("bracket", bots, bracket={"groups": 2, "playoff": 5})
        play("level", [ONE, TWO], bracket={"playoff": 2, "extra_boards": 1})
        play("swiss", bots[:2] + bots[3:], swiss={"rounds": 3, "playoff": 2})
        play("walkovers", ["stray", "ghost"], boards=105, patience_ms=1, unrated=True)

        tokens["hosted"], first = host(arena, "hosted", python_bot(folder / "first"))
        play("hosted", ["hosted", "bob"])
        second = python_bot(folder / "second", think="raise ValueError")
        assert fishbot.submit(second, address=arena.address, token=tokens["hosted"]).passed
        play("crashes", ["hosted", "bob"])
        play("versions", ["hosted", f"hosted@{first}", "ada"], unrated=True)
        (now := Timestamp()).GetCurrentTime()
        grading = {"grading": {"references": ["house-random"]}, "versions_as_of": now}
        play("grading", ["hosted", "ghost"], **grading)
        play("hidden", ["ada", "bob"], hidden=True)
        play("match", ["ada", "bob", ONE, TWO], players=4, unrated=True)

        arena.start_ladder(time_control={"move_time_ms": 5000}, precision=5)
        wait_for(lambda: sum(not game.tournament_id for game in arena.games()) > 10)
        arena.call("ladder", "StopLadder", StopLadderRequest())
        running = ListRunningGamesRequest(ladder=True)
        wait_for(lambda: not arena.call("games", "ListRunningGames", running).games)
        void(arena, next(game for game in arena.games() if not game.tournament_id))
        arena.call("bots", "DisqualifyBot", DisqualifyBotRequest(name="cheat", reason="It copied."))
        request = ListRatingsRequest(bot="cheat")
        wait_for(
            lambda: not any(r.games for r in arena.call("ratings", "ListRatings", request).ratings)
        )
        request = UpdateBotRequest(bot={"name": "bob", "tags": ["alone"], "author": "Zoë Frost"})
        request.update_mask.paths.extend(["tags", "author"])
        arena.call("bots", "UpdateBot", request)
        _skip_a_run(arena)
        stack.close()
        with Web(arena) as web:
            yield Untidy(arena, web, tokens, ids)
        assert "Traceback" not in web.log_file.read_text() + arena.log()


def _skip_a_run(arena):
    (soon := Timestamp()).GetCurrentTime()
    soon.seconds += 2
    schedule = Schedule(name="once", run_time=soon, tournament={"tag": "nobody"})
    arena.call("schedules", "CreateSchedule", CreateScheduleRequest(schedule=schedule))
    request = GetScheduleRequest(name="once")
    wait_for(lambda: arena.call("schedules", "GetSchedule", request).schedule.runs)


_pairs = itertools.count()


@contextmanager
def stalled_semi_final(arena):
    """Yield a new bracket's id while a game of its semi-final waits for a reply. Then cancel it."""
    names = [f"slow{next(_pairs)}" for _ in range(3)]
    with ExitStack() as stack:
        for name in names:
            bot = stack.enter_context(
                WireBot(arena.address, name, arena.register(name), seconds=PATIENCE)
            )
            bot.play_on(lambda bot, turn: bot.games_ended == 4 or bot.reply(turn))
        id = arena.create(names, move_ms=PATIENCE * 1000, bracket={"playoff": 3})
        stack.callback(arena.cancel, id)
        request = ListRunningGamesRequest(tournament_id=id, filter={"knockout": True})
        wait_for(lambda: arena.call("games", "ListRunningGames", request).games)
        yield id
