"""Who may call what."""

import json
import subprocess
from contextlib import suppress

import grpc
import pytest
import trustme
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.empty_pb2 import Empty
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from arena.client.calls import Client
from arena.common.errors import AlreadyExists, Denied, Invalid, Unauthenticated
from arena.system.children import clean_environment, python, spawn
from arena.v1 import bots_pb2 as pb
from arena.v1.arena_pb2 import GetArenaRequest
from arena.v1.staff_pb2 import AddStaffMemberRequest
from fishbot.channel import Target, authorization
from tests.rig.http_api import HttpClient

CALLERS = ("nobody", "wrong token", "another bot", "the bot", "staff", "admin")
# For each caller: + is let in, ? is UNAUTHENTICATED, - is PERMISSION_DENIED, and r is let in
# unless the arena is private.
ACCESS = {
    "RefereeService.Play": "??++--",
    "BotService.RegisterBot": "+?++++",
    "BotService.GetBot": "r?++++",
    "BotService.ListBots": "r?++++",
    "BotService.UpdateBot": "??-+++",
    "BotService.ImportBots": "??--++",
    "BotService.ListRosterRows": "??--++",
    "BotService.DisqualifyBot": "??--++",
    "BotService.ReinstateBot": "??--++",
    "BotService.EraseBot": "??---+",
    "BotService.RotateBotToken": "??-+++",
    "BotService.RevokeBotToken": "??-+++",
    "WebSessionService.CreateWebSession": "??++++",
    "WebSessionService.DeleteWebSession": "??++++",
    "TournamentService.CreateTournament": "??--++",  # but see the test of matches
    "TournamentService.GetTournament": "r?++++",
    "TournamentService.ListTournaments": "r?++++",
    "TournamentService.CancelTournament": "??--++",
    "TournamentService.GetCrossTable": "r?++++",
    "TournamentService.PauseTournament": "??--++",
    "TournamentService.ResumeTournament": "??--++",
    "TournamentService.WithdrawBot": "??--++",
    "TournamentService.RevealTournament": "??--++",
    "ScheduleService.CreateSchedule": "??--++",
    "ScheduleService.UpdateSchedule": "??--++",
    "ScheduleService.GetSchedule": "r?++++",
    "ScheduleService.ListSchedules": "r?++++",
    "ScheduleService.PauseSchedule": "??--++",
    "ScheduleService.ResumeSchedule": "??--++",
    "ScheduleService.DeleteSchedule": "??--++",
    "ScheduleService.RunSchedule": "??--++",
    "GameService.VoidGame": "??--++",
    "GameService.VoidRunnerGames": "??--++",
    "HumanGameService.ListOpponents": "r?++++",
    "HumanGameService.CreateHumanGame": "r?++++",
    "HumanGameService.GetHumanGame": "r?++++",
    "HumanGameService.PlayHumanTurn": "r?++++",
    "HumanGameService.GiveUpHumanGame": "r?++++",
    "GradeService.ListGradings": "??--++",
    "GradeService.ListGrades": "??--++",
    "LadderService.StartLadder": "??--++",
    "LadderService.StopLadder": "??--++",
    "LadderService.ListLadders": "r?++++",
    "LadderService.ListVersionSummaries": "r?++++",
    "RatingService.GetRating": "r?++++",
    "RatingService.ListRecords": "r?++++",
    "GameService.GetGame": "r?++++",
    "GameService.ListGames": "r?++++",
    "GameService.ListRunningGames": "r?++++",
    "GameService.WatchGame": "r?++++",
    "GameService.ReviewGame": "r?++++",
    "ArenaService.GetThroughput": "r?++++",
    "RatingService.ListRatings": "r?++++",
    "SubmissionService.Submit": "??-+++",
    "SubmissionService.GetSubmission": "??-+++",
    "SubmissionService.ListSubmissions": "??-+++",
    "SubmissionService.UseVersion": "??-+++",
    "SubmissionService.DeleteVersion": "??-+++",
    "SubmissionService.DownloadVersion": "??-+++",
    "SubmissionService.ListLogs": "??-+++",
    "SubmissionService.GetSoftware": "r?++++",
    "RunnerService.Work": "??----",
    "RunnerService.FetchCode": "??----",
    "RunnerService.ListRunners": "??--++",
    "RunnerService.RotateRunnerToken": "??---+",
    "StaffService.AddStaffMember": "??---+",
    "StaffService.ListStaffMembers": "??---+",
    "StaffService.RevokeStaffMember": "??---+",
    "StaffService.ListAuditEntries": "??--++",
    "ArenaService.GetArena": "+?++++",
    "ArenaService.GetFrontPage": "r?++++",
    "ArenaService.UpdateFrontPage": "??---+",
    "ArenaService.Backup": "??---+",
    "ArenaService.Restore": "??---+",
    "ArenaService.RotateAdminToken": "??---+",  # last, as it ends the admin's token
}


