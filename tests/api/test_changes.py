"""Every change happens wholly or not at all, whenever its caller leaves.

Each changing RPC is cancelled at the worst moment: after Redis has taken its first write, and
before the server has heard so.
"""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc
import pytest
from google.protobuf import descriptor_pb2, message_factory

import fishbot
from arena.client.calls import Client
from arena.common.errors import ArenaError, NotFound, Unauthenticated, Unavailable
from arena.house import BOTS
from arena.v1 import (
    arena_pb2,
    bots_pb2,
    games_pb2,
    ladder_pb2,
    runners_pb2,
    schedules_pb2,
    staff_pb2,
    submissions_pb2,
    tournaments_pb2,
    web_sessions_pb2,
)
from fishbot.channel import Target, authorization
from tests.api.test_access import served_methods
from tests.hosted.hosts import host, python_bot, runners, with_sandbox
from tests.rig import wait_for
from tests.rig.outside_redis import OutsideRedis
from tests.rig.wire import Wire

pytestmark = pytest.mark.long

CONVERSATIONS = {"RefereeService.Play", "RunnerService.Work"}  # they write nothing themselves
IN_MEMORY = {
    f"HumanGameService.{name}" for name in ("CreateHumanGame", "PlayHumanTurn", "GiveUpHumanGame")
}


