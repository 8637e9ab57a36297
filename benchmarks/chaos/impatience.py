"""Callers that give up while Redis is slow, and the check that their changes are whole."""

import threading
import time
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

import grpc
from google.protobuf.field_mask_pb2 import FieldMask

from arena.client.calls import Client
from arena.common.errors import WrongState
from arena.v1 import bots_pb2, submissions_pb2
from arena.v1 import tournaments_pb2 as pb
from arena.v1.game_pb2 import TimeControl
from benchmarks.chaos.answers import Answers, differences, steady_answers
from benchmarks.chaos.bots import MOVE_MS, PYTHON, QUICK, SPARE, STDIO
from benchmarks.chaos.testbed import Testbed

_DEADLINE = 0.1  # seconds


class _Call(NamedTuple):
    method: "grpc.UnaryUnaryMultiCallable[Any, Any]"
    request: Any


class ImpatientCallers:
    """Makes changing calls whose deadlines pass while Redis is frozen.

    Each change may happen or not, but the server must not answer from a memory that Redis lacks.
    """

    def __init__(self, testbed: Testbed, random: Random) -> None:
        self.abandoned = 0
        """The number of calls whose deadline passed."""
        self._testbed, self._arena, self._random = testbed, testbed.arena, random

    def prepare(self) -> None:
        """Get a working token for the bot whose token is rotated, since the last may be lost."""
        request = bots_pb2.RotateBotTokenRequest(name=STDIO)
        self._testbed.tokens[STDIO].append(
            self._arena.call("bots", "RotateBotToken", request).token
        )

    def give_up(self) -> None:
        """Make each call, with Redis frozen from just before or after its start until its end."""
        redis = self._arena.child("redis-server")
        with self._arena.client() as client:
            calls = self._calls(client)
            self._random.shuffle(calls)
            for method, request in calls:
                # A head start lets some calls get past their reads before Redis freezes.
                head_start = self._random.choice([0, self._random.uniform(0, 0.005)])
                (freezing := threading.Timer(head_start, redis.suspend)).start()
                try:
                    method(request, timeout=_DEADLINE, metadata=client.metadata)
                except grpc.RpcError as error:
                    self.abandoned += error.code() is grpc.StatusCode.DEADLINE_EXCEEDED
                finally:
                    freezing.join()
                    time.sleep(_DEADLINE / 4)  # for the server to notice that the caller has left
                    redis.resume()
                time.sleep(_DEADLINE / 4)

    def changes_over_restart(self) -> list[str]:
        """Kill and start the server once its answers have settled, and return those that change."""
        before = self._settled_answers()
        self._arena.kill()
        self._arena.start()
        after = self._answers()
        # Games run on, so a tournament may have ended meanwhile, even a paused one.
        for question in [q for q in before | after if q.startswith("state of")]:
            if after.get(question) == "TOURNAMENT_STATE_FINISHED" and question in before:
                before[question] = after[question]
        return list(differences(before, after))

    def replace_deleted_version(self) -> None:
        """Upload a deleted version again, so that the next callers have one to delete."""
        kept = {each.version for each in self._arena.submissions(SPARE) if not each.deleted}
        for version, code in self._testbed.versions[SPARE].items():
            if version not in kept:
                self._testbed.submit(SPARE, code)

    def _calls(self, client: Client) -> list[_Call]:
        title = f"Title {self._random.getrandbits(32)}"
        update = bots_pb2.UpdateBotRequest(
            bot=bots_pb2.Bot(name=QUICK[0], title=title), update_mask=FieldMask(paths=["title"])
        )
        use = submissions_pb2.UseVersionRequest(bot=PYTHON, version=self._other_version(PYTHON))
        delete = submissions_pb2.DeleteVersionRequest(bot=SPARE, version=self._other_version(SPARE))
        control = TimeControl(move_time_ms=MOVE_MS)
        new = pb.Tournament(title=title, bots=QUICK, boards=1, time_control=control)
        new.seed = self._random.getrandbits(32)
        tournaments, unfinished = client.tournaments, self._arena.tournaments(unfinished=True)
        running, paused = unfinished[0].id, unfinished[-1].id
        with suppress(WrongState):
            client.call(tournaments.PauseTournament, pb.PauseTournamentRequest(id=paused))
        return [
            _Call(client.bots.RotateBotToken, bots_pb2.RotateBotTokenRequest(name=STDIO)),
            _Call(client.bots.UpdateBot, update),
            _Call(client.submissions.UseVersion, use),
            _Call(client.submissions.DeleteVersion, delete),
            _Call(tournaments.CreateTournament, pb.CreateTournamentRequest(tournament=new)),
            _Call(tournaments.PauseTournament, pb.PauseTournamentRequest(id=running)),
            _Call(tournaments.ResumeTournament, pb.ResumeTournamentRequest(id=paused)),
        ]

    def _other_version(self, bot: str) -> str:
        current = self._arena.submissions(bot)[0].version
        return next(version for version in self._testbed.versions[bot] if version != current)

    def _settled_answers(self) -> Answers:
        """Return the answers once they stand still, since a change may outlast its caller."""
        answers = self._answers()
        for _ in range(10):
            time.sleep(0.2)
            earlier, answers = answers, self._answers()
            if answers == earlier:
                break
        return answers

    def _answers(self) -> Answers:
        return steady_answers(self._arena, self._testbed.tokens) | {
            f"state of tournament {each.id}": pb.TournamentState.Name(each.state)
            for each in self._arena.tournaments()
        }