def served_methods(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    pool = descriptor_pool.DescriptorPool(database)
    names = [name for name in database.get_services() if not name.startswith("grpc.")]
    services = map(pool.FindServiceByName, names)
    return {f"{s.name}.{method.name}": method for s in services for method in s.methods}


def code_by_grpc(arena, channel, method, request, token):
    call = channel.stream_stream(f"/{method.containing_service.full_name}/{method.name}")
    outcome = call(iter([request.SerializeToString()]), metadata=authorization(token))
    with suppress(grpc.RpcError):
        list(outcome)
    return outcome.code().name


def code_by_http(arena, channel, method, request, token):
    client = HttpClient(f"http://127.0.0.1:{arena.http_port}", token)
    if method.name == "Submit":
        answer = client.submit(request.bot, [])
    else:
        rpc = f"{method.containing_service.name}/{method.name}"
        answer = client.call(rpc, **json_format.MessageToDict(request))
    return "OK" if answer.status == 200 else answer.json["code"].upper()


@pytest.mark.parametrize(
    "code_of", [code_by_grpc, pytest.param(code_by_http, marks=pytest.mark.long)]
)
@pytest.mark.parametrize("private", [False, True])
def test_every_rpc_lets_in_exactly_its_callers(new_arena, name, private, code_of):
    arena = new_arena(*["--private"] * private, *["--web"] * (code_of is code_by_http))
    with Target(arena.address).channel() as channel:
        methods = served_methods(channel)
        assert set(methods) == set(ACCESS)
        other, _ = arena.register("other"), arena.register("third")
        tournament = arena.create(["other", "third"])
        staff = arena.call("staff", "AddStaffMember", AddStaffMemberRequest(name="tom")).token
        for rpc, expected in ACCESS.items():
            method, found = methods[rpc], ""
            is_stream = method.client_streaming or method.server_streaming
            if code_of is code_by_http and is_stream and method.name != "Submit":
                assert code_of(arena, channel, method, Empty(), None) == "UNIMPLEMENTED"
                continue
            for caller in CALLERS:
                bot = name()
                tokens = (None, "fish_00", other, arena.register(bot), staff, arena.admin_token)
                request = message_factory.GetMessageClass(method.input_type)()
                for field in {"name", "bot", "id"} & set(method.input_type.fields_by_name):
                    if rpc == "BotService.UpdateBot":
                        request.bot.name = bot
                    else:
                        setattr(request, field, tournament if field == "id" else bot)
                code = code_of(arena, channel, method, request, tokens[CALLERS.index(caller)])
                assert code not in ("INTERNAL", "UNKNOWN", "UNAVAILABLE", "UNIMPLEMENTED")
                marks = {"UNAUTHENTICATED": "?", "PERMISSION_DENIED": "-"}
                found += marks.get(code, "+")
            assert (rpc, found) == (rpc, expected.replace("r", "?" if private else "+"))
        check = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert check.status == check.SERVING


def register(arena, name, **fields):
    with Client(Target(arena.address), None) as client:
        return client.call(client.bots.RegisterBot, pb.RegisterBotRequest(name=name, **fields))


def owner(arena, token):
    with Client(Target(arena.address), token) as client:
        return client.call(client.arena.GetArena, GetArenaRequest()).caller_bot


@pytest.mark.parametrize("bad", ["", "-a", "a b", "é", "a" * 33, "a\n", "House-mine", "\u212a"])
def test_a_bad_name_is_refused(arena, bad):
    with pytest.raises(Invalid, match=r"name|Names"):
        register(arena, bad)


def test_a_retried_registration_works_until_the_bot_has_connected(arena, connect, name):
    bot = name()
    tokens = [register(arena, bot.upper(), request_id="mine").token for _ in range(2)]
    assert [owner(arena, token) for token in tokens] == [bot, bot]
    for request_id in ("", "another"):
        with pytest.raises(AlreadyExists):
            register(arena, bot, request_id=request_id)
    connect(arena, again=type("Bot", (), {"name": bot, "token": tokens[0]}))
    with pytest.raises(AlreadyExists):
        register(arena, bot, request_id="mine")


def test_rotating_or_revoking_a_token_ends_its_streams(arena, connect):
    bot = connect(arena)
    silent = connect(arena, again=bot, say_hello=False)
    new = arena.call("bots", "RotateBotToken", pb.RotateBotTokenRequest(name=bot.name)).token
    silent.send(hello={})
    assert bot.ending()[0] == silent.ending()[0] == "UNAUTHENTICATED"
    with pytest.raises(Unauthenticated):
        owner(arena, bot.token)
    bot.token = new
    bot = connect(arena, again=bot)
    arena.call("bots", "RevokeBotToken", pb.RevokeBotTokenRequest(name=bot.name))
    assert bot.ending() == ("UNAUTHENTICATED", "The token was revoked. Ask the organiser.")
    with pytest.raises(Denied, match="house bot"):
        arena.call("bots", "RotateBotToken", pb.RotateBotTokenRequest(name="house-random"))


def test_tokens_are_neither_stored_nor_logged(new_arena, connect, cli):
    arena = new_arena("--log-level=debug", "--log-format=json")
    bot, first = connect(arena), arena.admin_token
    second = json.loads(cli("rotate-admin-token", "--json", on=arena).stdout)["token"]
    assert arena.admin_token == second
    with pytest.raises(Unauthenticated):
        owner(arena, first)
    arena.stop()
    files = [arena.log_file, *(f for f in (arena.data / "redis").rglob("*") if f.is_file())]
    written = b"".join(file.read_bytes() for file in files)
    assert bot.name.encode() in written
    assert not any(token.encode() in written for token in (bot.token, first, second))
    assert (arena.data / "admin-token").stat().st_mode & 0o077 == 0
    lines = [json.loads(line) for line in arena.log().splitlines()]
    assert {"level": "info", "message": "Bot connected", "bot": bot.name}.items() <= next(
        line for line in lines if line["message"] == "Bot connected"
    ).items()


def test_registration_by_invitation_takes_the_code(new_arena):
    arena = new_arena("--invitation-code=sésame")
    for code in ("", "sesame"):
        with pytest.raises(Denied, match="invitation code"):
            register(arena, "ada", invitation_code=code)
    assert register(arena, "ada", invitation_code="sésame").token


def test_beyond_loopback_takes_tls_or_a_flag_and_closes_registration(new_arena, cli):
    assert "--insecure" in cli("serve", "--host=0.0.0.0", status=2).stderr
    arena = new_arena("--host=0.0.0.0", "--insecure")
    with pytest.raises(Denied, match="closed"):
        register(arena, "ada")
    assert arena.register("ada")


@pytest.mark.long
def test_the_server_the_cli_and_the_sdk_speak_tls(new_arena, cli, tmp_path, stack):
    authority, pem, ca = trustme.CA(), tmp_path / "server.pem", tmp_path / "ca.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.cert_pem.write_to_path(ca)
    arena = new_arena("--house-bots", f"--tls-cert={pem}", f"--tls-key={pem}")
    assert "add --tls" in cli("bot", "list", "--addr", arena.address, status=1).stderr
    assert "--tls-ca" in cli("bot", "list", "--addr", arena.address, "--tls", status=1).stderr
    env = {"ARENA_ADDR": arena.address, "ARENA_TLS_CA": str(ca)}
    cli("bot", "register", "ada", env=env)
    env |= clean_environment() | {"ARENA_DATA": str(tmp_path / "user")}
    command = python("arena", "bot", "run", "ada", "house-greedy")
    stack.callback(spawn(command, env=env, stderr=subprocess.DEVNULL).kill)
    cli("tournament", "create", "--bots=ada,house-random", "--boards=1", "--wait", on=arena)
    wrong = cli("serve", "--port=0", f"--tls-cert={ca}", f"--tls-key={ca}", status=1)
    assert "not a PEM certificate and its unencrypted key" in wrong.stderr


def test_only_the_admin_sets_tags_or_ends_a_retirement(arena, connect):
    bot = connect(arena)
    request = pb.UpdateBotRequest(bot=pb.Bot(name=bot.name, title="Mine", tags=["final"]))
    with Client(Target(arena.address), bot.token) as client:
        request.update_mask.paths.append("title")
        changed = client.call(client.bots.UpdateBot, request).bot
        assert (changed.title, changed.tags) == ("Mine", [])
        for field in ("tags", "retired"):
            request.update_mask.paths[:] = [field]
            with pytest.raises(Denied, match="admin token"):
                client.call(client.bots.UpdateBot, request)