class SlowRedis(Wire):
    """Passes the next write that holds `word` on to Redis, and keeps its reply until `go`."""

    def __init__(self, port):
        super().__init__(port)
        self.word, self._slow = None, None
        self.written, self.go = threading.Event(), threading.Event()

    def delay(self, word):
        self.written.clear(), self.go.clear()
        self.word = word.encode()

    def _relay(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if self.word and self.word in data and b"FENCED" in data:
                    self.word, self._slow = None, sink
                elif source is self._slow:
                    self._slow = None
                    self.written.set()
                    self.go.wait()
                sink.sendall(data)
        sink.close()


class World:
    def __init__(self, arena, redis):
        self.arena, self.redis, self.token = arena, redis, arena.admin_token
        with Target(arena.address).channel() as channel:
            self.methods = served_methods(channel)

    def abandon(self, rpc, word, *requests):
        """Make the call, and leave it while the server waits to hear of its write."""
        method = self.methods[rpc]
        kind = message_factory.GetMessageClass(method.input_type)
        left = f"arena_rpcs_total{{code=CANCELLED,method={method.name}}}"
        self.redis.delay(word)
        with Target(self.arena.address).channel() as channel:
            call = channel.stream_stream(f"/{method.containing_service.full_name}/{method.name}")
            frames = (kind(**fields).SerializeToString() for fields in requests)
            outcome = call(frames, metadata=authorization(self.token))
            assert self.redis.written.wait(60), f"{rpc} wrote nothing"
            outcome.cancel()
            wait_for(lambda: self.arena.metrics().get(left))
        self.redis.go.set()

    def ask(self, service, method, request):
        """Return the response, or the class of the error."""
        try:
            return self.arena.call(service, method, request)
        except ArenaError as error:
            return type(error)

    def accepts(self, token):
        with Client(Target(self.arena.address), token) as client, suppress(Unauthenticated):
            return bool(client.call(client.arena.GetArena, arena_pb2.GetArenaRequest()))
        return False

    def bot(self, name):
        return next((bot for bot in self.arena.bots() if bot.name == name), None)

    def submissions(self):
        request = submissions_pb2.ListSubmissionsRequest(bot="ada")
        return self.arena.call("submissions", "ListSubmissions", request).submissions

    def schedule(self):
        return self.ask("schedules", "GetSchedule", schedules_pb2.GetScheduleRequest(name="s"))

    def waits(self, id):
        """Return what the scheduler, which follows the store in memory, says of a tournament."""
        found = self.ask(
            "tournaments", "GetTournament", tournaments_pb2.GetTournamentRequest(id=id)
        )
        return "" if found is NotFound else found.tournament.waiting_for

    def backup(self):
        with self.arena.client() as client:
            pieces = client.arena.Backup(arena_pb2.BackupRequest(), metadata=client.metadata)
            return [{"data": piece.data} for piece in pieces]

    def state(self):
        tournaments = self.ask(
            "tournaments", "ListTournaments", tournaments_pb2.ListTournamentsRequest()
        )
        bots = [(bot.name, bot.title, bot.hosted_version) for bot in self.arena.bots()]
        return bots, list(self.submissions()), tournaments, self.arena.games()


def changes(world, tmp_path):
    """Yield each RPC with a word of its first write, its request, and the test that it is done."""
    arena, first = world.arena, host(world.arena, "ada", python_bot(tmp_path / "first"))[1]
    tokens = {name: arena.register(name) for name in ("rotated", "revoked", "away")}
    played = arena.finish(arena.create(["ada", "house-random"])).id
    runner_token = arena.call(
        "runners", "RotateRunnerToken", runners_pb2.RotateRunnerTokenRequest()
    )

    yield "BotService.RegisterBot", "arena:bots", {"name": "new"}, lambda: world.bot("new")
    rows = {"bots": [{"bot": {"name": "imported"}}]}
    yield "BotService.ImportBots", "imported", rows, lambda: world.bot("imported")
    retitle = {"bot": {"name": "new", "title": "Title"}, "update_mask": {"paths": ["title"]}}
    yield "BotService.UpdateBot", "Title", retitle, lambda: world.bot("new").title
    for rpc, name in (("RotateBotToken", "rotated"), ("RevokeBotToken", "revoked")):
        token = tokens[name]
        yield f"BotService.{rpc}", name, {"name": name}, lambda t=token: not world.accepts(t)
    cheater, ruling = arena.register("cheater"), {"name": "cheater", "reason": "A test."}
    yield "BotService.DisqualifyBot", "rulings", ruling, lambda: not world.accepts(cheater)
    yield "BotService.ReinstateBot", "rulings", {"name": "cheater"}, lambda: world.accepts(cheater)

    # A new session's secret is lost with the reply, so what shows is that the oldest makes way.
    request = web_sessions_pb2.CreateWebSessionRequest()
    secrets = [arena.call("web_sessions", "CreateWebSession", request).secret for _ in range(10)]
    for rpc, secret in (("CreateWebSession", secrets[0]), ("DeleteWebSession", secrets[-1])):
        yield f"WebSessionService.{rpc}", "web-sessions", {}, lambda s=secret: not world.accepts(s)

    code = (python_bot(tmp_path / "second", pick=-1) / "bot.py").read_bytes()
    upload = {"bot": "ada", "file_name": "bot.py", "data": code}
    yield (
        "SubmissionService.Submit",
        "archive",
        upload,
        lambda: world.bot("ada").hosted_version != first,
    )
    second = {"bot": "ada", "version": world.bot("ada").hosted_version}
    back = {"bot": "ada", "version": first}
    yield (
        "SubmissionService.UseVersion",
        first,
        back,
        lambda: world.bot("ada").hosted_version == first,
    )
    yield (
        "SubmissionService.DeleteVersion",
        "UNLINK",
        second,
        lambda: world.submissions()[1].deleted,
    )

    spec, id = {"bots": ["new", "away"]}, {"id": "2"}
    service = "TournamentService"
    yield (
        f"{service}.CreateTournament",
        "tables",
        {"tournament": spec},
        lambda: "new, away" in world.waits("2"),
    )
    yield (
        f"{service}.WithdrawBot",
        "control",
        id | {"bot": "new"},
        lambda: "for away" in world.waits("2"),
    )
    yield f"{service}.PauseTournament", "control", id, lambda: "paused" in world.waits("2")
    yield f"{service}.ResumeTournament", "control", id, lambda: "for away" in world.waits("2")
    yield (
        f"{service}.CancelTournament",
        "SREM', running, id",
        id,
        lambda: not arena.metrics()["arena_games_pending"],
    )

    yield (
        "GameService.VoidGame",
        "HSETNX', voids",
        {"id": arena.games(played)[0].id},
        lambda: len(arena.games(played)) == 3,
    )
    arena.finish(played)
    span = {"runner": runners(arena)[0].name, "start_time": {"seconds": 1}}
    yield (
        "GameService.VoidRunnerGames",
        "HSETNX', voids",
        span,
        lambda: len(arena.games(played)) == 5,
    )
    arena.finish(played)

    schedule = {"name": "s", "run_time": {"seconds": int(time.time()) + 9999}, "tournament": spec}
    service, name = "ScheduleService", {"name": "s"}
    yield (
        f"{service}.CreateSchedule",
        "schedules",
        {"schedule": schedule},
        lambda: world.schedule() is not NotFound,
    )
    edit = {"schedule": name | {"cron": "0 0 1 1 *"}, "update_mask": {"paths": ["cron"]}}
    yield f"{service}.UpdateSchedule", "schedules", edit, lambda: world.schedule().schedule.cron
    yield f"{service}.PauseSchedule", "schedules", name, lambda: world.schedule().schedule.paused
    yield (
        f"{service}.ResumeSchedule",
        "schedules",
        name,
        lambda: not world.schedule().schedule.paused,
    )
    yield f"{service}.RunSchedule", "schedules", name, lambda: "new, away" in world.waits("3")
    yield f"{service}.DeleteSchedule", "schedules", name, lambda: world.schedule() is NotFound

    final = {"id": arena.create(["new", "away"], hidden=True)}
    yield (
        "TournamentService.RevealTournament",
        "arena:hidden",
        final,
        lambda: not arena.tournament(final["id"]).hidden,
    )

    def staff():
        return arena.call("staff", "ListStaffMembers", staff_pb2.ListStaffMembersRequest()).names

    yield "StaffService.AddStaffMember", "staff:tom", {"name": "tom"}, staff
    yield "StaffService.RevokeStaffMember", "staff:tom", {"name": "tom"}, lambda: not staff()

    def ladders():
        return arena.call("ladder", "ListLadders", ladder_pb2.ListLaddersRequest()).ladders

    yield "LadderService.StartLadder", "arena:ladders", {"ladder": {"tag": "nobody"}}, ladders
    yield "LadderService.StopLadder", "arena:ladders", {}, lambda: not ladders()

    def arena_name():
        return arena.call("arena", "GetArena", arena_pb2.GetArenaRequest()).arena.name

    yield "ArenaService.UpdateFrontPage", "arena:front-page", {"name": "Cup"}, arena_name

    def runner_is_refused():
        with Client(Target(arena.address), runner_token.token) as client:
            fetch = client.runners.FetchCode(
                runners_pb2.FetchCodeRequest(), metadata=client.metadata
            )
            return fetch.code() is grpc.StatusCode.UNAUTHENTICATED

    yield "RunnerService.RotateRunnerToken", "@runner", {}, runner_is_refused

    yield "BotService.EraseBot", "erasures", {"name": "cheater"}, lambda: not world.bot("cheater")


def test_a_change_is_finished_although_its_caller_leaves(new_arena, stack, tmp_path):
    def start(name, *flags):
        redis = stack.enter_context(OutsideRedis(tmp_path / name))
        slow = stack.enter_context(SlowRedis(redis.port))
        return World(new_arena(f"--redis=redis://{slow.address}", "--house-bots", *flags), slow)

    world, tried = start("redis", "--runner"), CONVERSATIONS | IN_MEMORY
    with_sandbox(world.arena)
    for rpc, word, request, is_done in changes(world, tmp_path):
        assert not is_done(), rpc
        world.abandon(rpc, word, request)
        wait_for(is_done)
        tried.add(rpc)
    before, backup = world.state(), world.backup()

    world.abandon("ArenaService.RotateAdminToken", "@admin", {})
    wait_for(lambda: not world.accepts(world.token))
    world.arena.stop()
    with_sandbox(world.arena.start())
    assert world.state() == before

    # A restore reads and writes by turns, so one whose caller leaves is either whole or undone.
    empty = start("empty")
    empty.abandon("ArenaService.Restore", "restoring", *backup)
    bots = wait_for(
        lambda: getattr(empty.ask("bots", "ListBots", bots_pb2.ListBotsRequest()), "bots", None)
    )
    games = empty.arena.call("games", "ListGames", games_pb2.ListGamesRequest()).games
    assert (len(bots), len(games)) in ((len(BOTS), 0), (len(before[0]), len(before[3])))

    read_only = descriptor_pb2.MethodOptions.NO_SIDE_EFFECTS
    changing = {
        n for n, m in world.methods.items() if m.GetOptions().idempotency_level != read_only
    }
    assert tried | {"ArenaService.RotateAdminToken", "ArenaService.Restore"} == changing


def test_a_rotation_whose_reply_was_lost_still_ends_the_old_token(
    new_arena, outside_redis, stack, connect
):
    slow = stack.enter_context(SlowRedis(outside_redis.port))
    world = World(new_arena(f"--redis=redis://{slow.address}"), slow)
    bot = connect(world.arena)
    slow.delay("credentials")
    rotation = bots_pb2.RotateBotTokenRequest(name=bot.name)
    assert world.ask("bots", "RotateBotToken", rotation).status == "UNAVAILABLE"
    slow.go.set()
    assert bot.ending()[0] == "UNAUTHENTICATED" and not world.accepts(bot.token)


def test_an_arena_whose_code_was_half_deleted_can_be_backed_up(new_arena, outside_redis, tmp_path):
    arena = with_sandbox(new_arena(f"--redis={outside_redis.url}", "--runner"))
    token, _ = host(arena, "ada", python_bot(tmp_path))
    outside_redis.client.delete(*outside_redis.client.keys("arena:archive:*"))
    backup, copy = World(arena, None).backup(), World(new_arena(), None)
    with copy.arena.client() as client:
        pieces = (arena_pb2.RestoreRequest(**piece) for piece in backup)
        client.arena.Restore(pieces, metadata=client.metadata)
    assert copy.submissions()[0].deleted and not copy.bot("ada").hosted_version
    arena.stop()
    with_sandbox(arena.start())
    assert fishbot.submit(tmp_path / "bot.py", address=arena.address, token=token).passed
    assert not any(submission.deleted for submission in World(arena, None).submissions()[:1])


def test_a_call_that_a_stopping_server_cuts_off_is_reported_as_an_outage(new_arena, outside_redis):
    arena = new_arena("--house-bots", f"--redis={outside_redis.url}")
    [game, _] = arena.games(arena.finish(arena.create(["house-random", "house-greedy"])).id)
    arena.child("results.worker").suspend()  # a void waits for it
    with ThreadPoolExecutor() as pool:
        call = pool.submit(arena.call, "games", "VoidGame", games_pb2.VoidGameRequest(id=game.id))
        wait_for(lambda: len(arena.games()) == 3)
        assert arena.stop() == 0
        with pytest.raises(Unavailable, match="look whether it did"):
            call.result()
