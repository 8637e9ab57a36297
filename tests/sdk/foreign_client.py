"""A client that knows only the .proto files. Arguments: descriptor set, address, admin token."""

import queue
import sys
import threading
import time
from pathlib import Path

import grpc
from google.protobuf import descriptor_pb2, message_factory

files = descriptor_pb2.FileDescriptorSet.FromString(Path(sys.argv[1]).read_bytes()).file
types = message_factory.GetMessages(files)
channel = grpc.insecure_channel(sys.argv[2], [("grpc.enable_http_proxy", 0)])


def call(service, method, token, request, kind=channel.unary_unary):
    return kind(
        f"/arena.v1.{service}/{method}",
        lambda fields: types[f"arena.v1.{method}Request"](**fields).SerializeToString(),
        types[f"arena.v1.{method}Response"].FromString,
    )(request, metadata=[("authorization", f"Bearer {token}")] if token else [])


def play(token):
    out = queue.SimpleQueue()
    out.put({"hello": {}})
    for frame in call("RefereeService", "Play", token, iter(out.get, None), channel.stream_stream):
        for turn in frame.turns:
            out.put({"replies": [{"turn_id": turn.id, "action": turn.legal_actions[-1]}]})


names = [f"foreign{n}" for n in range(4)]
for name in names:
    token = call("BotService", "RegisterBot", None, {"name": name}).token
    threading.Thread(target=play, args=[token], daemon=True).start()
for players in (2, 3, 4):
    requested = {"tournament": {"bots": names, "players": players, "boards": 1}}
    tournament = call("TournamentService", "CreateTournament", sys.argv[3], requested).tournament
    while tournament.games_done < tournament.games_total:
        time.sleep(0.05)
        tournament = call(
            "TournamentService", "GetTournament", None, {"id": tournament.id}
        ).tournament
    print(tournament.games_done, sum(line.forfeits for line in tournament.standings), flush=True)
assert "arena" not in sys.modules
