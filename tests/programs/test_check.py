import json
import shutil

import pytest

from tests.programs.scripts import script


def check(cli, bot, *flags, status=1):
    return json.loads(cli("bot", "check", bot, "--json", *flags, status=status).stdout)


@pytest.mark.parametrize("language", ["python", "c"])
@pytest.mark.long
def test_a_new_project_passes(cli, tmp_path, language):
    if language == "c" and not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    cli("bot", "new", project := tmp_path / "my bot", "--language", language)
    printed = cli("bot", "check", project, "--move-time=5s").stdout
    assert printed.count("ok      ") == 6 and "Its slowest move took" in printed
    assert "already has" in cli("bot", "new", project, "--language", language, status=1).stderr


def test_the_slowest_move_is_reported(cli, tmp_path):
    bot = script(tmp_path, think="if id == '5': time.sleep(0.6)")
    report = check(cli, bot, "--move-time=10s", status=0)
    assert report["ok"] and 300 < report["slowest_ms"] < 10_000


@pytest.mark.parametrize(
    ("slip", "hint"),
    [
        ({"ready": "print('ready')"}, "`ready` only when its input was closed"),
        ({"ready": "pass"}, "must read the line `hello` and answer"),
        ({"answer": "print('play', id, action)"}, "output is not flushed"),
        ({"answer": "print('play', action, flush=True)"}, "An answer is `play 1 ACTION`"),
        ({"answer": "print('play', id, 1234, flush=True)"}, "'1234' is not an action"),
        ({"think": "action = action.replace('-', ' ')"}, "is not an action. Answer with one word"),
        ({"think": "action = 'a1-h1'"}, "no penguin moves until all are placed"),
        ({"think": "time.sleep(1000)"}, "did not answer in time"),
        ({"load": "sys.exit('no weights')"}, "no weights"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.long
def test_a_common_slip_gets_its_own_hint(cli, tmp_path, slip, hint):
    report = check(cli, script(tmp_path, **slip), "--load-time=3s")
    assert not report["ok"] and hint in "\n".join(report["problems"])


@pytest.mark.parametrize(
    ("wrong", "trial"),
    [
        ("len(turn.bots) == 4", "table of four"),
        ("any(p.forfeited and not p.penguins for p in turn.position.players)", "places no penguin"),
        (
            "len(turn.bots) == 3 and len(turn.recent_actions) == 0",
            "skipped",
        ),
    ],
)
@pytest.mark.long
def test_a_bot_that_cannot_cope_with_a_situation_fails_there(cli, tmp_path, wrong, trial):
    code = f"def choose(turn):\n    assert not ({wrong})\n    return turn.legal_actions[0]\n"
    (tmp_path / "bot.py").write_text(code)
    report = check(cli, tmp_path / "bot.py", "--move-time=10s")
    assert trial in report["failed"] and "AssertionError" in report["problems"][0]


RAW = """\
import grpc, os, queue, time, uuid
from arena.v1 import referee_pb2 as pb, referee_pb2_grpc
stub = referee_pb2_grpc.RefereeServiceStub(grpc.insecure_channel(os.environ["ARENA_ADDR"]))
while True:
    out = queue.SimpleQueue()
    out.put(pb.PlayRequest(hello=pb.Hello(instance_id={instance}, player_counts=[3])))
    try:
        for frame in stub.Play(iter(out.get, None), metadata=[("authorization", {token})]):
            for t in frame.turns:
                out.put(pb.PlayRequest(replies=[pb.Reply(turn_id={id}, action=t.legal_actions[0])]))
    except grpc.RpcError:
        time.sleep({pause})
"""
RIGHT = {
    "instance": "'me'",
    "token": "'Bearer ' + os.environ['ARENA_TOKEN']",
    "id": "t.id",
    "pause": 0.1,
}


@pytest.mark.parametrize(
    ("slip", "hint"),
    [
        ({}, None),
        ({"instance": "uuid.uuid4().hex"}, "same instance_id"),
        ({"pause": 1000}, "must open another"),
        ({"token": "'Bearer wrong'"}, "Send ARENA_TOKEN"),
        ({"id": "t.id % 2**32"}, "needs 64 bits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.long
def test_a_grpc_bot_is_told_its_slips_too(cli, tmp_path, slip, hint):
    (tmp_path / "raw.py").write_text(RAW.format(**RIGHT | slip))
    (tmp_path / "bot.toml").write_text("run = '$ARENA_PYTHON raw.py'\nprotocol = 'grpc'")
    report = check(cli, tmp_path, "--load-time=5s", status=int(bool(hint)))
    if hint:
        assert hint in "\n".join(report["problems"])
    else:
        assert (len(report["passed"]), len(report["skipped"])) == (3, 3)
